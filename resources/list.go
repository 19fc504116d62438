package resources

import (
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/prompts"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

// An Entry describes a resource or, with a URI template, a kind of resource.
type Entry struct {
	URI         string
	Name        string
	Description string
	MIMEType    string
}

// Templates lists the kinds of resource.
func (l *Library) Templates() []Entry {
	var entries []Entry
	for _, v := range views {
		if l.serves(v) {
			entries = append(entries, Entry{v.template(), v.name, v.description, v.mime})
		}
	}
	return entries
}

// List returns a page of the resources that exist, starting at from, and where
// the next page starts, or 0. Outside a repository a lead's list is empty.
func (l *Library) List(ctx context.Context, from int, roots state.Roots) (page []Entry, next int) {
	var all []Entry
	if l.serves(statusView) {
		for _, at := range l.Locator.Served(ctx, roots) {
			all = append(all, recordEntries(ctx, at)...)
		}
		if len(all) == 0 {
			return nil, 0
		}
	}
	for _, topic := range prompts.Topics() {
		all = append(all, address{view: guideView, vars: vars{"topic": topic}}.entry(topic))
	}

	const keys = len(`{"uri":"","name":"","description":"","mimeType":""},`)
	from = min(max(from, 0), len(all))
	room := l.room()
	for i, e := range all[from:] {
		room -= keys + op.EncodedLen(e.URI+e.Name+e.Description+e.MIMEType)
		if room < 0 && i > 0 {
			return all[from : from+i], from + i
		}
	}
	return all[from:], 0
}

func recordEntries(ctx context.Context, at state.Location) []Entry {
	blocks, err := at.Blocks(ctx)
	if err != nil {
		// There is no audit, or a damaged one. The status says which.
		return []Entry{address{view: statusView, repo: at.Name}.entry()}
	}
	var entries []Entry
	for _, v := range views {
		if !strings.Contains(v.path, "{") {
			entries = append(entries, address{view: v, repo: at.Name}.entry())
		}
	}
	for _, b := range blocks {
		if b.Manifest != "" {
			entries = append(entries, address{view: manifestView, vars: vars{"id": b.ID}, repo: at.Name}.entry(b.ID))
		}
		for _, name := range b.Reports {
			entries = append(entries, address{view: reportView, vars: vars{"id": b.ID, "name": name}, repo: at.Name}.entry(b.ID, name))
		}
	}
	return entries
}

// entry describes the resource, with words that tell it from its siblings.
func (a address) entry(words ...string) Entry {
	e := Entry{URI: a.String(), Name: strings.Join(append([]string{a.view.name}, words...), " "), MIMEType: a.view.mime}
	if len(words) == 0 {
		e.Description = a.view.description
	}
	if a.repo != "" {
		e.Name += " (" + a.repo + ")"
	}
	return e
}

// Complete returns the values of a template's variable that start with prefix,
// in any case. known holds the variables that are already filled in. What
// cannot be read offers nothing.
func (l *Library) Complete(ctx context.Context, template, variable, prefix string, known map[string]string, roots state.Roots) []string {
	path, _, _ := strings.Cut(template, "{?")
	i := slices.IndexFunc(views, func(v *view) bool { return Scheme+v.path == path && l.serves(v) })
	if i < 0 {
		return nil
	}
	var values []string
	switch v := views[i]; {
	case variable == "repo" && !v.builtIn:
		values = collect(l.Locator.Served(ctx, roots), state.Location.Root)
	case !strings.Contains(v.path, "{"+variable+"}"):
	case v.builtIn:
		values, _ = v.values(ctx, nil, variable, known)
	default:
		if at, err := l.Locator.Locate(ctx, state.Target{Repo: known["repo"], Roots: roots}); err == nil {
			values, _ = v.values(ctx, at.Workspace, variable, known)
		}
	}
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		return !strings.HasPrefix(strings.ToLower(value), strings.ToLower(prefix))
	})
}
