package state_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

func selfNewLines(opened op.OpenResult) map[string]string {
	fresh := map[string]string{}
	for _, c := range opened.Changes {
		if c.NewLines != "" {
			fresh[c.Path] = c.NewLines
		}
	}
	return fresh
}

func TestSelfReviewAgainAfterARebase(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	r.replace("calc.txt", "calc 10;", "faulty")
	r.replace("calc.txt", "calc 20;\n", "")
	r.Commit("Change")
	removal := selfFinding("calc.txt", 20, "calc 20;")
	removal.Side = op.SideBase
	opened := r.openSmall(true)
	selfMentions(t, opened.Notes, "no finished run")
	first := r.review(opened, 90, selfFinding("calc.txt", 10, "faulty"), removal)

	r.Git("checkout", "--quiet", "main")
	r.replace("calc.txt", "calc 1;", "top\nof\nthe file")
	r.Commit("Move everything down")
	r.Git("rebase", "--quiet", "main", "topic")
	r.Git("reflog", "expire", "--expire=now", "--all")
	r.Git("prune", "--expire=now")
	_, err := r.w().RunDiff(t.Context(), first.Run)
	selfRefused(t, err, op.CodeSourceGone)

	same := r.openSmall(true)
	selfWant(t, "since", *same.Since, op.Since{Run: first.Run, Standing: []string{first.Run + "-001", first.Run + "-002"}, Carried: true, Only: true})
	selfWant(t, "reviewers", selfLenses(same), "")
	res := r.finish(same.Run, 0)
	selfWant(t, "carried", []any{res.Outcome, res.Findings[0].Line, res.Findings[1].BaseLine}, []any{op.OutcomeFindings, 12, 22})

	r.replace("calc.txt", "calc 35;", "newer")
	next := r.openSmall(true)
	selfWant(t, "new lines", selfNewLines(next), map[string]string{"calc.txt": "36"})
	selfWant(t, "reading list", r.brief(next.Assignments[0].Assignment).Reading, []op.BriefFile{{Path: "calc.txt", Lines: 1, Ranges: "36"}})
	selfWant(t, "findings", len(r.review(next, 0).Findings), 2)

	r.replace("calc.txt", "faulty", "mended")
	r.replace("calc.txt", "calc 21;", "calc 20;\ncalc 21;")
	mended := r.openSmall(true)
	selfWant(t, "mended lines", selfNewLines(mended), map[string]string{"calc.txt": "12,22-23"})
	selfWant(t, "outcome", r.review(mended, 0).Outcome, op.OutcomeClean)
	selfWant(t, "with nothing new", r.openSmall(true).Outcome, op.OutcomeEmpty)
}

func TestSelfReviewAgainSkipsNothingUnseen(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, c := range map[string]struct {
		from, to string
		fresh    string
	}{
		"a line taken back": {"changed\n", "calc 5;\n", "5"},
		"a line restored":   {"calc 16;\n", "calc 15;\ncalc 16;\n", "15"},
		"a line removed":    {"calc 30;\n", "", "28-29"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newSelfRepo(t)
			r.replace("calc.txt", "calc 5;", "changed")
			r.replace("calc.txt", "calc 15;\n", "")
			r.review(r.openSmall(false), 0)
			r.replace("calc.txt", c.from, c.to)
			selfWant(t, "new lines", selfNewLines(r.openSmall(true)), map[string]string{"calc.txt": c.fresh})
		})
	}
}

func TestSelfReviewAgainInFull(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	r.write("a.txt", "a\n", "b.txt", "b\n")
	r.review(r.openSmall(false), 0)
	whole := func(opened op.OpenResult, why string) op.OpenResult {
		t.Helper()
		selfWant(t, "only new lines", opened.Since.Only, false)
		selfMentions(t, opened.Notes, why)
		return opened
	}
	whole(r.open(op.OpenChange{SinceLast: true}), "panel of tier docs")
	r.Remove("b.txt")
	opened := whole(r.openSmall(true), "b.txt that have been taken back")

	a := opened.Assignments[0].Assignment
	selfMust(r.w().ReportFindings(t.Context(), op.ReportFindings{Assignment: a, Findings: []op.ReportedFinding{selfFinding("a.txt", 1, "a")}}))
	selfMust(r.w().Abandon(t.Context(), op.Abandon{Assignment: a, Reason: "It died."}))
	r.finish(opened.Run, 90)
	whole(r.openSmall(true), "undone")
}

func TestSelfReviewAgainSeesWhichChangesWereTakenBack(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t, ".gitattributes", "latin.txt encoding=latin1\n")
	r.write("latin.txt", "caf\xe9\n")
	_ = os.Symlink("calc.txt", filepath.Join(r.Dir, "link")) // not every system has them
	r.Commit("Add what the base will take in")
	r.replace("calc.txt", "calc 5;", "guard")
	r.write("a.txt", "a\n")
	r.review(r.openSmall(false), 0)

	r.Git("branch", "--force", "main", "HEAD")
	r.replace("calc.txt", "guard", "calc 5;")
	r.Git("mv", "calc.txt", "moved.txt")
	selfMentions(t, r.openSmall(true).Notes, "saw changes to calc.txt that have been taken back")
}

func TestSelfStandingFindingsNeverVanish(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	r.Write("new.txt", "twin\n"+selfLines("new", 20)+"twin\n"+selfLines("more", 20))
	r.review(r.openSmall(false), 90, selfFinding("new.txt", 22, "twin"), selfFinding("new.txt", 35, "more 13;"))
	selfWant(t, "findings that no reviewer repeats", len(r.review(r.openSmall(false), 90).Findings), 2)

	// One can no longer be told from its twin, so its line is served again. The
	// other may have been mended by the line above it, so it is scored again.
	r.replace("new.txt", "new 19;", "new 19;\nadded")
	r.replace("new.txt", "more 13;", "guard\nmore 13;")
	opened := r.openSmall(true)
	selfWant(t, "new lines", selfNewLines(opened), map[string]string{"new.txt": "21,23,36"})
	selfWant(t, "standing", len(opened.Since.Standing), 1)
	selfWant(t, "outcome", r.review(opened, 0).Outcome, op.OutcomeClean)
}
