//go:build hosts

package hosttest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// geminiSettings are the user's. With a model that is named, no other model is asked to choose one.
const geminiSettings = `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "model": {"name": "gemini-2.5-pro"},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}`

// geminiFinish is the tool with which a subagent must end.
const geminiFinish = "complete_task"

// readContents reads a request of Gemini CLI.
func readContents(body gjson.Result) request {
	req := request{body: body}
	for _, name := range body.Get(`tools.#.functionDeclarations.#.name|@flatten`).Array() {
		req.tools = append(req.tools, name.Str)
	}
	for _, part := range body.Get(`contents.#(role=="user")#.parts|@flatten`).Array() {
		answer := part.Get("functionResponse")
		if !answer.Exists() {
			req.prompt = part.Get("text").Str
			continue
		}
		req.call = answer.Get("id").Str
		req.call = req.call[max(strings.Index(req.call, callPrefix), 0):]
		req.result = Result{Text: unwrap(answer.Get("response.output").Str)}
		if failure := answer.Get("response.error"); failure.Exists() {
			req.result = Result{Text: unwrap(failure.String()), IsError: true}
		}
	}
	return req
}

// unwrap returns a tool's own text, without the words and tags that Gemini CLI puts around it.
func unwrap(shown string) string {
	if _, inside, found := strings.Cut(shown, "<untrusted_context>\n"); found {
		shown, _, _ = strings.Cut(inside, "\n</untrusted_context>")
	}
	// A refusal is quoted as the JSON of the whole response.
	if _, response, found := strings.Cut(shown, " with response: "); found {
		return textOf(gjson.Get(response, "0.functionResponse.response.content"))
	}
	return shown
}

func writeContents(req request, m move) []string {
	part := `{"text":"Done."}`
	if m.id != "" {
		part = fmt.Sprintf(`{"functionCall":{"id":%q,"name":%q,"args":%s}}`, m.id, strings.ReplaceAll(m.tool, "__", "_"), m.arguments)
	} else if slices.Contains(req.tools, geminiFinish) {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":{"result":"Done."}}}`, geminiFinish)
	}
	const answer = `{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],` +
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d}}`
	return []string{fmt.Sprintf(answer, part, InputTokens, OutputTokens)}
}
