package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/internal/pathspec"
)

// A Selection says which uncommitted work counts. The zero Selection takes all
// of it but ignored files and untracked nested repositories.
type Selection struct {
	// LeaveOut holds the pathspecs of the files that stay as HEAD has them.
	LeaveOut []string
	// Takes, if set, is asked about each other untracked file before git reads it.
	// It may be asked twice. Its error ends the call.
	Takes func(UntrackedFile) (bool, error)
}

// An UntrackedFile is a regular file whose content was never added to git.
type UntrackedFile struct {
	Path string
	Size int64
	// Head is up to its first 64 KiB, or empty if it cannot be read. It must not be kept.
	Head []byte
}

// Snapshot commits the selected uncommitted work on top of HEAD, and returns the
// sorted paths that this changes. During a merge, what is being merged is a further
// parent. With no such work it returns HEAD itself. No ref holds the commit. Before
// the first commit the error is ErrUnknownRevision.
func (r *Repo) Snapshot(ctx context.Context, selection Selection) (commit string, changed []string, err error) {
	err = r.withUncommitted(ctx, selection, keepObjects, func(index indexCopy, work uncommittedWork) error {
		commit, changed, err = r.commitWork(ctx, index, work)
		return err
	})
	return commit, changed, err
}

// WorkingManifest returns the manifest that a Snapshot would have. It stores
// nothing, so it works in a read-only repository too.
func (r *Repo) WorkingManifest(ctx context.Context, selection Selection) (m *Manifest, err error) {
	err = r.withUncommitted(ctx, selection, discardObjects, func(index indexCopy, work uncommittedWork) error {
		if work.differs {
			m, err = index.manifest(ctx, work)
		} else {
			m, err = r.Manifest(ctx, work.head)
		}
		return err
	})
	return m, err
}

// An objectFate says what becomes of the objects that git stores during a call.
type objectFate int

const (
	keepObjects objectFate = iota
	discardObjects
)

