package intake

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/ojson"
)

// findingKey matches a key of a finding or of what holds findings. It tells
// them from the other brackets of a text, and finds the remains of broken ones.
var findingKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`["'](file|claim|scenario|severity|findings|runs|ruleId|diagnostics|location)\\?["']\s*:` +
		`|(?m:^|[{,-])[ \t]*(claim|scenario)[ \t]*:`)
})

// A scanner finds the JSON values in a text that may hold prose too.
type scanner struct {
	text   string
	at     int
	values []gjson.Result
	// fence is the run of marks that opened the present code block, at fenceAt.
	fence, language string
	fenceAt         int
	// rows is set when the text begins as JSON lines, which have no prose.
	rows bool
	// prose is where the text that was passed over begins.
	prose int
}

func scan(text string) ([]gjson.Result, *Error) {
	s := &scanner{text: text}
	for s.at < len(text) {
		if err := s.step(); err != nil {
			return nil, err
		}
	}
	if s.inJSON() {
		return nil, s.fail(s.fenceAt, "this fence is never closed, so its findings may be cut short")
	}
	return s.values, s.endProse()
}

func (s *scanner) step() *Error {
	switch rest := s.text[s.at:]; {
	case strings.IndexByte(" \t\n", rest[0]) >= 0:
		s.at++
	case strings.HasPrefix(rest, "```"), strings.HasPrefix(rest, "~~~") && s.beginsLine():
		s.crossFence()
	case rest[0] == '#' && s.strict():
		s.at += len(firstLine(rest))
	case opensJSON(rest), s.strict() && (rest[0] == '{' || rest[0] == '['):
		return s.value()
	case s.strict():
		return s.fail(s.at, "this is not JSON: "+clip(firstLine(rest)))
	default:
		s.at++
	}
	return nil
}

// strict reports whether nothing but JSON may stand here.
func (s *scanner) strict() bool { return s.inJSON() || s.rows && s.fence == "" }

func (s *scanner) inJSON() bool {
	return slices.Contains([]string{"json", "jsonl", "jsonc", "json5", "ndjson", "sarif", "rdjson", "rdjsonl"}, s.language)
}

func (s *scanner) beginsLine() bool {
	before := strings.TrimRight(s.text[:s.at], " \t")
	return before == "" || before[len(before)-1] == '\n'
}

func (s *scanner) crossFence() {
	start := s.at
	for s.at < len(s.text) && s.text[s.at] == s.text[start] {
		s.at++
	}
	marks := s.text[start:s.at]
	for s.at < len(s.text) && isAlphanumeric(s.text[s.at]) {
		s.at++
	}
	switch language := strings.ToLower(s.text[start+len(marks) : s.at]); {
	case s.fence == "" || language != "" && !s.inJSON():
		s.fence = marks
		s.language = language
		s.fenceAt = start
	case strings.HasPrefix(marks, s.fence):
		s.fence = ""
		s.language = ""
	}
}

func isAlphanumeric(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

// opensJSON reports whether text begins as an object or a list of them does.
func opensJSON(text string) bool {
	if text[0] != '{' && text[0] != '[' {
		return false
	}
	next := strings.TrimLeft(text[1:], " \t\n")
	return next == "" || next[0] == '"' || text[0] == '[' && strings.IndexByte("{[]", next[0]) >= 0
}

// value reads the JSON that begins here. Amid prose or code it may be an
// example, and counts only if it has a finding's keys.
func (s *scanner) value() *Error {
	rest := s.text[s.at:]
	length, cause := measure(rest)
	raw := rest[:length]
	after := strings.TrimLeft(rest[length:], " \t")
	meant := s.strict() || findingKey().MatchString(raw)
	apart := s.language == "" && s.beginsLine()
	switch {
	case cause != "" && after == "":
		return s.fail(s.at, "the JSON that begins here is cut short; send all of it")
	case cause != "" && (meant || apart && s.fence == "" && strings.Contains(raw, "{")):
		return s.fail(s.at+length, "invalid JSON: "+cause)
	case cause != "", !meant && (!apart || after != "" && after[0] != '\n'):
		s.at += length
		return nil
	}
	if err := ojson.Validate(raw); err != nil {
		return &Error{lineAt(s.text, s.at) + err.Line - 1, err.Cause}
	}
	if err := s.endProse(); err != nil {
		return err
	}
	v := gjson.Parse(raw)
	v.Index = s.at
	if len(s.values) == 0 {
		s.rows = v.IsObject() && IsRow(v.Get) && !strings.Contains(raw, "\n") && strings.TrimSpace(s.text[:s.at]) == ""
	}
	s.values = append(s.values, v)
	s.at += length
	s.prose = s.at
	return nil
}

// measure returns the length of the JSON value that text begins with; or, with
// the cause, that of the part before it breaks.
func measure(text string) (length int, cause string) {
	var raw json.RawMessage
	err := json.NewDecoder(strings.NewReader(text)).Decode(&raw)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return max(int(syntax.Offset)-1, 1), err.Error()
	}
	if err != nil {
		return len(text), err.Error()
	}
	return len(raw), ""
}

// endProse checks that no finding lies in the text that was passed over.
func (s *scanner) endProse() *Error {
	if s.strict() && s.fenceAt < s.prose {
		return nil // only comments can have been passed over
	}
	if at := findingKey().FindStringIndex(s.text[s.prose:s.at]); at != nil {
		return s.fail(s.prose+at[0], "this looks like part of a finding, but is not valid JSON: "+clip(firstLine(s.text[s.prose+at[0]:])))
	}
	return nil
}

func (s *scanner) fail(offset int, cause string) *Error { return &Error{lineAt(s.text, offset), cause} }

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func clip(s string) string { return inert.Clip(inert.Line(s), 60) }
