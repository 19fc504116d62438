package assignment

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/finecomb/finecomb/state/internal/lines"
)

// A Version is a file at one content.
type Version struct {
	Path, Blob string
	Lines      int
}

// A Library finds contents. Those that are gone are left out of the result.
type Library interface {
	Texts(ctx context.Context, versions []Version) (Texts, error)
}

// A receipt is the lines read of one version.
type receipt struct {
	Version
	read lines.Set
	// order counts the assignments before the one that gave it.
	order int
}

// A Ledger answers which lines of a file have been read, from the receipts of
// submitted assignments.
type Ledger struct {
	// byPath holds one receipt per content, the latest read last.
	byPath map[string][]receipt
}

// NewLedger gathers the receipts of assignments, given oldest first.
func NewLedger(all []*Assignment) *Ledger {
	l := &Ledger{byPath: map[string][]receipt{}}
	for i, a := range all {
		if a.State != Submitted {
			continue
		}
		for _, s := range a.Files {
			if len(s.Read) > 0 {
				l.add(s.Path, receipt{Version{s.Path, s.Blob, s.Lines}, s.Read, i})
			}
		}
	}
	return l
}

func (l *Ledger) add(path string, r receipt) {
	list := l.byPath[path]
	if i := slices.IndexFunc(list, func(old receipt) bool { return old.Blob == r.Blob }); i >= 0 {
		r.read = r.read.Union(list[i].read)
		list = slices.Delete(list, i, i+1)
	}
	l.byPath[path] = append(list, r)
}

// Knows reports whether any content of the path was read.
func (l *Ledger) Knows(path string) bool { return len(l.byPath[path]) > 0 }

// Orphans returns the last version read of each path that exists no more, the
// latest read first: a file renamed twice has its best receipt under its last name.
func (l *Ledger) Orphans(exists func(path string) bool) []Version {
	var last []receipt
	missing := slices.DeleteFunc(slices.Collect(maps.Keys(l.byPath)), exists)
	slices.Sort(missing)
	for _, path := range missing {
		if list := l.byPath[path]; len(list) > 0 {
			last = append(last, list[len(list)-1])
		}
	}
	slices.SortStableFunc(last, func(a, b receipt) int { return b.order - a.order })
	var gone []Version
	for _, r := range last {
		gone = append(gone, r.Version)
	}
	return gone
}

// Rename lets the receipts of one path count for another.
func (l *Ledger) Rename(from, to string) {
	own := l.byPath[to]
	l.byPath[to] = slices.Clone(l.byPath[from])
	for _, r := range own {
		l.add(to, r)
	}
}

// A Standing is how much of a version has been read.
type Standing struct {
	Read lines.Set
	// Before is the other content that was read last, if git still has it, and
	// Since is what changed from there.
	Before Version
	Since  lines.Hunks
}

// Resolve returns the standing of each version, by path. Receipts for other
// contents count for the lines that came through the edit.
func (l *Ledger) Resolve(ctx context.Context, lib Library, versions []Version) (map[string]Standing, error) {
	standings := make(map[string]Standing)
	var edited, wanted []Version
	for _, v := range versions {
		var read lines.Set
		var others []Version
		for _, r := range l.byPath[v.Path] {
			if r.Blob == v.Blob {
				read = r.read.Intersect(lines.Span(1, v.Lines))
			} else {
				others = append(others, r.Version)
			}
		}
		if len(read) > 0 {
			standings[v.Path] = Standing{Read: read}
		}
		if read.Len() < v.Lines && len(others) > 0 {
			edited = append(edited, v)
			wanted = append(append(wanted, v), others...)
		}
	}
	texts, err := lib.Texts(ctx, wanted)
	if err != nil {
		return nil, err
	}
	for _, v := range edited {
		standings[v.Path] = l.carry(standings[v.Path], v, texts)
	}
	return standings, nil
}

func (l *Ledger) carry(st Standing, v Version, texts Texts) Standing {
	now, ok := texts[v.Blob]
	if !ok {
		return st
	}
	for _, r := range l.byPath[v.Path] {
		if then, ok := texts[r.Blob]; ok && r.Blob != v.Blob {
			st.Before = r.Version
			st.Since = lines.Diff(then, now)
			st.Read = st.Read.Union(st.Since.Carry(r.read, v.Lines)).Union(lines.OmittedIn(now))
		}
	}
	return st
}

// Renames pairs files that are gone with the candidates that most resemble
// them, as git does: by equal content, else by half their lines or more. The
// result maps old paths to new ones.
func Renames(ctx context.Context, lib Library, gone, candidates []Version) (map[string]string, error) {
	renames := map[string]string{}
	taken := map[string]bool{}
	var edited, wanted []Version
	for _, old := range gone {
		if i := slices.IndexFunc(candidates, func(c Version) bool { return c.Blob == old.Blob && !taken[c.Path] }); i >= 0 {
			renames[old.Path] = candidates[i].Path
			taken[candidates[i].Path] = true
		} else {
			edited = append(edited, old)
		}
	}
	for _, c := range candidates {
		if !taken[c.Path] && slices.ContainsFunc(edited, func(old Version) bool { return nearInLength(old, c) }) {
			wanted = append(wanted, c)
		}
	}
	if len(wanted) == 0 {
		return renames, nil
	}
	texts, err := lib.Texts(ctx, slices.Concat(edited, wanted))
	if err != nil {
		return nil, err
	}
	for _, p := range alike(edited, wanted, texts) {
		if _, paired := renames[p.from]; !paired && !taken[p.to] {
			renames[p.from] = p.to
			taken[p.to] = true
		}
	}
	return renames, nil
}

type pair struct {
	from, to string
	score    float64
}

// alike returns the pairs that share half their text or more, the closest first.
func alike(gone, candidates []Version, texts Texts) []pair {
	var pairs []pair
	for _, old := range gone {
		for _, c := range candidates {
			if !nearInLength(old, c) {
				continue
			}
			if score := resemblance(texts[old.Blob], texts[c.Blob]); score >= 0.5 {
				pairs = append(pairs, pair{old.Path, c.Path, score})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.score, a.score) })
	return pairs
}

// nearInLength reports whether two files are near enough in length to share half.
func nearInLength(a, b Version) bool { return a.Lines <= 2*b.Lines && b.Lines <= 2*a.Lines }

// resemblance is the share of the longer text's bytes that are in lines of both.
func resemblance(a, b []string) float64 {
	count := make(map[string]int, len(a))
	sizeA := 0
	sizeB := 0
	shared := 0
	for _, line := range a {
		count[line]++
		sizeA += len(line) + 1
	}
	for _, line := range b {
		sizeB += len(line) + 1
		if count[line] > 0 {
			count[line]--
			shared += len(line) + 1
		}
	}
	return float64(shared) / float64(max(sizeA, sizeB, 1))
}
