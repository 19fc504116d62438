package gitrepo

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/internal/lines"
)

// Repo returns the working tree that t lists.
func (t *Tree) Repo() *Repo { return t.repo }

// plainRevision is a commit id or HEAD, with any steps to its parents. git's
// other forms could ask questions about commits that are not to be read.
var plainRevision = regexp.MustCompile(`^(HEAD|[0-9a-fA-F]{4,64})([~^][0-9]{0,6})*$`)

// Ancestor returns the full id of the commit that an untrusted revision names,
// if that is the tree's head or one of its ancestors. Otherwise it returns "".
// HEAD in the revision means the tree's head.
func (t *Tree) Ancestor(ctx context.Context, rev string) (string, error) {
	if !plainRevision.MatchString(rev) {
		return "", nil
	}
	head := t.Head()
	rev = strings.Replace(rev, "HEAD", head, 1)
	ids, err := t.repo.resolve(ctx, "commit", rev, head)
	if err != nil || ids[rev] == "" || ids[head] == "" {
		return "", err
	}
	err = t.repo.git("merge-base", "--is-ancestor", ids[rev], ids[head]).run(ctx)
	if exited(err, exitNo) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return ids[rev], nil
}

// A ShownCommit is a commit as text.
type ShownCommit struct {
	// Header is the id, parents, author and date, and the message, indented.
	Header []byte
	// Diff is a summary and the patch against the first parent.
	Diff []byte
	// Cut says that the text ends at the limit.
	Cut bool
	// Shallow says that the clone lacks the commit's parents, so there is no Diff.
	Shallow bool
}

// Show returns at most limit bytes of a commit, given by its full id. If path is
// not "", the diff is of that file or directory only.
func (r *Repo) Show(ctx context.Context, commit, path string, limit int) (ShownCommit, error) {
	if !r.format.isID(commit) {
		return ShownCommit{}, fmt.Errorf("%w %q", ErrUnknownRevision, commit)
	}
	plain, err := r.plain()
	if err != nil {
		return ShownCommit{}, err
	}
	defer plain.remove()
	shown := ShownCommit{Shallow: r.cutAt()(commit)}
	read := func(args ...string) (text []byte, err error) {
		c, err := plain.withDrivers(plain.git(args...).with("core.quotePath=false"))
		if err != nil {
			return nil, err
		}
		err = c.stream(ctx, func(stdout io.Reader) error {
			text, err = io.ReadAll(io.LimitReader(stdout, int64(limit)))
			return err
		})
		limit -= len(text)
		shown.Cut = limit == 0
		return text, explainMissing(err)
	}
	const format = "--format=Commit: %H%nParents: %p%nAuthor: %an%nDate: %as%n%n%w(0,4,4)%B"
	shown.Header, err = read("log", "--max-count=1", "--encoding=UTF-8", format, commit, "--")
	if err != nil || shown.Shallow {
		return shown, err
	}
	args := []string{
		"diff-tree", "-r", "--root", "--no-commit-id", "--diff-merges=first-parent", "--find-renames",
		"--stat=200", "--stat-graph-width=10", "--patch", "--no-ext-diff", "--no-textconv", commit, "--",
	}
	if path != "" {
		args = append(args, path)
	}
	shown.Diff, err = read(args...)
	return shown, err
}

// PathHistory returns the latest commits, at most limit, that touched a path in
// the history of commit, newest first. Unlike [Repo.FileHistory] it follows
// renames. With a span, whose lines the file must have at commit, it returns only
// the commits that touched those lines. cut says that the history ends because
// the clone is shallow.
func (r *Repo) PathHistory(ctx context.Context, commit, path string, span *lines.Range, limit int) (entries []Entry, cut bool, err error) {
	start, err := r.resolveAll(ctx, "commit", commit)
	if err != nil {
		return nil, false, err
	}
	args := []string{"--max-count=" + strconv.Itoa(limit), "--no-patch"}
	if span == nil {
		args = append(args, "--follow", "--", path)
	} else {
		args = append(args, fmt.Sprintf("-L%d,%d:%s", span.From, span.To, path))
	}
	entries, err = r.entries(ctx, start, args...)
	listed := len(entries)
	isCut := r.cutAt()
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return isCut(e.ID) })
	return entries, len(entries) < listed, err
}

// CommitWith returns a recent commit in the history of commit at which path has
// the content blob, or "". Both are full ids.
func (r *Repo) CommitWith(ctx context.Context, commit, path, blob string) (string, error) {
	if !r.format.isID(commit) || !r.format.isID(blob) {
		return "", fmt.Errorf("%w %q or %q", ErrUnknownRevision, commit, blob)
	}
	plain, err := r.plain()
	if err != nil {
		return "", err
	}
	defer plain.remove()
	// The newest commit that brought the content in, or replaced it.
	out, err := plain.git("log", "-z", "--max-count=1", "--format=%H %P", "--raw", "--no-abbrev", "--no-renames",
		"--diff-merges=first-parent", "--find-object="+blob, commit, "--", path).output(ctx)
	if err != nil || out == "" {
		return "", explainMissing(err)
	}
	header, records, _ := strings.Cut(out, "\x00")
	changes, _, err := parseChanges(split(strings.TrimLeft(records, "\x00\n"), "\x00"))
	if err != nil || len(changes) == 0 {
		return "", err
	}
	ids := strings.Fields(header)
	if changes[0].Blob == blob || len(ids) == 1 {
		return ids[0], nil
	}
	return ids[1], nil
}
