package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// One runs one role on one block, and takes no step of the lead's. If an agent
// fails, its own exit code is passed on.
func (r *Runner) One(ctx context.Context, req op.PromptForRole) error {
	if err := r.estimateAudit(ctx, req.Block); err != nil || r.DryRun {
		return err
	}
	err := r.assignAndWork(ctx, req)
	if stopped, ok := errors.AsType[*StopError](err); ok && stopped.Code == ExitFailed {
		for _, run := range r.started {
			stopped.Code = max(stopped.Code, run.exitCode)
		}
	}
	return err
}

// Audit follows the audit's next. Running it is a person's word to begin the
// block that is due; with all, it is their word for every block.
func (r *Runner) Audit(ctx context.Context, all bool) error {
	status, err := r.Workspace.AuditStatus(ctx)
	if err != nil {
		return err
	}
	if status.Audit != nil {
		if err := r.estimateAudit(ctx, ""); err != nil {
			return err
		}
	}
	if r.DryRun {
		return nil
	}

	status, err = r.follow(ctx, &auditWorkflow{workspace: r.Workspace, all: all})
	if err != nil {
		return err
	}
	if len(status.Next) == 0 {
		r.emit(AuditComplete{})
	} else {
		r.emit(AuditPaused{Closed: status.Audit.Closed, Blocks: status.Audit.Blocks})
	}
	return nil
}

// estimateAudit reports how much there is to read in one block or, for "", in all that have work left.
func (r *Runner) estimateAudit(ctx context.Context, block string) error {
	coverage, err := tools.Run[op.CoverageResult](ctx, r.Box, op.Coverage{Block: block})
	if err != nil {
		return err
	}
	var estimate AuditEstimate
	for _, b := range coverage.Blocks {
		hasWork := b.Status != op.Closed || b.LinesRead+b.LinesClaimed < b.Lines
		if b.ID == block || block == "" && hasWork {
			estimate.Blocks++
			estimate.UnreadLines += b.Lines - b.LinesRead
		}
	}
	estimate.Tokens = estimate.UnreadLines * tokensPerLine
	r.emit(estimate)
	return nil
}

// An auditWorkflow runs to the next boundary between blocks or, with all, to the end.
type auditWorkflow struct {
	workspace *state.Workspace
	all       bool
	// rounds counts the statuses that were asked for.
	rounds int
}

func (w *auditWorkflow) status(ctx context.Context) (op.StatusResult, error) {
	w.rounds++
	return w.workspace.AuditStatus(ctx)
}

// stopsAt passes a boundary that is the very first step: the person ran the command to cross it.
func (w *auditWorkflow) stopsAt(status op.StatusResult) bool {
	return status.Next[0].Boundary && !w.all && w.rounds > 1
}

// supply completes the steps that only ask the lead to put a fact on record. The
// text that it records says that nobody judged it.
func (*auditWorkflow) supply(step op.Step, status op.StatusResult) op.Request {
	switch call := step.Call.(type) {
	case op.WriteJournal:
		isHunted := func(b op.BlockSummary) bool { return b.ID == call.Block && b.Status == op.Hunted }
		if slices.ContainsFunc(status.Blocks, isHunted) {
			call.Text = "Run unattended. The reports passed the gates, " +
				"but nobody has judged them against the acceptance criterion."
			return call
		}
	case op.SetFinding:
		if call.Status == op.Deferred && slices.Equal(step.Needs, []string{"reason"}) {
			call.Reason = "A low finding of a fix review, which earns no further round. " +
				"Deferred by an unattended run, not by a person."
			return call
		}
	}
	return nil
}

func (*auditWorkflow) took(any) {}
