package loop

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/internal/untracked"
	"github.com/finecomb/finecomb/state/op"
)

const caveat = "A clean loop is not merge readiness: the full test suite, manual QA and a person's review remain."

// A bill is a receipt that is being made out.
type bill struct{ *op.LoopReceipt }

func (b bill) gap(format string, args ...any) { b.Gaps = append(b.Gaps, fmt.Sprintf(format, args...)) }

func (b bill) warn(format string, args ...any) {
	b.Warnings = append(b.Warnings, fmt.Sprintf(format, args...))
}

// receipt says what the loop did. Its last round must be over.
func (s *session) receipt(ctx context.Context, end ending) (*op.LoopReceipt, error) {
	b := bill{&op.LoopReceipt{
		StopReason: end.reason, StopDetail: inert.Clip(inert.Line(end.detail), 600), Caveat: caveat,
		Preset: s.Preset, Effort: s.Effort, Commit: s.Commit, ReviewOnly: s.ReviewOnly, Record: s.RecordDir,
		Escalations: finding.IDs(s.where(escalated)), Seconds: int(s.Home.Now().Sub(s.Started).Seconds()),
	}}
	if r := s.current(); !r.Triaged {
		b.gap("Round %d was not completed, so the code has no final review.", r.Number)
	} else if r.Unread {
		b.gap("Run %s had not read all of this code, so it has no final review.", r.From)
	}
	for _, at := range s.sites {
		if at.gone != nil {
			b.gap("%s is not served here, so its final state is unknown.", at.Name)
		} else if err := s.billRepo(ctx, b, at); err != nil {
			return nil, err
		}
	}
	b.Complete = len(b.Gaps) == 0
	s.billFindings(b)
	if s.Solo {
		b.Independent = new(false)
		b.warn("One agent reviewed, triaged and fixed, so the reviews are not independent.")
	}
	for _, r := range s.ownRounds() {
		b.Rounds = append(b.Rounds, s.figures(r))
	}
	tokens, whole := s.spent()
	if whole {
		b.Tokens = tokens
	} else {
		b.TokensAtLeast = tokens
	}
	if !whole && s.Budget > 0 {
		b.warn("Not all spend was reported, so the budget was held only against what was.")
	}
	switch {
	case end.status != "":
		b.Status = end.status
	case end.reason == op.StopNoReview || end.reason == op.StopVoid || s.halted():
		b.Status = op.LoopBlocked
	case len(b.Gaps) > 0:
		b.Status = op.LoopPartial
	default:
		b.Status = op.LoopDone
	}
	b.NextAction = s.nextAction(b.LoopReceipt)
	return b.LoopReceipt, nil
}

func (s *session) billFindings(b bill) {
	for _, kind := range []struct {
		keep func(*finding.Finding) bool
		say  func(string, ...any)
		text string
	}{
		{escalated, b.gap, "These wait for a person"},
		{unjudged, b.gap, "These have no verdict"},
		{approved, b.gap, "These were approved, and are not fixed"},
		{func(f *finding.Finding) bool { return f.Status == op.Deferred && !decided(f) }, b.gap, "These were deferred"},
		{func(f *finding.Finding) bool { return f.Status == op.Deferred && decided(f) }, b.warn, "A person put these off"},
		{func(f *finding.Finding) bool { return f.Status == op.Fixed && !f.Proven }, b.warn, "These fixes are asserted, not proven"},
		{func(f *finding.Finding) bool { return f.Status == op.Fixed && f.Triage.Class == op.Amber }, b.warn, "Users will notice these fixes"},
	} {
		if found := s.where(kind.keep); len(found) > 0 {
			kind.say("%s: %s.", kind.text, inert.Some(finding.IDs(found)))
		}
	}
}

// decided reports whether a finding's deferral is a person's own.
func decided(f *finding.Finding) bool {
	return f.Triage.Decision != "" && f.Triage.Verdict == op.VerdictDefer
}

