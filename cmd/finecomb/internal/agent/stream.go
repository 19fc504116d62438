package agent

import (
	"bytes"
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

// maxLine is the length of the longest event that is read.
const maxLine = 16 << 20

// A reader adds up one host's events.
type reader interface {
	// read takes in an event. An error is a reason to stop the agent.
	read(gjson.Result, *tally) error
}

// A tally is what the events so far say.
type tally struct {
	Result
	lastTool string
	// reads holds the places that were read, to notice one that is read again.
	reads map[string]bool
}

func (t *tally) countCall(tool string, arguments gjson.Result) {
	t.lastTool = tool
	t.ToolCalls++
	if tool != "Read" && tool != (op.ReadSource{}).Tool() {
		return
	}
	place := arguments.Get("{file_path,offset,limit,path,page,part,start_line,end_line,side}").Raw
	if t.reads[place] {
		t.Rereads++
	}
	if t.reads == nil {
		t.reads = map[string]bool{}
	}
	t.reads[place] = true
}

// A stream is the writer that takes an agent's standard output, which has one event on each line.
type stream struct {
	reader reader
	watch  func(op.Usage, string)
	stop   func(cause error)

	tally tally
	// line is the one that has not ended yet, up to a byte beyond maxLine.
	line []byte
}

func (s *stream) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		s.line = append(s.line, part[:min(len(part), maxLine+1-len(s.line))]...)
		if bytes.HasSuffix(part, []byte("\n")) {
			s.flush()
		}
	}
	return len(p), nil
}

func (s *stream) flush() {
	whole := len(s.line) <= maxLine
	line := bytes.TrimSpace(bytes.TrimPrefix(s.line, []byte("\ufeff")))
	s.line = s.line[:0]
	switch {
	case len(line) == 0:
	case !whole || line[0] != '{' || !json.Valid(line): // json.Valid bounds the depth; gjson does not
		s.tally.Unreadable++
	default:
		if err := s.reader.read(gjson.ParseBytes(line), &s.tally); err != nil {
			s.stop(err)
		}
		if s.watch != nil {
			s.watch(s.tally.Usage, s.tally.lastTool)
		}
	}
}

// end takes in a last line that has no line end, and returns the sum.
func (s *stream) end() Result {
	s.flush()
	return s.tally.Result
}

// figure returns a count or a cost, or nil if it is absent, negative or absurdly large.
func figure[N int | float64](v gjson.Result) *N {
	if v.Type != gjson.Number || v.Num < 0 || v.Num > 1e12 {
		return nil
	}
	return new(N(max(v.Num, 0))) // -0 is 0
}

// count is figure for a part of a sum, where unknown adds nothing.
func count(v gjson.Result) int {
	if n := figure[int](v); n != nil {
		return *n
	}
	return 0
}
