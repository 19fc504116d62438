package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/textfile"
	"github.com/finecomb/finecomb/state/op"
)

// An importer takes the rows of a draft, or of a given text, into the register.
type importer struct {
	*Audit
	req   op.ImportDraft
	block *snapshot.Block
	tree  *gitrepo.Tree
	// source holds the rows: the block's draft, or the text.
	source   *record.Rows
	recorded map[string]*finding.Finding
	foundIn  *op.FoundIn
	wrong    complaints
}

// ImportDraft takes findings into the register: all of them, or none. A dry run
// must run in a transaction that is dropped.
func (a *Audit) ImportDraft(ctx context.Context, req op.ImportDraft) (op.ImportResult, error) {
	res := op.ImportResult{DryRun: req.DryRun}
	b, err := a.outline(req.Block)
	if err = cmp.Or(err, a.Intact()); err != nil {
		return res, err
	}
	im := &importer{Audit: a, req: req, block: b, source: b.Draft, recorded: a.Register.ByID()}
	im.tree, err = a.Tree(ctx)
	if err != nil {
		return res, err
	}
	if err := im.load(ctx); err != nil {
		return res, err
	}
	rows, err := im.run(ctx)
	if err != nil {
		return res, err
	}
	res.Imported = finding.IDs(rows)
	res.Rest = new(op.Do(op.ListFindings{Block: b.ID}, "List them all."))
	if req.DryRun {
		req.DryRun = false
		if req.Mode == op.ImportReplace {
			req.Mode = im.req.Mode // which is append, if replacing would be refused
		}
		res.Notes = a.notes
		res.Next = []op.Step{im.again(req, "The rows are sound: import them.")}
		return res, nil
	}
	res.Progress, err = a.commit(ctx, nil)
	return res, err
}

// again is the import as a step. A text is asked for, not sent back.
func (im *importer) again(req op.ImportDraft, why string) op.Step {
	if req.Text == "" {
		return op.Do(req, why)
	}
	req.Text = ""
	return op.Do(req, why, "text")
}

// load checks the arguments, and reads the text if one was given.
func (im *importer) load(ctx context.Context) error {
	req := &im.req
	b := im.block
	req.Mode = cmp.Or(req.Mode, op.ImportAppend)
	if req.Round != 0 || req.Diff != "" {
		retry := op.ImportDraft{Block: b.ID, Round: req.Round}
		if req.Round < 1 || req.Diff == "" || req.Mode != op.ImportAppend {
			return op.Refuse(op.CodeArgumentInvalid, op.Do(op.ImportDraft{Block: b.ID}, "Give both.", "round", "diff"),
				"round (1 or more) and diff go together, in mode append")
		}
		pinned, err := im.pin(ctx, req.Diff, retry)
		if err != nil {
			return err
		}
		im.foundIn = &op.FoundIn{Role: op.RoleFixReview, Round: req.Round, Diff: pinned.String()}
	}
	im.wrong.fix = im.again(*req, "Correct those rows of "+b.Draft.Path+", or reject one with set_finding; then import again.")
	if req.Text == "" {
		if !b.Draft.Exists && (!b.Assigned() || req.Mode != op.ImportAppend) {
			return op.Refuse(op.CodeDraftMissing,
				op.Do(op.ImportDraft{Block: b.ID}, "Write the draft, or pass the findings.", "text"), "%s does not exist", b.Draft.Path)
		}
		if b.Draft.Exists && !b.Draft.Converted && len(b.Draft.Findings())+len(b.Draft.Damage) == 0 {
			im.note("%s is empty. If a tool was to write it, see whether that failed.", b.Draft.Path)
		}
		return nil
	}
	im.wrong.fix = im.again(*req, "Send all of the text again, corrected. Each finding needs file, severity (critical, high, medium or low), "+
		"claim (what is wrong) and scenario (the input, then the wrong outcome).")
	if len(b.Draft.Damage) > 0 {
		return b.Draft.Damage[0].Refusal()
	}
	text, err := textfile.Decode([]byte(req.Text))
	if err != nil {
		return op.Refuse(op.CodeDraftRow, im.wrong.fix, "text: %v", err)
	}
	im.source = im.ParseDraft(b.ID, "text", text)
	if !im.source.Converted && len(im.source.Findings())+len(im.source.Damage) == 0 {
		return op.Refuse(op.CodeDraftRow, im.wrong.fix, "text holds no finding; send [] to say that there is none")
	}
	return nil
}

