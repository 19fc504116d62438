package bench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

// changeScript is the git work of opening a change: a snapshot, its diff, a
// worktree, and the history and blame of the changed files.
const changeScript = `set -e
cp -p .git/index "$1/index"
GIT_INDEX_FILE="$1/index" git add -A
snapshot=$(git -c user.name=Test -c user.email=test@example.com commit-tree -p HEAD -m snapshot $(GIT_INDEX_FILE="$1/index" git write-tree))
base=$(git merge-base "$2" HEAD)
git update-ref refs/bench/head $snapshot
git diff -M --stat --patch $base $snapshot
git log $base..HEAD
git worktree add --quiet --detach "$1/tree" $snapshot
files=$(git diff --name-only --diff-filter=M $base $snapshot)
git log -n 20 $base -- $files
for file in $files; do git blame -L 1,3 $base -- $file; done
`

// BenchmarkOpenChange opens a review of ten edited files, and fetches the first brief, which makes the worktree.
func BenchmarkOpenChange(b *testing.B) {
	w := at(b, audited, auditedTag)
	owned := texts(gjson.Get(read(w.dir, "docs/review/findings.jsonl"), "..#.file"))
	for i := range 10 {
		name := owned[i*len(owned)/10]
		text := read(w.dir, name)
		write(w.dir, name, "edited "+text)
	}
	dir, opened := b.TempDir(), ""
	reset := func() {
		if opened != "" {
			w.shell(op.Abandon{Run: opened, Reason: "Timed."})
		}
		check(os.RemoveAll(filepath.Join(dir, "tree")))
		git(w.dir, "worktree", "prune")
	}
	defer reset()
	contest{
		reset,
		func() {
			res := gjson.Parse(w.shell(op.OpenChange{Base: auditedTag}))
			opened = res.Get("run").Str
			w.shell(op.Briefing{Assignment: res.Get("assignments.0.assignment").Str})
		},
		[]baseline{{"shell", 1.3, func() { run(w.dir, "sh", "-c", changeScript, "sh", dir, auditedTag) }}},
	}.run(b)
}
