package gitrepo

import (
	"context"
	"sync"
)

// A memo holds what git has said of objects that were named by full id. That
// stays true until git deletes them, so a memo lasts for one operation only.
type memo struct {
	// listings holds a func() (string, error) by the id that is listed.
	listings sync.Map
	// commits is the set of ids that are known to be commits.
	commits sync.Map
}

// memoKey finds the memo of one repository in a context.
type memoKey struct{ commonDir string }

// Remembering returns a context for one operation, in which a commit is looked up and listed only once.
func (r *Repo) Remembering(ctx context.Context) context.Context {
	return context.WithValue(ctx, memoKey{r.CommonDir}, new(memo))
}

// memo returns the operation's memo, or else an empty one.
func (r *Repo) memo(ctx context.Context) *memo {
	if m, ok := ctx.Value(memoKey{r.CommonDir}).(*memo); ok {
		return m
	}
	return new(memo)
}

func (m *memo) addCommit(id string) { m.commits.Store(id, true) }

func (m *memo) hasCommit(id string) bool {
	_, known := m.commits.Load(id)
	return known
}

// listing returns what list gives for an id. A failure is not kept, since a fetch may mend it.
func (m *memo) listing(id string, list func() (string, error)) (string, error) {
	once, _ := m.listings.LoadOrStore(id, sync.OnceValues(list))
	out, err := once.(func() (string, error))()
	if err != nil {
		m.listings.Delete(id)
	}
	return out, err
}
