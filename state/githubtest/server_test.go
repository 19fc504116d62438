package githubtest_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/internal/gittest"
)

const pullPath = "/repos/owner/name/pulls/1"

// open pushes a pull request over HTTP. It changes lines 5 and 20 of a file that
// it renames, deletes one file and adds another.
func open(t *testing.T) (*githubtest.Server, *gittest.Repo) {
	t.Helper()
	t.Parallel()
	s, repo := githubtest.New(t), gittest.New(t)
	var text string
	for i := range 30 {
		text += fmt.Sprintf("line %d\n", i+1)
	}
	repo.Write("old.txt", text)
	repo.Write("gone.txt", "gone\n")
	repo.Write("same.txt", "same\n")
	repo.Commit("base")
	repo.Git("switch", "--create", "topic")
	repo.Remove("old.txt")
	repo.Remove("gone.txt")
	repo.Write("new é.txt", strings.NewReplacer("line 5\n", "five\n", "line 20\n", "twenty\n").Replace(text))
	repo.Write("added.txt", "added\n")
	repo.Commit("head")
	repo.Git("push", s.CloneURL, "main", "topic")
	s.OpenPull("main", "topic", "Title", "", "author")
	return s, repo
}

type response struct {
	gjson.Result
	status int
	link   string
}

// send posts body as JSON, or gets the URL if body is nil.
func send(t *testing.T, url string, body map[string]any) response {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	method, text := http.MethodGet, ""
	if body != nil {
		encoded, err := json.Marshal(body)
		must(err)
		method, text = http.MethodPost, string(encoded)
	}
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(text))
	must(err)
	req.Header.Set("Authorization", "Bearer "+githubtest.Token)
	resp, err := (&http.Client{Transport: &http.Transport{}}).Do(req)
	must(err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	must(err)
	return response{gjson.ParseBytes(reply), resp.StatusCode, resp.Header.Get("Link")}
}

func TestThePullRefFollowsPushesWhileOpen(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	s, repo := open(t)
	wantHead := func(want string) {
		t.Helper()
		clone := gittest.New(t)
		clone.Git("fetch", s.CloneURL, "refs/pull/1/head")
		if ref, api := clone.Git("rev-parse", "FETCH_HEAD"), send(t, s.APIURL+pullPath, nil).Get("head.sha").Str; ref != want || api != want {
			t.Errorf("the ref is at %s and the API says %s, want %s", ref, api, want)
		}
	}
	first := repo.Git("rev-parse", "HEAD")
	wantHead(first)

	noise := make([]byte, 1<<17)
	_, _ = rand.Read(noise) // never fails
	repo.Write("large.bin", string(noise))
	second := repo.Commit("large enough to be sent in chunks")
	repo.Git("-c", "http.postBuffer=65536", "push", s.CloneURL, "topic")
	wantHead(second)

	if got := send(t, s.APIURL+pullPath+"/reviews", map[string]any{"event": "APPROVE", "commit_id": first}); got.Get("commit_id").Str != first {
		t.Errorf("a review of the old head got %d %s", got.status, got.Raw)
	}

	s.EditPull(1, func(p *githubtest.Pull) { p.State = "closed" })
	repo.Git("push", "--force", s.CloneURL, first+":refs/heads/topic")
	wantHead(second)
}

func TestAnchorsMustLieInAHunk(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	s, _ := open(t)
	type comment = githubtest.Comment
	for c, want := range map[comment]int{
		{Path: "new é.txt", Line: 1}:                                    422,
		{Path: "new é.txt", Line: 2}:                                    200,
		{Path: "new é.txt", Line: 8}:                                    200,
		{Path: "new é.txt", Line: 9}:                                    422,
		{Path: "new é.txt", Line: 20, Side: "LEFT"}:                     200,
		{Path: "new é.txt", Line: 20, Side: "left"}:                     422,
		{Path: "new é.txt", Line: 6, StartLine: 4, StartSide: "RIGHT"}:  200,
		{Path: "new é.txt", Line: 6, StartLine: 6, StartSide: "RIGHT"}:  422,
		{Path: "new é.txt", Line: 20, StartLine: 5, StartSide: "RIGHT"}: 422,
		{Path: "old.txt", Line: 5, Side: "LEFT"}:                        422,
		{Path: "gone.txt", Line: 1, Side: "LEFT"}:                       200,
		{Path: "gone.txt", Line: 1}:                                     422,
		{Path: "added.txt", Line: 1}:                                    200,
		{Path: "added.txt", Line: 1, Side: "LEFT"}:                      422,
		{Path: "same.txt", Line: 1}:                                     422,
	} {
		c.Body = "remark"
		got := send(t, s.APIURL+pullPath+"/reviews", map[string]any{
			"event": "COMMENT", "body": strings.Repeat("é", 65536), "comments": []comment{c},
		})
		if got.status != want || strings.Contains(got.Get("errors").Raw, c.Path) {
			t.Errorf("%+v: got %d %s, want %d", c, got.status, got.Get("errors"), want)
		}
	}
	if got := len(s.Posted(1)); got != 6 {
		t.Errorf("%d reviews were kept, want 6", got)
	}
}

func TestListsArePaged(t *testing.T) {
	s, _ := open(t)
	for range 101 {
		s.AddComment(1, githubtest.Note{Author: "author", Body: "note"})
	}
	for _, tt := range []struct {
		query string
		items int
		next  string
	}{
		{"", 30, `per_page=30&page=2>; rel="next"`},
		{"?per_page=500", 100, `per_page=100&page=2>; rel="next"`},
		{"?page=4", 11, ""},
		{"?page=9", 0, ""},
	} {
		got := send(t, s.EnterpriseURL+"/repos/owner/name/issues/1/comments"+tt.query, nil)
		if len(got.Array()) != tt.items || !strings.Contains(got.link, tt.next) || (got.link == "") != (tt.next == "") {
			t.Errorf("%+v: got %d items and Link %q", tt, len(got.Array()), got.link)
		}
	}
}

func TestGraphQLChecksTheQuery(t *testing.T) {
	s, _ := open(t)
	s.AddThread(1, githubtest.Thread{Path: "a", Line: 1, Notes: []githubtest.Note{{Body: "note"}}})
	for threads, want := range map[string]string{
		`(first: 1) { nodes { path } }`:              `{"nodes":[{"path":"a"}]}`,
		`(first: 101) { nodes { path } }`:            "from 1 to 100",
		`{ nodes { path } }`:                         "from 1 to 100",
		`(first: 1, after: "x") { nodes { path } }`:  "not a valid cursor",
		`(first: 1, after: $who) { nodes { path } }`: "not declared",
		`(first: 1) { nodes { size } }`:              "does not exist",
		`(first: 1) { nodes { path }`:                "ends too soon",
	} {
		query := `{ repository(owner: "owner", name: "name") { pullRequest(number: 1) { reviewThreads` + threads + ` } } }`
		if got := send(t, s.APIURL+"/graphql", map[string]any{"query": query}); got.status != 200 || !strings.Contains(got.Raw, want) {
			t.Errorf("%s: got %d %s", threads, got.status, got.Raw)
		}
	}
}
