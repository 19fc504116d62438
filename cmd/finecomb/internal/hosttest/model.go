//go:build hosts

package hosttest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
)

// Every answer of the model claims to have used this many tokens.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// callPrefix begins the id of each call.
const callPrefix = "toolu_"

// A Script plays the model in one conversation, whose turn ends when it
// returns. It reports with t.Error, since it is not the test's goroutine.
type Script func(*Conversation)

// A Conversation is an agent or a subagent, as its model sees it.
type Conversation struct {
	// Prompt is the text of the latest message from the user or the parent.
	Prompt string
	// Tools are the names of those that the first request offers.
	Tools []string
	// Request is the body of the latest request.
	Request gjson.Result
	// Server is the name under which Call reaches finecomb. A script may change it.
	Server string

	ctx     context.Context
	moves   chan move
	results chan request
}

// A Result is what the model is shown of a call.
type Result = agenttest.Reply

// Call calls one of finecomb's tools, with arguments that encode as JSON.
func (c *Conversation) Call(tool string, arguments any) Result {
	return c.play(move{tool: "mcp__" + c.Server + "__" + tool, arguments: encode(arguments)})
}

// Builtin calls one of the host's own tools. In Codex that is NAMESPACE.NAME,
// or a bare name for one that its scripts reach, such as exec_command.
func (c *Conversation) Builtin(tool string, arguments any) Result {
	return c.play(move{tool: tool, arguments: encode(arguments)})
}

// Fail answers with an HTTP error in place of a move, and ends the script. A
// host that tries again starts a new conversation.
func (c *Conversation) Fail(status int, body string) {
	c.moves <- move{status: status, arguments: body}
	runtime.Goexit()
}

// play ends the script if the test ends before the host comes back.
func (c *Conversation) play(m move) Result {
	m.id = callPrefix + rand.Text()
	c.moves <- m
	select {
	case req := <-c.results:
		c.Request = req.body
		return req.result
	case <-c.ctx.Done():
		runtime.Goexit()
		return Result{}
	}
}

// A move is one answer of the model. The zero move ends the turn.
type move struct {
	id, tool, arguments string
	status              int
}

// A request is what a host sends, whatever the API.
type request struct {
	body   gjson.Result
	prompt string
	tools  []string
	// result answers the latest call.
	call   string
	result Result
}

// An api reads requests, and writes moves as the data of server-sent events.
type api struct {
	read  func(body gjson.Result) request
	write func(request, move) []string
}

var apis = map[string]api{
	"/v1/messages":           {readMessages, writeMessages},
	"/v1/responses":          {readResponses, writeResponses},
	":streamGenerateContent": {readContents, writeContents},
}

type model struct {
	ctx     context.Context
	script  Script
	scripts sync.WaitGroup
	// waiting holds each Conversation under the id of its unanswered call.
	waiting sync.Map
}

func newModel(t *testing.T, script Script) *model { return &model{ctx: t.Context(), script: script} }

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a host that was killed needs no answer
	w.Header().Set("Content-Type", "application/json")
	// Gemini's paths are /v1beta/models/MODEL:METHOD.
	api, known := apis[r.URL.Path[max(strings.Index(r.URL.Path, ":"), 0):]]
	if r.URL.Path == "/v1/messages/count_tokens" {
		fmt.Fprintf(w, `{"input_tokens":%d}`, len(body)/4)
		return
	} else if !known || !gjson.ValidBytes(body) {
		http.NotFound(w, r)
		return
	}
	req := api.read(gjson.ParseBytes(body))
	next := m.answer(req)
	if next.status != 0 {
		w.WriteHeader(next.status)
		fmt.Fprint(w, next.arguments)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range api.write(req, next) {
		if kind := gjson.Get(event, "type"); kind.Exists() {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

// answer resumes the script that waits for this request, or starts one.
func (m *model) answer(req request) move {
	if len(req.tools) == 0 {
		return move{} // the host's own errand, such as naming the session
	}
	waiting, _ := m.waiting.LoadAndDelete(req.call)
	c, resumed := waiting.(*Conversation)
	if resumed {
		c.results <- req
	} else {
		c = &Conversation{
			Prompt: req.prompt, Tools: req.tools, Request: req.body, Server: "finecomb",
			ctx: m.ctx, moves: make(chan move, 1), results: make(chan request, 1),
		}
		m.scripts.Go(func() {
			defer close(c.moves)
			m.script(c)
		})
	}
	select {
	case next := <-c.moves:
		if next.id != "" {
			m.waiting.Store(next.id, c)
		}
		return next
	case <-m.ctx.Done():
		return move{}
	}
}

func encode(v any) string {
	if v == nil {
		return "{}"
	}
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}
