package desk

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
	"github.com/finecomb/finecomb/state/op"
)

// The code under review is the HEAD of the desk's tree, and a worker may read
// that commit and its ancestors. Nothing in this file earns a receipt.

const (
	// maxCommitBytes is how much of one commit is served. A path narrows a longer one.
	maxCommitBytes = 2 << 20
	// maxHistory is how many commits a history lists.
	maxHistory = 40
)

// readCommit serves a page of a commit's message and diff.
func (d Desk) readCommit(ctx context.Context, req op.ReadSource) (op.Text, error) {
	whole := op.ReadSource{Assignment: req.Assignment, Commit: req.Commit}
	if req.StartLine != 0 || req.EndLine != 0 || req.Side == op.SideBase {
		whole.Path = req.Path
		return "", op.Refuse(op.CodeArgumentInvalid, d.Assignment.Step(whole, "Read the commit's diff."),
			"a commit is served as a diff, so start_line, end_line and side do not go with it")
	}
	tree, err := d.Tree(ctx)
	if err != nil {
		return "", err
	}
	name, err := d.pastName(tree, req.Path)
	if err != nil {
		return "", err
	}
	commit, err := d.ancestor(ctx, tree, req.Commit)
	if err != nil {
		return "", err
	}
	shown, err := tree.Repo().Show(ctx, commit, name, maxCommitBytes)
	if err != nil {
		return "", err
	}
	text := lines.Split(append(shown.Header, shown.Diff...))
	switch {
	case shown.Shallow:
		text = append(text, "This clone is shallow and lacks the commit's parents, so its diff is unknown.")
	case shown.Cut:
		text = append(text, fmt.Sprintf("The commit is cut here, at %d MiB. Give a path to read one file's diff.", maxCommitBytes>>20))
	case name != "" && len(shown.Diff) == 0:
		return "", op.Refuse(op.CodeSourceUnknown, d.Assignment.Step(whole, "Read the whole commit, which lists its files."),
			"commit %.12s does not touch %q; the file may have had another name then", commit, name)
	}
	return d.pastPage(req, fmt.Sprintf("Commit %.12s", commit), text)
}

// readHistory lists the commits that touched a file, or some of its lines.
func (d Desk) readHistory(ctx context.Context, req op.ReadSource) (op.Text, error) {
	tree, err := d.Tree(ctx)
	if err != nil {
		return "", err
	}
	name, err := d.pastName(tree, req.Path)
	if err != nil {
		return "", err
	}
	if name == "" {
		return "", op.Refuse(op.CodeArgumentMissing, d.Assignment.Step(req, "Name the file.", "path"), "history needs path")
	}
	from, err := d.historyStart(ctx, tree, req, name)
	if err != nil {
		return "", err
	}
	title := "History of " + inert.Clip(inert.Name(from.path), 100)
	var span *lines.Range
	if req.StartLine != 0 || req.EndLine != 0 {
		span, err = d.committedLines(ctx, tree, req, from)
		if err != nil {
			return "", err
		}
		if span == nil {
			return "These lines are not committed yet, so they have no history.\n", nil
		}
		title += fmt.Sprintf(", lines %d-%d at %.12s", span.From, span.To, from.commit)
	}
	entries, shallow, err := tree.Repo().PathHistory(ctx, from.commit, from.path, span, maxHistory+1)
	if err != nil {
		return "", err
	}
	if len(entries) == 0 && !shallow && !tree.Holds(from.path) {
		return "", op.Refuse(op.CodeSourceUnknown, d.search(), "no commit has touched %q%s", req.Path, hint(ctx, tree, name))
	}
	return d.pastPage(req, title, listCommits(entries, shallow))
}

// listCommits returns a line for each commit, and one that says how to go on.
func listCommits(entries []gitrepo.Entry, shallow bool) []string {
	var text []string
	for _, e := range entries[:min(len(entries), maxHistory)] {
		author := inert.Clip(inert.Line(e.Author), 40)
		subject := inert.Clip(inert.Line(e.Subject), 120)
		text = append(text, fmt.Sprintf("%.12s %s %s: %s", e.ID, e.Committed.Format(time.DateOnly), author, subject))
	}
	switch {
	case len(entries) > maxHistory:
		return append(text, fmt.Sprintf("There are older ones: ask for the history with commit %.12s.", entries[maxHistory].ID))
	case shallow:
		return append(text, "This clone is shallow, and older commits are not in it.")
	case len(entries) == 0:
		return append(text, "No commit has touched it yet.")
	}
	return text
}

// A pastFile is a file at one commit.
type pastFile struct{ commit, path string }

