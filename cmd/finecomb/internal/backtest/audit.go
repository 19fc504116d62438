package backtest

import (
	"context"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// advanceAudit has every block of a tree planned and then hunted, side by side. It
// returns the open assignments, or none once the review is done. Nothing is
// verified, so all that the hunters stand by counts as shown.
func (r *review) advanceAudit(ctx context.Context, lead *runner.Runner) ([]op.AssignmentInfo, error) {
	if err := r.defineBlocks(ctx, lead); err != nil {
		return nil, err
	}
	// Agents may be at work. A block with no open assignment in this list cannot
	// change afterwards, so the list must be taken before the blocks.
	assignments, err := lead.Workspace.Assignments(ctx)
	if err != nil {
		return nil, err
	}
	blocks, err := lead.Workspace.Blocks(ctx)
	if err != nil {
		return nil, err
	}
	var open []op.AssignmentInfo
	for _, block := range blocks {
		work, err := advanceBlock(ctx, lead, block, assignments)
		if err != nil {
			return nil, err
		}
		open = append(open, work...)
	}
	if len(open) > 0 {
		return open, nil
	}

	filed, err := tools.Run[op.FindingsResult](ctx, lead.Box, op.ListFindings{Full: true})
	if err != nil {
		return nil, err
	}
	if err := r.countWork(ctx, lead); err != nil {
		return nil, err
	}
	for _, f := range filed.Findings {
		// A hunter may have withdrawn it.
		r.Findings = append(r.Findings, findingOf(f, f.Status == op.Open))
	}
	r.Done = true
	return nil, nil
}

// advanceBlock returns a block's open assignments. If it has none, it opens those that are due.
func advanceBlock(
	ctx context.Context, lead *runner.Runner, block op.BlockSummary, assignments []op.AssignmentView,
) ([]op.AssignmentInfo, error) {
	var open []op.AssignmentInfo
	due := op.RolePlan
	for _, work := range assignments {
		switch {
		case work.Block != block.ID:
		case work.State == "open":
			open = append(open, work.AssignmentInfo)
		case work.State == "submitted":
			due = op.RoleHunter
		}
	}
	if len(open) > 0 || block.Status == op.Hunted {
		return open, nil
	}
	assigned, err := tools.Run[op.PromptResult](ctx, lead.Box, op.PromptForRole{Role: due, Block: block.ID})
	return assigned.Assignments, err
}

// defineBlocks sets up an audit of the case's files, and accepts the proposed blocks.
func (r *review) defineBlocks(ctx context.Context, lead *runner.Runner) error {
	if len(r.Assignments) > 0 {
		return nil
	}
	scope := &op.Scope{Reason: "Only these files are to be audited."}
	for _, name := range r.of.Files {
		scope.Paths = append(scope.Paths, ":(literal)"+name)
	}
	// With no fix gate, one block's findings do not hold up the next.
	setup := op.Setup{Project: "project", Scope: scope, FixGate: "none", ReadableLines: r.arm.blockLines}
	if _, err := tools.Run[any](ctx, lead.Box, setup); err != nil {
		return err
	}
	plan, err := tools.Run[op.PlanResult](ctx, lead.Box, op.PlanBlocks{})
	if err != nil || plan.Plan == "" {
		return err
	}
	_, err = tools.Run[any](ctx, lead.Box, op.DefineBlocks{Plan: plan.Plan})
	return err
}
