package run

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/dismissal"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// This file brings dismissals to bear on a run that is being opened. A finding
// that is filed later meets them in package worker.

// recallDismissals tells the run of the dismissals that stand in its frozen code.
func (d *Draft) recallDismissals(ctx context.Context) error {
	set, err := d.honouredDismissals(ctx)
	if err != nil {
		return err
	}
	d.Notes = append(d.Notes, set.Notes...)
	// A reviewer may cite any file, so those off the change are kept too.
	code, err := d.codeOf(ctx, set.Dismissals)
	if err != nil {
		return err
	}
	if err := d.followRenames(ctx, set.Dismissals, code); err != nil {
		return err
	}
	var applied []string
	for _, f := range set.Dismissals {
		line, stands := f.DismissalStands(code[f.File])
		if !stands {
			continue
		}
		f.SetLine(line)
		d.Dismissals = append(d.Dismissals, f.String())
		if d.touches(f.File) {
			d.Earlier = append(d.Earlier, f.String())
			applied = append(applied, f.ID)
		}
	}
	if len(applied) > 0 {
		d.Note("These dismissals stand on the changed files, and their repeats will not count: %s.", inert.Some(applied))
	}
	return nil
}

// followRenames gives each dismissal the name that its file has now, and adds that file to code.
// The diff does not show a rename made before the base, or of a file that the change adds,
// so the code of a file that is gone is looked for in the changed files. Unlike findMoved it
// takes only the very same code: a doubtful match merely moves a finding, but here it would silence one.
func (d *Draft) followRenames(ctx context.Context, dismissals []*finding.Finding, code map[string]*finding.Code) error {
	for _, f := range dismissals {
		f.SetFile(d.newName(f.File))
	}
	lost := finding.Filter(dismissals, func(f *finding.Finding) bool { return code[f.File] == nil && f.Side != op.SideBase })
	if len(lost) == 0 {
		return nil
	}
	served := map[string]bool{}
	for _, file := range d.Files {
		served[file.Path] = file.Unserved == ""
	}
	contents, err := d.engine.filesAt(ctx, "", d.Tip(), func(name string) bool { return served[name] })
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		code[name] = finding.NewDismissalCode(name, contents[name])
		for _, f := range lost {
			if _, stands := f.DismissalStands(code[name]); stands && code[f.File] == nil {
				f.SetFile(name)
			}
		}
	}
	return nil
}

// honouredDismissals returns the checkout's dismissals for the user's own work.
// Anybody else's change gets the base's, or it could dismiss its own defects.
func (d *Draft) honouredDismissals(ctx context.Context) (dismissal.Set, error) {
	if d.Trusted() {
		return dismissal.Folder{Repo: d.checkout()}.Read(ctx)
	}
	if err := d.nameAddedDismissals(ctx); err != nil {
		return dismissal.Set{}, err
	}
	files, err := d.engine.filesAt(ctx, d.Tip(), d.baseTip, dismissal.IsFile)
	return dismissal.Parse(files), err
}

// nameAddedDismissals notes the dismissals that the change adds or rewrites.
func (d *Draft) nameAddedDismissals(ctx context.Context) error {
	after, err := d.engine.filesAt(ctx, "", d.Tip(), dismissal.IsFile)
	if err != nil || len(after) == 0 {
		return err
	}
	before, err := d.engine.filesAt(ctx, d.Tip(), d.BaseSHA, dismissal.IsFile)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if !bytes.Equal(after[name], before[name]) {
			d.AddedDismissals = append(d.AddedDismissals, name)
		}
	}
	d.Notes = append(d.Notes, d.AddedDismissalNotes()...)
	return nil
}

// AddedDismissalNotes tells the lead of the dismissals that a pull request adds, if it adds any.
func (r *Run) AddedDismissalNotes() []string {
	if len(r.AddedDismissals) == 0 {
		return nil
	}
	return []string{"The change adds dismissals, which count only once they are merged: " + inert.Some(r.AddedDismissals) + "."}
}

// codeOf returns the findings' files as they are frozen, by their names after the change.
func (d *Draft) codeOf(ctx context.Context, list []*finding.Finding) (map[string]*finding.Code, error) {
	if len(list) == 0 {
		return nil, nil
	}
	wanted := map[string]bool{}
	for _, f := range list {
		wanted[d.newName(f.File)] = true
	}
	contents, err := d.engine.filesAt(ctx, "", d.Tip(), func(name string) bool { return wanted[name] })
	code := map[string]*finding.Code{}
	for name, data := range contents {
		code[name] = finding.NewDismissalCode(name, data)
	}
	return code, err
}

// standingDismissals returns the dismissals that stood when the run was opened.
func (r *Run) standingDismissals() []*finding.Finding {
	var list []*finding.Finding
	for _, row := range r.Dismissals {
		if f, err := finding.Parse(row); err == nil {
			list = append(list, f)
		}
	}
	return list
}

// closeDismissed closes the findings that the draft took over from earlier runs, and that repeat a dismissal.
func (d *Draft) closeDismissed(ctx context.Context) error {
	dismissals := d.standingDismissals()
	if len(dismissals) == 0 {
		return nil
	}
	open := finding.Filter(d.Findings, (*finding.Finding).IsOpen)
	code, err := d.codeOf(ctx, open)
	if err != nil {
		return err
	}
	for _, f := range open {
		if repeated := f.RepeatedDismissal(dismissals, code[f.File]); repeated != nil {
			f.Dismiss(repeated)
		}
	}
	return nil
}

// FrozenCode returns a file as a run reviewed it, for anchoring a dismissal.
func (e *Engine) FrozenCode(ctx context.Context, h *Header, path string) (*finding.Code, error) {
	contents, err := e.filesAt(ctx, "", h.Tip(), func(name string) bool { return name == path })
	return finding.NewDismissalCode(path, contents[path]), err
}
