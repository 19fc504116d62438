package gate

import (
	"fmt"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// upkeepGates look at what goes stale around an audit.
func upkeepGates() []Gate {
	return []Gate{{
		Code: "freshness/inert", Level: op.LevelWarning,
		Doc: "No remote has a HEAD, so the checkout's age cannot be told.",
		Run: whole(func(p *Pass, w *snapshot.Whole) {
			if w.Lag.Ref == "" {
				p.Report(op.Do(op.Check{}, "If there is a remote, run: git remote set-head origin --auto").By(op.Person),
					"no remote has a HEAD, so nothing shows whether this checkout is current")
			}
		}),
	}, {
		Code: "freshness/tree-behind", Level: op.LevelError,
		Doc: "The checkout left the remote's main line more than 7 days before that line's latest commit.",
		Run: whole(func(p *Pass, w *snapshot.Whole) {
			if w.Lag.Behind > week {
				p.Report(op.Do(op.Sync{},
					"Merge or rebase onto "+w.Lag.Ref+"; then sync. On old code, reviewers confirm bugs that are already fixed.").By(op.Person),
					"this checkout is %d days behind %s", w.Lag.Behind/day, w.Lag.Ref)
			}
		}),
	}, {
		Code: "refs/findings-named-in-code", Level: op.LevelWarning,
		Doc: "A finding's id stands in the code, where it will outlive the record.",
		Run: whole(func(p *Pass, w *snapshot.Whole) {
			places := make([]string, len(w.Mentions))
			for i, m := range w.Mentions {
				places[i] = fmt.Sprintf("%s:%d (%s)", m.File, m.Line, m.Text)
			}
			if len(places) > 0 {
				p.Report(op.Do(op.Check{}, "Replace each id in the code with the reason itself; then check."),
					"finding ids stand in the code: %s", inert.Some(places))
			}
		}),
	}, {
		Code: "findings/fix-debt-age", Level: op.LevelWarning,
		Doc: "A finding has been open for more than 7 days.",
		Run: findings(is(op.Open), func(p *Pass, f *finding.Finding) {
			if since, ok := record.ParseStamp(f.ImportedAt); ok && p.age(since) > week {
				p.Report(Fix(f.Block), "it has been open for %d days", p.age(since)/day)
			}
		}),
	}}
}
