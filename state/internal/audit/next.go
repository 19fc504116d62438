package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// SetupStep is the first step of an audit.
func SetupStep() op.Step {
	return op.Do(op.Setup{}, "Read the project's README and agent instructions, then write the invariants that every reviewer is given: "+
		"context that changes how findings are judged, rules that must hold, and what is not a finding. Give gates too: the project's test and lint commands.", "invariants")
}

// next returns what to do now. It is empty only when the audit is complete.
func (a *Audit) next(ctx context.Context) ([]op.Step, error) { return a.nextFrom(ctx, "") }

// nextFrom is next with the steps of one block first, if it is under way, so that they are not cut off.
func (a *Audit) nextFrom(ctx context.Context, first string) ([]op.Step, error) {
	if len(a.Damage) > 0 {
		return []op.Step{a.Damage[0].Fix()}, nil
	}
	var active []string
	for _, w := range a.open() {
		if a.Def.Block(w.Block) == nil {
			return []op.Step{op.Do(op.Abandon{Assignment: w.ID, Reason: "its block is no longer defined"},
				"End an assignment that has lost its block.")}, nil
		}
		active = append(active, w.Blocks()...)
	}
	begun := len(a.Assignments) > 0
	for _, id := range a.Def.IDs() {
		status := a.State.Entry(id).Status()
		begun = begun || status != op.Todo
		if status != op.Todo && status != op.Closed && status != op.Blocked {
			active = append(active, id)
		}
	}
	if invariants, err := a.Invariants(); err != nil || invariants == "" && !begun {
		return []op.Step{SetupStep()}, err
	}
	// Each block under way has a step, as a rule, so the first few fill the list.
	order := slices.DeleteFunc(a.Def.IDs(), func(id string) bool { return !slices.Contains(active, id) })
	if i := slices.Index(order, first); i > 0 {
		order = slices.Concat([]string{first}, order[:i], order[i+1:])
	}
	s, steps, err := a.stepsOf(ctx, order[:min(len(order), assignment.MaxSteps)])
	if err == nil && len(order) > assignment.MaxSteps && len(steps) < assignment.MaxSteps {
		s, steps, err = a.stepsOf(ctx, order)
	}
	if err != nil {
		return nil, err
	}
	if len(steps) == 0 {
		steps, err = a.boundarySteps(ctx, s)
	}
	return distinct(joinCatchUps(s, steps)), err
}

// stepsOf returns the steps of some blocks under way, in that order, or, if none is, of the closed ones.
func (a *Audit) stepsOf(ctx context.Context, active []string) (s *snapshot.Snapshot, steps []op.Step, err error) {
	s, err = a.Take(ctx, snapshot.Want{Blocks: active, Whole: len(active) == 0, OnlyGates: true})
	if err != nil {
		return nil, nil, err
	}
	blocks := slices.Clone(s.Blocks)
	slices.SortStableFunc(blocks, func(b, c *snapshot.Block) int { return slices.Index(active, b.ID) - slices.Index(active, c.ID) })
	for _, b := range blocks {
		if len(steps) < assignment.MaxSteps && (b.Status == op.Closed || slices.Contains(active, b.ID)) {
			more, err := a.blockSteps(ctx, s.Only(b), b)
			if err != nil {
				return nil, nil, err
			}
			steps = append(steps, slices.DeleteFunc(more, a.awaitsLease)...)
		}
	}
	return s, steps, nil
}

func asksFor(step op.Step, role op.Role) bool {
	call, ok := step.Call.(op.PromptForRole)
	return ok && call.Role == role
}

// awaitsLease reports whether a step asks for a fixer while another is at work.
func (a *Audit) awaitsLease(step op.Step) bool {
	return asksFor(step, op.RoleFix) && a.fixer() != nil
}