func (s *session) billRepo(ctx context.Context, b bill, at *site) error {
	now, err := s.snapshot(ctx, at)
	if err != nil {
		return err
	}
	if len(now.Changed) > 0 && s.current().Triaged {
		b.gap("Nobody has reviewed the last changes to %s: %s.", at.Name, inert.Some(now.Changed))
	}
	if err := s.billUnruled(ctx, b, at); err != nil {
		return err
	}
	if len(now.LeftOut) > 0 {
		b.warn("In %s: %s", at.Name, untracked.Explain(now.LeftOut))
	}
	if at.BaseSHA == "" {
		return nil // it was never reviewed
	}
	item := op.RepoReceipt{Repo: at.Name, BaseSHA: at.BaseSHA, StartSHA: at.StartSHA, FinalSHA: now.Commit,
		LeftOutFiles: untracked.Report(now.LeftOut)}
	for _, r := range s.ownRounds() {
		if p := r.passOf(at.Name); p != nil {
			item.Base = cmp.Or(item.Base, p.Base)
			item.Files = p.Files
			item.Excluded = p.Excluded
		}
	}
	if p := s.current().watched(at.Name); p != nil {
		p.bill(b, at.repo)
		if len(now.Changed) == 0 {
			item.FinalSHA = p.Snapshot
		}
	}
	for from, balance := range map[*string]*op.Balance{&at.BaseSHA: &b.Balance, &at.StartSHA: &b.FixBalance} {
		diffs, err := at.compare(ctx, *from, now.Commit)
		if err != nil {
			return err
		}
		weigh(balance, diffs)
	}
	checks, err := s.checksOf(ctx, at, at.Checked)
	item.ChecksPassed = checks.passed
	item.ChecksFailed = checks.failed
	item.ChecksInherited = checks.inherited
	item.ChecksUnrun = slices.Concat(checks.unrun, checks.rewrittenNames())
	checks.bill(b, at.Name)
	b.Repos = append(b.Repos, item)
	return err
}

// bill says what a repository's last review left out.
func (p *pass) bill(b bill, r *repo) {
	if len(p.Missing) > 0 {
		b.gap("The final review of %s lacks %v.", r.Name, p.Missing)
	}
	if p.BaseSHA != r.BaseSHA {
		b.gap("%s, so the rounds cannot be compared.", r.moved(p))
	}
	unserved := p.Unserved
	for _, path := range p.Excluded[min(len(unserved), len(p.Excluded)):] {
		unserved = append(unserved, op.UnservedFile{Path: path, Reason: "binary, generated or vendored"})
	}
	for _, gap := range run.ReadingGaps(unserved, len(unserved) < p.Files) {
		b.gap("In %s, %s.", r.Name, gap)
	}
	if len(unserved) > 0 {
		b.warn("Reviewers of %s were not served these: %s.", r.Name, strings.Join(run.DescribeUnserved(unserved), "; "))
	}
}

// A tally is a project's checks, by how they ended on today's code.
type tally struct {
	passed, failed, inherited, unrun []string
	// rewritten holds, by check, the files of its definition that have changed since the loop began.
	// Such a check counts as unrun, and running it would mend nothing.
	rewritten map[string][]string
	// owed says that fixes were made, and that the unrun checks could validate them.
	owed bool
	// futile says that running them changes the code, so that no run can be of today's.
	futile     bool
	unreadable error
}

func (s *session) checksOf(ctx context.Context, at *site, checked run.Checked) (t tally, err error) {
	conf, unreadable := config.Load(at.Repo.Root)
	t.unreadable = unreadable
	if unreadable == nil {
		t.rewritten = at.rewrittenChecks()
	}
	if len(conf.Checks) == 0 {
		return t, nil
	}
	now, err := s.look(ctx, at)
	if err != nil {
		return t, err
	}
	if current, err := now.SameAs(ctx, checked.Snapshot); err != nil {
		return t, err
	} else if !current {
		checked.Runs = nil
	}
	for _, name := range conf.CheckNames() {
		switch i := slices.IndexFunc(checked.Runs, func(run op.CheckRun) bool { return run.Name == name }); {
		case t.rewritten[name] != nil:
		case i < 0:
			t.unrun = append(t.unrun, name)
		case checked.Runs[i].Outcome == op.EndPassed:
			t.passed = append(t.passed, name)
		case checked.Runs[i].Outcome == op.EndFailed && checked.Runs[i].BaselineExitCode != nil && !checked.Runs[i].Regressed:
			t.inherited = append(t.inherited, name)
		default:
			t.failed = append(t.failed, name)
		}
	}
	t.futile, err = now.SameAs(ctx, checked.Left)
	if err != nil {
		return t, err
	}
	untouched, err := now.SameAs(ctx, at.StartSHA)
	t.owed = len(t.unrun) > 0 && at.AllowExec && !untouched
	return t, err
}

