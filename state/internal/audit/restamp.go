package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

// Restamp accepts today's content for a block or a finding. It earns no receipt.
func (a *Audit) Restamp(ctx context.Context, req op.Restamp) (op.RestampResult, error) {
	var res op.RestampResult
	work, err := a.admit(req.Assignment, req)
	if err = cmp.Or(err, a.Intact()); err != nil {
		return res, err
	}
	switch f := a.Register.Find(req.Target); {
	case req.Backfill && req.Target == "":
		res.Restamped, err = a.backfill(ctx)
	case req.Backfill || req.Target == "":
		err = invalid(op.Restamp{Assignment: req.Assignment}, "target", "give either target or backfill")
	case a.Def.Block(req.Target) != nil:
		res.Restamped, err = a.acceptBlock(ctx, req)
	case f != nil:
		res.Restamped, res.Anchor, err = a.acceptFinding(ctx, f, req)
	default:
		err = op.Refuse(op.CodeFindingUnknown, op.Do(op.ListFindings{}, "List the findings."),
			"%q is neither a block nor a recorded finding", req.Target)
	}
	if err != nil {
		return res, err
	}
	res.Rest = new(op.Do(op.Check{}, "See that no fingerprint is missing."))
	res.Progress, err = a.commit(ctx, work)
	return res, err
}

func (a *Audit) acceptBlock(ctx context.Context, req op.Restamp) ([]string, error) {
	_, b, err := a.take(ctx, req.Target)
	switch {
	case err != nil:
		return nil, err
	case req.Line != 0 || req.File != "":
		req.Line = 0
		req.File = ""
		return nil, op.Refuse(op.CodeArgumentInvalid, op.Do(req, "Call again without them."),
			"line and file are for a finding, and %s is a block", b.ID)
	case !b.Status.IsVerified():
		return nil, op.Refuse(op.CodeBlockStatus, op.Do(op.Status{}, "Go on with the block's next step."),
			"block %s is %s, and has no fingerprints before it is verified", b.ID, b.Status)
	}
	if b.HasUnread() {
		a.note("Block %s keeps %s, which only a hunter's catch-up reads.", b.ID, plural.Count(b.Unread(), "unread line"))
	}
	if b.Entry.Fingerprints() == b.Prints {
		return nil, nil
	}
	return []string{b.ID}, a.restampBlock(b, b.Prints, req.Reason)
}

func (a *Audit) restampBlock(b *snapshot.Block, prints record.Fingerprints, reason string) error {
	b.Entry.SetFingerprints(prints)
	b.Entry.Set("restamped_at", a.stamp())
	return a.Log(a.Now, b.ID, restampEntry+"the block: "+cmp.Or(inert.Line(reason), "no reason given"))
}

// restampEntry begins the journal's entry for a restamp.
const restampEntry = "restamped "

func (a *Audit) acceptFinding(ctx context.Context, f *finding.Finding, req op.Restamp) ([]string, *op.Match, error) {
	if !f.Status.Live() {
		return nil, nil, op.Refuse(op.CodeFindingNotLive,
			op.Do(op.SetFinding{IDs: []string{f.ID}, Status: op.Open}, "Reopen it, if the defect is back."),
			"%s is %s, and only open and deferred findings follow the code", f.ID, f.Status)
	}
	places, err := a.Locate(ctx, []*finding.Finding{f})
	if err != nil {
		return nil, nil, err
	}
	tree, _ := a.Tree(ctx)
	file := cmp.Or(tree.Name(req.File), places.Show(f).File)
	retry := op.Restamp{Target: f.ID, Reason: req.Reason, Assignment: req.Assignment}
	if !tree.Has(file) {
		return nil, nil, op.Refuse(op.CodeSourceUnknown, op.Do(retry, "Say where the code is now.", "file", "line"),
			"%q is not a tracked file", file)
	}
	if err := a.LoadCode(ctx, file); err != nil {
		return nil, nil, err
	}
	code := a.Code(file)
	line, err := a.anchorLine(ctx, f, file, req.Line)
	if err != nil {
		return nil, nil, err
	}
	retry.File = req.File
	if line < 0 || line > code.Len() && (code != nil || req.Line != 0) {
		return nil, nil, invalid(retry, "line",
			"give the line at which %s stands: %s has %s, and its code was not found there", f.ID, file, plural.Count(code.Len(), "line"))
	}
	var anchor *op.Match
	if line >= 1 && line <= code.Len() {
		anchor = &op.Match{File: file, Line: line, Text: inert.Clip(strings.ToValidUTF8(code.Line(line), "\ufffd"), 300)}
	}
	moved := f.Clone()
	moved.Anchor(code, line, snapshot.FileHash(tree, file))
	moved.SetFile(file)
	if anchor != nil {
		moved.SetLine(line)
	} else if code != nil && code.Len() == 0 && f.Line > 0 {
		moved.ClearLine()
	}
	if moved.File == f.File && moved.Get("line").Raw == f.Get("line").Raw && moved.RegionSHA == f.RegionSHA && moved.CodeSHA == f.CodeSHA {
		return nil, anchor, nil
	}
	*f = *moved
	f.SetRestampedAt(a.stamp())
	text := fmt.Sprintf("%s%s at %s:%d: %s", restampEntry, f.ID, file, f.Line, cmp.Or(inert.Line(req.Reason), "no reason given"))
	return []string{f.ID}, anchor, a.Log(a.Now, f.Block, text)
}