// joinCatchUps puts one hunter in place of the catch-ups of several blocks.
func joinCatchUps(s *snapshot.Snapshot, steps []op.Step) []op.Step {
	var at []int
	for i, step := range steps {
		if call, ok := step.Call.(op.PromptForRole); ok && call.Role == op.RoleHunter {
			if b := s.Block(call.Block); b.Status == op.Closed && b.HasReport(op.RoleHunter) && b.HasUnread() {
				at = append(at, i)
			}
		}
	}
	for _, i := range at {
		if len(at) > 1 {
			steps[i] = op.Do(op.PromptForRole{Role: op.RoleHunter},
				"Several blocks have changed since they were read: have one hunter catch up on them all. Hand each dispatch to a fresh subagent.")
		}
	}
	return steps
}

func distinct(steps []op.Step) []op.Step {
	seen := map[string]bool{}
	steps = slices.DeleteFunc(steps, func(s op.Step) bool {
		key := stepKey(s)
		defer func() { seen[key] = true }()
		return seen[key]
	})
	return append([]op.Step{}, steps[:min(len(steps), assignment.MaxSteps)]...)
}

// fixes returns the steps that mend problems, each saying which.
func fixes(problems gate.Problems) []op.Step {
	steps := make([]op.Step, len(problems))
	for i, p := range problems {
		steps[i] = p.Fix
		steps[i].Why = fmt.Sprintf("%s (%s). %s", p.Message, p.Code, p.Fix.Why)
	}
	return steps
}

// boundarySteps are those between blocks: mend the record, then begin the next.
func (a *Audit) boundarySteps(ctx context.Context, s *snapshot.Snapshot) ([]op.Step, error) {
	// A block that is too big is split among hunters when its turn comes.
	problems := gate.Check(s).Errors().Filter(func(p gate.Problem) bool { return p.Code != gate.CodeTooBig })
	steps := fixes(problems)
	if i := slices.IndexFunc(problems, func(p gate.Problem) bool { return p.Code == gate.CodeUnowned }); i >= 0 {
		if plan, ok := a.pendingPlan(ctx); ok {
			steps[i] = acceptStep(plan)
		}
	}
	if slices.ContainsFunc(problems, func(p gate.Problem) bool { return p.Fix.Actor != op.Person }) {
		return steps, nil
	}
	// What only a person can mend does not hold up the work.
	if i := slices.IndexFunc(s.Blocks, func(b *snapshot.Block) bool { return b.Status == op.Todo }); i >= 0 {
		start, err := a.startSteps(ctx, s.Only(s.Blocks[i]), s.Blocks[i])
		if done := slices.ContainsFunc(s.Blocks, func(b *snapshot.Block) bool { return b.Status == op.Closed }); err == nil && done && len(s.Blocks[i].Assignments) == 0 {
			start[0].Actor = op.Person
			start[0].Boundary = true
			start[0].Why = "Stop at this boundary: tell the person what the last block found, put open questions in full with a recommendation, and go on if they agree. " + start[0].Why
		}
		return append(start, steps...), err
	}
	for _, b := range s.Blocks {
		if b.Status == op.Blocked {
			steps = append(steps, op.Do(op.SetStatus{Block: b.ID}, "Block "+b.ID+" is blocked: "+b.Entry.Note(), "status").By(op.Person))
		}
	}
	if len(s.Blocks) == 0 {
		steps = append(steps, op.Do(op.DefineBlocks{},
			"No tracked file needs a block. Commit the code, or define a block by hand.", "blocks").By(op.Person))
	}
	if len(steps) == 0 {
		return a.wrapUpSteps()
	}
	return steps, nil
}

// startSteps get a block its manifest, then its hunter.
func (a *Audit) startSteps(ctx context.Context, s *snapshot.Snapshot, b *snapshot.Block) ([]op.Step, error) {
	if len(guardBegun(s, b, gate.Manifest)) > 0 {
		return []op.Step{gate.Plan(b)}, nil
	}
	if b.Status == op.Running && b.ByHand(op.RoleHunter) && !b.Assigned() {
		return a.moveSteps(ctx, b, op.Hunted, "Its hunter's report is there.")
	}
	return a.throughFixGate(ctx, b, []op.Step{gate.Hunt(b)})
}

