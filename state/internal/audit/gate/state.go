package gate

import (
	"slices"
	"time"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/op"
)

const longestRun = 24 * time.Hour

func recordGates() []Gate {
	return []Gate{{
		Code: op.CodeUnreadable, Level: op.LevelError,
		Doc: "A row of the register or the decisions, or an assignment's file, cannot be read.",
		Run: whole(func(p *Pass, w *snapshot.Whole) {
			for _, d := range w.Damage {
				p.Report(d.Fix(), "%s", d)
			}
		}),
	}, {
		Code: "findings-md/stale", Level: op.LevelError,
		Doc: "findings.md differs from the register.",
		Run: whole(func(p *Pass, w *snapshot.Whole) {
			if w.FindingsStale {
				p.Report(sync(), "%s is out of date", record.FindingsPath)
			}
		}),
	}, {
		Code: "coverage/stale", Level: op.LevelError,
		Doc: "coverage.tsv differs from the blocks' files.",
		Run: whole(func(p *Pass, w *snapshot.Whole) {
			if w.CoverageStale {
				p.Report(sync(), "%s is out of date", record.CoveragePath)
			}
		}),
	}}
}

func stateGates() []Gate {
	restart := func(b *snapshot.Block) op.Step {
		return op.Do(op.SetStatus{Block: b.ID, Status: op.Running}, "Start its clock again, if the hunt goes on.")
	}
	return []Gate{{
		Code: "state/no-record", Level: op.LevelError,
		Doc: "A block has no entry in state.json.",
		Run: blocks(always, func(p *Pass, b *snapshot.Block) {
			if b.Entry == nil {
				p.Report(sync(), "it has no entry in %s", record.StatePath)
			}
		}),
	}, {
		Code: "state/block-not-in-definition", Level: op.LevelError,
		Doc: "state.json has an entry for a block that is not defined.",
		Run: whole(func(p *Pass, _ *snapshot.Whole) {
			for _, id := range p.State.IDs() {
				if p.Def.Block(id) == nil {
					p.Report(sync(), "%s has an entry for %q, which is not a block", record.StatePath, id)
				}
			}
		}),
	}, {
		Code: "state/status-unknown", Level: op.LevelError,
		Doc: "A block's status is outside the vocabulary.",
		Run: blocks(always, func(p *Pass, b *snapshot.Block) {
			if !op.Known(b.Status) {
				p.Report(op.Do(op.SetStatus{Block: b.ID}, "Say where the block stands.", "status"), "its status %q is unknown", b.Status)
			}
		}),
	}, {
		Code: "state/blocked-without-note", Level: op.LevelError, Guards: Move,
		Doc: "A blocked block has no note.",
		Run: blocks(is(op.Blocked), func(p *Pass, b *snapshot.Block) {
			if b.Entry.Note() == "" {
				p.Report(op.Do(op.SetStatus{Block: b.ID, Status: op.Blocked}, "Say what it waits for.", "note"), "it is blocked, and no note says why")
			}
		}),
	}, {
		Code: "report/declared-missing", Level: op.LevelError, Guards: Move,
		Doc: "A report that a block's entry lists is not on disk.",
		Run: blocks(always, func(p *Pass, b *snapshot.Block) {
			for _, path := range b.MissingReports {
				p.Report(relist(b, path), "its report %q does not exist", path)
			}
		}),
	}, {
		Code: "state/running-without-timestamp", Level: op.LevelError,
		Doc: "A running block has no start time.",
		Run: blocks(is(op.Running), func(p *Pass, b *snapshot.Block) {
			if b.Entry.Started() == "" {
				p.Report(restart(b), "it is running, with no start time")
			}
		}),
	}, {
		Code: "state/timestamp-unparsable", Level: op.LevelError,
		Doc: "A running block's start time is not of the form 2026-09-24T07:31:52Z.",
		Run: blocks(is(op.Running), func(p *Pass, b *snapshot.Block) {
			if t, _ := record.ParseStamp(b.Entry.Started()); record.Stamp(t) != b.Entry.Started() && b.Entry.Started() != "" {
				p.Report(restart(b), "its start time %q is not a UTC timestamp", b.Entry.Started())
			}
		}),
	}, {
		Code: "state/running-too-long", Level: op.LevelError,
		Doc: "A block has been running for more than 24 hours.",
		Run: blocks(is(op.Running), func(p *Pass, b *snapshot.Block) {
			if started, ok := record.ParseStamp(b.Entry.Started()); ok && p.age(started) > longestRun {
				p.Report(restart(b), "it has been running since %s", b.Entry.Started())
			}
		}),
	}}
}

