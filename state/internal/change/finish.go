package change

import (
	"cmp"
	"context"
	"slices"
	"unicode/utf8"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// failedDispatch is where a run fails whose reviewers did not report.
const failedDispatch = "dispatch"

// failedOpenFindings is where one fails that knows nothing of a serious finding on its branch.
const failedOpenFindings = "open findings"

// Finish computes a run's verdict and releases its code. On a run that is
// finished already it returns the same again, with a new summary if given one.
func (rs *Reviews) Finish(ctx context.Context, req op.FinishChange) (op.ChangeResult, error) {
	missed, err := rs.missedBy(ctx, req.Run)
	if err != nil {
		return op.ChangeResult{}, err
	}
	quoted, err := rs.quotedLines(ctx, req.Run)
	if err != nil {
		return op.ChangeResult{}, err
	}
	res, err := rs.edit(ctx, req.Run, func(r *review) error {
		if err := r.MustNotBeOwned(); err != nil {
			return err
		}
		switch r.Phase {
		case run.Abandoned:
			return r.MustBeOpen()
		case run.Closed:
			return nil
		case run.Open:
			r.Missed = missed
			r.talk.Quoted = quoted
		}
		phase, err := r.conclude(inert.Line(req.Summary))
		if err == nil {
			r.End(phase, rs.Runs.Now())
		}
		return err
	})
	if err != nil {
		return res, err
	}
	res.Notes = append(res.Notes, rs.Runs.Release(ctx, req.Run)...)
	return res, nil
}

// missedBy returns the ids of the serious findings that were filed on an open run's branch behind its back.
func (rs *Reviews) missedBy(ctx context.Context, id string) ([]string, error) {
	h, err := rs.Runs.Header(ctx, id)
	if err != nil || h.Phase != run.Open || h.Owned() {
		return nil, err
	}
	missed, err := rs.Runs.MissedBy(ctx, &h)
	return finding.IDs(missed), err
}

// conclude sets the run's outcome or lays out its review, and returns the phase that follows.
func (r *review) conclude(summary string) (run.Phase, error) {
	if err := run.MustHaveReported(r.OpenAssignments()); err != nil {
		return "", err
	}
	if r.NeedsVerifier() {
		return "", op.Refuse(op.CodeRunUnscored, r.verifyStep(),
			"%s not been verified", plural.Of(len(r.AwaitingVerifier()), "finding has", "findings have"))
	}
	complete := len(r.Gaps()) == 0
	r.Whole = complete && len(r.Paths) == 0 && r.Focus == ""
	s := r.sift()
	found := len(s.shown()) > 0
	nobodyReported := len(r.Panel) > 0 && len(r.reviewers()) == 0
	switch {
	case r.Mode == op.ModeReview && (found || !nobodyReported):
		return run.Ready, r.prepareToPost(s, summary)
	case found:
		r.Outcome = op.OutcomeFindings
	case complete:
		r.Outcome = op.OutcomeClean
	case slices.Equal(r.Gaps(), []string{run.NothingServed}):
		r.Outcome = op.OutcomeEmpty
	case len(r.Missed) > 0:
		r.Outcome = op.OutcomeFailed
		r.FailedAt = failedOpenFindings
	default:
		// Nothing is clean that was not all looked at.
		r.Outcome = op.OutcomeFailed
		r.FailedAt = failedDispatch
	}
	return run.Closed, nil
}

func (r *review) prepareToPost(s sifted, summary string) error {
	if n := utf8.RuneCountInString(summary); n > maxSummary && s.counts().Block == 0 {
		return op.Refuse(op.CodeBodyTooLong, r.finishStep(),
			"summary has %d characters; a review without a Block may have %d", n, maxSummary)
	}
	event, _ := r.event(s)
	r.Summary = cmp.Or(summary, r.Summary)
	r.posted = r.compose(event, nil, true)
	return nil
}
