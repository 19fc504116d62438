package gitrepo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/internal/filename"
	"github.com/finecomb/finecomb/state/internal/lines"
)

// A Landing is a commit on the first-parent line, and its difference from its
// first parent. A merge so stands for the whole branch that it brought in.
type Landing struct {
	Message
	Parent string // "" for a root commit
	// Merged are the other commits that a merge brought in, newest first.
	Merged []Message
	Edits  []Edit
}

// A Message is a commit and what its author said of it.
type Message struct{ ID, Text string }

// An Edit is a change to one text file, with the text of the changed lines.
type Edit struct {
	OldPath string // "" for a new file
	Path    string // "" for a deleted file
	Hunks   []TextHunk
}

// A TextHunk is a run of changed lines, without context.
type TextHunk struct {
	lines.Hunk
	OldText []string
	NewText []string
}

// Mainline returns the latest landings in the history of tip, a full id: at most
// limit, oldest first. If there are pathspecs, only their files have edits.
func (r *Repo) Mainline(ctx context.Context, tip string, limit int, pathspecs []string) ([]Landing, error) {
	plain, err := r.plain()
	if err != nil {
		return nil, err
	}
	defer plain.remove()
	landings, err := plain.landings(ctx, tip, limit)
	if err != nil {
		return nil, err
	}

	byID := make(map[string]*Landing)
	var pairs []string
	for i, landing := range landings {
		byID[landing.ID] = &landings[i]
		pairs = append(pairs, strings.TrimSpace(landing.ID+" "+landing.Parent))
	}
	args := []string{"diff-tree", "--stdin", "--root", "-r", "--patch", "--unified=0", "--find-renames", "-l1000",
		"--ignore-submodules", "--"}
	diff := plain.git(append(args, pathspecs...)...).with("core.quotePath=false").reading(pairs)
	diff.options = append(diff.options, "--no-literal-pathspecs")
	err = diff.stream(ctx, func(out io.Reader) error { return readEdits(out, byID) })
	return landings, explainMissing(err)
}

// landings is Mainline without the edits.
func (p plainRepo) landings(ctx context.Context, tip string, limit int) ([]Landing, error) {
	args := []string{"log", "-z", "--format=%H%x00%P%x00%B", tip}
	// The commit just beyond the limit, if there is one, ends the walk.
	beyond, err := p.git("rev-list", "--first-parent", "--max-count=1", "--skip="+strconv.Itoa(limit), tip).output(ctx)
	if err != nil {
		return nil, err
	}
	if beyond != "" {
		args = append(args, "^"+strings.TrimSpace(beyond))
	}
	out, err := p.git(args...).output(ctx)
	if err != nil {
		return nil, err
	}

	type commit struct {
		parents []string
		text    string
	}
	unplaced := make(map[string]commit)
	for fields := range slices.Chunk(split(out, "\x00"), 3) {
		if len(fields) != 3 {
			return nil, fmt.Errorf("git log: unexpected record %q", fields)
		}
		unplaced[fields[0]] = commit{parents: strings.Fields(fields[1]), text: strings.TrimSpace(fields[2])}
	}

	var landings []Landing
	for id := tip; id != ""; {
		c, listed := unplaced[id]
		if !listed {
			break
		}
		landing := Landing{Message: Message{ID: id, Text: c.text}}
		if len(c.parents) > 0 {
			landing.Parent = c.parents[0]
		}
		landings = append(landings, landing)
		id = landing.Parent
	}
	slices.Reverse(landings)

	// A commit of a side branch belongs to the oldest landing that reaches it.
	for i := range landings {
		landing := &landings[i]
		for queue := []string{landing.ID}; len(queue) > 0; queue = queue[1:] {
			c, listed := unplaced[queue[0]]
			if !listed {
				continue
			}
			delete(unplaced, queue[0])
			queue = append(queue, c.parents...)
			if queue[0] != landing.ID {
				landing.Merged = append(landing.Merged, Message{ID: queue[0], Text: c.text})
			}
		}
	}
	return landings, nil
}

// readEdits reads what diff-tree --stdin prints: a commit's id, then its diffs.
func readEdits(out io.Reader, byID map[string]*Landing) error {
	var landing *Landing
	var edit *Edit
	var hunk *TextHunk // nil in the header of a file's diff
	reader := bufio.NewReaderSize(out, 1<<16)
	for {
		line, err := reader.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		line = strings.TrimSuffix(line, "\n")
		switch {
		case hunk != nil && strings.HasPrefix(line, "-"):
			hunk.OldText = append(hunk.OldText, line[1:])
			hunk.Removed++
		case hunk != nil && strings.HasPrefix(line, "+"):
			hunk.NewText = append(hunk.NewText, line[1:])
			hunk.Added++
		case byID[line] != nil:
			landing = byID[line]
		case landing != nil && strings.HasPrefix(line, "diff --git "):
			landing.Edits = append(landing.Edits, Edit{})
			edit = &landing.Edits[len(landing.Edits)-1]
			hunk = nil
		case edit == nil:
			return fmt.Errorf("git diff-tree: unexpected line %q", line)
		case strings.HasPrefix(line, "@@ -"):
			hunk, err = edit.startHunk(line)
			if err != nil {
				return err
			}
		default:
			edit.readHeader(line)
		}
	}
}

// startHunk adds an empty hunk at the place that its "@@" line gives.
func (e *Edit) startHunk(header string) (*TextHunk, error) {
	oldSide, newSide, _ := strings.Cut(strings.TrimPrefix(header, "@@ -"), " +")
	oldStart, oldErr := firstLine(oldSide)
	newStart, newErr := firstLine(newSide)
	if oldErr != nil || newErr != nil {
		return nil, fmt.Errorf("git diff-tree: unexpected hunk %q", header)
	}
	e.Hunks = append(e.Hunks, TextHunk{Hunk: lines.Hunk{Old: oldStart, New: newStart}})
	return &e.Hunks[len(e.Hunks)-1], nil
}

// readHeader takes the file's names from the header lines that give them.
func (e *Edit) readHeader(line string) {
	if name, ok := strings.CutPrefix(line, "rename from "); ok {
		e.OldPath = headerPath(name, "")
	} else if name, ok := strings.CutPrefix(line, "rename to "); ok {
		e.Path = headerPath(name, "")
	} else if name, ok := strings.CutPrefix(line, "--- "); ok {
		e.OldPath = headerPath(name, "a/")
	} else if name, ok := strings.CutPrefix(line, "+++ "); ok {
		e.Path = headerPath(name, "b/")
	}
}

// headerPath reads a name in a diff's header. git quotes an odd one as C does,
// and puts a tab after one that holds a space.
func headerPath(name, prefix string) string {
	name = strings.TrimSuffix(name, "\t")
	if name == "/dev/null" {
		return ""
	}
	if strings.HasPrefix(name, `"`) {
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
	}
	return filename.Spell(strings.TrimPrefix(name, prefix))
}

// DiffText returns git's default diff between two commits, given by full id. If
// there are paths, it is limited to them.
func (r *Repo) DiffText(ctx context.Context, base, tip string, paths []string) (string, error) {
	plain, err := r.plain()
	if err != nil {
		return "", err
	}
	defer plain.remove()
	args := []string{"diff-tree", "-r", "--patch", "--find-renames", "-l1000", base, tip, "--"}
	out, err := plain.git(append(args, paths...)...).output(ctx)
	return out, explainMissing(err)
}
