package server

import (
	"slices"

	"github.com/finecomb/finecomb/resources"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// appExtension is the name of MCP Apps among the protocol's extensions.
const appExtension = "io.modelcontextprotocol/ui"

// An appMark is a tool's _meta.ui.
type appMark struct {
	// ResourceURI is the view that a host shows with the tool's result.
	ResourceURI string `json:"resourceUri,omitzero"`
	// Visibility says who may call the tool. Without it, a view may call any.
	Visibility []string `json:"visibility"`
}

// hasApp reports whether a list of tools has the one whose result opens the view.
func hasApp(list []*tools.Tool) bool { return slices.ContainsFunc(list, opensApp) }

func opensApp(t *tools.Tool) bool { return t.Name == op.FinishChange{}.Tool() }

// appMarkOf lets the view call only what its Dismiss button needs. Fix is a message to the agent.
func appMarkOf(t *tools.Tool) appMark {
	mark := appMark{Visibility: []string{"model"}}
	switch {
	case opensApp(t):
		mark.ResourceURI = resources.AppURI
	case t.Name == op.SetFinding{}.Tool():
		mark.Visibility = append(mark.Visibility, "app")
	}
	return mark
}
