package backtest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/op"
)

const (
	oldCode    = "package shop\n\nfunc Name() string {\n\treturn lookUpTheName(defaultShop)\n}\n"
	faultyLine = "\treturn price - taxOn(price)\n"
	fixedLine  = "\treturn price + taxOn(price)\n"
	faultyCode = oldCode + "\nfunc Total(price int) int {\n" + faultyLine + "}\n"
	fixedCode  = oldCode + "\nfunc Total(price int) int {\n" + fixedLine + "}\n"
)

// faultyRepo returns a repository whose last commit put a defect on line 8 of shop.go.
func faultyRepo(t *testing.T) (repo *gittest.Repo, guilty string) {
	t.Parallel()
	repo = gittest.New(t)
	repo.Write("shop.go", oldCode)
	repo.Commit("Begin")
	repo.Write("shop.go", faultyCode)
	return repo, repo.Commit("Add up totals")
}

// mine asks for up to two cases of a kind, of any size unless adjust says otherwise.
func mine(t *testing.T, dir, kind string, adjust ...func(*op.MineCases)) ([]op.MinedCase, []string, error) {
	t.Helper()
	repo, err := gitrepo.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	dirs := []string{filepath.Join(t.TempDir(), "one"), filepath.Join(t.TempDir(), "two")}
	req := op.MineCases{Kind: kind, Dirs: dirs, MaxLines: 1000, MinDefects: 1, Back: 100}
	for _, change := range adjust {
		change(&req)
	}
	cases, err := Mine(t.Context(), repo, req)
	return cases, dirs, err
}

