package state

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lease"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/op"
)

// ApplySuggestion edits the checkout as an open finding suggests, if the lines that it
// replaces are unchanged. id may be a ShortID. The finding stays open until a review rules on it.
// The edit follows a change review's file to its FileNow. The finding is returned with Replaced at the line of the edit.
func (w *Workspace) ApplySuggestion(ctx context.Context, id string) (op.ShownFinding, error) {
	f, err := w.ShowFinding(ctx, id)
	if err != nil {
		return f, err
	}
	switch {
	case f.Suggestion == nil:
		return op.ShownFinding{}, cannotApply(f, "it has no suggestion")
	case f.Status != op.Open && f.Status != op.Deferred && f.Status != op.Duplicate:
		return op.ShownFinding{}, cannotApply(f, "it is "+string(f.Status))
	}
	reviewed := w.runs.ReviewedText(ctx, f.ID, f.File)
	var line int
	write := func(tx *store.Tx) (err error) {
		line, err = w.replaceLines(ctx, tx, f, reviewed)
		return err
	}
	// Like a fixer, it may not edit the checkout under another worker.
	err = w.lease.Enter(ctx, lease.Newcomer{Role: op.RoleFix}, func() error { return w.store.Update(ctx, write) })
	f.Replaced = &op.Excerpt{Line: line, Lines: f.Replaced.Lines}
	f.Applied = true
	f.Edited = true
	return refused(f, err)
}

// replaceLines makes a finding's edit in a transaction, and returns the line at which it begins.
func (w *Workspace) replaceLines(ctx context.Context, tx *store.Tx, f op.ShownFinding, reviewed []string) (int, error) {
	file := cmp.Or(f.FileNow, f.File)
	name := inert.Name(file)
	data, err := tx.Read(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0, cannotApply(f, "the checkout has no file "+name+"; it may have been renamed or deleted")
	case errors.Is(err, store.ErrUnsafePath):
		return 0, cannotApply(f, err.Error())
	case err != nil:
		return 0, err
	}
	encodings, err := w.repo.Encodings(ctx, []string{file})
	if err != nil {
		return 0, err
	}
	text, _ := sourcetext.Read(file, data, encodings[file]) // a binary file has none of the lines
	line, fit := finding.FromView(f.Finding).PlaceExactly(reviewed, text.Lines)
	last := line + len(f.Replaced.Lines) - 1
	switch {
	case fit == finding.Applied:
		return 0, cannotApply(f, name+" has the suggested lines already")
	case fit == finding.SpaceChanged:
		return 0, cannotApply(f, "the lines that it replaces in "+name+" now differ in the space at their ends")
	case fit != finding.Fits || !text.IsVerbatim(line, last):
		return 0, cannotApply(f, "the lines that it replaces in "+name+" have changed since the review")
	}
	edited, err := sourcetext.Replace(data, encodings[file], line, last, f.SuggestedLines())
	if err != nil {
		return 0, cannotApply(f, name+" cannot be written: "+err.Error())
	}
	tx.Write(file, edited)
	return line, nil
}

func cannotApply(f op.ShownFinding, why string) error {
	fix := op.Do(op.ListFindings{IDs: []string{f.ID}, Full: true}, "Read the finding, and make any edit yourself.")
	return op.Refuse(op.CodeSuggestion, fix, "%s cannot be applied: %s", f.ID, why)
}
