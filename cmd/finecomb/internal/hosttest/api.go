//go:build hosts

package hosttest

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// textOf joins the text in a message's content, which is a string or blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for _, text := range content.Get("#.text").Array() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, "\n")
}

// readMessages reads a request of Claude Code.
func readMessages(body gjson.Result) request {
	req := request{body: body}
	for _, name := range body.Get(`tools.#(name!="DeferredToolPlaceholder")#.name`).Array() { // which cannot be called
		req.tools = append(req.tools, name.Str)
	}
	for _, content := range body.Get(`messages.#(role=="user")#.content`).Array() {
		if result := content.Get(`#(type=="tool_result")`); result.Exists() {
			text, _, _ := strings.Cut(textOf(result.Get("content")), "\n\n<system-reminder>")
			req.call = result.Get("tool_use_id").Str
			req.result = Result{Text: text, IsError: result.Get("is_error").Bool()}
		} else {
			req.prompt = textOf(content)
		}
	}
	return req
}

func writeMessages(req request, m move) []string {
	block := `{"type":"text","text":""}`
	delta := `{"type":"text_delta","text":"Done."}`
	stop := "end_turn"
	if m.id != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, m.id, m.tool)
		delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, encode(m.arguments))
		stop = "tool_use"
	}
	return []string{
		fmt.Sprintf(`{"type":"message_start","message":{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[],"usage":{"input_tokens":%d,"output_tokens":1}}}`,
			rand.Text(), req.body.Get("model").Raw, InputTokens),
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		fmt.Sprintf(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":%d}}`, stop, OutputTokens),
		`{"type":"message_stop"}`,
	}
}

// readResponses reads a request of Codex.
func readResponses(body gjson.Result) request {
	req := request{body: body}
	for _, tool := range body.Get(`[tools,input.#.tools]|@flatten:{"deep":true}`).Array() {
		if !tool.Get("tools").Exists() {
			req.tools = append(req.tools, tool.Get("name").Str)
		}
		for _, name := range tool.Get("tools.#.name").Array() {
			req.tools = append(req.tools, tool.Get("name").Str+"."+name.Str)
		}
	}
	for _, item := range body.Get("input").Array() {
		if kind := item.Get("type").Str; strings.HasSuffix(kind, "_output") {
			req.call = item.Get("call_id").Str
			req.result = printed(textOf(item.Get("output")))
		} else if kind == "agent_message" || item.Get("role").Str == "user" {
			req.prompt = textOf(item.Get("content"))
		}
	}
	return req
}

// printed finds a tool's result in the output of the script that called it.
func printed(output string) Result {
	_, value, _ := strings.Cut(output, "\nOutput:\n")
	if result := gjson.Parse(value); result.Get("content").IsArray() {
		return Result{Text: textOf(result.Get("content")), IsError: result.Get("isError").Bool()}
	}
	return Result{Text: output, IsError: strings.HasPrefix(output, "Script failed")}
}

// writeResponses calls tools from JavaScript, as Codex's default model does.
func writeResponses(_ request, m move) []string {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
	if namespace, name, direct := strings.Cut(m.tool, "."); direct {
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"namespace":%q,"name":%q,"arguments":%s}`, m.id, namespace, name, encode(m.arguments))
	} else if m.id != "" {
		script := fmt.Sprintf("const r = await tools.%s(%s); delete r.structuredContent; text(r)", m.tool, m.arguments)
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":"exec","input":%s}`, m.id, encode(script))
	}
	id := "resp_" + rand.Text()
	return []string{
		fmt.Sprintf(`{"type":"response.created","response":{"id":%q}}`, id),
		`{"type":"response.output_item.done","item":` + item + `}`,
		fmt.Sprintf(`{"type":"response.completed","response":{"id":%q,"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}}`,
			id, InputTokens, OutputTokens, InputTokens+OutputTokens),
	}
}