func wantDefect(t *testing.T, c op.MinedCase, fix, minedBy string, faulty map[string]string) {
	t.Helper()
	for _, d := range c.Defects {
		if d.Fix == fix && d.MinedBy == minedBy && maps.Equal(d.Faulty, faulty) {
			return
		}
	}
	t.Errorf("no defect at %v, mined by %s from %s, in %+v", faulty, minedBy, fix, c.Defects)
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func TestWhichMessagesClaimAFix(t *testing.T) {
	for message, want := range map[string]string{
		"Charge the tax\n\nFixes: 0123abcd (\"Add up totals\")":             byTrailer,
		"Revert \"Add up totals\"\n\nThis reverts commit 0123abcd.":         byRevert,
		"Charge the tax\n\nRegression from 0123abcd":                        byPhrase,
		"Charge the tax\n\nBroken in https://forge.example/commit/0123abcd": byPhrase,
		"Fix the total\n\nFollow-up to 0123abcd":                            byPhrase,
		"fix(shop): charge the tax":                                         byBlame,
		"Charge the tax\n\nReported-by: a user":                             byBlame,
		"Move the total\n\nFollow-up to 0123abcd":                           "",
		"Charge the tax\n\nFixes #12":                                       "",
		"fix: allow prices in cents":                                        "",
		"Fix a typo\n\nFixes: 0123abcd":                                     "",
		"Fix the docs of Total":                                             "",
		"Fix a compiler warning":                                            "",
	} {
		claim, isFix := readClaim(gitrepo.Landing{Message: gitrepo.Message{Text: message}})
		if isFix != (want != "") || isFix && claim.minedBy != want {
			t.Errorf("%q: got %+v, %v; want %q", message, claim, isFix, want)
		}
	}
}

func TestACheckoutHoldsNothingOfTheFix(t *testing.T) {
	repo, guilty := faultyRepo(t)
	repo.Write("shop.go", "// Package shop sells.\n"+faultyCode)
	repo.Commit("Say what it is for")
	repo.Write("shop.go", "// Package shop sells.\n"+fixedCode)
	fix := repo.Commit("Charge the tax\n\nFixes: " + guilty[:10])

	cases, dirs, err := mine(t, repo.Dir, kindCommit)
	if err != nil || len(cases) != 1 {
		t.Fatalf("got %+v, %v", cases, err)
	}
	// The fix changed line 9, which was line 8 at the head of the case.
	wantDefect(t, cases[0], fix, byTrailer, map[string]string{"shop.go": "8"})
	if c := cases[0]; c.Head != guilty || c.Lines != 4 || !strings.Contains(c.Defects[0].Diff, "+"+fixedLine) {
		t.Errorf("got %+v", c)
	}

	inCheckout := func(args ...string) string { return repo.Git(append([]string{"-C", dirs[0]}, args...)...) }
	log := inCheckout("log", "--all", "--reflog", "--format=%s %D")
	if log != "Update HEAD -> change\nImport main" {
		t.Errorf("its history is %q", log)
	}
	// Two commits, their two trees and two versions of the file.
	objects := inCheckout("cat-file", "--batch-all-objects", "--batch-check")
	if count := len(strings.Split(objects, "\n")); count != 6 {
		t.Errorf("it has %d objects:\n%s", count, objects)
	}
	if left := inCheckout("remote") + inCheckout("status", "--porcelain"); left != "" {
		t.Errorf("it has a remote or is dirty: %s", left)
	}
	if _, err := os.Stat(filepath.Join(dirs[0], ".git/objects/info/alternates")); err == nil {
		t.Error("it borrows objects")
	}
	if diff := inCheckout("diff", "main"); !strings.Contains(diff, "+"+faultyLine) || len(diff)+1 != cases[0].Bytes {
		t.Errorf("its diff, said to have %d bytes, is:\n%s", cases[0].Bytes, diff)
	}
}

func TestARevertOnAMergedBranchAfterARename(t *testing.T) {
	repo, guilty := faultyRepo(t)
	const oddName = "the \"shop\" é.go"
	repo.Git("mv", "shop.go", oddName)
	repo.Commit("Give it another name")
	repo.Git("checkout", "-b", "undo")
	repo.Write(oddName, oldCode)
	repo.Commit("Take out totals\n\nThis reverts commit " + guilty + ".")
	repo.Git("checkout", "main")
	repo.Git("merge", "--no-ff", "-m", "Merge branch 'undo'", "undo")

	cases, _, err := mine(t, repo.Dir, kindCommit)
	if err != nil {
		t.Fatal(err)
	}
	wantDefect(t, cases[0], repo.Git("rev-parse", "HEAD"), byRevert, map[string]string{"shop.go": "7-8"})
}

func TestAMissingCheckIsPlacedBetweenItsNeighbours(t *testing.T) {
	repo, _ := faultyRepo(t)
	repo.Write("shop.go", strings.Replace(faultyCode, faultyLine, "\tprice = max(price, 0)\n"+faultyLine, 1))
	fix := repo.Commit("Fix a crash on refunds")
	cases, _, err := mine(t, repo.Dir, kindCommit)
	if err != nil {
		t.Fatal(err)
	}
	wantDefect(t, cases[0], fix, byBlame, map[string]string{"shop.go": "7-8"})
}

func TestARefactoringIsNotBlamed(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	repo, guilty := faultyRepo(t)
	moved := "package shop\n\nfunc Total(price int) int {\n" + faultyLine + "}\n"
	repo.Write("shop.go", oldCode)
	repo.Write("total.go", moved)
	repo.Commit("Give totals a file")
	reworded := strings.ReplaceAll(moved, "taxOn", "levy")
	repo.Write("total.go", reworded)
	repo.Commit("Call it a levy")
	repo.Write("total.go", strings.Replace(reworded, " - ", " + ", 1))
	fix := repo.Commit("Fix the total")

	// No single commit both brought the defect in and has its line as the fix found it.
	_, _, err := mine(t, repo.Dir, kindCommit)
	wantError(t, err, "no commit of 0 to 1000 lines")
	cases, _, err := mine(t, repo.Dir, kindRange)
	if err != nil {
		t.Fatal(err)
	}
	wantDefect(t, cases[0], fix, byBlame, map[string]string{"total.go": "4"})
	if want := repo.Git("rev-parse", guilty+"^"); cases[0].Base != want {
		t.Errorf("the range begins at %s, want %s", cases[0].Base, want)
	}
}

func TestRangesAndTreesKeepTheDensestFiles(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	repo, _ := faultyRepo(t)
	const sums = "package shop\n\nvar a = one(1)\n\nvar b = two(2)\n"
	var long strings.Builder
	for i := range 50 {
		fmt.Fprintf(&long, "var long%d = number%d()\n", i, i)
	}
	repo.Write("sums.go", sums)
	repo.Write("long.go", long.String())
	repo.Commit("Write more")
	repo.Write("long.go", strings.Replace(long.String(), "number7()", "number7() + 1", 1))
	longFix := repo.Commit("Fix a number")
	repo.Write("sums.go", strings.Replace(sums, "(1)", "(-1)", 1))
	firstFix := repo.Commit("Fix one")
	repo.Write("sums.go", strings.NewReplacer("(1)", "(-1)", "(2)", "(-2)").Replace(sums))
	secondFix := repo.Commit("Fix two")
	repo.Write("shop.go", fixedCode)
	shopFix := repo.Commit("Fix the total")

	for kind, wantLines := range map[string]int{kindRange: 9, kindTree: 14} {
		cases, dirs, err := mine(t, repo.Dir, kind, func(req *op.MineCases) { req.MaxLines = 52 })
		if err != nil || len(cases) != 2 {
			t.Fatalf("%s: got %+v, %v", kind, cases, err)
		}
		wantDefect(t, cases[0], firstFix, byBlame, map[string]string{"sums.go": "3"})
		wantDefect(t, cases[0], secondFix, byBlame, map[string]string{"sums.go": "5"})
		wantDefect(t, cases[0], shopFix, byBlame, map[string]string{"shop.go": "8"})
		wantDefect(t, cases[1], longFix, byBlame, map[string]string{"long.go": "8"})
		if c := cases[0]; c.Lines != wantLines || len(c.Defects) != 3 || len(cases[1].Defects) != 1 {
			t.Errorf("%s: got %+v", kind, cases)
		}
		// What is not part of the case is there all the same, as it was at the head.
		got := repo.Git("-C", dirs[0], "rev-parse", "HEAD^{tree}")
		if want := repo.Git("rev-parse", cases[0].Head+"^{tree}"); got != want {
			t.Errorf("%s: the checkout has the tree %s, want %s", kind, got, want)
		}
		if kind == kindRange {
			if changed := repo.Git("-C", dirs[0], "diff", "--name-only", "main"); changed != "shop.go\nsums.go" {
				t.Errorf("the range changes %q", changed)
			}
		}
	}

	cases, _, err := mine(t, repo.Dir, kindRange, func(req *op.MineCases) {
		req.Paths = []string{"s*.go"}
		req.UsedFixes = []string{firstFix, secondFix}
	})
	if err != nil || len(cases) != 1 || len(cases[0].Defects) != 1 || cases[0].Defects[0].Fix != shopFix {
		t.Errorf("with paths and used fixes, got %+v, %v", cases, err)
	}
}

func TestHistoriesThatCannotBeMined(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	repo, _ := faultyRepo(t)
	repo.Write("shop_test.go", "package shop\n\nvar want = total(1)\n")
	repo.Write("README.md", "Totals lack tax.\n")
	repo.Commit("Describe it")
	repo.Write("shop_test.go", "package shop\n\nvar want = total(2)\n")
	repo.Write("README.md", "Totals have tax.\n")
	repo.Write("shop.go", strings.Replace(faultyCode, faultyLine, "\t// Net.\n  return price - taxOn(price) // net\n", 1))
	repo.Commit("Fix the total")
	_, _, err := mine(t, repo.Dir, kindCommit)
	wantError(t, err, "no usable fix in the last 4 commits")
	_, _, err = mine(t, repo.Dir, kindCommit, func(req *op.MineCases) { req.Back = 2 })
	wantError(t, err, "no usable fix in the last 2 commits")

	shallow := filepath.Join(t.TempDir(), "shallow")
	repo.Git("clone", "--depth=1", "--no-local", repo.Dir, shallow)
	_, _, err = mine(t, shallow, kindCommit)
	wantError(t, err, "git fetch --unshallow")
	_, _, err = mine(t, gittest.New(t).Dir, kindCommit)
	wantError(t, err, "has no commits")
	_, _, err = mine(t, repo.Dir, "branch")
	wantError(t, err, "use commit, range or tree")
}
