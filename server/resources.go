package server

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strconv"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/finecomb/finecomb/resources"
	"github.com/finecomb/finecomb/resources/wire"
	"github.com/finecomb/finecomb/state/op"
)

// addResources leaves listing and routing to the library. mcp-go lists only
// what was registered beforehand, and its templates match no URI with an
// unescaped space, letter or slash, so all reads go to one stand-in resource.
func (s *Server) addResources(hooks *mcpserver.Hooks) {
	s.mcp.AddResource(mcp.Resource{URI: resources.Scheme}, s.readResource)
	hooks.AddBeforeReadResource(func(_ context.Context, _ any, req *mcp.ReadResourceRequest) {
		req.Params.Arguments = map[string]any{"uri": req.Params.URI}
		req.Params.URI = resources.Scheme
	})
	hooks.AddAfterReadResource(func(_ context.Context, _ any, _ *mcp.ReadResourceRequest, result *mcp.ReadResourceResult) {
		if len(result.Contents) == 0 {
			*result = *askForRoots().ResourceResult()
		}
	})
	hooks.AddAfterListResources(s.listResources)
	hooks.AddAfterListResourceTemplates(func(_ context.Context, _ any, _ *mcp.ListResourceTemplatesRequest, result *mcp.ListResourceTemplatesResult) {
		for _, e := range s.library.Templates() {
			result.ResourceTemplates = append(result.ResourceTemplates, mcp.NewResourceTemplate(e.URI, e.Name,
				mcp.WithTemplateDescription(e.Description), mcp.WithTemplateMIMEType(e.MIMEType)))
		}
	})
}

// readResource returns no contents when it needs the client's roots.
func (s *Server) readResource(ctx context.Context, req mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	uri, _ := req.Params.Arguments["uri"].(string)
	roots := s.rootsOf(ctx, req.Params.InputResponses)
	content, err := s.library.Read(ctx, uri, roots.dirs)
	switch {
	case roots.missed:
		return nil, nil
	case err != nil:
		return nil, mcpserver.NewHandlerError(newReadError(ctx, wire.Refused(err)))
	}
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: uri, MIMEType: content.MIMEType, Text: content.Text}}, nil
}

// listResources uses base64 for its cursors because mcp-go refuses any other.
func (s *Server) listResources(ctx context.Context, _ any, req *mcp.ListResourcesRequest, result *mcp.ListResourcesResult) {
	result.Resources = []mcp.Resource{}
	from := 0
	if req.Params.Cursor != "" {
		digits, _ := base64.StdEncoding.DecodeString(string(req.Params.Cursor))
		from, _ = strconv.Atoi(string(digits))
		if from <= 0 {
			return
		}
	}
	page, next := s.library.List(ctx, from, s.rootsOf(ctx, nil).dirs)
	for _, e := range page {
		result.Resources = append(result.Resources, mcp.Resource{URI: e.URI, Name: e.Name, Description: e.Description, MIMEType: e.MIMEType})
	}
	if next > 0 {
		result.NextCursor = mcp.Cursor(base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(next))))
	}
}

// A readError is a refusal in the form of a JSON-RPC error, since a resource
// has no other way to fail. Its data is what a tool would send.
type readError struct {
	*op.RefusedError
	code int
}

func newReadError(ctx context.Context, refused *op.RefusedError) readError {
	switch {
	case refused.Refusals[0].Code == op.CodeInternal:
		return readError{refused, mcp.INTERNAL_ERROR}
	case refused.Refusals[0].Code == op.CodeArgumentInvalid, mcpserver.IsModernRequest(ctx):
		return readError{refused, mcp.INVALID_PARAMS}
	}
	return readError{refused, mcp.RESOURCE_NOT_FOUND}
}

// JSONRPCError shares the smallest page between the message and the data.
func (e readError) JSONRPCError() mcp.JSONRPCError {
	const share = op.MinPageBytes / 4
	message := e.Error()
	data := json.RawMessage(wire.Refusal(e.RefusedError, 3*share))
	return mcp.JSONRPCError{Error: mcp.NewJSONRPCErrorDetails(e.code, message[:op.Fit(message, share)], data)}
}

type completer struct{ *Server }

// CompleteResourceArgument implements mcpserver.ResourceCompletionProvider.
func (c completer) CompleteResourceArgument(ctx context.Context, template string, arg mcp.CompleteArgument, known mcp.CompleteContext) (*mcp.Completion, error) {
	values := c.library.Complete(ctx, template, arg.Name, arg.Value, known.Arguments, c.rootsOf(ctx, nil).dirs)
	return &mcp.Completion{Values: values, Total: len(values)}, nil
}
