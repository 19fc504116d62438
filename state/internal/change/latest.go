package change

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// This file says which review a person means. A bare number is a finding of
// the latest review, and a run's id may be cut short, like a commit's.

// shortFindingID matches "3" and "r2da7-3".
var shortFindingID = regexp.MustCompile(`^(r[0-9a-f]{3,8}-)?([0-9]{1,6})$`)

// here returns the finished reviews that belong where the user stands, oldest first: those
// of the current branch, and those that this checkout made of pull requests and commits.
func (rs *Reviews) here(ctx context.Context) ([]op.RunSummary, error) {
	_, branch, err := rs.Runs.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	return rs.Runs.List(ctx, func(h *run.Header) bool {
		ofBranch := branch != "" && h.Branch == branch && (h.Trusted() || h.OfLocalBranch)
		wasNamed := h.Source == op.SourcePRHead || h.Source == op.SourceCommit
		madeHere := h.Checkout == rs.Runs.Repo.Root && (wasNamed || h.Branch == "" && branch == "")
		return h.Finished() && !h.Owned() && (ofBranch || madeHere)
	})
}

// maxRecent is how many reviews a status lists.
const maxRecent = 5

// AddRecent adds to a status the last few reviews here, the latest first. A damaged
// run must not stop a status, so it is listed as incomplete, with a note on what is wrong.
func (rs *Reviews) AddRecent(ctx context.Context, res *op.StatusResult) error {
	list, err := rs.here(ctx)
	if err != nil {
		return err
	}
	unlisted, err := rs.Runs.Unlisted(ctx)
	if err != nil {
		return err
	}
	// Any of these may be the latest.
	for _, id := range unlisted {
		list = append(list, op.RunSummary{Run: id})
	}
	for _, listed := range slices.Backward(list[max(len(list)-maxRecent, 0):]) {
		summary := op.ReviewSummary{
			Run:        listed.Run,
			Opened:     listed.Opened,
			Of:         describe(listed.Subject),
			Depth:      listed.Depth,
			Outcome:    listed.Outcome,
			Incomplete: true,
		}
		if slices.Contains(unlisted, listed.Run) {
			summary.Of = "unknown code"
		}
		r, damage := rs.load(ctx, listed.Run)
		if damage == nil {
			summary.Open = countBySeverity(r.openForPeople())
			summary.Incomplete = len(r.Gaps()) > 0
		} else if !slices.Contains(res.Notes, run.DamageNote(damage)) { // one that waits to be posted has its note already
			res.Notes = append(res.Notes, run.DamageNote(damage))
		}
		res.Reviews = append(res.Reviews, summary)
	}
	return nil
}

// latest returns the id of the latest review here, or "". A run whose header is damaged
// may be that one, so it comes first, and loading it says what is wrong.
func (rs *Reviews) latest(ctx context.Context) (string, error) {
	unlisted, err := rs.Runs.Unlisted(ctx)
	if err != nil {
		return "", err
	}
	if len(unlisted) > 0 {
		return unlisted[len(unlisted)-1], nil
	}
	list, err := rs.here(ctx)
	if len(list) == 0 {
		return "", err
	}
	return list[len(list)-1].Run, nil
}

// runMeant returns the id of the run that begins as typed, or for "" of the latest review.
func (rs *Reviews) runMeant(ctx context.Context, typed string) (string, error) {
	if typed == "" {
		id, err := rs.latest(ctx)
		if err == nil && id == "" {
			err = rs.noReviewYet(ctx)
		}
		return id, err
	}
	if run.IDOf(typed) == typed {
		return typed, nil // loading it says what is wrong with it
	}
	list, err := rs.Runs.List(ctx, func(h *run.Header) bool { return strings.HasPrefix(h.ID, typed) })
	if err != nil {
		return "", err
	}
	unlisted, err := rs.Runs.Unlisted(ctx)
	if err != nil {
		return "", err
	}
	ids := slices.DeleteFunc(unlisted, func(id string) bool { return !strings.HasPrefix(id, typed) })
	for _, listed := range list {
		ids = append(ids, listed.Run)
	}
	fix := op.Do(op.Status{}, "See this branch's reviews.")
	switch len(ids) {
	case 0:
		return "", op.Refuse(op.CodeRunUnknown, fix, "there is no run %.80q", typed)
	case 1:
		return ids[0], nil
	}
	return "", op.Refuse(op.CodeArgumentInvalid, fix, "%.80q is the beginning of several runs: %s", typed, inert.Some(ids))
}

func (rs *Reviews) noReviewYet(ctx context.Context) error {
	underWay, err := rs.Runs.UnderWay(ctx)
	if err != nil {
		return err
	}
	if len(underWay) > 0 {
		return notFinished(underWay[len(underWay)-1])
	}
	return op.Refuse(op.CodeRunUnknown, op.Do(op.OpenChange{Depth: op.DepthStandard}, "Review it."), "this branch has no finished review")
}

func notFinished(r op.RunSummary) error {
	return op.Refuse(op.CodeRunNotReady, op.Do(op.Status{}, "See what is under way."), "run %s is %s, and has no result", r.Run, r.State)
}

// FindingMeant returns the whole id of a finding that was typed short. Any other id is returned as it is.
func (rs *Reviews) FindingMeant(ctx context.Context, typed string) (string, error) {
	parts := shortFindingID.FindStringSubmatch(typed)
	if parts == nil {
		return typed, nil
	}
	id, err := rs.runMeant(ctx, strings.TrimSuffix(parts[1], "-"))
	number, _ := strconv.Atoi(parts[2]) // it is a few digits
	return fmt.Sprintf("%s-%03d", id, number), err
}
