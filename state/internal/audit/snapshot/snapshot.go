// Package snapshot loads everything that is true of an audit at one moment: the
// record, and what git and the working tree say about it. A Snapshot does no
// I/O, so the gates that read it are pure.
package snapshot

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
	"github.com/finecomb/finecomb/state/op"
	"golang.org/x/sync/errgroup"
)

// A Loader takes snapshots of one record in the course of one operation. Each
// sees the record as changed so far; what comes from git is fetched once.
type Loader struct {
	*record.Record
	Repo *gitrepo.Repo
	Now  time.Time

	tree   *gitrepo.Tree
	owners *Ownership
	// ownersOf is the definition that owners is for, and lastOwners outlives the loader.
	ownersOf   *record.Definition
	lastOwners *atomic.Pointer[Ownership]
	code       map[string]*finding.Code
	texts      assignment.Texts
	// read holds the same contents as texts, with their forms.
	read    sourcetext.Texts
	commits map[string]*gitrepo.Commit
}

// NewLoader returns a loader that has read nothing yet. last, if set, carries the ownership from call to call.
func NewLoader(rec *record.Record, repo *gitrepo.Repo, now time.Time, last *atomic.Pointer[Ownership]) *Loader {
	return &Loader{
		Record: rec, Repo: repo, Now: now, lastOwners: cmp.Or(last, new(atomic.Pointer[Ownership])),
		code: map[string]*finding.Code{}, texts: assignment.Texts{}, commits: map[string]*gitrepo.Commit{},
		read: sourcetext.Texts{},
	}
}

// Tree returns the tracked files.
func (l *Loader) Tree(ctx context.Context) (*gitrepo.Tree, error) {
	var err error
	if l.tree == nil {
		l.tree, err = l.Repo.Tree(ctx)
	}
	return l.tree, err
}

// UseTree puts other files in the place of the checkout's. Call it before anything is loaded.
func (l *Loader) UseTree(tree *gitrepo.Tree) {
	l.tree = tree
	l.lastOwners = new(atomic.Pointer[Ownership]) // the shared one is the checkout's
}

// A Want says what a snapshot must hold. Each part costs time.
type Want struct {
	// Whole takes every block and finding, and what belongs to no block.
	Whole bool
	// Blocks takes these blocks, with their findings.
	Blocks []string
	// Findings takes these too. They need not be in the register.
	Findings []*finding.Finding
	// Mentions searches the code for finding ids.
	Mentions bool
	// Totals is Whole for counting alone: it leaves out all that only gates need.
	Totals bool
	// OnlyGates says that nothing else will look at the code of the findings, or change a draft.
	OnlyGates bool
}

// A Snapshot is an audit, or the part of it that was wanted.
type Snapshot struct {
	Now   time.Time
	Def   *record.Definition
	State *record.State
	// Register is every recorded finding, and ByID the first row of each id.
	Register []*finding.Finding
	ByID     map[string]*finding.Finding
	// Assignments is every assignment, oldest first.
	Assignments []*assignment.Assignment

	// Blocks and Findings are those that were wanted.
	Blocks   []*Block
	Findings []*finding.Finding
	// Whole is nil unless it was wanted.
	Whole *Whole

	Tree *gitrepo.Tree
	Places
	// Commits holds the local fix commits that git can show, as typed.
	Commits map[string]*gitrepo.Commit
}