// throughFixGate returns steps or, if one starts a hunt that would be refused,
// what must be mended first.
func (a *Audit) throughFixGate(ctx context.Context, b *snapshot.Block, steps []op.Step) ([]op.Step, error) {
	hunts := func(step op.Step) bool { return asksFor(step, op.RoleHunter) }
	if b.Status == op.Running || b.Status.IsVerified() || !slices.ContainsFunc(steps, hunts) {
		return steps, nil
	}
	m, err := a.tryMove(ctx, op.SetStatus{Block: b.ID, Status: op.Running})
	if err != nil {
		return nil, err
	}
	if m.undo(); len(m.problems) > 0 {
		return fixes(m.problems), nil
	}
	return steps, nil
}

// blockSteps are the next steps of a block that is begun. s holds it alone.
func (a *Audit) blockSteps(ctx context.Context, s *snapshot.Snapshot, b *snapshot.Block) ([]op.Step, error) {
	// These refuse every move, the one that a hunter's report makes too.
	steps := fixes(gate.Guard(s, gate.Move))
	for _, w := range b.Assignments {
		if w.StateAt(a.Now) == assignment.Open {
			step := workerSteps(w, b)[0]
			step.Dispatch = w.Dispatch()
			steps = append(steps, step)
		}
	}
	switch {
	case len(steps) > 0:
		return steps, nil
	case !op.Known(b.Status):
		return fixes(gate.Check(s).Errors()), nil
	case !b.Status.IsHunted():
		return a.startSteps(ctx, s, b)
	case b.DraftPending():
		return a.importSteps(ctx, s, b)
	}
	if problems := gate.Guard(s, gate.Assign|gate.Advance|gate.Edit); len(problems) > 0 {
		return a.throughFixGate(ctx, b, fixes(problems))
	}
	if b.Status == op.Hunted {
		return a.verifySteps(ctx, b)
	}
	if step, ok := fixStep(b); ok {
		return []op.Step{step}, nil
	}
	if b.HasUnread() {
		return []op.Step{catchUpStep(b)}, nil
	}
	if b.Status == op.Closed {
		return fixes(gate.Check(s).Errors()), nil
	}
	return a.moveSteps(ctx, b, op.Closed, "Nothing in it is open, unread or unreviewed. Afterwards, commit docs/review.")
}

// importSteps import a draft, once it is rid of findings whose code is gone.
func (a *Audit) importSteps(ctx context.Context, s *snapshot.Snapshot, b *snapshot.Block) ([]op.Step, error) {
	live := finding.Filter(b.Unimported, func(f *finding.Finding) bool { return f.ID != "" && f.Status.Live() && f.HasFile() })
	places, err := a.Locate(ctx, live)
	for _, f := range live {
		file := places.Show(f).File
		if code := places.Code[file]; !s.Tree.Has(file) || f.Line > 0 && code != nil && code.Len() == 0 {
			why := "The code of this drafted finding is gone. Reject it; or, if the code has moved, correct the row in " + b.Draft.Path + "."
			return []op.Step{op.Do(op.SetFinding{IDs: []string{f.ID}, Status: op.Rejected}, why, "reason")}, err
		}
	}
	return []op.Step{gate.Import(b)}, err
}

func (a *Audit) verifySteps(ctx context.Context, b *snapshot.Block) ([]op.Step, error) {
	if !b.HasReport(op.RoleVerify) || len(b.Unjudged())+len(b.Unanswered()) > 0 {
		return []op.Step{gate.Verify(b)}, nil
	}
	if done, err := a.appraised(b); err != nil || !done {
		why := appraisal(b.Block, b.Report(op.RoleHunter).Path, b.Report(op.RoleVerify).Path)
		return []op.Step{op.Do(op.WriteJournal{Block: b.ID}, why, "text")}, err
	}
	return a.moveSteps(ctx, b, op.Verified, "Its reports are accepted.")
}

