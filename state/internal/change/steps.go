package change

import (
	"strings"

	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// maxFindings is what one reviewer of the panel may put before a pull request's
// author. The other depths take every finding, and limit the inline comments instead.
const maxFindings = 6

// Workflow is the run.Workflow of change reviews.
type Workflow struct{}

// MaxFindings implements run.Workflow.
func (Workflow) MaxFindings(r *run.Run) int {
	if r.Mode == op.ModeReview && depthOf(&r.Header) == op.DepthPanel {
		return maxFindings
	}
	return 0
}

// Verification implements run.Workflow.
func (Workflow) Verification(h *run.Header) run.Verification { return verificationOf(h) }

func verificationOf(h *run.Header) run.Verification {
	switch depthOf(h) {
	case op.DepthQuick:
		return run.Unverified
	case op.DepthPanel:
		return run.ByScore
	}
	return run.ByVerdict
}

// Next implements run.Workflow.
func (Workflow) Next(stored *run.Run) []op.Step {
	r, err := reviewOf(stored)
	if err != nil {
		return []op.Step{op.Do(op.Abandon{Run: stored.ID}, "End this run, whose record is damaged.", "reason")}
	}
	switch {
	case r.Phase == run.Ready:
		event, _ := r.event(r.sift())
		return []op.Step{op.Do(op.PostReview{Run: r.ID, Event: event}, "Post the review, once.")}
	case r.FailedAt == headMoved:
		return []op.Step{r.reopenStep()}
	case r.Phase != run.Open:
		return nil
	case r.NeedsVerifier():
		return []op.Step{r.verifyStep()}
	}
	return []op.Step{r.finishStep()}
}

// reopenStep asks for the same review again, of the pull request's new head.
func (r *review) reopenStep() op.Step {
	again := op.OpenChange{
		Depth:      depthOf(&r.Header),
		Focus:      r.Focus,
		Solo:       r.Solo(),
		Mode:       op.ModeReview,
		PR:         r.pull.reference(),
		SinceLast:  true,
		Paths:      r.Paths,
		TicketText: r.Context.TicketText,
		Voice:      r.Context.Voice,
	}
	if r.Base != r.pull.Base {
		again.Base = r.Base
	}
	if r.Tier != tierOf(again, r.Facts) {
		again.Tier = r.Tier
	}
	const why = "The pull request has new commits, so nothing was posted. " +
		"Review what is new; the findings that still stand are carried over."
	return op.Do(retryOf(again), why)
}

func (r *review) verifyStep() op.Step {
	why := "Have the findings verified. Hand each dispatch to a fresh subagent."
	if r.Solo() {
		why = "Open the verifier's work, and do it yourself."
	}
	return op.Do(op.PromptForRole{Role: op.RoleVerify, Run: r.ID}, why)
}

func (r *review) finishStep() op.Step {
	step := op.Do(op.FinishChange{Run: r.ID}, "Compute the verdict.")
	if r.Mode == op.ModeReview {
		step.Needs = []string{"summary"}
		step.Why += " summary is one plain sentence on what the change does: no praise, no findings."
	}
	if gaps := r.Gaps(); len(gaps) > 0 {
		step.Why += " It cannot be clean or approve: " + strings.Join(gaps, "; ") + "."
	}
	if len(r.Missing())+len(r.AwaitingVerifier()) > 0 {
		step.Why += " You may assign the missing work again first."
	}
	return step
}