// Take loads a snapshot.
func (l *Loader) Take(ctx context.Context, want Want) (*Snapshot, error) {
	tree, err := l.Tree(ctx)
	if err != nil {
		return nil, err
	}
	want.Whole = want.Whole || want.Totals
	index := l.Index()
	s := &Snapshot{
		Now: l.Now, Def: l.Def, State: l.State, Tree: tree, Assignments: l.Assignments, Commits: l.commits,
		Register: l.Register.Findings(), ByID: index.ByID,
	}
	s.Findings = finding.Filter(s.Register, func(f *finding.Finding) bool {
		return (want.Whole || slices.Contains(want.Blocks, f.Block)) && !slices.Contains(want.Findings, f)
	})
	s.Findings = append(s.Findings, want.Findings...)
	// The search waits for the disk, and the rest for the processor.
	var search errgroup.Group
	var mentions []op.Match
	if want.Mentions {
		search.Go(func() (err error) {
			mentions, err = l.Mentions(ctx)
			return err
		})
	}
	if err := cmp.Or(l.loadBlocks(ctx, s, want, index), search.Wait()); err != nil {
		return nil, err
	}
	if want.Totals {
		own, err := l.Ownership(ctx)
		s.Whole = &Whole{Ownership: own}
		return s, err
	}
	locate := l.Locate
	if want.Whole && want.OnlyGates {
		locate = l.locateForGates
	}
	s.Places, err = locate(ctx, finding.Filter(s.Findings, func(f *finding.Finding) bool { return f.Status.Live() }))
	if err != nil {
		return nil, err
	}
	if err := l.loadFixes(ctx, s.Findings); err != nil {
		return nil, err
	}
	if want.Whole {
		s.Whole, err = l.loadWhole(ctx, mentions)
	}
	return s, err
}

// TakeBlock loads a snapshot of one block, which must be defined.
func (l *Loader) TakeBlock(ctx context.Context, id string) (*Snapshot, *Block, error) {
	s, err := l.Take(ctx, Want{Blocks: []string{id}})
	if err != nil {
		return nil, nil, err
	}
	return s, s.Blocks[0], nil
}

// Block returns a block of the snapshot, or nil.
func (s *Snapshot) Block(id string) *Block {
	if i := slices.IndexFunc(s.Blocks, func(b *Block) bool { return b.ID == id }); i >= 0 {
		return s.Blocks[i]
	}
	return nil
}

// Upheld reports whether a fix reviewer has found that f's present fix holds.
func (s *Snapshot) Upheld(f *finding.Finding) bool {
	return !f.Unreviewed && slices.ContainsFunc(s.Assignments, func(a *assignment.Assignment) bool {
		j, _ := a.Judgement(f.ID)
		item := a.Item(f.ID)
		return a.State == assignment.Submitted && j.Verdict == op.RulingHolds && item != nil && item.Commit == f.FixCommit
	})
}

// Debt returns the open findings that are severe enough for the fix gate.
func Debt(def *record.Definition, register []*finding.Finding) []*finding.Finding {
	return finding.Filter(register, func(f *finding.Finding) bool {
		return def.FixGate != "" && f.IsOpen() && f.Severity.Rank() >= def.FixGate.Rank()
	})
}

func (l *Loader) loadFixes(ctx context.Context, list []*finding.Finding) error {
	var revs []string
	for _, f := range list {
		if f.Status == op.Fixed && f.FixCommit != "" && !f.ExternalFix() {
			revs = append(revs, f.FixCommit)
		}
	}
	_, err := l.Commits(ctx, revs...)
	return err
}

// Commits returns, by revision as typed, the commits that git can show. The
// others are nil.
func (l *Loader) Commits(ctx context.Context, revs ...string) (map[string]*gitrepo.Commit, error) {
	var missing []string
	for _, rev := range revs {
		if _, asked := l.commits[rev]; !asked {
			missing = append(missing, rev)
			l.commits[rev] = nil
		}
	}
	if len(missing) == 0 {
		return l.commits, nil
	}
	found, err := l.Repo.Commits(ctx, missing)
	for rev, c := range found {
		l.commits[rev] = &c
	}
	return l.commits, err
}

// Only returns the snapshot narrowed to one of its blocks.
func (s *Snapshot) Only(b *Block) *Snapshot {
	narrow := *s
	narrow.Blocks = []*Block{b}
	narrow.Findings = b.Findings
	narrow.Whole = nil
	return &narrow
}
