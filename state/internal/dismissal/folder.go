package dismissal

import (
	"context"
	"slices"
	"sync"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/records"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/op"
)

// A Folder is the dismissals of a checkout. Its methods take the checkout's
// lock, so none may be called inside a transaction.
type Folder struct{ Repo *gitrepo.Repo }

func (f Folder) store() *store.Store { return store.Open(f.Repo.Root, f.Repo.Scratch()) }

// Read returns all the dismissals, standing or lapsed.
func (f Folder) Read(ctx context.Context) (set Set, err error) {
	err = f.store().View(ctx, func(tx *store.Tx) error {
		set = read(tx)
		return nil
	})
	return set, err
}

func read(tx *store.Tx) Set {
	var unreadable Set
	names, err := tx.List(Dir)
	if err != nil {
		unreadable.noteDamage(Dir, err)
	}
	files := map[string][]byte{}
	for _, name := range names {
		name = Dir + "/" + name
		if !IsFile(name) {
			continue
		}
		data, err := tx.Read(name)
		if err != nil {
			unreadable.noteDamage(name, err)
			continue
		}
		files[name] = data
	}
	set := Parse(files)
	set.Notes = append(set.Notes, unreadable.Notes...)
	return set
}

// Replace deletes the dismissals with some ids, and saves others. It returns the paths that changed.
func (f Folder) Replace(ctx context.Context, ids []string, dismissals []*finding.Finding) (changed []string, err error) {
	err = f.store().Update(ctx, func(tx *store.Tx) error {
		set := read(tx)
		for _, id := range ids {
			for _, name := range set.paths[id] {
				tx.Remove(name)
			}
		}
		for _, dismissal := range dismissals {
			tx.Write(encode(dismissal))
		}
		changed = tx.Changed()
		return nil
	})
	return changed, err
}

// List returns those of the folder's dismissals that a listing asks for, and names the ones that have lapsed.
// set is what Read has returned.
func (f Folder) List(ctx context.Context, set Set, req op.ListFindings) (op.FindingsResult, error) {
	standing, lapsed, err := locate(ctx, f.Repo, set.Dismissals)
	if err != nil {
		return op.FindingsResult{}, err
	}
	all := slices.Concat(standing, lapsed)
	slices.SortStableFunc(all, finding.Compare)
	req.Full = true // a dismissal is short, and its reason is the point of it
	under := f.Repo.Name(req.File)
	res := op.FindingsResult{Findings: finding.Listed(all, req, under), Notes: set.Notes}
	var lapsedIDs []string
	for _, listed := range finding.Listed(lapsed, req, under) {
		lapsedIDs = append(lapsedIDs, listed.ID)
	}
	if len(lapsedIDs) > 0 {
		res.Notes = append(res.Notes, "These dismissals have lapsed with their code, unless its file was only renamed: "+
			inert.Some(lapsedIDs)+". Set one to open to delete its file.")
	}
	return res, nil
}

// locate sorts dismissals by whether their code is still in the checkout, and moves them to where it is.
func locate(ctx context.Context, repo *gitrepo.Repo, all []*finding.Finding) (standing, lapsed []*finding.Finding, err error) {
	if len(all) == 0 {
		return nil, nil, nil
	}
	tree, err := repo.Tree(ctx)
	if err != nil {
		return nil, nil, err
	}
	var paths []string
	for _, dismissal := range all {
		paths = append(paths, dismissal.File)
	}
	var mu sync.Mutex
	code := map[string]*finding.Code{}
	err = tree.Each(ctx, paths, 0, func(path string, data []byte) {
		mu.Lock()
		defer mu.Unlock()
		code[path] = finding.NewDismissalCode(path, data)
	})
	for _, dismissal := range all {
		if line, stands := dismissal.DismissalStands(code[dismissal.File]); stands {
			dismissal.SetLine(line)
			standing = append(standing, dismissal)
		} else {
			lapsed = append(lapsed, dismissal)
		}
	}
	return standing, lapsed, err
}

// Source is a checkout's dismissals as a records.Source.
type Source struct{}

// Verdicts implements records.Source: the dismissals that stand on the tracked files.
func (Source) Verdicts(ctx context.Context, in records.Checkout) []*finding.Finding {
	standing, _, _ := locate(ctx, in.Repo, read(in.Tx).Dismissals) // code that cannot be read gives none
	return standing
}

// Generated implements records.Source, so that dismissing makes no review stale.
func (Source) Generated(records.Checkout) []string { return []string{":(glob)" + Dir + "/*.json"} }
