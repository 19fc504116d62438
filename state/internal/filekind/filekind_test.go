package filekind_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/gittest"
)

func TestKindsByName(t *testing.T) {
	for _, c := range []struct {
		kind    string
		is      func(string) bool
		yes, no string
	}{
		{
			kind: "lock", is: filekind.IsLock,
			yes: "uv.lock web/bun.lockb a/go.sum Pipfile.lock",
			no:  "file.lock go.mod yarn.lock/a.js",
		},
		{
			kind: "test", is: filekind.IsTest,
			yes: "test_app.py a_test.go a.test.ts user.service.spec.ts CartTest.java conftest.py " +
				"test-a.sh Tests/A.cs spec/a.rb a/testdata/b.go e2e/a.ts",
			no: "app.py contest.go latest/a.go Spec.java testing.go attest/a.go",
		},
		{
			kind: "document", is: filekind.IsDocument,
			yes: "README.md NOTES.MD a.rst a.adoc a.txt docs/map.svg CLAUDE.md",
			no:  "a.go CMakeLists.txt requirements/dev.txt constraints-3.txt sub/docs/a.go docs/conf.py docs/requirements.txt",
		},
		{
			kind: "prose", is: filekind.IsProse,
			yes: "README.md a.rst docs/map.svg docs/review/journal.md",
			no:  "a.txt docs/conf.py CLAUDE.md .github/a.md a/testdata/b.md docs/review/invariants.md",
		},
		{
			kind: "only read", is: filekind.IsOnlyRead,
			yes: "README.md a.rst docs/map.svg docs/notes.txt docs/src/a.md",
			no:  "docs/requirements.txt docs/CMakeLists.txt docs/a.mdx src/pages/pay.mdx src/a.md prompts/a.md CLAUDE.md",
		},
		{kind: "UI", is: filekind.IsUI, yes: "a.tsx a/b.CSS a.html", no: "a.ts a.go css"},
		{kind: "runtime", is: filekind.IsRuntime, yes: "app.py a/b.go a.sql", no: "test_app.py tests/a.go a.md a.css"},
	} {
		for file := range strings.FieldsSeq(c.yes) {
			if !c.is(file) {
				t.Errorf("%s is not taken for %s", file, c.kind)
			}
		}
		for file := range strings.FieldsSeq(c.no) {
			if c.is(file) {
				t.Errorf("%s is taken for %s", file, c.kind)
			}
		}
	}
}

func TestPlacesPutTestsWithTheirCode(t *testing.T) {
	got := filekind.Places([]string{
		"shop/cart.py", "tests/test_cart.py", "tests/helpers.py", "a.go", "a_test.go", "spec/other/b_spec.rb",
	})
	want := []filekind.Place{
		{Home: "shop/", Subject: "cart"},
		{Home: "shop/", Subject: "cart", Test: true},
		{Home: "shop/", Subject: "helpers", Test: true},
		{Home: "", Subject: "a"},
		{Home: "", Subject: "a", Test: true},
		{Home: "spec/other/", Subject: "b", Test: true},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// A task stores the fingerprint of every file that is not prose. If this test
// fails, upgrading would make users' finished reviews stale.
func TestTaskFingerprintsStayAsReleased(t *testing.T) {
	const released = "b4d5d8839d9548d4d978e173ac43ebf3b91b9d4276114570fa891061964a539f"
	const files = `
		README.md NOTES.MD guide.rst site/page.mdx site/book.adoc notes.txt requirements.txt logo.png
		docs/a.txt docs/a.png docs/a.jpg docs/a.gif docs/a.svg docs/a.pdf docs/a.jpeg docs/conf.py
		docs/requirements.txt sub/docs/a.txt CLAUDE.md sub/AGENTS.md GEMINI.md skills/x/SKILL.md REVIEW.md
		.github/a.md sub/.hidden/a.md testdata/a.md sub/testdata/a.md fixtures/a.md
		docs/review/invariants.md docs/review/blocks/B1-a.md docs/review/prompts/hunter.md docs/review/blocks.json
		docs/review/journal.md docs/review/reports/B1-a.hunter.md docs/review/state.json
		main.go main_test.go uv.lock vendor/x/a.go`

	project := gittest.New(t)
	for file := range strings.FieldsSeq(files) {
		project.Write(file, file+"\n")
	}
	commit := project.Commit("Add a file of each kind")
	repo, err := gitrepo.Open(t.Context(), project.Dir)
	if err != nil {
		t.Fatal(err)
	}
	got, err := repo.Fingerprint(t.Context(), commit, func(file string) bool { return !filekind.IsProse(file) })
	if err != nil || got != released {
		t.Errorf("got %s, %v; want %s", got, err, released)
	}
}
