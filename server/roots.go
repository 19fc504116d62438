package server

import (
	"context"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

const (
	rootsInput   = "roots"
	rootsTimeout = 10 * time.Second
)

// A rootsSource gets the client's roots for one request, if they are needed.
type rootsSource struct {
	dirs func() []string
	// missed says that they were needed, and that the client gives them only if
	// the request is answered with askForRoots. Without a repository nothing
	// has been done, so the request is safe to repeat.
	missed bool
}

func askForRoots() *mcpserver.InputRequestBuilder {
	return mcpserver.NewInputRequestBuilder(rootsInput).Roots(rootsInput)
}

func (s *Server) rootsOf(ctx context.Context, answers mcp.InputResponses) *rootsSource {
	source := &rootsSource{}
	if s.remote {
		return source
	}
	source.dirs = func() []string {
		if _, answered := answers[rootsInput]; answered {
			return rootDirs(mcpserver.RootsResponse(answers, rootsInput))
		}
		if mcpserver.IsModernRequest(ctx) {
			source.missed = mcpserver.RequestProtocolInfoFromContext(ctx).ClientCapabilities.Roots != nil
			return nil
		}
		return s.requestRoots(ctx)
	}
	return source
}

// requestRoots asks a client from before 2026-07-28. mcp-go could do this for
// an input request, but it waits without limit, and turns a failure into a
// protocol error that hides how to choose a repository.
func (s *Server) requestRoots(ctx context.Context) []string {
	session, ok := mcpserver.ClientSessionFromContext(ctx).(mcpserver.SessionWithClientInfo)
	if !ok || session.GetClientCapabilities().Roots == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, rootsTimeout)
	defer cancel()
	result, err := s.mcp.RequestRoots(ctx, mcp.ListRootsRequest{})
	if err != nil {
		s.log.Warn("the client did not give its roots", "error", err)
	}
	return rootDirs(result)
}

// rootDirs returns the roots that are directories on this machine.
func rootDirs(result *mcp.ListRootsResult) []string {
	if result == nil {
		return nil
	}
	var dirs []string
	for _, root := range result.Roots {
		path, ok := strings.CutPrefix(root.URI, "file://")
		path = strings.TrimPrefix(path, "localhost")
		if !ok || path == "" {
			continue
		}
		// Not every client escapes the path.
		if plain, err := url.PathUnescape(path); err == nil {
			path = plain
		}
		path = filepath.FromSlash(path)
		if filepath.VolumeName(path[1:]) != "" {
			path = path[1:] // as in file:///C:/src
		}
		if filepath.IsAbs(path) {
			dirs = append(dirs, path)
		}
	}
	return dirs
}
