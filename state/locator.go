package state

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/internal/loop"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// A Locator picks the workspace that a call is meant for. It is safe for
// concurrent use.
type Locator struct {
	repos []string
	opts  Options

	mu     sync.Mutex
	opened map[string]*Workspace // by root, and by each directory that led there
}

// NewLocator returns a Locator that serves repos. Without any it serves the
// working directory's repository or, failing that, those of the client's
// roots. It touches nothing until it is asked.
func NewLocator(repos []string, opts Options) *Locator {
	return &Locator{repos: repos, opts: opts, opened: map[string]*Workspace{}}
}

// Roots returns the directories that a client works in. It is called only
// when nothing else names a repository, and may be nil.
type Roots func() []string

// A Target is what a call says about its repository.
type Target struct {
	// Call is offered again by a refusal that another repo would mend.
	Call op.Request
	// Repo is a served repository or a linked worktree of one: a path inside
	// it, or the name of its directory.
	Repo       string
	Assignment string
	// Loop is the name of the loop that the call is about, if any.
	Loop  string
	Roots Roots
}

// A Location is a workspace and the way to reach it again.
type Location struct {
	*Workspace
	// Name is the repo that later calls must pass. It is empty if a call that
	// passes none gets the same workspace.
	Name string
}

// Locate returns the workspace that Repo names, else the one that holds
// Assignment, else the only one served. Anything else is refused.
func (l *Locator) Locate(ctx context.Context, t Target) (Location, error) {
	s := l.served(ctx, t.Roots)
	if err := ctx.Err(); err != nil {
		return Location{}, err
	}
	var (
		found []*Workspace
		err   error
	)
	switch {
	case len(s.spaces) == 0:
		return Location{}, s.notFound()
	case t.Repo != "":
		found, err = l.named(ctx, s, t)
	case t.Assignment != "":
		found, err = l.holding(ctx, s, t.Assignment)
	case len(s.failures) > 0:
		return Location{}, s.notFound()
	default:
		found = s.spaces
	}
	if err != nil {
		return Location{}, err
	}
	found = l.homeOfLoop(s, t, found)
	if len(found) > 1 {
		return Location{}, op.Refuse(op.CodeRepoAmbiguous, t.again("Repeat the call with the repository that you mean.", "repo"),
			"the call could mean any of %s", listRoots(found))
	}
	at := s.location(found[0])
	// Which checkouts are served may depend on the client.
	at.Workspace = new(*at.Workspace)
	at.peers = func(ctx context.Context) ([]*Workspace, error) { return l.checkouts(ctx, s) }
	return at, nil
}

// homeOfLoop narrows the choice to the checkout that has a loop's record, or is to
// have it. A loop spans repositories, so a call may come from any of them.
func (l *Locator) homeOfLoop(s servedSet, t Target, found []*Workspace) []*Workspace {
	start, starting := t.Call.(op.StartLoop)
	name := cmp.Or(t.Loop, start.Name)
	holds := func(w *Workspace) bool { return loop.Holds(w.Root(), name) }
	forge := func(w *Workspace) bool { return loop.IsWorkspace(w.Root()) }
	is := func(dir string) func(*Workspace) bool {
		return func(w *Workspace) bool {
			return dir != "" && (w.Root() == resolveDir(dir) || filepath.Base(w.Root()) == dir)
		}
	}
	if name == "" || len(found) == 1 && (starting || holds(found[0])) {
		return found
	}
	choices := [][]*Workspace{workspacesWhere(s.spaces, holds)}
	if starting {
		forges := workspacesWhere(found, forge)
		choices = append(choices, workspacesWhere(forges, is(".")),
			workspacesWhere(forges, is(loop.ActiveWorkspace(found[0].opts.Getenv("HOME")))), forges)
		if len(start.Repos) > 0 {
			choices = append(choices, workspacesWhere(found, is(start.Repos[0].Path)))
		}
	}
	if i := slices.IndexFunc(choices, func(list []*Workspace) bool { return len(list) > 0 }); i >= 0 {
		return choices[i]
	}
	return found
}

// Served returns the repositories that are served, without their other
// worktrees.
func (l *Locator) Served(ctx context.Context, roots Roots) []Location {
	s := l.served(ctx, roots)
	locations := make([]Location, len(s.spaces))
	for i, w := range s.spaces {
		locations[i] = s.location(w)
	}
	return locations
}

// A servedSet is the workspaces on offer, and why some that should be are not.
type servedSet struct {
	spaces   []*Workspace
	failures []string
}

func (l *Locator) served(ctx context.Context, roots Roots) servedSet {
	var s servedSet
	add := func(dirs ...string) {
		for _, dir := range dirs {
			dir = resolveDir(dir)
			switch w, err := l.open(ctx, dir); {
			case err != nil:
				s.fail(dir, err)
			case !slices.Contains(s.spaces, w):
				s.spaces = append(s.spaces, w)
			}
		}
	}
	if len(l.repos) > 0 {
		add(l.repos...)
		return s
	}
	if add("."); len(s.spaces) == 0 && roots != nil {
		// A client may well have folders open that are not repositories.
		if add(roots()...); len(s.spaces) > 0 {
			s.failures = nil
		}
	}
	return s
}

func (s *servedSet) fail(dir string, err error) {
	cause := err.Error()
	if !strings.Contains(cause, dir) {
		cause = dir + ": " + cause
	}
	s.failures = append(s.failures, cause)
}