// historyStart returns where a history begins: at the commit that the request
// names, at the file before the change, or else at the code under review.
func (d Desk) historyStart(ctx context.Context, tree *gitrepo.Tree, req op.ReadSource, name string) (pastFile, error) {
	commit, err := d.ancestor(ctx, tree, cmp.Or(req.Commit, "HEAD"))
	if err != nil || req.Side != op.SideBase {
		return pastFile{commit, name}, err
	}
	s, _, err := d.base(ctx, req.Path)
	if err != nil {
		return pastFile{}, err
	}
	commit, err = tree.Repo().CommitWith(ctx, commit, s.Base.Path, s.Base.Blob)
	if err == nil && commit == "" {
		fix := op.ReadSource{Assignment: req.Assignment, Path: name, History: true}
		err = op.Refuse(op.CodeSourceUnknown, d.Assignment.Step(fix, "Ask for the history of the file as it is now."),
			"no commit in this history has the earlier side of %q", name)
	}
	return pastFile{commit, s.Base.Path}, err
}

// committedLines returns the lines that a request asks for, as numbered at the
// start of the history. It returns nil if none of them is committed.
func (d Desk) committedLines(ctx context.Context, tree *gitrepo.Tree, req op.ReadSource, at pastFile) (*lines.Range, error) {
	files, err := tree.Repo().FilesAt(ctx, at.commit, func(path string) bool { return path == at.path })
	if err != nil {
		return nil, err
	}
	encodings, err := tree.Repo().EncodingsAt(ctx, at.commit, []string{at.path})
	if err != nil {
		return nil, err
	}
	text, _ := sourcetext.Read(at.path, files[at.path], encodings[at.path]) // a binary file has no lines
	committed := text.Lines
	seen := committed
	if req.Commit == "" && req.Side != op.SideBase {
		// The worker counts lines in the working tree, which may have been edited.
		_, seen, err = d.head(ctx, at.path)
		if err != nil {
			return nil, err
		}
	}
	from := cmp.Or(req.StartLine, 1)
	to := min(cmp.Or(req.EndLine, len(seen)), len(seen))
	if from < 1 || from > to {
		fix := op.ReadSource{Assignment: req.Assignment, Path: req.Path, Side: req.Side, Commit: req.Commit, History: true}
		return nil, op.Refuse(op.CodeArgumentInvalid, d.Assignment.Step(fix, "Ask for the whole file's history."),
			"start_line %d is not between 1 and end_line, or is beyond the file's %s", from, plural.Count(len(seen), "line"))
	}
	edits := lines.Diff(committed, seen)
	asked := lines.Span(from, to)
	for _, edit := range edits {
		if edit.Removed == 0 {
			asked = asked.Minus(lines.Span(edit.New, edit.New+edit.Added-1))
		}
	}
	if len(asked) == 0 {
		return nil, nil
	}
	back := edits.Reversed()
	return &lines.Range{From: back.Follow(asked[0].From), To: back.Follow(asked[len(asked)-1].To)}, nil
}

// ancestor returns the id of a commit that the worker may read. A commit that
// exists elsewhere in the repository is refused in the same words as one that does not.
func (d Desk) ancestor(ctx context.Context, tree *gitrepo.Tree, rev string) (string, error) {
	commit, err := tree.Ancestor(ctx, strings.TrimSpace(rev))
	if err == nil && commit == "" {
		fix := op.ReadSource{Assignment: d.Assignment.ID, History: true}
		err = op.Refuse(op.CodeRevision, d.Assignment.Step(fix, "List the commits of a file.", "path"),
			"%.80q is not a commit in the history of the code under review; give an id, or a form such as HEAD~2", rev)
	}
	return commit, err
}

// pastName returns git's name for a path that need not exist any more, or "" for none.
func (d Desk) pastName(tree *gitrepo.Tree, typed string) (string, error) {
	name := tree.Name(typed)
	if name != "" && (!fs.ValidPath(name) || strings.ContainsRune(name, 0)) {
		return "", op.Refuse(op.CodeSourceUnknown, d.search(), "%q is not a path inside the repository", typed)
	}
	return name, nil
}

// pastPage returns the page of a commit or a history that the request asks for.
func (d Desk) pastPage(req op.ReadSource, title string, text []string) (op.Text, error) {
	pages := op.SplitPages(strings.Join(text, "\n")+"\n", Budget(d.PageBytes)-op.EncodedLen(title))
	number := cmp.Or(req.Page, req.Part, 1)
	if number < 1 || number > len(pages) {
		req.Page = 0
		req.Part = 0
		return "", d.outOfRange("page", number, len(pages), req)
	}
	more := ""
	if number < len(pages) {
		more = fmt.Sprintf(" This is partial: call again with the same arguments and page %d.", number+1)
	}
	page := strings.TrimSuffix(pages[number-1], "\n")
	return op.Text(fmt.Sprintf("%s, page %d of %d.\n%s\n=== End.%s\n", title, number, len(pages), page, more)), nil
}
