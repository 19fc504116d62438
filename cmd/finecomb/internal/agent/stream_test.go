package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

const (
	said = `{"type":"assistant","message":{"id":"m1","usage":{"input_tokens":10,"cache_read_input_tokens":5,"cache_creation_input_tokens":1},` +
		`"content":[{"type":"tool_use","id":"%s","name":"mcp__finecomb__read_source","input":{"page":1}}]}}` + "\n"
	result     = `{"type":"result","subtype":"%s","num_turns":%d,"total_cost_usd":0.5,"usage":{"output_tokens":7}}` + "\n"
	codexCall  = `{"type":"item.started","item":{"id":"%s","type":"mcp_tool_call","tool":"briefing"}}` + "\n"
	codexEnded = `{"type":"turn.completed","usage":{"input_tokens":20,"cached_input_tokens":5,"output_tokens":3}}`
)

// tallyOf reads a stream in pieces of a size, and spells out its figures.
func tallyOf(d dialect, text string, size int) string {
	var stopped error
	s := &stream{reader: d.reader(Job{MaxTurns: 2}), watch: func(op.Usage, string) {}, stop: func(cause error) { stopped = cause }}
	for rest := []byte(text); len(rest) > 0; rest = rest[min(size, len(rest)):] {
		_, _ = s.Write(rest[:min(size, len(rest))])
	}
	r := s.end()
	data, err := op.Marshal([]any{r.Input, r.Output, r.Dollars, r.Turns, r.ToolCalls, r.Rereads, r.Unreadable, r.CutOff, stopped != nil})
	return fmt.Sprint(string(data), err)
}

func TestStreams(t *testing.T) {
	twice := fmt.Sprintf(said, "a") + fmt.Sprintf(said, "b")
	for name, tt := range map[string]struct {
		dialect    dialect
		text, want string
	}{
		"a message counts once":    {claude{}, twice + fmt.Sprintf(result, "success", 2), `[16,7,0.5,2,2,1,0,"",false]`},
		"killed, so unknown":       {claude{}, twice + `{"type":"res`, `[16,null,null,null,2,1,1,"",false]`},
		"most turns, any failure":  {claude{}, fmt.Sprintf(result, "success", 9) + fmt.Sprintf(result, "error_max_turns", 1), `[null,7,0.5,9,0,0,0,"error_max_turns",false]`},
		"as Windows saves it":      {claude{}, "\ufeff" + strings.ReplaceAll(twice, "\n", "\r\n"), `[16,null,null,null,2,1,0,"",false]`},
		"no server":                {claude{}, `{"type":"system","subtype":"init","mcp_servers":[{"name":"finecomb","status":"failed"}]}`, `[null,null,null,null,0,0,0,"",true]`},
		"codex reports no cost":    {codex{}, fmt.Sprintf(codexCall, "a") + codexEnded, `[20,3,null,null,1,0,0,"",false]`},
		"codex is held to its cap": {codex{}, fmt.Sprintf(codexCall+codexCall+codexCall, "a", "b", "c"), `[null,null,null,null,3,0,0,"",true]`},
	} {
		if got := tallyOf(tt.dialect, tt.text, 7); got != tt.want+"<nil>" {
			t.Errorf("%s: got %s, want %s", name, got, tt.want)
		}
	}
}

func TestFinalText(t *testing.T) {
	const codexSays = `{"type":"item.completed","item":{"id":"%s","type":"agent_message","text":"%s"}}` + "\n"
	for _, tt := range []struct {
		dialect      dialect
		events, want string
	}{
		{claude{}, `{"type":"result","subtype":"success","result":"One bug.\nLine 3."}`, "One bug.\nLine 3."},
		{claude{}, `{"type":"result","subtype":"success","is_error":true,"result":"API Error"}`, ""},
		{codex{}, fmt.Sprintf(codexSays+codexSays, "a", "Let me look.", "b", "One bug.") + codexEnded, "One bug."},
	} {
		s := &stream{reader: tt.dialect.reader(Job{})}
		_, _ = s.Write([]byte(tt.events))
		if got := s.end().Text; got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.events, got, tt.want)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(fmt.Sprintf(said+result, "a", "success", 2), uint8(3))
	f.Add(fmt.Sprintf(codexCall, "a")+codexEnded, uint8(0))
	f.Add(`{"type":"result","num_turns":-1,"total_cost_usd":1e999}`, uint8(9))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		for _, d := range []dialect{claude{}, codex{}} {
			whole, pieces := tallyOf(d, text, len(text)), tallyOf(d, text, int(size)+1)
			if figures, _, _ := strings.Cut(whole, `"`); whole != pieces || strings.Contains(figures, ",-") || !strings.HasSuffix(whole, "<nil>") {
				t.Fatalf("whole: %s; in pieces: %s", whole, pieces)
			}
		}
	})
}