func (s servedSet) location(w *Workspace) Location {
	if len(s.failures) == 0 && len(s.spaces) == 1 && s.spaces[0] == w {
		return Location{Workspace: w}
	}
	return Location{Workspace: w, Name: w.Root()}
}

func (s servedSet) notFound() error {
	fix := op.Do(op.Status{}, "Start finecomb again, inside the repository or with --repo DIR.").By(op.Person)
	return op.Refuse(op.CodeRepoNotFound, fix,
		"%s; start finecomb inside a repository, pass --repo DIR, or open one as the client's root",
		strings.Join(s.failures, "; "))
}

// named returns the checkouts that t.Repo can mean. It never runs git outside
// the served repositories and their worktrees.
func (l *Locator) named(ctx context.Context, s servedSet, t Target) ([]*Workspace, error) {
	dir := resolveDir(t.Repo)
	if i := slices.IndexFunc(s.spaces, func(w *Workspace) bool { return w.Root() == dir }); i >= 0 {
		return s.spaces[i : i+1], nil
	}
	all, err := l.checkouts(ctx, s)
	if err != nil {
		return nil, err
	}
	if found := workspacesWhere(all, func(w *Workspace) bool { return filepath.Base(w.Root()) == t.Repo }); len(found) > 0 {
		return found, nil
	}
	inside := func(w *Workspace) bool {
		rel, err := filepath.Rel(w.Root(), dir)
		return err == nil && filepath.IsLocal(rel)
	}
	if slices.ContainsFunc(all, inside) {
		// The directory may belong to another repository nested in this one.
		if w, err := l.open(ctx, dir); err == nil && slices.Contains(all, w) {
			return []*Workspace{w}, nil
		}
	}
	return nil, op.Refuse(op.CodeRepoForbidden, t.again("Repeat the call with a repository that is served.", "repo"),
		"repo %q is not served here; choose from %s, or start finecomb with --repo", t.Repo, listRoots(all))
}

// holding returns the checkouts that have an assignment, preferring served
// ones: a committed assignment also shows up in other worktrees.
func (l *Locator) holding(ctx context.Context, s servedSet, assignment string) ([]*Workspace, error) {
	holds := func(w *Workspace) bool { return w.holds(assignment) }
	if found := workspacesWhere(s.spaces, holds); len(found) > 0 {
		return found, nil
	}
	all, err := l.checkouts(ctx, s)
	if err != nil {
		return nil, err
	}
	if found := workspacesWhere(all, holds); len(found) > 0 {
		return found, nil
	}
	if len(s.spaces) == 1 {
		return s.spaces, nil // it refuses the id itself, and knows what to offer
	}
	return nil, op.Refuse(op.CodeAssignmentUnknown, op.Do(op.Status{}, "See which assignments are open.", "repo"),
		"no assignment %q in %s", assignment, listRoots(all))
}

// checkouts returns the served workspaces and their linked worktrees.
func (l *Locator) checkouts(ctx context.Context, s servedSet) ([]*Workspace, error) {
	all := slices.Clone(s.spaces)
	for _, served := range s.spaces {
		dirs, err := served.repo.Worktrees(ctx)
		if err != nil {
			return nil, err
		}
		for _, dir := range dirs {
			// A worktree that no longer opens must not hide the others.
			w, err := l.open(ctx, dir)
			if err == nil && w.repo.CommonDir == served.repo.CommonDir && !slices.Contains(all, w) {
				all = append(all, w)
			}
		}
	}
	return all, ctx.Err()
}

// open returns the one Workspace of the checkout that holds dir.
func (l *Locator) open(ctx context.Context, dir string) (*Workspace, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w := l.opened[dir]; w != nil && w.onDisk() {
		return w, nil
	}
	w, err := Open(ctx, dir, l.opts)
	if err != nil {
		return nil, err
	}
	if known := l.opened[w.Root()]; known != nil && known.repo.GitDir == w.repo.GitDir {
		w = known
	}
	l.opened[dir] = w
	l.opened[w.Root()] = w
	return w, nil
}

// onDisk reports whether the checkout has not been removed since it was opened.
func (w *Workspace) onDisk() bool {
	_, rootErr := os.Stat(w.repo.Root)
	_, gitErr := os.Stat(w.repo.GitDir)
	return errors.Join(rootErr, gitErr) == nil
}

// again returns the step that repeats the call.
func (t Target) again(why string, needs ...string) op.Step {
	step := op.Do(t.Call, why, needs...)
	if t.Call == nil {
		step.Call = op.Status{}
	}
	if t.Assignment != "" && run.IDOf(t.Assignment) != t.Assignment { // a run is the lead's
		step.Actor = op.Worker
	}
	return step
}

// resolveDir spells dir as a Workspace spells its root, as far as it exists.
func resolveDir(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return dir
}

func workspacesWhere(spaces []*Workspace, keep func(*Workspace) bool) []*Workspace {
	return slices.DeleteFunc(slices.Clone(spaces), func(w *Workspace) bool { return !keep(w) })
}

func listRoots(spaces []*Workspace) string {
	roots := make([]string, len(spaces))
	for i, w := range spaces {
		roots[i] = w.Root()
	}
	return strings.Join(roots, ", ")
}