// rewrittenChecks returns the checks that were changed or deleted since the loop began, with the files that changed.
func (at *site) rewrittenChecks() map[string][]string {
	now := check.Definitions(at.Repo.Root)
	rewritten := map[string][]string{}
	for name, was := range at.Checks {
		if files := was.ChangedIn(now[name]); len(files) > 0 {
			rewritten[name] = files
		}
	}
	return rewritten
}

func (t tally) rewrittenNames() []string { return slices.Sorted(maps.Keys(t.rewritten)) }

func (t tally) bill(b bill, repo string) {
	for _, name := range t.rewrittenNames() {
		b.gap("The check %s of %s was changed or deleted during the loop, so it says nothing of the fixes: see %s.",
			name, repo, inert.Some(t.rewritten[name]))
	}
	if t.unreadable != nil {
		b.gap("The checks of %s are unknown: %v.", repo, t.unreadable)
	}
	if len(t.failed) > 0 {
		b.gap("These checks of %s do not pass: %s.", repo, inert.Some(t.failed))
	}
	if len(t.inherited) > 0 {
		b.warn("These checks of %s fail, as they did at the base, and may hide new failures: %s.", repo, inert.Some(t.inherited))
	}
	if len(t.unrun) > 0 {
		say := b.warn
		if t.owed {
			say = b.gap
		}
		say("These checks were not run on the final code of %s: %s.", repo, inert.Some(t.unrun))
	}
}

// figures returns a round in numbers.
func (s *session) figures(r *round) op.RoundReceipt {
	item := op.RoundReceipt{Round: r.Number, FromRun: r.From, Void: r.Void, Agents: r.Agents}
	item.Seconds = int(r.Ended.Sub(r.Opened).Seconds())
	if r.Tokens != nil {
		item.Tokens = *r.Tokens
	}
	verdicts := map[op.Verdict]int{}
	for _, f := range s.where(func(f *finding.Finding) bool { return f.Triage.Round == r.Number && f.Status != op.Duplicate }) {
		verdicts[f.Triage.Verdict]++
		if isSimplification(f) {
			item.Simplifications++
		} else {
			item.Bugs++
		}
	}
	item.Applied = verdicts[op.VerdictApply]
	item.Retained = verdicts[op.VerdictRetain]
	item.Deferred = verdicts[op.VerdictDefer]
	item.Escalated = verdicts[op.VerdictEscalate]
	for _, p := range r.Passes {
		item.Fixed += len(p.Fixed)
		item.Proven += len(s.where(func(f *finding.Finding) bool { return f.Proven && slices.Contains(p.Fixed, f.ID) }))
		item.ChangedFiles = append(item.ChangedFiles, p.Changed...)
	}
	return item
}

// isSimplification goes by the finding's lens. A reviewer that has all lenses names the one in root.
func isSimplification(f *finding.Finding) bool {
	names := append([]op.Lens{op.Lens(f.Root)}, f.Reviewers...)
	return slices.ContainsFunc(names, func(name op.Lens) bool { return lens.Find(name).Simplifies })
}

// nextAction is the one thing for the user to do now.
func (s *session) nextAction(r *op.LoopReceipt) string {
	switch {
	case r.StopReason == op.StopHost:
		return "Mend the host's problem, then run start_loop again."
	case r.StopReason == op.StopNoReview:
		return "Get the reviewer working, then run start_loop again."
	case r.StopReason == op.StopVoid:
		return "Stop whatever edits the code during a review, then run start_loop again."
	case len(r.Escalations) > 0:
		return "Decide on the escalations."
	case r.StopReason == op.StopCap || r.StopReason == op.StopBudget:
		cost := "its cost was not reported"
		if last := s.current().Tokens; last != nil {
			cost = fmt.Sprintf("it cost %d tokens", *last)
		}
		return "Review the last fix yourself, or allow one more round like the last (" + cost + ") with decide, action extra_round."
	case r.Status != op.LoopDone:
		return "Close the gaps, or accept them."
	}
	return "Run the full suite, try the change by hand, and have a person review it."
}