// run imports the rows in memory, and lets the gates judge them.
func (im *importer) run(ctx context.Context) ([]*finding.Finding, error) {
	for _, d := range im.source.Damage {
		im.wrong.add(op.CodeDraftRow, "%s", d)
	}
	im.notes = append(im.notes, im.source.Notes...)
	rows := im.sound()
	if err := im.fitLines(ctx, rows); err != nil {
		return nil, err
	}
	// A row that could not be read is not a row that was dropped.
	if im.req.Mode == op.ImportReplace && len(im.wrong.list) == 0 {
		if err := im.checkLoss(rows); err != nil && !im.req.DryRun {
			return nil, err
		} else if err != nil {
			im.note("Replacing would be refused, so the rows were checked as an append. %v", err)
			im.req.Mode = op.ImportAppend
		}
	}
	before, err := im.Take(ctx, snapshot.Want{Findings: im.block.Findings})
	if err != nil {
		return nil, err
	}
	known := gate.Guard(before, gate.File)
	places, err := im.Locate(ctx, rows)
	if err != nil {
		return nil, err
	}
	rows = im.store(rows, places)
	after, err := im.Take(ctx, snapshot.Want{Findings: rows})
	if err != nil {
		return nil, err
	}
	problems := gate.Guard(after, gate.File).Since(known)
	order := make(map[*finding.Finding]int, len(rows))
	for i, f := range rows {
		order[f] = i
	}
	slices.SortStableFunc(problems, func(a, b gate.Problem) int { return order[a.Finding] - order[b.Finding] })
	for _, p := range problems {
		im.wrong.add(p.Code, "%s: %s", im.source.Where(p.Finding), p.Detail)
	}
	return rows, im.wrong.err()
}

// store completes the rows and puts them in the register and the draft. It
// returns those that it stored.
func (im *importer) store(rows []*finding.Finding, places snapshot.Places) []*finding.Finding {
	draft := im.block.Draft
	appending := im.req.Mode == op.ImportAppend
	next := im.Index().NextNumber(im.block.ID, draft, im.source)
	if appending {
		rows = im.fresh(rows)
	} else {
		im.Register.DeleteFunc(func(f *finding.Finding) bool { return f.Block == im.block.ID })
	}
	stored := map[string]bool{}
	for _, f := range rows {
		im.complete(f, &next, places)
		stored[f.ID] = true
	}
	im.Register.Append(rows...)
	if im.source != draft {
		draft.DeleteFunc(func(f *finding.Finding) bool { return stored[f.ID] || !appending && im.recorded[f.ID] != nil })
		draft.Append(rows...)
	} else if draft.Exists {
		draft.Rewrite()
	}
	return rows
}

// sound returns the rows that can belong to the block, tidied.
func (im *importer) sound() []*finding.Finding {
	id := im.block.ID
	seen := map[string]bool{}
	return finding.Filter(im.source.Findings(), func(f *finding.Finding) bool {
		prefix, _, numbered := record.SplitID(f.ID)
		switch old := im.recorded[f.ID]; {
		case old != nil && old.Block == id && im.req.Mode == op.ImportAppend:
			if f.Claim != old.Claim {
				im.note("%s was skipped: %s is recorded already, with another claim. If it is a new finding, leave its id out.",
					im.source.Where(f), f.ID)
			}
		case numbered && prefix != id, old != nil && old.Block != id:
			im.wrong.add(op.CodeDraftRow, "%s: the id %q is not one of block %s; leave it out, and the row gets one", im.source.Where(f), f.ID, id)
		case f.Block != "" && f.Block != id:
			im.wrong.add(op.CodeDraftRow, "%s: the row is of block %q, not %s", im.source.Where(f), f.Block, id)
		case f.ID != "" && seen[f.ID]:
			im.wrong.add(op.CodeDraftRow, "%s: an earlier row has the id %s too", im.source.Where(f), f.ID)
		default:
			seen[f.ID] = true
			im.tidy(f)
			return true
		}
		return false
	})
}

// tidy stores a row's words and line in their clean form.
func (im *importer) tidy(f *finding.Finding) {
	f.Tidy()
	// A text cannot know which ids the draft has given out.
	if drafted := im.block.Draft.Find(f.ID); drafted != nil && im.recorded[f.ID] == nil && drafted.Claim != f.Claim &&
		im.source != im.block.Draft {
		f.SetID("")
	}
}

// fresh returns the appended rows that add anything. Import writes ids into a
// draft of JSON lines; any other source may come again without them, so its
// repeats are told by content.
func (im *importer) fresh(rows []*finding.Finding) []*finding.Finding {
	rows = finding.Filter(rows, func(f *finding.Finding) bool { return im.recorded[f.ID] == nil })
	if im.source == im.block.Draft && !im.source.Converted {
		return rows
	}
	key := func(f *finding.Finding) string { return finding.Word(inert.Line(f.Claim)) + "\n" + f.File }
	alike := map[string][]*finding.Finding{}
	for _, old := range im.Register.Findings() {
		alike[key(old)] = append(alike[key(old)], old)
	}
	var repeated, twice []string
	seen := map[string]bool{}
	dropped := map[*finding.Finding]bool{}
	for _, f := range rows {
		others := alike[key(f)]
		if i := slices.IndexFunc(others, func(old *finding.Finding) bool { return im.addsNothing(f, old) }); i >= 0 {
			repeated = append(repeated, fmt.Sprintf("%s (%s)", others[i].ID, others[i].Status))
			dropped[f] = true
		} else if seen[f.String()] {
			twice = append(twice, fmt.Sprintf("%s:%d", f.File, f.Line))
			dropped[f] = true
		}
		seen[f.String()] = true
	}
	if len(twice) > 0 {
		im.note("Rows that are the same as an earlier one, and are taken once: %s.", inert.Some(twice))
	}
	if len(repeated) > 0 {
		im.note("Rows that repeat a recorded finding, and add nothing: %s.", inert.Some(repeated))
	}
	im.source.DeleteFunc(func(f *finding.Finding) bool { return dropped[f] })
	return finding.Filter(rows, func(f *finding.Finding) bool { return !dropped[f] })
}

