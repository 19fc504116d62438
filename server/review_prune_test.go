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

var quickOnMain = op.OpenChange{Depth: op.DepthQuick, Base: "main"}

// pruneFromAnotherBranch makes every run so far an old one, and has them pruned by opening a review there.
func (r reviewRig) pruneFromAnotherBranch(open op.OpenChange) {
	git(r.t, r.repo, "switch", "--quiet", "--create", "busy", "main")
	commit(r.t, r.repo, "busy.txt", "busy\n")
	model := r.panel().finish(quickOnMain).Get("run").Str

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
	r.do(open)
	if _, err := os.Stat(filepath.Join(runs, model+".json")); err == nil {
		r.t.Fatal("nothing was pruned")
	}
}

// A posted review whose run is gone would be read back, and then pass for the latest.
func TestPruningKeepsThePostedReviewsOfAPullRequest(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	first := r.panel().finish(reviewAtDepth(op.DepthQuick))
	r.post(first)
	r.pushCalc("\n5\n", "\nfive\n")
	r.post(r.panel().finish(reviewAtDepth(op.DepthQuick)))
	r.pruneFromAnotherBranch(quickOnMain)
	git(t, r.repo, "switch", "--quiet", "topic")

	opened := r.do(reviewAtDepth(op.DepthQuick))
	if opened.Get("since.run").Str == first.Get("run").Str || strings.Contains(notesOf(opened), "read back") {
		t.Errorf("the first review was lost, and has come back: %s", opened.Get("[since,notes]"))
	}
}

// The posted review would be read back with its finding open.
func TestPruningKeepsARulingThatWasNeverPosted(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.post(r.panel(reviewAt(20, op.High, 90)).finish(reviewRequest()))
	p := r.panel()
	p.settled = []op.PriorConcern{{URL: r.threadURL(0), Status: op.PriorDeclined, Evidence: "It is meant so."}}
	r.pushCalc("\n5\n", "\nfive\n")
	ruling := p.finish(sinceLast()).Get("run").Str
	r.do(op.Abandon{Run: ruling, Reason: "Not to be posted."})
	git(t, r.repo, "switch", "--quiet", "--detach")
	git(t, r.repo, "branch", "--delete", "--force", "topic")
	r.pruneFromAnotherBranch(quickOnMain)

	opened := r.do(reviewAtDepth(op.DepthQuick))
	r.want(r.do(op.ListFindings{Run: opened.Get("run").Str}), "findings.#", "0")
}

func TestPruningLosesNoTurnToAReviewThatIsReadBack(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.post(r.panel().finish(reviewAtDepth(op.DepthQuick)))
	if err := os.RemoveAll(filepath.Join(r.repo, ".git", "finecomb-runs")); err != nil {
		t.Fatal(err)
	}
	r.pruneFromAnotherBranch(reviewAtDepth(op.DepthQuick))
}
