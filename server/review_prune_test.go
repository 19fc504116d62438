package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

// pruneFromAnotherBranch makes every run so far an old one, has them pruned, and comes back.
func (r reviewRig) pruneFromAnotherBranch() {
	git(r.t, r.repo, "switch", "--quiet", "--create", "busy", "main")
	commit(r.t, r.repo, "busy.txt", "busy\n")
	quick := op.OpenChange{Depth: op.DepthQuick, Base: "main"}
	model := r.panel().finish(quick).Get("run").Str

	// Pruning spares the latest 100 runs, and is the duty of every 20th.
	runs := filepath.Join(r.repo, ".git", "finecomb-runs")
	header := string(must(os.ReadFile(filepath.Join(runs, model+".json"))))
	seqMember := regexp.MustCompile(`"seq": \d+`)
	for seq := 19; seq < 120; seq++ {
		id := fmt.Sprintf("r%08d", seq)
		copied := seqMember.ReplaceAllString(strings.ReplaceAll(header, model, id), fmt.Sprint(`"seq": `, seq))
		writeFile(r.t, runs, id+".json", copied)
		if err := os.CopyFS(filepath.Join(runs, id), os.DirFS(filepath.Join(runs, model))); err != nil {
			r.t.Fatal(err)
		}
	}
	r.do(quick)
	if _, err := os.Stat(filepath.Join(runs, model+".json")); err == nil {
		r.t.Fatal("nothing was pruned")
	}
	git(r.t, r.repo, "switch", "--quiet", "topic")
}

// A posted review whose run is gone would be read back, and then pass for the latest.
func TestPruningKeepsThePostedReviewsOfAPullRequest(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	first := r.panel().finish(reviewAtDepth(op.DepthQuick))
	r.post(first)
	r.pushCalc("\n5\n", "\nfive\n")
	r.post(r.panel().finish(reviewAtDepth(op.DepthQuick)))
	r.pruneFromAnotherBranch()

	opened := r.do(reviewAtDepth(op.DepthQuick))
	if opened.Get("since.run").Str == first.Get("run").Str || strings.Contains(notesOf(opened), "read back") {
		t.Errorf("the first review was lost, and has come back: %s", opened.Get("[since,notes]"))
	}
}