// decided reports whether the register knows more of a finding than its draft did.
func decided(f *finding.Finding) bool {
	return f.UpdatedAt != "" || f.RestampedAt != "" || !f.IsOpen() && f.Status != op.Rejected
}

// checkLoss refuses a replacement that would drop a finding or a decision.
func (im *importer) checkLoss(rows []*finding.Finding) error {
	appending := im.req
	appending.Mode = op.ImportAppend
	lost := complaints{fix: im.again(appending, "Append instead, which keeps the register; mode force replaces it anyway.")}
	for _, old := range im.block.Findings {
		i := slices.IndexFunc(rows, func(f *finding.Finding) bool { return f.ID == old.ID })
		if i < 0 {
			lost.add(op.CodeDraftConflict, "%s is in the register, and not in %s", old.ID, im.source.Path)
			continue
		}
		for _, key := range []string{"status", "dup_of", "fix_commit", "defer_reason", "reject_reason"} {
			recorded := strings.TrimSpace(old.Get(key).Str)
			drafted := strings.TrimSpace(rows[i].Get(key).Str)
			if key == "status" {
				recorded = string(old.Status)
				drafted = cmp.Or(drafted, string(op.Open))
			}
			if decided(old) && recorded != drafted {
				lost.add(op.CodeDraftConflict, "%s: the register has %s %q for %s, and the row has %q", im.source.Where(rows[i]),
					key, recorded, old.ID, drafted)
			}
		}
	}
	return lost.err()
}

// complete fills in a row as the register holds it.
func (im *importer) complete(f *finding.Finding, next *int, places snapshot.Places) {
	old := im.recorded[f.ID]
	appending := im.req.Mode == op.ImportAppend
	if f.Block == "" {
		f.SetBlock(im.block.ID)
	}
	if _, _, numbered := record.SplitID(f.ID); strings.TrimSpace(f.ID) == "" || appending && !numbered {
		f.SetID(record.FindingID(im.block.ID, *next))
		*next++
	}
	f.FillDefaults()
	if im.foundIn != nil {
		f.SetFoundIn(*im.foundIn)
	}
	f.ClearReproduction()
	f.ClearProof() // a draft can only assert one; the register's is inherited
	if old == nil {
		f.SetImportedAt(im.stamp())
	} else {
		im.inherit(f, old)
	}
	if f.Confidence == op.ConfidenceRejected && (!appending || f.IsOpen()) {
		f.SetStatus(op.Rejected)
	}
	if f.Status != op.Fixed {
		f.SetUnreviewed(false)
	} else if old == nil || old.Status != op.Fixed || old.FixCommit != f.FixCommit {
		f.SetUnreviewed(true)
	}
	im.anchor(f, old, places)
}

// inherit keeps what only the register knows of a row that is replaced. Where
// both have a value, the register's stands, unless the import is forced.
func (im *importer) inherit(f, old *finding.Finding) {
	forced := im.req.Mode == op.ImportForce
	if !forced && decided(old) && (f.Severity != old.Severity || f.Confidence != old.Confidence) {
		im.note("%s keeps the severity and confidence that were set in the register.", f.ID)
		f.KeepGrade(old)
	}
	f.Inherit(old, !forced && decided(old))
}

// anchor fingerprints a row now, unless it has been anchored to the code that
// its author saw: by an earlier import, or when a worker filed it.
func (im *importer) anchor(f, old *finding.Finding, places snapshot.Places) {
	filed := slices.ContainsFunc(im.block.Assignments, func(w *assignment.Assignment) bool { return slices.Contains(w.Findings, f.ID) })
	switch {
	case old != nil && old.File == f.File && old.Anchored():
		if old.RegionSHA != "" {
			f.KeepLine(old)
		}
		f.KeepAnchor(old)
	case old == nil && filed && f.Anchored():
		if shown := places.Show(f); shown.Line != 0 {
			f.SetFile(shown.File)
			f.SetLine(min(shown.Line, max(im.Code(shown.File).Len(), 1)))
		}
		f.KeepAnchor(f)
	case f.HasFile():
		f.Anchor(im.Code(f.File), f.Line, snapshot.FileHash(im.tree, f.File))
	default:
		f.Anchor(nil, 0, "")
	}
}
