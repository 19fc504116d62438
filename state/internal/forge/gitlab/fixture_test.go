package gitlab_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/finecomb/finecomb/internal/gitlabtest"
	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/gitlab"
	"github.com/finecomb/finecomb/state/internal/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// A fixture is a merge request that renames old.txt to new.txt, puts two lines for its line 5, and adds added.txt.
type fixture struct {
	*gitlabtest.Server
	t     *testing.T
	repo  *gittest.Repo
	head  string
	waits []time.Duration
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{Server: gitlabtest.New(t, "/lab"), t: t, repo: gittest.New(t)}
	var text strings.Builder
	for n := range 20 {
		fmt.Fprintf(&text, "line %d\n", n+1)
	}
	f.repo.Write("old.txt", text.String())
	f.repo.Commit("Start")
	f.repo.Git("switch", "--quiet", "--create", "topic")
	f.repo.Remove("old.txt")
	f.repo.Write("new.txt", strings.Replace(text.String(), "line 5\n", "five\nand a half\n", 1))
	f.repo.Write("added.txt", "a\nb\n")
	f.push()
	f.Open("main", "topic", "Title", "author")
	return f
}

func (f *fixture) push() {
	f.head = f.repo.Commit("Change")
	f.repo.Git("push", "--quiet", f.Dir, "main", "topic")
}

// client returns a new client, as after a restart. It notes its waits, and skips them.
func (f *fixture) client(token string) forge.Client {
	f.t.Helper()
	host, _ := forge.SplitRoot(f.URL)
	lab := gitlab.Forge{
		Getenv: func(name string) string { return map[string]string{"GITLAB_HOST": f.URL, "GITLAB_TOKEN": token}[name] },
		Sleep: func(_ context.Context, d time.Duration) error {
			f.waits = append(f.waits, d)
			return nil
		},
	}
	// The project has moved since, so a write by its path would fail.
	client, err := lab.Connect(f.t.Context(), forge.Address{Host: host, Number: 1}.In(gitlabtest.FormerProject))
	f.must(err)
	return client
}

func (f *fixture) publish(review forge.Review) (string, error) {
	return f.client(gitlabtest.Token).Publish(f.t.Context(), review)
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) wantError(err error, kind forge.Kind, mention string) {
	f.t.Helper()
	failure, ok := errors.AsType[*forge.Error](err)
	if !ok || failure.Kind != kind || !strings.Contains(failure.Message, mention) || strings.Contains(failure.Message, "glpat-") {
		f.t.Errorf("got %#v (%v); want kind %d, and %q", failure, err, kind, mention)
	}
}

func (f *fixture) want(got, want string) {
	f.t.Helper()
	if got != want {
		f.t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// state returns the merge request as it is now.
func (f *fixture) state() (now gitlabtest.MergeRequest) {
	f.With(func(mr *gitlabtest.MergeRequest) { now = *mr })
	return now
}

// firstLines returns the first line of each discussion.
func (f *fixture) firstLines() string {
	var lines []string
	for _, d := range f.state().Discussions {
		line, _, _ := strings.Cut(d.Notes[0].Body, "\n")
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func (f *fixture) review(comments ...forge.Comment) forge.Review {
	const marker = "<!-- this review -->"
	return forge.Review{Commit: f.head, Body: "Summary\n\n" + marker, Marker: marker, Comments: comments}
}

// The lines around the change in new.txt.
var (
	removedLine = forge.Position{Kind: forge.Removed, Old: 5, New: 5}
	addedLine   = forge.Position{Kind: forge.Added, Old: 6, New: 5}
	nextLine    = forge.Position{Kind: forge.Unchanged, Old: 6, New: 7}
)

func comment(text string, start, end forge.Position) forge.Comment {
	return forge.Comment{Key: text, Path: "new.txt", OldPath: "old.txt", Start: start, End: end, Body: text}
}
