package run

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/instructions"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

// MaxAttachment bounds, in characters, a text that a brief quotes.
const MaxAttachment = 40000

const (
	extensionsDir = ".claude/pr-review/extensions"
	historyDepth  = 20
	// maxBlamed bounds the files that are blamed, at one git process each.
	maxBlamed = 20
)

// gather collects what the panel's reviewers would otherwise spend turns on.
func (d *Draft) gather(ctx context.Context) error {
	if err := d.readRules(ctx); err != nil {
		return err
	}
	if err := d.readExtensions(ctx); err != nil {
		return err
	}
	needsHistory := false
	for _, name := range d.Panel {
		l := lens.Find(name)
		if l.Uses(lens.ProgramOutput) {
			d.runProgram(ctx, name)
		}
		needsHistory = needsHistory || l.Uses(lens.History)
	}
	if needsHistory {
		d.readHistory(ctx)
	}
	return nil
}

// readRules reads the project's rules from the base, so that a change cannot
// write the rules that it is judged by.
func (d *Draft) readRules(ctx context.Context) error {
	var changed []string
	for _, p := range d.diff.patches {
		changed = append(changed, p.Path)
		if p.OldPath != "" {
			changed = append(changed, p.OldPath)
		}
	}
	var rules []instructions.File
	var notes []string
	err := d.engine.fetching(ctx, d.Tip(), d.baseTip, func() (err error) {
		rules, notes, err = instructions.Read(ctx, d.engine.Repo, d.baseTip, changed)
		return err
	})
	d.Notes = append(d.Notes, notes...)
	d.RuleScopes = map[string][]string{}
	for _, rule := range rules {
		d.Context.Instructions = append(d.Context.Instructions, op.Attachment{Path: rule.Path, Text: rule.Text})
		if rule.AppliesTo != nil {
			d.RuleScopes[rule.Path] = rule.AppliesTo
		}
	}
	return err
}

// readExtensions reads, also from the base, the checks and filters that the project adds to its reviews.
func (d *Draft) readExtensions(ctx context.Context) error {
	found, err := d.engine.filesAt(ctx, d.Tip(), d.baseTip, func(name string) bool {
		return path.Dir(name) == extensionsDir && path.Ext(name) == ".md"
	})
	for _, name := range slices.Sorted(maps.Keys(found)) {
		text := strings.Join(lines.Split(found[name]), "\n")
		d.Context.Extensions = append(d.Context.Extensions, op.Attachment{Path: name, Text: inert.Clip(text, MaxAttachment)})
	}
	return err
}

// readHistory lists the latest commits to the changed files, and blames the
// lines that the change removes or adjoins in the files where it removes most.
func (d *Draft) readHistory(ctx context.Context) {
	edited := slices.DeleteFunc(slices.Clone(d.diff.patches), func(p gitrepo.Patch) bool {
		return len(d.diff.texts[p.OldBlob]) == 0 || d.File(p.Path).Unserved != ""
	})
	if len(edited) == 0 {
		return
	}
	slices.SortStableFunc(edited, func(a, b gitrepo.Patch) int { return b.Deleted - a.Deleted })
	if d.engine.Repo.Shallow() {
		d.Note("This clone is shallow, so the history of the changed lines may be incomplete.")
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	group.Go(func() (err error) {
		d.Context.History, err = d.latestCommits(ctx, edited)
		return err
	})
	blamed := make([][]op.BlamedLine, min(len(edited), maxBlamed))
	for i := range blamed {
		group.Go(func() (err error) {
			blamed[i], err = d.blame(ctx, edited[i])
			return err
		})
	}
	// A partial clone may lack the old contents. The reviewer can do without.
	if err := group.Wait(); err != nil {
		d.Note("The history of the changed lines is incomplete: %v", err)
	}
	d.Context.Blame = slices.Concat(blamed...)
}

func (d *Draft) latestCommits(ctx context.Context, patches []gitrepo.Patch) ([]op.Commit, error) {
	var paths []string
	for _, p := range patches {
		paths = append(paths, oldName(p))
	}
	entries, err := d.engine.Repo.FileHistory(ctx, d.BaseSHA, paths, historyDepth)
	var commits []op.Commit
	for _, entry := range entries {
		commits = append(commits, CommitOf(entry))
	}
	return commits, err
}

func (d *Draft) blame(ctx context.Context, p gitrepo.Patch) ([]op.BlamedLine, error) {
	touched := p.Hunks.Reversed().Changed(len(d.diff.texts[p.OldBlob]))
	origins, err := d.engine.Repo.Blame(ctx, d.BaseSHA, oldName(p), touched)
	var blamed []op.BlamedLine
	for _, origin := range origins {
		blamed = append(blamed, op.BlamedLine{Path: oldName(p), Lines: origin.Lines.String(), Commit: CommitOf(origin.Entry)})
	}
	return blamed, err
}

// CommitOf returns a commit as a brief shows it.
func CommitOf(entry gitrepo.Entry) op.Commit {
	return op.Commit{ID: entry.ID, Date: entry.Committed.UTC().Format(time.DateOnly), Subject: entry.Subject}
}