// anchorLine returns where a finding stands in file, whose code is loaded. It
// is 0 for the whole file, and -1 if the file is another and nothing tells.
func (a *Audit) anchorLine(ctx context.Context, f *finding.Finding, file string, given int) (int, error) {
	code := a.Code(file)
	if given != 0 {
		return given, nil
	}
	if f.Line < 1 || code == nil && f.RegionSHA == "" || code != nil && code.Len() == 0 {
		return 0, nil
	}
	if line, ok := f.Locate(code); ok {
		return line, nil
	}
	if line, ok := f.LocateSnippet(code); ok {
		return line, nil
	}
	if file != f.File {
		return -1, nil
	}
	old, err := a.Repo.Blobs(ctx, slices.DeleteFunc([]string{f.CodeSHA}, func(id string) bool { return id == "" }))
	if region, ok := finding.NewCode(old[f.CodeSHA]).Region(f.Line); ok {
		if line, ok := code.Locate(region, f.Line); ok {
			return line, nil
		}
	}
	return f.Line, err
}

// reanchor moves reopened findings onto the code that the failed fix left.
func (a *Audit) reanchor(ctx context.Context, work *assignment.Assignment, reopened []*finding.Finding) error {
	if _, err := a.Locate(ctx, reopened); err != nil {
		return err
	}
	tree, _ := a.Tree(ctx)
	for _, f := range reopened {
		code := a.Code(f.File)
		if _, stands := f.Locate(code); stands || !tree.Has(f.File) {
			continue
		}
		line, found := f.LocateSnippet(code)
		if s := work.Source(f.File); !found && s != nil && s.Base != nil {
			texts, err := a.Texts(ctx, []assignment.Version{{Blob: s.Base.Blob}})
			if err != nil {
				return err
			}
			before := texts[s.Base.Blob]
			line = lines.Diff(before, code.Lines()).Follow(f.ShownLine(finding.NewCode([]byte(strings.Join(before, "\n")))))
		}
		line = min(cmp.Or(line, f.Line), code.Len())
		if f.Line > 0 && line > 0 {
			f.SetLine(line)
		}
		f.Anchor(code, f.Line, snapshot.FileHash(tree, f.File))
		f.SetRestampedAt(a.stamp())
	}
	return nil
}

// backfill takes the fingerprints that older records lack.
func (a *Audit) backfill(ctx context.Context) ([]string, error) {
	s, err := a.Take(ctx, snapshot.Want{Whole: true})
	if err != nil {
		return nil, err
	}
	var blocks, findings []string
	for _, b := range s.Blocks {
		old := b.Entry.Fingerprints()
		if filled := old.Or(b.Prints); b.Status.IsVerified() && filled != old {
			b.Entry.SetFingerprints(filled)
			b.Entry.Set("restamped_at", a.stamp())
			blocks = append(blocks, b.ID)
		}
	}
	for _, f := range s.Findings {
		if hash := snapshot.FileHash(s.Tree, f.File); f.Status.Live() && !f.Anchored() && hash != "" {
			f.Anchor(s.Code[f.File], f.Line, hash)
			findings = append(findings, f.ID)
		}
	}
	if len(blocks)+len(findings) == 0 {
		return nil, nil
	}
	head, _, err := a.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("fingerprints taken at %.7s; blocks: %s; findings: %d", cmp.Or(head, "(none)"),
		cmp.Or(strings.Join(blocks, ", "), "none"), len(findings))
	return append(blocks, findings...), a.Log(a.Now, "backfill", text)
}