// withUncommitted calls use with a copy of the index and the work that it lacks,
// and again with new ones if git fails.
func (r *Repo) withUncommitted(
	ctx context.Context, selection Selection, fate objectFate, use func(indexCopy, uncommittedWork) error,
) error {
	// A file that vanishes or shrinks under git fails it in many ways, SIGBUS among them.
	gitFailed := func(err error) bool {
		_, ok := errors.AsType[*commandError](err)
		return ok
	}
	return retry(ctx, gitFailed, func() error {
		dir, err := os.MkdirTemp("", "finecomb-index-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		index := indexCopy{repo: r, file: filepath.Join(dir, "index")}
		if fate == discardObjects {
			index.objects = dir
		}
		if err := index.fill(r.indexFile()); err != nil {
			return fmt.Errorf("copy the index: %w", err)
		}
		work, err := index.uncommitted(ctx, selection)
		if err != nil {
			return err
		}
		return use(index, work)
	})
}

func (r *Repo) commitWork(ctx context.Context, index indexCopy, work uncommittedWork) (commit string, changed []string, err error) {
	if !work.differs {
		return work.head, nil, nil
	}
	tree, err := index.writeTree(ctx, work)
	if err != nil {
		return "", nil, err
	}
	out, err := r.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", work.head, tree, "--").output(ctx)
	if err != nil {
		return "", nil, err
	}
	if out == "" {
		return work.head, nil, nil
	}
	commit, err = r.commitTree(ctx, tree, work.head)
	if err != nil {
		return "", nil, err
	}
	r.memo(ctx).addCommit(commit)
	return commit, sortedSet(split(out, "\x00")), nil
}

func (r *Repo) commitTree(ctx context.Context, tree, parent string) (string, error) {
	c := r.git("commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", tree, "-p", parent).with("i18n.commitEncoding=UTF-8")
	for _, merged := range r.mergeHeads() {
		c.args = append(c.args, "-p", merged)
	}
	c.env = []string{
		"GIT_AUTHOR_NAME=finecomb", "GIT_AUTHOR_EMAIL=finecomb@invalid",
		"GIT_COMMITTER_NAME=finecomb", "GIT_COMMITTER_EMAIL=finecomb@invalid",
	}
	out, err := c.output(ctx)
	return strings.TrimSpace(out), err
}

// An indexCopy stands in for the user's index, so that git may write to it.
type indexCopy struct {
	repo *Repo
	file string
	// objects, if set, takes whatever git stores. Even reading a sparse index stores trees.
	objects string
}

func (r *Repo) indexFile() string { return filepath.Join(r.GitDir, "index") }

// fill copies an index with its time, by which git tells whether an entry's
// own time can be trusted.
func (x indexCopy) fill(from string) error {
	original, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer original.Close()
	info, err := original.Stat()
	if err != nil {
		return err
	}
	data, err := io.ReadAll(original)
	if err != nil {
		return err
	}
	if err := os.WriteFile(x.file, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(x.file, time.Time{}, info.ModTime())
}

func (x indexCopy) git(args ...string) command {
	c := x.repo.git(args...).with("core.splitIndex=false") // which would write beside the user's index
	c.env = []string{"GIT_INDEX_FILE=" + x.file}
	if x.objects != "" {
		c.env = append(c.env, x.repo.storingIn(x.objects)...)
	}
	return c
}

// uncommittedWork is what makes an index agree with the working tree.
type uncommittedWork struct {
	head    string
	differs bool     // some path that is not left out may differ from head
	entries []string // to set, as "mode id\tpath"; the absent mode removes one
	files   []string // to read from disk
}

// uncommitted asks status, since "add --all" dies at a nested repository without
// a commit, skips files outside a sparse checkout and stores what is left out.
func (x indexCopy) uncommitted(ctx context.Context, selection Selection) (uncommittedWork, error) {
	leaveOut, err := pathspec.Compile(selection.LeaveOut)
	if err != nil {
		return uncommittedWork{}, err
	}
	out, err := x.git("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--no-renames", "--ignore-submodules=dirty").output(ctx)
	if err != nil {
		return uncommittedWork{}, err
	}
	var work uncommittedWork
	files := x.repo.disk()
	for _, record := range split(out, "\x00") {
		if id, ok := strings.CutPrefix(record, "# branch.oid "); ok {
			work.head = id
		}
		s, ok := parseStatus(record)
		if !ok {
			continue
		}
		taken := !leaveOut.Match(s.path)
		if taken && s.untracked && selection.Takes != nil {
			taken, err = files.ask(selection.Takes, s.path)
			if err != nil {
				return uncommittedWork{}, err
			}
		}
		work.differs = work.differs || taken
		switch {
		case taken && s.gone:
			work.entries = append(work.entries, modeAbsent+" "+x.repo.format.emptyID("blob")+"\t"+s.path)
		case taken && s.edited:
			work.files = append(work.files, s.path)
		case !taken && s.committed != "":
			work.entries = append(work.entries, s.committed+"\t"+s.path)
		}
	}
	if !x.repo.format.isID(work.head) {
		return uncommittedWork{}, fmt.Errorf("%w HEAD: there is no commit yet", ErrUnknownRevision)
	}
	return work, nil
}

// ask returns what takes says of an untracked file. A symlink is always taken,
// since git stores only where it points.
func (d *disk) ask(takes func(UntrackedFile) (bool, error), path string) (bool, error) {
	info, err := d.find(path)
	if isRegular := err == nil && info.Mode().IsRegular(); !isRegular {
		return true, nil
	}
	head, _ := d.readRegular(path, bufferSize) // if the file is taken, git reports why it cannot be read
	return takes(UntrackedFile{Path: path, Size: info.Size(), Head: head})
}

// A pathStatus says how a path stands in HEAD and on disk.
type pathStatus struct {
	path      string
	committed string // "mode id" in HEAD; "" for an untracked file
	edited    bool   // the disk differs from the index
	gone      bool   // and has no such file
	untracked bool   // git has at most its name, as after add --intent-to-add
}

// parseStatus reads a record of status --porcelain=v2, if it describes a file.
func parseStatus(record string) (s pathStatus, ok bool) {
	switch kind, rest, _ := strings.Cut(record, " "); kind {
	case "?":
		return pathStatus{path: rest, edited: true, untracked: true}, !strings.HasSuffix(rest, "/")
	case "1": // XY sub mH mI mW hH hI path
		if f := strings.SplitN(rest, " ", 8); len(f) == 8 {
			return pathStatus{
				path:      f[7],
				committed: f[2] + " " + f[5],
				edited:    !strings.HasSuffix(f[0], "."),
				gone:      strings.HasSuffix(f[0], "D"),
				untracked: strings.HasSuffix(f[0], "A"),
			}, true
		}
	case "u": // XY sub m1 m2 m3 mW h1 h2 h3 path
		if f := strings.SplitN(rest, " ", 10); len(f) == 10 {
			return pathStatus{path: f[9], committed: f[3] + " " + f[7], edited: true, gone: f[5] == modeAbsent}, true
		}
	}
	return pathStatus{}, false
}

// apply makes the index agree with the working tree. options are for update-index.
func (x indexCopy) apply(ctx context.Context, work uncommittedWork, options ...string) error {
	readFiles := slices.Concat([]string{"update-index", "--add", "--replace", "--remove"}, options, []string{"-z", "--stdin"})
	for _, update := range []command{
		x.git("update-index", "--add", "--replace", "-z", "--index-info").readingRecords(work.entries, "\x00"),
		x.git(readFiles...).readingRecords(work.files, "\x00"),
	} {
		if update.stdin == "" {
			continue
		}
		if err := update.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// writeTree stores work, and returns the tree that has it.
func (x indexCopy) writeTree(ctx context.Context, work uncommittedWork) (string, error) {
	if err := x.apply(ctx, work); err != nil {
		return "", err
	}
	out, err := x.git("write-tree", "--missing-ok").output(ctx) // a partial clone lacks blobs
	return strings.TrimSpace(out), err
}

// manifest lists the tree that writeTree would store.
func (x indexCopy) manifest(ctx context.Context, work uncommittedWork) (*Manifest, error) {
	if err := x.apply(ctx, work, "--info-only"); err != nil {
		return nil, err
	}
	out, err := x.git("ls-files", "-z", "--stage").output(ctx)
	if err != nil {
		return nil, err
	}
	m := &Manifest{repo: x.repo, onDisk: make(map[string]bool, len(work.files))}
	for _, path := range work.files {
		m.onDisk[path] = true
	}
	for _, record := range split(out, "\x00") { // "mode id stage\tpath"
		about, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about)
		if len(fields) != 3 {
			return nil, fmt.Errorf("git ls-files: unexpected record %q", record)
		}
		m.entries = append(m.entries, manifestEntry{mode: fields[0], id: fields[1], path: path})
	}
	return m, nil
}
