package loop

import (
	"path"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

var (
	scriptDirs  = strings.Fields("scripts script examples example samples hack")
	scriptKinds = strings.Fields(".sh .bash .zsh .ps1 .bat .cmd")
	configKinds = strings.Fields(".rst .adoc .json .jsonc .yaml .yml .toml .ini .cfg .conf .properties .env .mod")
	configNames = strings.Fields("Makefile Dockerfile LICENSE README")
)

// weigh adds a comparison's lines to a balance.
func weigh(b *op.Balance, diffs []run.Difference) {
	for _, d := range diffs {
		for _, count := range []*op.LineCount{&b.Total, categoryOf(b, d)} {
			count.Added += d.Added
			count.Removed += d.Deleted
			count.Net += d.Added - d.Deleted
		}
	}
}

func categoryOf(b *op.Balance, d run.Difference) *op.LineCount {
	name := path.Base(d.Path)
	kind := strings.ToLower(path.Ext(d.Path))
	switch {
	case d.Excluded:
		return &b.Generated
	case filekind.IsTest(d.Path):
		return &b.Tests
	case slices.Contains(scriptKinds, kind), slices.ContainsFunc(strings.Split(path.Dir(d.Path), "/"), func(dir string) bool { return slices.Contains(scriptDirs, dir) }):
		return &b.Scripts
	case filekind.IsDocument(d.Path), slices.Contains(configKinds, kind), slices.Contains(configNames, name), strings.HasPrefix(name, "."):
		return &b.Docs
	}
	return &b.Production
}
