package change

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// This file settles how thorough a review is, and what it looks at.

// depthOf returns a run's depth. A record that names none is of the panel.
func depthOf(h *run.Header) op.Depth { return cmp.Or(h.Depth, op.DepthPanel) }

// chooseDepth returns the depth that a request means: its own, else the
// project's, else the panel. A tier belongs to the panel, and so asks for it.
func chooseDepth(req op.OpenChange, conf config.Config) (op.Depth, error) {
	retry := retryOf(req)
	depths := strings.Join(op.DepthPanel.Values(), ", ")
	switch {
	case req.Depth != "" && !op.Known(req.Depth):
		retry.Depth = ""
		return "", op.Refuse(op.CodeArgumentInvalid, op.Do(retry, "Choose a depth; standard suits most changes.", "depth"),
			"there is no depth %.80q; the depths are %s", req.Depth, depths)
	case req.Tier != "" && cmp.Or(req.Depth, op.DepthPanel) != op.DepthPanel:
		retry.Tier = ""
		return "", op.Refuse(op.CodeArgumentInvalid, op.Do(retry, "Call again without tier, or with depth panel."),
			"tier %s is a size of the panel, and depth %s has no panel", req.Tier, req.Depth)
	case req.Depth != "":
		return req.Depth, nil
	case req.Tier != "" || conf.Depth == "":
		return op.DepthPanel, nil
	case !op.Known(conf.Depth):
		return "", op.Refuse(op.CodeUnreadable, op.Do(retry, "Correct it there, or pass depth.").By(op.Person),
			"%s: there is no depth %.80q; the depths are %s", config.Path, conf.Depth, depths)
	}
	return conf.Depth, nil
}

// panelOf returns the lenses that a depth may call on.
func panelOf(depth op.Depth) lens.Panel {
	switch depth {
	case op.DepthQuick, op.DepthStandard:
		return lens.Standard
	case op.DepthDeep:
		return lens.Deep
	}
	return lens.ChangePanel
}

// atLeastAsDeep reports whether a review at one depth did all that another would do.
func atLeastAsDeep(done, asked op.Depth) bool {
	return done == asked || asked == op.DepthQuick || done == op.DepthDeep && asked == op.DepthStandard
}

// maxFocus bounds a focus in free text, in characters.
const maxFocus = 1000

// chooseFocus returns a request's focus as results show it and, for a review type of
// the project's own, its description. One word must be a type, and more are free text.
func chooseFocus(req op.OpenChange, conf config.Config) (focus, description string, err error) {
	focus = inert.Clip(inert.Line(req.Focus), maxFocus)
	if focus == "" {
		return "", "", nil
	}
	types := lens.ReviewTypes(conf.ReviewTypes)
	name := lens.TypeOf(focus)
	if description, ok := types[name]; ok {
		return string(name), description, nil
	}
	if strings.Contains(focus, " ") || !isASCII(focus) {
		return focus, "", nil
	}
	var names []string
	for _, known := range slices.Sorted(maps.Keys(types)) {
		names = append(names, string(known))
	}
	retry := retryOf(req)
	retry.Focus = ""
	return "", "", op.Refuse(op.CodeTypeUnknown, op.Do(retry, "Name one of those types, or say in a few words what to look for.", "focus"),
		"focus: there is no review type %.80q. The types are %s", focus, strings.Join(names, ", "))
}

// isASCII is true of every type's name. Some languages write a whole sentence without a space.
func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > 127 })
}

// limits returns what keeps a run from being a full, independent and verified
// review, by the choice of whoever opened it. Each keeps it from approving.
func limits(r *run.Run) []string {
	var all []string
	if r.Depth == op.DepthQuick {
		all = append(all, "depth quick does not verify its findings")
	}
	if needed := tierOfDiff(r.Facts); r.Tier != "" && isSmaller(r.Tier, needed) {
		all = append(all, "tier "+string(r.Tier)+" was chosen for a change that needs tier "+string(needed))
	}
	if r.Focus != "" {
		all = append(all, "the review was focused on "+inert.Clip(r.Focus, 200))
	}
	if r.Solo() {
		all = append(all, "one agent did all the work, so the review is not independent")
	}
	return all
}

// limitNotes says the limits to the lead, who must pass them on.
func limitNotes(r *run.Run) []string {
	var notes []string
	for _, limit := range limits(r) {
		notes = append(notes, "Tell the user that "+limit+". Such a run never approves.")
	}
	return notes
}
