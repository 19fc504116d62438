package gitrepo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/lines"
)

// maxBlameRanges keeps blame's arguments within what every system allows.
const maxBlameRanges = 500

// An Origin is a commit and the lines that it was the last to change.
type Origin struct {
	Lines lines.Set
	Entry
}

// Blame returns where a set of lines of a file at commit come from, in the order
// of their first lines. The lines must exist. Lines that are older than a shallow
// clone's history are left out. Given a full id, it runs one process.
func (r *Repo) Blame(ctx context.Context, commit, path string, set lines.Set) ([]Origin, error) {
	if len(set) == 0 {
		return nil, nil
	}
	if !r.format.isID(commit) {
		ids, err := r.resolveAll(ctx, "commit", commit)
		if err != nil {
			return nil, err
		}
		commit = ids[0]
	}
	plain, err := r.plain()
	if err != nil {
		return nil, err
	}
	defer plain.remove()
	asked := set
	if len(set) > maxBlameRanges {
		asked = lines.Span(set[0].From, set[len(set)-1].To)
	}
	args := []string{"blame", "--incremental"}
	for _, span := range asked {
		args = append(args, fmt.Sprintf("-L%d,%d", span.From, span.To))
	}
	out, err := plain.git(append(args, commit, "--", path)...).output(ctx)
	if said(err, "bad object "+commit) {
		return nil, fmt.Errorf("%w %q", ErrUnknownRevision, commit)
	} else if err != nil {
		return nil, explainMissing(err)
	}
	return r.parseBlame(out, set)
}

// parseBlame reads groups of lines, and keeps those in set. A group is
// "id oldline line count", and the first of a commit is followed by its details.
func (r *Repo) parseBlame(out string, set lines.Set) ([]Origin, error) {
	entries := make(map[string]*Entry)
	spans := make(map[string][]lines.Range)
	current := new(Entry)
	for _, line := range split(out, "\n") {
		switch key, value, _ := strings.Cut(line, " "); {
		case key == "author":
			current.Author = value
		case key == "summary":
			current.Subject = value
		case key == "committer-time":
			current.Committed = commitTime(value)
		case r.format.isID(key):
			var old, first, count int
			if _, err := fmt.Sscan(value, &old, &first, &count); err != nil {
				return nil, fmt.Errorf("git blame: unexpected line %q: %w", line, err)
			}
			if entries[key] == nil {
				entries[key] = &Entry{ID: key}
			}
			current = entries[key]
			spans[key] = append(spans[key], lines.Range{From: first, To: first + count - 1})
		}
	}
	var origins []Origin
	cut := r.cutAt()
	for id, entry := range entries {
		if wanted := lines.Of(spans[id]...).Intersect(set); len(wanted) > 0 && !cut(id) {
			origins = append(origins, Origin{Lines: wanted, Entry: *entry})
		}
	}
	slices.SortFunc(origins, func(a, b Origin) int { return a.Lines[0].From - b.Lines[0].From })
	return origins, nil
}
