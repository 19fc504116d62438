package change

import (
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// This file finds the run that makes a new one needless. Unlike Open, it ends no run, however old.

// Unfinished returns this checkout's latest live run of the code that req would freeze now, or "".
func (rs *Reviews) Unfinished(ctx context.Context, req op.OpenChange) (string, error) {
	found, err := rs.latestFor(ctx, req, (*run.Header).Live)
	return found.Run, err
}

// Existing is Unfinished that also accepts a finished run whose result still
// holds. The summary is zero if there is neither.
func (rs *Reviews) Existing(ctx context.Context, req op.OpenChange) (op.RunSummary, error) {
	return rs.latestFor(ctx, req, func(h *run.Header) bool { return h.Phase != run.Abandoned })
}

func (rs *Reviews) latestFor(ctx context.Context, req op.OpenChange, inPhase func(*run.Header) bool) (op.RunSummary, error) {
	var none op.RunSummary
	o, err := rs.newOpening(req)
	if err != nil {
		return none, err
	}
	var candidates []run.Header
	_, err = rs.Runs.List(ctx, func(h *run.Header) bool {
		if !h.Owned() && h.Checkout == o.repo.Root && inPhase(h) && isAskedFor(h, o.req) {
			candidates = append(candidates, *h)
		}
		return false
	})
	if err != nil || len(candidates) == 0 {
		return none, err
	}
	spec, err := rs.specFor(ctx, o)
	if err != nil {
		return none, err
	}
	now, err := rs.Runs.Preview(ctx, spec)
	if err != nil {
		return none, err
	}
	for _, h := range slices.Backward(candidates[max(len(candidates)-maxCompared, 0):]) {
		same, err := rs.hasSameCode(ctx, &h, now)
		if err != nil {
			return none, err
		}
		if !same {
			continue
		}
		// One that cannot be read is of no use.
		if r, err := rs.load(ctx, h.ID); err == nil && r.standsFor(o.req, now) {
			return r.Listing(), nil
		}
	}
	return none, nil
}

// maxCompared bounds the runs whose code is compared, at one git process each.
const maxCompared = 30

// isAskedFor reports whether a run is the kind of review that req asks for, on whatever code.
func isAskedFor(h *run.Header, req op.OpenChange) bool {
	deepEnough := depthOf(h) == req.Depth || !h.Live() && atLeastAsDeep(depthOf(h), req.Depth)
	return h.Mode == req.Mode && deepEnough && h.Focus == req.Focus && h.Solo() == req.Solo
}

// hasSameCode reports whether a run is of the same change as a draft. Staging or
// committing the same files is no change, but a pull request's review is pinned to its commit.
func (rs *Reviews) hasSameCode(ctx context.Context, h *run.Header, now *run.Draft) (bool, error) {
	sameWork := h.PR == now.PR && h.Branch == now.Branch && h.Trusted() == now.Trusted()
	sameCut := h.BaseSHA == now.BaseSHA && slices.Equal(h.Paths, now.Paths)
	if !sameWork || !sameCut || h.PR != "" && h.HeadSHA != now.HeadSHA {
		return false, nil
	}
	return rs.Runs.Same(ctx, h.Tip(), now.Tip())
}

// standsFor reports whether a run of the same code has done, or will do, all that the draft would.
func (r *review) standsFor(req op.OpenChange, now *run.Draft) bool {
	if r.PR != "" && r.pull == nil {
		return false // another clone posted it, and only its digest is here
	}
	readsAll := r.Since == nil || !r.Since.Only
	if r.Tier != tierOf(req, r.Facts) && depthOf(&r.Header) == req.Depth || !readsAll && !req.SinceLast {
		return false
	}
	if r.Live() {
		return true
	}
	allWorkDone := len(r.Missing())+len(r.AwaitingVerifier())+len(r.Missed) == 0 && r.Outcome != op.OutcomeFailed
	// Another review may have filed a finding since, which this result would hide.
	lacksFinding := slices.ContainsFunc(now.Carried, func(f run.Carried) bool { return !slices.Contains(f.Runs, r.ID) })
	return allWorkDone && !lacksFinding
}