// appraisal tells the lead how to judge a block's reports.
func appraisal(b *record.Block, hunterReport, verifyReport string) string {
	return fmt.Sprintf("Judge the reports (%s, %s) against the acceptance criterion in %s, and journal your judgement. "+
		"If they fall short, ask for that role again with restart. Move any lasting lesson into the invariants, with setup.",
		hunterReport, verifyReport, b.ManifestPath())
}

// moveSteps return the move, or what must be mended first. Closing waits for
// every error of the block, though only some of them would refuse it.
func (a *Audit) moveSteps(ctx context.Context, b *snapshot.Block, to op.BlockStatus, why string) ([]op.Step, error) {
	req := op.SetStatus{Block: b.ID, Status: to}
	m, err := a.tryMove(ctx, req)
	if err != nil {
		return nil, err
	}
	defer m.undo()
	if to == op.Closed && len(m.problems) == 0 {
		m.problems = gate.Check(m.after).Errors()
	}
	if len(m.problems) > 0 {
		return fixes(m.problems), nil
	}
	return []op.Step{op.Do(req, why)}, nil
}

// fixStep returns the next step of a verified block's fix rounds, if any is left.
func fixStep(b *snapshot.Block) (op.Step, bool) {
	open := b.Fixable()
	round := b.ReviewedRound()
	minor := !slices.ContainsFunc(open, func(f *finding.Finding) bool {
		return f.FoundIn == nil || f.Severity != op.Low || failedFixes(b, f) > 0
	})
	stuck := !b.Decided(round) && slices.ContainsFunc(open, func(f *finding.Finding) bool { return failedFixes(b, f) > 1 })
	switch {
	case len(b.Unjudged()) > 0:
		return gate.Verify(b), true
	case b.LoopSignal(round+1) != nil || stuck:
		return gate.Decide(b.ID, round), true
	case !minor:
		return gate.Fix(b.ID), true
	case len(b.UnreviewedFixes()) > 0:
		return gate.ReviewFixes(b), true
	case len(open) > 0:
		return op.Do(op.SetFinding{IDs: finding.IDs(open), Status: op.Deferred},
			"The fix review left only low findings, which do not earn another round. Defer them with a reason, or ask for a fixer anyway.", "reason"), true
	case len(b.ForPerson()) > 0:
		return gate.DecideFindings(b.ForPerson()), true
	}
	return op.Step{}, false
}

// failedFixes counts the fix reviews that found a finding not fixed.
func failedFixes(b *snapshot.Block, f *finding.Finding) int {
	rounds := map[int]bool{}
	for _, w := range b.Submitted(op.RoleFixReview) {
		if j, _ := w.Judgement(f.ID); j.Verdict == op.RulingNotFixed {
			rounds[w.Round] = true
		}
	}
	return len(rounds)
}

// catchUpStep asks for a hunter, unless the last catch-up left these very files.
func catchUpStep(b *snapshot.Block) op.Step {
	declared := map[string]bool{}
	if hunts := b.Submitted(op.RoleHunter); len(hunts) > 0 {
		for _, w := range b.Shards(hunts[len(hunts)-1]) {
			for _, u := range w.Report.Unread {
				declared[u.Path] = w.CatchUp
			}
		}
	}
	if slices.ContainsFunc(b.UnreadFiles(), func(f snapshot.FileCoverage) bool { return !declared[f.Path] }) {
		return gate.Hunt(b)
	}
	return op.Do(op.DefineBlocks{}, "Hunters have declared files of block "+b.ID+" unread; coverage with that block lists them. "+
		"Exclude them with a reason, or ask for another hunter.", "exclusions").By(op.Person)
}

// workerSteps are what an open assignment has left to do, in order.
func workerSteps(w *assignment.Assignment, b *snapshot.Block) []op.Step {
	const later = "given with the report"
	duties := gate.Duties(w, b, op.SubmitReport{CoverageLimits: later, Acceptance: later})
	if !w.Reported && w.Role == op.RolePlan {
		duties = append(duties, op.Refusal{Fix: gate.WriteManifest(w)})
	}
	return distinct(w.Steps(duties, gate.Submit(w, b)))
}
