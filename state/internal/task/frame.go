package task

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/op"
)

// marker is the line before and after a packet in an agent's text.
const marker = "@@@REVIEW"

// A frame is the text between two markers, and the line of the first.
type frame struct {
	line int
	text string
}

// framesOf returns all of a text's frames, or says why it cannot be sure of them.
func framesOf(text string) ([]frame, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	lines := strings.Split(text, "\n")
	var frames []frame
	opened := 0
	for i, line := range lines {
		line = strings.TrimSpace(line)
		switch {
		case !strings.HasPrefix(line, marker):
		case line != marker:
			return nil, fmt.Errorf("line %d: %s must stand alone on its line", i+1, marker)
		case opened == 0:
			opened = i + 1
		default:
			frames = append(frames, frame{opened, unfenced(lines[opened:i])})
			opened = 0
		}
	}
	switch {
	case opened > 0:
		return nil, fmt.Errorf("line %d: no second %s line closes this frame", opened, marker)
	case len(frames) == 0:
		return nil, errors.New("it has no frame: a packet's JSON must lie between two lines that hold only " + marker)
	}
	return frames, nil
}

// unfenced joins lines, with those of a code fence left blank. No line of JSON begins as they do.
func unfenced(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		if !strings.HasPrefix(strings.TrimSpace(line), "```") {
			text.WriteString(line)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// A reader takes a frame's JSON as a packet, and notes each member that has the wrong shape.
type reader struct{ faults *faults }

func (r reader) packet(name string, object *ojson.Object) op.Packet {
	r.only(name, object, "task_id", "review_type", "severity", "summary", "findings")
	p := op.Packet{
		ReviewType: r.text(name, object, "review_type"), Summary: r.text(name, object, "summary"),
		Severity: op.Grade(finding.Word(r.text(name, object, "severity"))),
	}
	if id := object.Get("task_id"); id.Type != gjson.Number {
		p.TaskID = r.text(name, object, "task_id")
	} else if n, whole := finding.Integer(id); whole {
		p.TaskID = strconv.Itoa(n)
	} else {
		p.TaskID = id.Raw
	}
	found := object.Get("findings")
	if !found.IsArray() && found.Type != gjson.Null {
		r.faults.invalid("%s.findings must be a list", name)
		return p
	}
	for i, item := range found.Array() {
		p.Findings = append(p.Findings, r.finding(fmt.Sprintf("%s.findings[%d]", name, i), item))
	}
	return p
}

func (r reader) finding(name string, item gjson.Result) op.PacketFinding {
	if !item.IsObject() {
		r.faults.invalid("%s must be an object", name)
	}
	object := ojson.From(item)
	r.only(name, object, "file", "line", "priority", "severity", "category", "description")
	priority := func(key string) op.Priority {
		return op.Priority(strings.ToUpper(strings.TrimSpace(r.text(name, object, key))))
	}
	f := op.PacketFinding{
		File: r.text(name, object, "file"), Priority: priority("priority"), Severity: priority("severity"),
		Category: r.text(name, object, "category"), Description: r.text(name, object, "description"),
	}
	if line := object.Get("line"); line.Type != gjson.Null {
		var whole bool
		f.Line, whole = finding.Integer(line)
		if !whole || f.Line < 0 {
			r.faults.invalid("%s.line must be one whole number or null, not %.40s", name, line.Raw)
		}
	}
	return f
}

func (r reader) text(name string, object *ojson.Object, key string) string {
	value := object.Get(key)
	if value.Type != gjson.String && value.Type != gjson.Null {
		r.faults.invalid("%s.%s must be a string, not %.40s", name, key, value.Raw)
	}
	return value.Str
}

// only notes the members that are not known: one misspelt "findings" would otherwise pass for none.
func (r reader) only(name string, object *ojson.Object, known ...string) {
	for key := range object.All {
		if !slices.Contains(known, key) {
			r.faults.add(op.CodeArgumentUnknown, "unknown member %s.%.60s; the known ones are %s", name, key, list(known))
		}
	}
}
