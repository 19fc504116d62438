package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/internal/untracked"
	"github.com/finecomb/finecomb/state/op"
)

// An opening is one call to open a review.
type opening struct {
	repo *gitrepo.Repo
	req  op.OpenChange
	// pr is nil for a branch that has no pull request.
	pr *pullRequest
	// own is what finecomb has posted on it.
	own ownReviews
	// ownFocus describes the focus, if that is a review type of the project's own.
	ownFocus string
	// notes are for the lead.
	notes []string
}

// Open freezes a change, and assigns its reviewers.
func (rs *Reviews) Open(ctx context.Context, req op.OpenChange) (op.OpenResult, error) {
	o, err := rs.newOpening(req)
	if err != nil {
		return op.OpenResult{}, err
	}
	spec, err := rs.specFor(ctx, o)
	if err != nil {
		return op.OpenResult{}, err
	}
	draft, err := rs.Runs.Open(ctx, spec, o.plan)
	if err != nil {
		return op.OpenResult{}, err
	}
	if !draft.Saved {
		return emptyResult(draft), nil
	}
	return openResult(draft), nil
}

// specFor reads the pull request, if the opening names one, and says which code it means.
func (rs *Reviews) specFor(ctx context.Context, o *opening) (spec run.Spec, err error) {
	if o.req.PR != "" {
		o.pr, err = rs.readPull(ctx, o.req)
		if err != nil {
			return spec, err
		}
		o.own, err = rs.readOwnReviews(ctx, o.pr)
		if err != nil {
			return spec, refuseForge(err, retryOf(o.req))
		}
	}
	return o.spec(ctx)
}

// newOpening checks a request, and fills in its defaults.
func (rs *Reviews) newOpening(req op.OpenChange) (*opening, error) {
	req.Mode = cmp.Or(req.Mode, op.ModeSelf)
	req.PR = strings.TrimSpace(req.PR)
	req.Base = strings.TrimSpace(req.Base)
	req.Head = strings.TrimSpace(req.Head)
	o := &opening{repo: rs.Runs.Repo, req: req}
	if err := o.checkRequest(); err != nil {
		return nil, err
	}
	conf, err := config.Load(o.repo.Root)
	if err != nil {
		// A review needs no configuration, so a broken one does not stop it.
		o.notes = append(o.notes, "The configuration was not used: "+config.Reason(err))
	}
	o.req.Depth, err = chooseDepth(req, conf)
	if err != nil {
		return nil, err
	}
	o.req.Focus, o.ownFocus, err = chooseFocus(req, conf)
	return o, err
}

// retryOf is the request as a step can carry it: without its long texts.
func retryOf(req op.OpenChange) op.OpenChange {
	if len(req.TicketText)+len(req.Voice) > 500 {
		req.TicketText = ""
		req.Voice = ""
	}
	return req
}

func (o *opening) checkRequest() error {
	req := o.req
	retry := retryOf(req)
	if req.Staged && req.Head != "" || (req.Staged || req.Head != "") && (req.PR != "" || req.Source != "") {
		retry.Staged = false
		retry.Head = ""
		return op.Refuse(op.CodeArgumentInvalid, op.Do(retry, "Name one thing to review."),
			"staged and head each name what is reviewed, so neither goes with the other, with pr or with source")
	}
	if req.PR == "" && (req.Mode == op.ModeReview || req.Source == op.SourcePRHead) {
		return op.Refuse(op.CodeArgumentMissing, op.Do(retry, "Name the pull request.", "pr"),
			"pr is needed for mode review and for source pr-head")
	}
	if req.Mode == op.ModeReview && req.Source == op.SourceWorkspace {
		retry.Source = ""
		return op.Refuse(op.CodeArgumentInvalid, op.Do(retry, "Review the pull request's head."),
			"a posted review is always of the pull request's head, never of a workspace")
	}
	if _, err := pathspec.Compile(o.repo.RelativeAll(req.Paths)); err != nil {
		retry.Paths = nil
		return op.Refuse(op.CodeArgumentInvalid, op.Do(retry, "Call again with paths corrected.", "paths"), "paths: %v", err)
	}
	if _, err := pathspec.Compile(o.repo.RelativeAll(req.Include)); err != nil {
		retry.Include = nil
		return op.Refuse(op.CodeArgumentInvalid, op.Do(retry, "Call again with include corrected.", "include"), "include: %v", err)
	}
	return nil
}

