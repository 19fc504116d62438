package gate

import (
	"fmt"
	"slices"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// CodeLoop is the loop signal.
const CodeLoop = "loop/top-finding-in-own-diff"

// workGates look at whether the work that a status stands for was done. Those
// that need assignments only warn on a block that was worked by hand.
func workGates() []Gate {
	return []Gate{{
		Code: "finding/unverified", Level: op.LevelError, Guards: Advance,
		Doc: "An open finding of a verified block has no verifier's verdict. A warning on a block worked by hand.",
		Run: blocks(op.BlockStatus.IsVerified, func(p *Pass, b *snapshot.Block) {
			if list := b.Unjudged(); len(list) > 0 {
				p.ReportIf(b.Assigned(), Verify(b), "no verifier has judged %s", inert.Some(finding.IDs(list)))
			}
		}),
	}, {
		Code: "state/closed-without-fix-review", Level: op.LevelError, Guards: Close,
		Doc: "A closed block has a fixed finding and no fix review.",
		Run: blocks(is(op.Closed), func(p *Pass, b *snapshot.Block) {
			if !b.HasReport(op.RoleFixReview) && slices.ContainsFunc(b.Findings, func(f *finding.Finding) bool { return f.Status == op.Fixed }) {
				p.Report(lost(b, op.RoleFixReview, ReviewFixes(b)), "it has fixes, and no fix review")
			}
		}),
	}, {
		Code: "finding/fix-unreviewed", Level: op.LevelError, Guards: Close,
		Doc: "A closed block has a fix that its fix reviews did not uphold. A warning on a block worked by hand.",
		Run: blocks(is(op.Closed), func(p *Pass, b *snapshot.Block) {
			if list := b.UnreviewedFixes(); len(list) > 0 && b.HasReport(op.RoleFixReview) {
				p.ReportIf(b.Assigned(), ReviewFixes(b), "nobody has reviewed the fix of %s", inert.Some(finding.IDs(list)))
			}
		}),
	}, {
		Code: "coverage/unread-lines", Level: op.LevelError, Guards: Close,
		Doc: "A closed block whose proof is reading has unread lines. A warning on a block worked by hand.",
		Run: blocks(is(op.Closed), func(p *Pass, b *snapshot.Block) {
			if b.HasUnread() {
				p.ReportIf(b.Assigned(), Hunt(b),
					"%s unread: %s", plural.Of(b.Unread(), "of its lines is", "of its lines are"), inert.Some(unreadPlaces(b)))
			}
		}),
	}, {
		Code: "finding/open-in-closed-block", Level: op.LevelWarning,
		Doc: "A closed block has open findings.",
		Run: blocks(is(op.Closed), func(p *Pass, b *snapshot.Block) {
			if open := b.Open(); len(open) > 0 {
				p.Report(settle(open[0]), "it is closed, but these are open: %s", inert.Some(finding.IDs(open)))
			}
		}),
	}, {
		Code: CodeLoop, Level: op.LevelWarning,
		Doc: "The latest fix review's worst finding, medium or above, lies inside the fix that it reviewed. It refuses the next fix round until a person decides.",
		Run: blocks(not(op.Closed), func(p *Pass, b *snapshot.Block) {
			if refusal, stop := Loop(b, b.ReviewedRound()+1); stop {
				p.Report(refusal.Fix, "%s", refusal.Message)
			}
		}),
	}}
}

// Loop returns the refusal of a fix round, if the loop signal holds for it.
func Loop(b *snapshot.Block, round int) (op.Refusal, bool) {
	f := b.LoopSignal(round)
	if f == nil {
		return op.Refusal{}, false
	}
	return op.Refusal{
		Code: CodeLoop, Fix: Decide(b.ID, round-1),
		Message: fmt.Sprintf("the worst finding of fix review %d, %s (%s), lies inside the fix that it reviewed", round-1, f.ID, f.Severity),
	}, true
}

func unreadPlaces(b *snapshot.Block) []string {
	var places []string
	for _, f := range b.UnreadFiles() {
		places = append(places, f.Path+":"+f.Unserved().String())
	}
	return places
}

// fixGate keeps finding from outrunning fixing. It is no part of check: a debt
// is not an inconsistency.
func fixGate() Gate {
	return Gate{
		Code: "fix-gate/open-findings", Level: op.LevelError, Guards: Start,
		Doc: "A block is to start while another has an open finding at the severity of fix_gate or worse.",
		Run: blocks(is(op.Running), func(p *Pass, b *snapshot.Block) {
			debt := finding.Filter(snapshot.Debt(p.Def, p.Register), func(f *finding.Finding) bool { return f.Block != b.ID })
			if len(debt) == 0 {
				return
			}
			slices.SortStableFunc(debt, finding.Compare)
			fix := setFinding(debt[0], op.Deferred, "Finish block "+debt[0].Block+" first; or accept the risk, and say why.", "reason").By(op.Person)
			if p.State.Entry(debt[0].Block).Status().IsVerified() {
				fix = settle(debt[0])
			}
			p.Report(fix, "it cannot start while other blocks have open findings of severity %s or worse: %s", p.Def.FixGate,
				inert.Some(finding.IDs(debt)))
		}),
	}
}
