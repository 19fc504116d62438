package server

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/finecomb/finecomb/tools"
)

// addTools registers every tool by name alone, and lists the role's in full
// when asked. mcp-go would otherwise parse each schema twice at start-up, and a
// call outside the role would get a bare "not found" in place of a refusal.
func (s *Server) addTools(hooks *mcpserver.Hooks) {
	var named []mcpserver.ServerTool
	for _, t := range tools.For("") {
		named = append(named, mcpserver.ServerTool{Tool: mcp.Tool{Name: t.Name}, Handler: s.callTool})
	}
	s.mcp.AddTools(named...)

	hooks.AddAfterListTools(func(ctx context.Context, _ any, _ *mcp.ListToolsRequest, result *mcp.ListToolsResult) {
		result.Tools = nil
		list := s.box.List()
		withApp := hasApp(list)
		for _, t := range list {
			tool := s.describe(t, withApp)
			if isGeminiCLI(ctx) {
				tool.RawOutputSchema = nil
			}
			result.Tools = append(result.Tools, tool)
		}
	})
}

// isGeminiCLI reports whether the client must be given no output schemas. Gemini CLI takes
// any text that is JSON for structured content, a refusal too, and checks it against the
// tool's schema. Its model would get a complaint about that in place of every refusal.
func isGeminiCLI(ctx context.Context) bool {
	session, ok := mcpserver.ClientSessionFromContext(ctx).(mcpserver.SessionWithClientInfo)
	return ok && session.GetClientInfo().Name == "gemini-cli-mcp-client"
}

func (s *Server) describe(t *tools.Tool, withApp bool) mcp.Tool {
	tool := mcp.Tool{
		Name:            t.Name,
		Title:           t.Title,
		Description:     t.Description,
		RawInputSchema:  t.InputSchema(),
		RawOutputSchema: t.OutputSchema(),
		Annotations: mcp.ToolAnnotation{
			ReadOnlyHint:    new(t.Effect == tools.Reads),
			IdempotentHint:  new(t.Effect <= tools.Settles),
			DestructiveHint: new(t.Effect >= tools.Removes),
			OpenWorldHint:   new(t.Remote),
		},
	}
	marks := map[string]any{}
	if withApp {
		marks["ui"] = appMarkOf(t)
	}
	approved := t.Effect == tools.Executes && s.execApproved
	if t.Effect >= tools.Overrules && !approved {
		// Codex asks before a destructive tool. Claude Code ignores annotations,
		// but with this mark it asks even if the whole server is allowed.
		marks["anthropic/requiresUserInteraction"] = true
	}
	if len(marks) > 0 {
		tool.Meta = &mcp.Meta{AdditionalFields: marks}
	}
	return tool
}

func (s *Server) callTool(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	start := time.Now()
	roots := s.rootsOf(ctx, req.Params.InputResponses)
	reply := s.box.Call(ctx, req.Params.Name, req.Params.RawArguments, roots.dirs)
	if roots.missed {
		return askForRoots().ToolResult(), nil
	}
	result := mcp.NewToolResultText(reply.Text)
	result.IsError = reply.Outcome == tools.Refused
	if reply.Structured {
		result.RawStructuredContent = json.RawMessage(reply.Text)
	}
	s.log.Debug("call", "tool", req.Params.Name, "refused", result.IsError, "bytes", len(reply.Text), "took", time.Since(start))
	return result, nil
}
