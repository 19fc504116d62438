// Package exempt decides which changed files nobody has to read. Only the base
// has a say, so that a change cannot hide any part of itself.
//
// The base exempts a path by a [Policy]: its attributes and the ignore list of
// its configuration. Failing that, [Policy.Exemptions] goes by the names and
// markers that package filekind knows, where the base has them too.
package exempt

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/pathspec"
)

// linguistAttributes are those by which forges fold a file's diff.
var linguistAttributes = []struct {
	name   string
	reason filekind.Reason
}{
	{"linguist-vendored", filekind.Vendored},
	{"linguist-generated", filekind.Generated},
}

// A ReadFunc returns the files of the base whose paths keep accepts.
type ReadFunc func(keep func(path string) bool) (map[string][]byte, error)

// A Policy is what one commit declares about some paths.
type Policy struct {
	// Fault says why the commit's ignore list could not be read, and so ignores nothing.
	Fault error

	read       ReadFunc
	paths      []string // of the whole commit, sorted
	ignored    func(path string) bool
	attributes map[string]gitrepo.Attributes
}

// Load reads what the commit base declares about paths.
func Load(ctx context.Context, repo *gitrepo.Repo, base string, read ReadFunc, paths []string) (*Policy, error) {
	p := &Policy{read: read, ignored: func(string) bool { return false }}
	found, err := read(func(name string) bool {
		p.paths = append(p.paths, name)
		return name == config.Path || isAttributesFile(name)
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(p.paths)
	if data, ok := found[config.Path]; ok {
		p.Fault = p.readIgnoreList(data)
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(found)), isAttributesFile) {
		return p, nil
	}
	var names []string
	for _, attribute := range linguistAttributes {
		names = append(names, attribute.name)
	}
	p.attributes, err = repo.AttributesAt(ctx, base, paths, names...)
	return p, err
}

func (p *Policy) readIgnoreList(data []byte) error {
	conf, err := config.Parse(data)
	if err != nil || len(conf.Ignore) == 0 {
		return err
	}
	set, err := pathspec.Compile(conf.Ignore)
	if err != nil {
		return fmt.Errorf("%s: ignore: %w", config.Path, err)
	}
	p.ignored = set.Match
	return nil
}

// Declared returns what the commit says of a path. An attribute that is unset or
// false says that the file is to be read, whatever its name or its markers.
func (p *Policy) Declared(file string) filekind.Declaration {
	if p.ignored(file) {
		return filekind.Declaration{Reason: filekind.Ignored}
	}
	var declared filekind.Declaration
	for _, attribute := range linguistAttributes {
		switch p.attributes[file][attribute.name] {
		case "set", "true":
			return filekind.Declaration{Reason: attribute.reason}
		case "unset", "false":
			declared.Keep = true
		}
	}
	return declared
}

// A Change is one changed file.
type Change struct {
	// File is as the change leaves it, or as it was if it is deleted.
	File filekind.File
	// OldPath is its name before the change, even if that is the same.
	OldPath string
}

// Exemptions returns the reason for each changed path that nobody has to read.
// A file that the base has must be exempt both there and after the change.
func (p *Policy) Exemptions(changes []Change) (map[string]filekind.Reason, error) {
	reasons := make(map[string]filekind.Reason)
	toConfirm := make(map[string]bool)
	for _, c := range changes {
		class := p.classify(c.File)
		if class.Reason == "" {
			continue
		}
		if _, inBase := slices.BinarySearch(p.paths, c.OldPath); inBase {
			toConfirm[c.OldPath] = true
		} else if !p.exemptsNew(c, class) {
			continue
		}
		reasons[c.File.Path] = class.Reason
	}
	if len(toConfirm) == 0 {
		return reasons, nil
	}
	before, err := p.read(func(name string) bool { return toConfirm[name] })
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if toConfirm[c.OldPath] && p.classify(filekind.Sample(c.OldPath, before[c.OldPath])).Reason == "" {
			delete(reasons, c.File.Path)
		}
	}
	return reasons, nil
}

func (p *Policy) classify(f filekind.File) filekind.Class {
	f.Declared = p.Declared(f.Path)
	return filekind.Classify(f, p.paths)
}

// exemptsNew reports whether a file that the base lacks is exempt. Its author
// chose its header and its name, so those count for nothing, except that a lock
// file's name makes it the input of a package manager, and not code.
func (p *Policy) exemptsNew(c Change, class filekind.Class) bool {
	return p.Declared(c.File.Path).Reason != "" ||
		class.VendorRoot != "" && p.holds(class.VendorRoot) ||
		filekind.IsLock(c.File.Path)
}

// holds reports whether the base has a file in a directory, which ends in a slash.
func (p *Policy) holds(dir string) bool {
	i, _ := slices.BinarySearch(p.paths, dir)
	return i < len(p.paths) && strings.HasPrefix(p.paths[i], dir)
}

func isAttributesFile(name string) bool { return path.Base(name) == ".gitattributes" }
