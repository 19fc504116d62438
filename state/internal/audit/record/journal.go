package record

import (
	"fmt"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/op"
)

// A JournalEntry is one line of the journal.
type JournalEntry struct {
	At          time.Time
	Block, Text string
}

// Log adds an entry to the journal. Its text stays on one line.
func (r *Record) Log(now time.Time, block, text string) error {
	label := strings.ReplaceAll(inert.Line(block), "`", "'")
	entry := fmt.Sprintf("- **%s** · `%s` — %s\n", Stamp(now), label, inert.Inline(text))
	return r.appendText(JournalPath, wordsOf(r.Def.Lang).journal+"\n\n", entry)
}

// Journal returns the entries, skipping any other text.
func (f Files) Journal() ([]JournalEntry, error) {
	text, _, err := f.Text(JournalPath)
	var entries []JournalEntry
	for line := range strings.Lines(text) {
		rest, ok1 := strings.CutPrefix(line, "- **")
		stamp, rest, ok2 := strings.Cut(rest, "** · `")
		block, rest, ok3 := strings.Cut(rest, "` — ")
		if at, ok := ParseStamp(stamp); ok && ok1 && ok2 && ok3 {
			entries = append(entries, JournalEntry{at, block, strings.TrimSpace(rest)})
		}
	}
	return entries, err
}

// Decide records a decision, and journals it.
func (r *Record) Decide(now time.Time, block string, round int, text string) error {
	d := op.Decision{Block: block, Round: round, At: Stamp(now), Text: inert.Line(text)}
	r.Decisions = append(r.Decisions, d)
	if err := r.appendText(DecisionsPath, "", ojson.Line(d)+"\n"); err != nil {
		return err
	}
	return r.Log(now, block, fmt.Sprintf("decision after fix review round %d: %s", round, d.Text))
}

func (r *Record) loadDecisions() error {
	text, _, err := r.Text(DecisionsPath)
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimPrefix(line, "\ufeff")
		if strings.TrimSpace(line) == "" {
			continue
		}
		if syntax := ojson.Validate(line); syntax != nil {
			r.Damage = append(r.Damage, Damage{DecisionsPath, i + 1, lineCause(line, syntax.Cause)})
		} else if o := ojson.From(ojson.Raw(line)); o.Has("block") {
			round, ok := finding.Integer(o.Get("round"))
			if !ok && o.Get("round").String() != "" {
				r.Damage = append(r.Damage, Damage{DecisionsPath, i + 1, fmt.Sprintf("round is %.40s, not a whole number", o.Get("round").Raw)})
			}
			r.Decisions = append(r.Decisions, op.Decision{Block: o.Text("block"), Round: round, At: o.Text("at"), Text: o.Text("text")})
		}
	}
	return err
}
