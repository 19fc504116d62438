package loop

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/filelock"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/op"
)

// Loops are the loops whose records one checkout holds.
type Loops struct {
	Home  *run.Engine
	Store *store.Store
	// Peers returns the checkouts that are served. A loop reaches no others.
	Peers func(context.Context) ([]*run.Engine, error)
}

func (ls *Loops) root() string { return ls.Home.Repo.Root }

// A session is a loop and its runs for the length of one call.
type session struct {
	*Loops
	*loop
	sites []*site
	notes []string
	// pages holds what the call adds to the Markdown record, by path.
	pages map[string]string
	// unread says that the sites are out of date.
	unread bool
}

// A site is one of a loop's repositories, as it stands.
type site struct {
	*repo
	*run.Engine
	// gone says why the repository cannot be reached, if so.
	gone error
	// pass is its part in the current round, and review that run; either may be nil.
	pass   *pass
	review *run.View
	// now is the snapshot, once it has been taken.
	now *run.Snapshot
	// seen is the look, once it has been taken.
	seen *run.Look
}

func (s *session) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *session) owner() op.Owner { return op.Owner{Loop: s.Name} }

// open loads a loop, which may be blank.
func (ls *Loops) open(ctx context.Context, name string) (*session, error) {
	s := &session{Loops: ls, pages: map[string]string{}}
	err := ls.Store.View(ctx, func(tx *store.Tx) (err error) {
		s.loop, err = files{tx}.load(name)
		return err
	})
	if err != nil || !s.exists() {
		return s, err
	}
	for _, r := range s.Repos {
		at := &site{repo: r}
		at.Engine, at.gone = ls.checkout(ctx, r.Path)
		s.sites = append(s.sites, at)
	}
	return s, s.refresh(ctx)
}

// existing is open for what cannot be asked of a blank loop.
func (ls *Loops) existing(ctx context.Context, name string) (*session, error) {
	s, err := ls.open(ctx, name)
	if err == nil && !s.exists() {
		err = op.Refuse(op.CodeLoopUnknown, op.Do(op.Status{}, "See which loops are under way."), "there is no loop %q", s.Name)
	}
	return s, err
}

// checkout returns the served repository at a path from the home, or with that name.
func (ls *Loops) checkout(ctx context.Context, path string) (*run.Engine, error) {
	dir := path
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(ls.root(), path)
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	if dir == ls.root() {
		return ls.Home, nil
	}
	peers, err := ls.Peers(ctx)
	for _, name := range []func(string) bool{func(root string) bool { return root == dir }, func(root string) bool { return filepath.Base(root) == path }} {
		if found := slices.DeleteFunc(slices.Clone(peers), func(c *run.Engine) bool { return !name(c.Repo.Root) }); len(found) == 1 {
			return found[0], nil
		}
	}
	return nil, cmp.Or(err, op.Refuse(op.CodeRepoForbidden,
		op.Do(op.Status{}, "Start finecomb with a --repo for each repository of the loop.").By(op.Person),
		"%q is not the root of a repository that is served here", path))
}