// relist is the fix for a declared report that is gone. Sync renders one again
// if the typed record has it.
func relist(b *snapshot.Block, path string) op.Step {
	if slices.ContainsFunc(b.Assignments, func(a *assignment.Assignment) bool {
		return a.State == assignment.Submitted && b.ReportPath(snapshot.NameOf(a)) == path
	}) {
		return sync()
	}
	present := slices.DeleteFunc(b.Entry.Reports(), func(r string) bool { return slices.Contains(b.MissingReports, r) })
	return op.Do(op.SetStatus{Block: b.ID, Status: b.Status, Reports: append([]string{}, present...)},
		"Restore the file, or list only the reports that exist.")
}

// stamped runs a rule on each verified block that has its fingerprints.
func stamped(rule func(p *Pass, b *snapshot.Block, stored record.Fingerprints)) func(*Pass) {
	return blocks(op.BlockStatus.IsVerified, func(p *Pass, b *snapshot.Block) {
		if stored := b.Entry.Fingerprints(); stored.Files != "" {
			rule(p, b, stored)
		}
	})
}

func printGates() []Gate {
	restamp := func(b *snapshot.Block, why string) op.Step { return op.Do(op.Restamp{Target: b.ID}, why, "reason") }
	return []Gate{{
		Code: "state/no-reviewed-fingerprint", Level: op.LevelError,
		Doc: "A verified block has no fingerprint of its files.",
		Run: blocks(op.BlockStatus.IsVerified, func(p *Pass, b *snapshot.Block) {
			if b.Entry.Fingerprints().Files == "" {
				p.Report(backfill(), "nothing records which content was verified")
			}
		}),
	}, {
		Code: "state/files-changed", Level: op.LevelError, Guards: Close,
		Doc: "A block's files have changed since it was verified.",
		Run: stamped(func(p *Pass, b *snapshot.Block, stored record.Fingerprints) {
			if stored.Files == b.Prints.Files {
				return
			}
			fix := restamp(b, "Look at what changed; if it needs no review, say why.")
			if b.HasUnread() && b.Claimed == 0 {
				fix = Hunt(b)
			} else if b.Readable() && b.Read == b.Lines {
				fix = op.Do(op.Restamp{Target: b.ID, Reason: "every line of the present content has been read"},
					"No line is unread, so accept the content.")
			}
			p.Report(fix, "its files have changed since it was verified")
		}),
	}, {
		Code: "state/no-refs-fingerprint", Level: op.LevelWarning,
		Doc: "A verified block with context files has no fingerprint of them.",
		Run: stamped(func(p *Pass, b *snapshot.Block, stored record.Fingerprints) {
			if len(b.RefPaths) > 0 && stored.Refs == "" {
				p.Report(backfill(), "nothing records which context it was verified against")
			}
		}),
	}, {
		Code: "state/refs-changed", Level: op.LevelWarning,
		Doc: "A block's context files have changed since it was verified.",
		Run: stamped(func(p *Pass, b *snapshot.Block, stored record.Fingerprints) {
			if len(b.RefPaths) > 0 && stored.Refs != "" && stored.Refs != b.Prints.Refs {
				p.Report(restamp(b, "See whether its conclusions still hold, and say so."), "its context files have changed since it was verified")
			}
		}),
	}, {
		Code: "state/no-hypotheses-fingerprint", Level: op.LevelError,
		Doc: "A verified block has no fingerprint of its hypotheses.",
		Run: stamped(func(p *Pass, _ *snapshot.Block, stored record.Fingerprints) {
			if stored.Hypotheses == "" {
				p.Report(backfill(), "nothing records which hypotheses were verified")
			}
		}),
	}, {
		Code: "state/hypotheses-changed", Level: op.LevelError, Guards: Close,
		Doc: "A block's hypotheses have changed since it was verified.",
		Run: stamped(func(p *Pass, b *snapshot.Block, stored record.Fingerprints) {
			if stored.Hypotheses == "" || stored.Hypotheses == b.Prints.Hypotheses {
				return
			}
			fix := restamp(b, "Confirm that each verdict still belongs to its hypothesis.")
			if len(b.Unanswered()) > 0 {
				fix = Verify(b)
			}
			p.Report(fix, "its hypotheses have changed since it was verified")
		}),
	}}
}
