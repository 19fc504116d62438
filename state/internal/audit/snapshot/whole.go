package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

// Whole is what is true of the audit and of no one block.
type Whole struct {
	*Ownership
	Damage []record.Damage
	// FindingsStale and CoverageStale say that a derived file exists and is out of date.
	FindingsStale, CoverageStale bool
	Lag                          gitrepo.Lag
	// Mentions are the finding ids that stand in the code, if they were wanted.
	Mentions []op.Match
}

func (l *Loader) loadWhole(ctx context.Context, mentions []op.Match) (*Whole, error) {
	own, err := l.Ownership(ctx)
	if err != nil {
		return nil, err
	}
	w := &Whole{Ownership: own, Damage: l.Damage, Mentions: mentions}
	// A derived file that cannot even be decoded is just as stale. With rows
	// missing from the register there is nothing to compare findings.md with.
	if text, ok, _ := l.Text(record.FindingsPath); ok && len(l.Register.Damage) == 0 {
		w.FindingsStale = !l.FindingsFresh(text)
	}
	if text, ok, _ := l.Text(record.CoveragePath); ok {
		w.CoverageStale = !record.SameCoverage(text, own.Table())
	}
	w.Lag, err = l.Repo.Lag(ctx)
	return w, err
}

// Mentions returns the places outside the record and its summaries where a
// finding's id stands. Text is the id.
func (l *Loader) Mentions(ctx context.Context) ([]op.Match, error) {
	tree, err := l.Tree(ctx)
	ids := l.Register.ByID()
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	// Every block counts as a prefix already, so that a new finding leaves the sieve as it is.
	finder := idFinder{prefixes: map[string]bool{}}
	for _, id := range l.Def.IDs() {
		finder.add(record.FindingID(id, 1))
	}
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		finder.add(id)
	}
	key := finding.Digest(fmt.Appendf(nil, "%q %q", slices.Sorted(maps.Keys(finder.prefixes)), finder.odd))
	paths := slices.DeleteFunc(slices.Clone(tree.Paths()), func(path string) bool {
		return record.Holds(path) || path == record.SummaryPath || path == record.SummaryHTMLPath
	})
	var mu sync.Mutex
	var found []op.Match
	_, err = tree.Sift(ctx, paths, gitrepo.Sieve{Name: "mentions", Key: func(string) string { return key }, Catch: func(path string, data []byte) bool {
		if lines.Binary(data) {
			return false
		}
		hits := finder.find(path, data)
		if len(hits) == 0 || record.IsSummary(data) {
			return false
		}
		mu.Lock()
		defer mu.Unlock()
		found = append(found, slices.DeleteFunc(hits, func(m op.Match) bool { return ids[m.Text] == nil })...)
		return true
	}})
	slices.SortFunc(found, func(a, b op.Match) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Text, b.Text))
	})
	return found, err
}

// An idFinder finds what could be an id, in one pass. Nearly all end in a hyphen
// and digits, so it stops at each such hyphen; the odd ones are searched one by one.
type idFinder struct {
	// prefixes are the parts before the last hyphen, and lengths theirs.
	prefixes map[string]bool
	lengths  []int
	odd      [][]byte
}

func (f *idFinder) add(id string) {
	prefix, _, ok := record.SplitID(id)
	if !ok {
		f.odd = append(f.odd, []byte(id))
		return
	}
	f.prefixes[prefix] = true
	if !slices.Contains(f.lengths, len(prefix)) {
		f.lengths = append(f.lengths, len(prefix))
	}
}

func (f *idFinder) find(path string, data []byte) []op.Match {
	var hits []op.Match
	line := 1
	counted := 0
	try := func(from, to int) {
		if standsAlone(data, from, to) {
			if from < counted {
				line = 1
				counted = 0
			}
			line += bytes.Count(data[counted:from], []byte("\n"))
			counted = from
			hits = append(hits, op.Match{File: path, Line: line, Text: string(data[from:to])})
		}
	}
	each(data, []byte("-"), func(at int) {
		end := at + 1
		for end < len(data) && '0' <= data[end] && data[end] <= '9' {
			end++
		}
		for _, n := range f.lengths {
			if end > at+1 && at >= n && f.prefixes[string(data[at-n:at])] {
				try(at-n, end)
			}
		}
	})
	for _, id := range f.odd {
		each(data, id, func(at int) { try(at, at+len(id)) })
	}
	return hits
}

func each(data, sep []byte, fn func(at int)) {
	for at := 0; ; at++ {
		i := bytes.Index(data[at:], sep)
		if i < 0 {
			return
		}
		at += i
		fn(at)
	}
}

func standsAlone(data []byte, from, to int) bool {
	joins := func(r rune) bool { return r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	before, _ := utf8.DecodeLastRune(data[:from])
	after, _ := utf8.DecodeRune(data[to:])
	return !joins(before) && !joins(after)
}
