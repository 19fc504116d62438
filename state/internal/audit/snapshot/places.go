package snapshot

import (
	"bytes"
	"context"
	"encoding/binary"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// Places says where some findings stand in today's code.
type Places struct {
	// Code holds the text of their files; it is nil for anything else.
	Code map[string]*finding.Code
	// Moved holds the file that a live finding's region went to, when the file
	// that it names is gone.
	Moved map[*finding.Finding]string
}

// Show returns a finding with the file and line at which it stands today.
func (p Places) Show(f *finding.Finding) op.Finding {
	shown := f.Finding
	if file, ok := p.Moved[f]; ok {
		shown.File = file
	}
	shown.Line = max(f.ShownLine(p.Code[shown.File]), 0)
	return shown
}

// Locate reads and measures the files of the findings.
func (l *Loader) Locate(ctx context.Context, list []*finding.Finding) (Places, error) {
	p := Places{Code: l.code, Moved: map[*finding.Finding]string{}}
	if len(list) == 0 {
		return p, nil
	}
	var paths []string
	for _, f := range list {
		if f.File != "" {
			paths = append(paths, f.File)
		}
	}
	if err := l.LoadCode(ctx, paths...); err != nil {
		return p, err
	}
	lost := finding.Filter(list, func(f *finding.Finding) bool {
		return f.Status.Live() && f.HasFile() && f.RegionSHA != "" && !l.tree.Has(f.File)
	})
	return p, l.follow(ctx, lost, p.Moved)
}

// EachPlace is Locate for a list of any length, since it lets each file's text go
// again. It calls see, from several goroutines, with each index of the list and that finding's place.
func (l *Loader) EachPlace(ctx context.Context, list []*finding.Finding, see func(i int, p Places)) error {
	if len(list) == 0 {
		return nil
	}
	tree, err := l.Tree(ctx)
	if err != nil {
		return err
	}
	byFile := map[string][]int{}
	for i, f := range list {
		if tree.Has(f.File) {
			byFile[f.File] = append(byFile[f.File], i)
		}
	}
	seen := make([]bool, len(list))
	err = tree.Each(ctx, slices.Collect(maps.Keys(byFile)), 0, func(path string, data []byte) {
		p := Places{Code: map[string]*finding.Code{path: finding.NewCode(data)}}
		for _, i := range byFile[path] {
			see(i, p)
			seen[i] = true
		}
	})
	if err != nil {
		return err
	}

	// The rest name no tracked text, so their code may have gone to another file.
	var rest []*finding.Finding
	for i, f := range list {
		if !seen[i] {
			rest = append(rest, f)
		}
	}
	p, err := l.Locate(ctx, rest)
	if err != nil {
		return err
	}
	for i := range list {
		if !seen[i] {
			see(i, p)
		}
	}
	return nil
}

// LoadCode measures files and keeps their text for Code.
func (l *Loader) LoadCode(ctx context.Context, paths ...string) error {
	tree, err := l.Tree(ctx)
	if err != nil {
		return err
	}
	var missing []string
	for _, path := range paths {
		if _, ok := l.code[path]; !ok {
			missing = append(missing, path)
			l.code[path] = nil
		}
	}
	if err := tree.Scan(ctx, missing); err != nil {
		return err
	}
	var mu sync.Mutex
	return tree.Each(ctx, missing, 0, func(path string, data []byte) {
		code := finding.NewCode(data)
		mu.Lock()
		defer mu.Unlock()
		l.code[path] = code
	})
}

// Survey finds where the regions of some findings stand, and keeps no code. It
// returns the lines of at least those that have moved, and the files, sorted, in which
// every one is where it was recorded. name tells apart the lists that are surveyed.
func (l *Loader) Survey(ctx context.Context, name string, list []*finding.Finding) (moved map[*finding.Finding]int, intact []string, err error) {
	tree, err := l.Tree(ctx)
	if err != nil {
		return nil, nil, err
	}
	byFile := map[string][]*finding.Finding{}
	for _, f := range list {
		byFile[f.File] = append(byFile[f.File], f)
	}
	key := func(path string) string {
		var key []byte
		for _, f := range byFile[path] {
			for _, n := range append([]int{len(f.RegionSHA), f.Line, len(f.RegionSpan)}, f.RegionSpan...) {
				key = binary.AppendVarint(key, int64(n))
			}
			key = append(key, f.RegionSHA...)
		}
		return string(key)
	}
	var mu sync.Mutex
	moved = map[*finding.Finding]int{}
	catch := func(path string, data []byte) (caught bool) {
		code := finding.NewCode(data)
		for _, f := range byFile[path] {
			line, found := f.Locate(code)
			caught = caught || !found || line != f.Line
			if found && f.Line >= 1 {
				mu.Lock()
				moved[f] = line
				mu.Unlock()
			}
		}
		return caught
	}
	intact, err = tree.Sift(ctx, slices.Sorted(maps.Keys(byFile)), gitrepo.Sieve{Name: name, Key: key, Catch: catch})
	return moved, intact, err
}

// locateForGates is Locate without the text of the files in which nothing has moved.
func (l *Loader) locateForGates(ctx context.Context, list []*finding.Finding) (Places, error) {
	_, intact, err := l.Survey(ctx, "live-regions", list)
	if err == nil {
		err = l.tree.Scan(ctx, intact)
	}
	if err != nil {
		return Places{}, err
	}
	p, err := l.Locate(ctx, finding.Filter(list, func(f *finding.Finding) bool {
		_, found := slices.BinarySearch(intact, f.File)
		return !found
	}))
	p.Code = maps.Clone(p.Code)
	for _, path := range intact {
		p.Code[path] = finding.Unmoved()
	}
	return p, err
}

// Code returns the text of a file given to LoadCode.
func (l *Loader) Code(path string) *finding.Code { return l.code[path] }

// follow looks for the regions of findings whose file is gone. Hashing every
// window of the tree is too slow, so it tries the files that share the old
// one's name or directory, or hold the finding's snippet.
func (l *Loader) follow(ctx context.Context, lost []*finding.Finding, moved map[*finding.Finding]string) error {
	if len(lost) == 0 {
		return nil
	}
	own, err := l.Ownership(ctx)
	if err != nil {
		return err
	}
	clues := make([][]byte, len(lost))
	for i, f := range lost {
		longest := slices.MaxFunc(strings.Split(f.Snippet, "\n"), func(a, b string) int { return len(a) - len(b) })
		clues[i] = []byte(strings.TrimSpace(longest))
	}
	var mu sync.Mutex
	found := map[*finding.Finding][]string{}
	err = l.tree.Each(ctx, own.Included, 0, func(file string, data []byte) {
		code := sync.OnceValue(func() *finding.Code { return finding.NewCode(data) })
		for i, f := range lost {
			near := path.Base(file) == path.Base(f.File) || path.Dir(file) == path.Dir(f.File)
			if !near && (len(clues[i]) == 0 || !bytes.Contains(data, clues[i])) {
				continue
			}
			if _, ok := f.Locate(code()); ok {
				mu.Lock()
				found[f] = append(found[f], file)
				mu.Unlock()
			}
		}
	})
	if err != nil {
		return err
	}
	var targets []string
	for f, files := range found {
		// Among copies of the code, the one that kept the file's name is the file.
		if named := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return path.Base(file) != path.Base(f.File) }); len(named) > 0 {
			files = named
		}
		if len(files) == 1 {
			moved[f] = files[0]
			targets = append(targets, files[0])
		}
	}
	return l.LoadCode(ctx, targets...)
}