// refresh reads the current round's runs. One that this clone lacks stays nil.
func (s *session) refresh(ctx context.Context) (err error) {
	for _, at := range s.sites {
		at.pass = s.current().passOf(at.Name)
		at.review = nil
		if at.gone == nil && at.pass != nil && at.Holds(at.pass.Run) {
			at.review, err = at.View(ctx, at.pass.Run)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// reviewed returns the sites that have a run in the current round.
func (s *session) reviewed() []*site {
	return slices.DeleteFunc(slices.Clone(s.sites), func(at *site) bool { return at.review == nil })
}

func (s *session) reachable() []*site {
	return slices.DeleteFunc(slices.Clone(s.sites), func(at *site) bool { return at.gone != nil })
}

// mustBeLive refuses work on a loop that has ended, or lacks a repository.
func (s *session) mustBeLive() error {
	if s.Receipt != nil {
		return op.Refuse(op.CodeLoopEnded, op.Do(op.Status{Loop: s.Name}, "See its receipt. start_loop runs it again."),
			"loop %s has ended as %s", s.Name, s.Receipt.Status)
	}
	for _, at := range s.sites {
		if at.gone != nil {
			return at.gone
		}
	}
	return nil
}

// leaveOut returns the pathspecs of the loop's record, if it is in that repository.
func (s *session) leaveOut(at *site) []string {
	if at.Repo.Root != s.root() {
		return nil
	}
	return s.generated()
}

// snapshot returns a repository's source now, and what differs from what the current round began with.
func (s *session) snapshot(ctx context.Context, at *site) (*run.Snapshot, error) {
	if at.now != nil {
		return at.now, nil
	}
	since := ""
	if p := s.current().watched(at.Name); p != nil {
		since = p.Snapshot
	}
	now, err := at.Snapshot(ctx, since, s.leaveOut(at)...)
	if err == nil {
		at.now = &now
	}
	return &now, err
}

// look lists a repository's source now. Unlike snapshot it stores nothing, so status can use it.
func (s *session) look(ctx context.Context, at *site) (*run.Look, error) {
	if at.seen != nil {
		return at.seen, nil
	}
	var err error
	at.seen, err = at.Look(ctx, nil, s.leaveOut(at))
	return at.seen, err
}

// locked runs an operation that changes a loop. Such a one spans several
// transactions and may wait for git, so it has a lock of its own.
func locked[Res any](ctx context.Context, ls *Loops, name string, operation func() (Res, error)) (none Res, err error) {
	key := finding.Digest([]byte(strings.ToLower(strings.TrimSpace(name))))
	unlock, err := filelock.Lock(ctx, filepath.Join(ls.Home.Repo.Scratch(), "loop-"+key+".lock"))
	if err != nil {
		return none, fmt.Errorf("lock loop %.80q: %w", name, err)
	}
	defer unlock()
	return operation()
}

// edit is locked for a loop that exists.
func edit[Res any](ctx context.Context, ls *Loops, name string, operation func(*session) (Res, error)) (Res, error) {
	return locked(ctx, ls, name, func() (none Res, err error) {
		s, err := ls.existing(ctx, name)
		if err != nil {
			return none, err
		}
		return operation(s)
	})
}

// commit saves the loop, and then brings its runs in line. The record is the
// truth: what a crash leaves undone of the rest, the next commit does.
func (s *session) commit(ctx context.Context) error {
	var written []string
	var saved texts
	err := s.Store.Update(ctx, func(tx *store.Tx) (err error) {
		saved, err = (files{tx}).save(s.loop)
		if err != nil {
			return err
		}
		for _, page := range slices.Sorted(maps.Keys(s.pages)) {
			if err := (files{tx}).extend(page, s.pages[page]); err != nil {
				return err
			}
		}
		written = tx.Changed()
		return nil
	})
	if err != nil {
		return err
	}
	s.stored = saved
	s.pages = map[string]string{}
	s.Home.OnWrite(written)
	ctx = context.WithoutCancel(ctx)
	for _, at := range s.reachable() {
		if err := cmp.Or(s.pin(ctx, at), s.tidy(ctx, at), s.mirror(ctx, at)); err != nil {
			s.note("This was recorded, but %s could not be tidied yet: %v", at.Name, err)
		}
	}
	s.reread(ctx)
	return nil
}

// reread is refresh after a write, which must not fail for want of it.
func (s *session) reread(ctx context.Context) {
	if err := s.refresh(ctx); err != nil {
		s.unread = true
		s.note("This was recorded, but the runs could not be read again: %v", err)
	}
}

// tidy closes the runs that have been triaged, and retires those of no current round.
func (s *session) tidy(ctx context.Context, at *site) error {
	owned, err := at.OwnedRuns(ctx)
	round := s.current()
	for _, listed := range owned {
		var notes []string
		var failure error
		inRound := !round.over() && slices.ContainsFunc(round.Passes, func(p *pass) bool { return p.Run == listed.Run })
		switch {
		case !strings.EqualFold(listed.Loop, s.Name):
		case !inRound:
			notes, failure = at.Retire(ctx, listed.Run)
		case round.Triaged && listed.State == string(run.Open):
			notes, failure = at.Close(ctx, listed.Run)
		}
		s.notes = append(s.notes, notes...)
		err = cmp.Or(err, failure)
	}
	return err
}

// pin keeps a live loop's snapshots from git's collector.
func (s *session) pin(ctx context.Context, at *site) error {
	prefix := "refs/finecomb/loops/" + finding.Digest([]byte(s.root()+"\x00"+strings.ToLower(s.Name)+"\x00"+at.Name)) + "/"
	refs, err := at.Repo.Refs(ctx, prefix)
	if err != nil {
		return err
	}
	changes := map[string]string{}
	if s.Receipt != nil {
		for name := range refs {
			changes[name] = ""
		}
	} else if p := s.current().passOf(at.Name); p != nil && at.Holds(p.Run) && refs[prefix+p.Run] == "" {
		changes[prefix+p.Run] = p.Snapshot
	}
	if len(changes) == 0 {
		return nil
	}
	return at.Repo.SetRefs(ctx, changes)
}
