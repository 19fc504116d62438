package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/server"
)

func TestGeminiCLIAloneGetsNoOutputSchemas(t *testing.T) {
	t.Parallel()
	const hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":%q,"version":"1"}}}`
	const list = `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`
	site := listen(t, server.Options{}, server.HTTPOptions{})
	for client, wantSchemas := range map[string]bool{"gemini-cli-mcp-client": false, "other": true} {
		greeting := fmt.Sprintf(hello, client)
		session := "Mcp-Session-Id: " + site.send(http.MethodPost, "/mcp", greeting).header.Get("Mcp-Session-Id")
		for transport, listed := range map[string]string{
			"stdio": exchange(t, server.Options{}, greeting, list)[2].Raw,
			"HTTP":  site.send(http.MethodPost, "/mcp", list, session).text(),
		} {
			if !strings.Contains(listed, `"inputSchema"`) || strings.Contains(listed, `"outputSchema"`) != wantSchemas {
				t.Errorf("%s over %s is offered %.300s", client, transport, listed)
			}
		}
	}
}
