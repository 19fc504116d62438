package change

import (
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// headMoved is where a run fails whose findings the next one must carry.
const headMoved = "post: head moved"

// followLastRun compares the draft with the last run on its branch or pull
// request. It reports whether that run's review never reached the pull request.
func (o *opening) followLastRun(ctx context.Context, d *run.Draft) (unposted bool, err error) {
	sequel, err := d.Follow(ctx, func(last *run.Header) bool { return continues(&d.Header, last) })
	if err != nil {
		return false, err
	}
	if sequel == nil {
		if o.req.SinceLast {
			d.Note("This branch has no finished run, so the whole change is reviewed.")
		}
		return false, nil
	}
	last := &sequel.Last
	d.Since = &op.Since{Run: last.ID, NewLines: sequel.NewLines, Standing: standingOf(d), Carried: len(d.Carried) > 0}
	if o.req.SinceLast {
		if why := whyReadAgain(d, sequel); why != "" {
			d.Note("Run %s %s, so the whole change is reviewed.", last.ID, why)
		} else {
			d.Since.Only = true
			d.Diff = sequel.Fresh
		}
	}
	return isUnposted(last), nil
}

// isUnposted reports whether a run has a review that never reached its pull request.
func isUnposted(h *run.Header) bool { return h.FailedAt == headMoved || h.Phase == run.Ready }

// standingOf returns the earlier ids of the carried findings whose cited lines are still there.
func standingOf(d *run.Draft) []string {
	ids := []string{}
	for _, f := range d.Carried {
		if f.CodeState != op.CitedChanged && f.CodeState != op.CitedFileGone {
			ids = append(ids, f.CarriedFrom())
		}
	}
	return ids
}

// nothingNew reports whether a run reads only new lines, and there are none.
func nothingNew(d *run.Draft) bool { return d.Since != nil && d.Since.Only && len(d.Diff) == 0 }

// continues reports whether last reviewed the same pull request or branch, and came
// to a verdict. A self review says nothing of what was posted, and the reverse.
func continues(now, last *run.Header) bool {
	sameSubject := last.PR == now.PR && (now.PR != "" || now.Branch != "" && last.Branch == now.Branch)
	moved := last.FailedAt == headMoved
	covered := len(last.Paths) == 0 || moved && slices.Equal(last.Paths, now.Paths)
	judged := last.Outcome != op.OutcomeFailed || moved
	// What one commit or the index held says little of another part of the branch, or of the whole.
	samePart := !last.Partial() && !now.Partial() || last.Source == now.Source && last.BaseSHA == now.BaseSHA
	return sameSubject && samePart && last.Mode == now.Mode && covered && judged
}

// whyReadAgain says why the lines that the last run saw may not be skipped, or "" if they may.
func whyReadAgain(d *run.Draft, sequel *run.Sequel) string {
	last := &sequel.Last
	switch {
	case last.Focus != "":
		return "had a focus"
	case !last.Whole:
		return "left a part of its review undone"
	case !atLeastAsDeep(depthOf(last), d.Depth):
		return "was of depth " + string(depthOf(last))
	case last.Solo() && !d.Solo():
		return "was not independent"
	case d.Tier != "" && isSmaller(last.Tier, d.Tier):
		return "had only the panel of tier " + string(last.Tier)
	case len(sequel.Undone) > 0:
		return "saw changes to " + inert.Some(sequel.Undone) + " that have been taken back"
	}
	return ""
}

// settleCarried says which of the carried findings are verified again, and which the pull request has been told.
func settleCarried(d *run.Draft) {
	// A run that reads everything checks its findings again too: one may have been mended from afar.
	readsAll := d.Mode == op.ModeSelf && (d.Since == nil || !d.Since.Only)
	canVerify := verificationOf(&d.Header) != run.Unverified
	for _, f := range d.Carried {
		checkedOtherwise := verificationOf(f.From) != verificationOf(&d.Header) || f.From.Solo() && !d.Solo()
		if canVerify && (readsAll || checkedOtherwise) {
			f.ClearVerification()
		}
		if d.Mode == op.ModeReview && f.From.ResultURL != "" {
			f.MarkPosted(f.From.ResultURL)
		}
	}
	if n := len(d.Carried); n > 0 {
		d.Note("Open findings of earlier reviews: %d. Each counts in this run until a reviewer or a verifier rules on it.", n)
	}
}