// spec says which code the request means.
func (o *opening) spec(ctx context.Context) (run.Spec, error) {
	withoutBase := retryOf(o.req)
	withoutBase.Base = ""
	spec := run.Spec{
		Code:      run.Code{Base: o.req.Base, Staged: o.req.Staged, Revision: o.req.Head},
		Subject:   op.Subject{Mode: o.req.Mode, Depth: o.req.Depth, Focus: o.req.Focus},
		Charge:    op.Charge{Focus: o.ownFocus},
		Solo:      o.req.Solo,
		Paths:     o.repo.RelativeAll(o.req.Paths),
		Include:   o.repo.RelativeAll(o.req.Include),
		Retry:     retryOf(o.req),
		RetryBase: withoutBase,
	}
	pr := o.pr
	if pr == nil {
		return spec, nil
	}
	spec.Subject.PR = pr.URL
	spec.Subject.Repo = pr.stored.Repository()
	spec.Target = &run.Target{Remote: pr.remote, URL: pr.fetchURL, Branch: pr.BaseRef, Commit: pr.BaseSHA, Merged: pr.Merged}
	spec.Posted = run.Posted{Remote: cmp.Or(pr.fetchURL, pr.remote), Digests: o.own.digests}
	var err error
	spec.Checkout, err = o.checkoutOfPull(ctx)
	if spec.Checkout == nil {
		spec.Head = &run.RemoteHead{Remote: pr.remote, URL: pr.fetchURL, Ref: pr.FetchRef, Commit: pr.HeadSHA, Branch: pr.HeadRef}
	}
	return spec, err
}

// plan is the run.Plan of a change review.
func (o *opening) plan(ctx context.Context, d *run.Draft) (bool, error) {
	o.addFacts(d)
	unposted, err := o.followLastRun(ctx, d)
	if err != nil {
		return false, err
	}
	settleCarried(d)
	if nothingNew(d) && len(d.Findings) == 0 && !unposted {
		return false, nil
	}
	o.choosePanel(d)
	if d.Depth != op.DepthPanel {
		if err := d.Slice(ctx); err != nil {
			return false, err
		}
	}
	d.Notes = slices.Concat(d.Notes, o.notes, limitNotes(d.Run))
	d.Context.TicketText = inert.Clip(strings.TrimSpace(o.req.TicketText), run.MaxAttachment)
	if o.pr == nil {
		return true, nil
	}
	d.Context.Feedback = withoutHidden(o.pr.threads())
	if d.Mode == op.ModeReview {
		d.Context.Voice, err = o.readVoice(ctx)
		if err != nil {
			return false, err
		}
	}
	r := review{Run: d.Run, pull: o.pr.stored, talk: o.own.bringTo(d)}
	return true, r.store()
}

// readVoice takes the voice as a tracked file if it names one, and else as it is.
func (o *opening) readVoice(ctx context.Context) (string, error) {
	voice := strings.TrimSpace(o.req.Voice)
	if voice == "" {
		return "", nil
	}
	tree, err := o.repo.Tree(ctx)
	if err != nil {
		return "", err
	}
	if data, err := tree.Read(ctx, tree.Name(voice)); err == nil {
		voice = strings.Join(lines.Split(data), "\n")
	} else if !strings.ContainsAny(voice, " \n") && strings.ContainsAny(voice, "./") {
		retry := retryOf(o.req)
		retry.Voice = ""
		return "", op.Refuse(op.CodeSourceUnknown, op.Do(retry, "Pass the file's text.", "voice"), "voice: %q is not a tracked file", voice)
	}
	return inert.Clip(voice, run.MaxAttachment), nil
}

func emptyResult(d *run.Draft) op.OpenResult {
	what := "no change"
	if d.Since != nil && d.Since.Only {
		what = "no line that run " + d.Since.Run + " did not see"
	}
	subject := cmp.Or(d.Branch, "HEAD")
	if d.Source == op.SourceCommit {
		subject = fmt.Sprintf("Commit %.12s", d.HeadSHA)
	}
	d.Note("%s has %s against %s, so nothing was reviewed.", subject, what, d.Base)
	return op.OpenResult{
		Outcome:      op.OutcomeEmpty,
		Subject:      d.Subject,
		Since:        d.Since,
		LeftOutFiles: untracked.Report(d.LeftOut),
		Progress:     op.Progress{Notes: d.Notes},
	}
}

func openResult(d *run.Draft) op.OpenResult {
	rest := op.Do(op.Status{Run: d.ID}, "List the assignments; review://runs/"+d.ID+" lists the changes.")
	return op.OpenResult{
		Run:          d.ID,
		Subject:      d.Subject,
		Estimate:     &d.Estimate,
		Facts:        &d.Facts,
		Skipped:      d.Skipped,
		Since:        d.Since,
		Assignments:  d.OpenAssignments(),
		Changes:      d.Changes(),
		LeftOutFiles: untracked.Report(d.LeftOut),
		Page:         op.Page{Rest: &rest},
		// The assignments are all in this result, and their steps would only repeat them.
		Progress: op.Progress{Next: d.Next()[:1], Notes: d.Notes},
	}
}
