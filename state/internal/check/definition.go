package check

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
)

// maxScript is the size above which a file is not taken for a script.
const maxScript = 1 << 20

// A Definition is what a check is made of: by file, a fingerprint of its
// commands in the configuration and of each script that those run. A check whose
// definition a fixer has changed says nothing of that fixer's work.
type Definition map[string]string

// Definitions returns those of a checkout's checks as they are now, by name.
func Definitions(root string) map[string]Definition {
	conf, _ := config.Load(root) // a configuration that cannot be read has no checks
	all := map[string]Definition{}
	for name := range conf.Checks {
		all[name] = define(conf, name, onDisk(root))
	}
	return all
}

// ChangedIn returns the sorted files in which a later definition differs. That of a deleted check is nil.
func (d Definition) ChangedIn(later Definition) []string {
	if later == nil {
		return []string{config.Path}
	}
	files := slices.AppendSeq(slices.Collect(maps.Keys(d)), maps.Keys(later))
	return slices.DeleteFunc(sortedSet(files), func(file string) bool { return d[file] == later[file] })
}

// define returns a check's definition, or nil if the configuration lacks it.
func define(conf config.Config, name string, read source) Definition {
	args, ok := conf.Checks[name]
	if !ok {
		return nil
	}
	finder := scriptFinder{read: read, found: map[string]string{}, followed: map[string]bool{}}
	finder.command(conf.Prepare)
	finder.command(args)
	finder.command(conf.Focused[name])
	d := Definition{config.Path: fingerprint(conf.Commands(name), conf.Prepare)}
	for file, text := range finder.found {
		d[file] = fingerprint(text)
	}
	return d
}

// A source returns a project's file, or nil if it has no such script.
type source func(path string) []byte

func onDisk(root string) source {
	return func(path string) []byte {
		dir, err := os.OpenRoot(root)
		if err != nil {
			return nil
		}
		defer dir.Close()
		if info, err := dir.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxScript {
			return nil
		}
		data, _ := dir.ReadFile(path)
		return data
	}
}

// A commitSource reads a commit's files, and keeps the first failure.
type commitSource struct {
	tree *gitrepo.Tree
	err  error
}

func (c *commitSource) reader(ctx context.Context) source {
	return func(path string) []byte {
		if !c.tree.Has(path) {
			return nil
		}
		data, err := c.tree.Read(ctx, path)
		if c.err == nil && !errors.Is(err, gitrepo.ErrNotText) {
			c.err = err
		}
		if err != nil || len(data) > maxScript {
			return nil
		}
		return append([]byte{}, data...) // an empty script is one too
	}
}

// definitionsAt returns the checks that a commit defines. Where git has no
// configuration, or a pin vouches for today's, they are today's commands with
// the commit's scripts.
func (r *Runner) definitionsAt(ctx context.Context, commit string) (map[string]Definition, error) {
	tree, err := r.Repo.TreeAt(ctx, commit, "")
	if err != nil {
		return nil, err
	}
	files := commitSource{tree: tree}
	read := files.reader(ctx)
	conf := r.conf
	if !r.pinned {
		if then, err := config.Parse(read(config.Path)); err == nil && tree.Has(config.Path) {
			conf = then
		}
	}
	all := map[string]Definition{}
	for name := range conf.Checks {
		all[name] = define(conf, name, read)
	}
	return all, files.err
}

// rewritten returns, for each check that was there at a commit, the files of its
// definition that differ in the working tree. Only files of the commit count,
// since git cannot say what an ignored script was.
func (r *Runner) rewritten(ctx context.Context, since string) (map[string][]string, error) {
	before, err := r.definitionsAt(ctx, since)
	changed := map[string][]string{}
	for name, was := range before {
		files := was.ChangedIn(define(r.conf, name, onDisk(r.Repo.Root)))
		files = slices.DeleteFunc(files, func(file string) bool { return was[file] == "" })
		if len(files) > 0 {
			changed[name] = files
		}
	}
	return changed, err
}
