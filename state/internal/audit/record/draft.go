package record

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/finding/intake"
)

// Draft returns a block's draft, which is empty if there is no file.
func (r *Record) Draft(block string) (*Rows, error) {
	if r.drafts[block] == nil {
		rows, err := r.readDraft(block)
		if err != nil {
			return nil, err
		}
		r.drafts[block] = rows
	}
	return r.drafts[block], nil
}

// ReadAhead reads many drafts at once. Draft says what is wrong with one.
func (r *Record) ReadAhead(blocks []string) {
	maps.Copy(r.drafts, r.readDrafts(blocks, func(*Rows) {}))
}

// Pending reads the drafts that are not loaded yet, and returns them without the
// rows that the register has. That is all that gates look at, and in a large
// audit far less to hold. They are for reading only, and any that is refused is left out.
func (r *Record) Pending(blocks []string, x *Index) map[string]*Rows {
	return r.readDrafts(blocks, func(rows *Rows) {
		rows.DeleteFunc(func(f *finding.Finding) bool { return x.ByID[f.ID] != nil })
	})
}

// readDrafts reads and trims those of the blocks' drafts that are not loaded yet.
func (r *Record) readDrafts(blocks []string, trim func(*Rows)) map[string]*Rows {
	blocks = slices.DeleteFunc(slices.Clone(blocks), func(id string) bool { return r.drafts[id] != nil })
	read := make([]*Rows, len(blocks))
	inParallel(len(blocks), func(i int) {
		if rows, err := r.readDraft(blocks[i]); err == nil {
			trim(rows)
			read[i] = rows
		}
	})
	drafts := map[string]*Rows{}
	for i, rows := range read {
		if rows != nil {
			drafts[blocks[i]] = rows
		}
	}
	return drafts
}

func (r *Record) readDraft(block string) (*Rows, error) {
	path := DraftPath(block)
	text, exists, err := r.Text(path)
	rows := r.ParseDraft(block, path, text)
	if d, ok := damageOf(path, err); ok {
		rows.Damage = []Damage{d}
	} else if err != nil {
		return nil, err
	}
	rows.Exists = exists
	return rows, nil
}

// ParseDraft reads a block's findings in any shape that package intake knows.
// path names them in messages. JSON lines are read one by one, so that a broken
// one hides no other; any other text is read whole or is damaged as a whole.
func (r *Record) ParseDraft(block, path, text string) *Rows {
	rows := ParseRows(path, text)
	rows.tidyPaths(r.name)
	list := rows.Findings()
	plain := !slices.ContainsFunc(list, func(f *finding.Finding) bool { return !intake.IsRow(f.Get) })
	if plain && len(rows.Damage) == 0 {
		return rows
	}
	batch, err := intake.Read(text, r.name)
	switch {
	case err == nil:
		return r.converted(block, path, batch)
	case plain && len(list) > 0 && rows.beginsWithBrace():
		return rows
	}
	return &Rows{Path: path, Exists: true, Damage: []Damage{{Path: path, Cause: err.Error()}}}
}

func (r *Rows) beginsWithBrace() bool {
	for _, l := range r.lines {
		if text := strings.TrimSpace(l.text); text != "" && text[0] != '#' {
			return text[0] == '{'
		}
	}
	return false
}

func (r *Record) converted(block, path string, batch intake.Batch) *Rows {
	rows := &Rows{Path: path, Exists: true, Converted: true, FromTool: map[*finding.Finding]bool{}}
	var doubtful []intake.Item
	recorded := r.Register.ByID()
	exported := 0
	for _, item := range batch.Items {
		f := item.Finding
		if old := recorded[item.Exported.ID]; old != nil && r.exportOf(item, old) {
			if exported++; old.Block != block {
				continue
			}
			f = old.Clone()
		} else {
			rows.FromTool[f] = item.FromTool
			if item.Doubt != "" {
				doubtful = append(doubtful, item)
			}
		}
		rows.lines = append(rows.lines, rowLine{number: item.Line, item: item.Number, text: f.String(), finding: f})
	}
	rows.tidyPaths(r.name)
	rows.stored = rows.text()
	if batch.LeftOut > 0 {
		rows.Notes = append(rows.Notes, fmt.Sprintf("Results left out as suppressed or passing: %d.", batch.LeftOut))
	}
	if len(doubtful) > 0 {
		first := doubtful[0]
		rows.Notes = append(rows.Notes,
			fmt.Sprintf("Results whose place is in doubt, as their scenarios say: %d. The first is item %d, put on %.200q. %.300s",
				len(doubtful), first.Number, first.File, first.Doubt))
	}
	if exported > 0 {
		rows.Notes = append(rows.Notes, fmt.Sprintf("Results that are exports of recorded findings, and add nothing: %d.", exported))
	}
	for _, tool := range batch.Incomplete {
		rows.Notes = append(rows.Notes, fmt.Sprintf("The run of %.80q says that it failed, so it may have missed some code.", tool))
	}
	return rows
}

// exportOf reports whether an item stands for a recorded finding, and not for
// one with the same id in another review.
func (r *Record) exportOf(item intake.Item, old *finding.Finding) bool {
	if review := item.Exported.Review; review != "" {
		return review == r.Def.ReviewID
	}
	return item.File == old.File || !old.HasFile() || strings.HasSuffix(item.Claim, old.Claim)
}

// An Index answers for any number of drafts what the register holds. It is good until that changes.
type Index struct {
	ByID    map[string]*finding.Finding
	highest func() map[string]int
}

// Index indexes the register as it is now.
func (r *Record) Index() *Index {
	if r.Register.sharedIndex != nil {
		return r.Register.sharedIndex()
	}
	return r.Register.index()
}

func (r *Rows) index() *Index { return &Index{r.ByID(), sync.OnceValue(r.highest)} }

// Unimported returns the rows of a draft that the register does not have.
func (x *Index) Unimported(draft *Rows) []*finding.Finding {
	return finding.Filter(draft.Findings(), func(f *finding.Finding) bool { return x.ByID[f.ID] == nil })
}

// NextNumber returns the number of a block's next finding, above the register
// and the given drafts.
func (x *Index) NextNumber(block string, drafts ...*Rows) int {
	top := x.highest()[block]
	for _, d := range drafts {
		top = max(top, d.highest()[block])
	}
	return top + 1
}
