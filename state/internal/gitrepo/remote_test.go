package gitrepo

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state/internal/gittest"
)

func TestPrivateRefs(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	id := g.Commit("base")
	ctx, r := t.Context(), open(t, g.Dir)
	g.Git("symbolic-ref", "refs/own/link", "refs/heads/main")
	checkTraps := setTraps(t, g)
	check(r.SetRefs(ctx, map[string]string{"refs/own/1/a": id, "refs/own/10/a": id, "refs/own/never": "", "refs/own/link": ""}))
	for name, value := range map[string]string{
		"HEAD": id, "refs/heads/main": "", "refs/own/a b": id, "refs/own/a..b": id, "refs/own/a": "main", "refs/own/b": strings.Repeat("1", 40),
	} {
		if r.SetRefs(ctx, map[string]string{name: value, "refs/own/1/a": ""}) == nil {
			t.Errorf("set %q to %q", name, value)
		}
	}
	for prefix, want := range map[string]int{"": 3, "refs/own": 2, "refs/own/1": 2, "refs/own/1/": 1, "refs/none/": 0} {
		equal(t, "refs under "+prefix, len(must(r.Refs(ctx, prefix))), want)
	}
	checkTraps()
}

func TestRemotes(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	r := open(t, g.Dir)
	equal(t, "none", must(r.Remotes(t.Context())), nil)
	g.Git("remote", "add", "my.fork", "short:fork")
	g.Git("remote", "add", "origin", "short:first")
	g.Git("remote", "set-url", "--add", "origin", "short:second")
	g.Git("config", "url./long/.insteadOf", "short:")
	equal(t, "remotes", must(r.Remotes(t.Context())), []Remote{
		{Name: "origin", URL: "/long/first", WrittenURL: "short:first"},
		{Name: "my.fork", URL: "/long/fork", WrittenURL: "short:fork"},
	})

	wantOrder := func(want string) {
		t.Helper()
		var names []string
		for _, remote := range must(r.Remotes(t.Context())) {
			names = append(names, remote.Name)
		}
		equal(t, "order", strings.Join(names, " "), want)
	}
	g.Git("remote", "add", "upstream", "parent")
	g.Git("config", "remote.my.fork.glab-resolved", "head")
	g.Git("config", "remote.removed.gh-resolved", "base")
	wantOrder("upstream origin my.fork")
	g.Git("config", "remote.my.fork.gh-resolved", "base")
	wantOrder("my.fork upstream origin")
}

func TestTrunk(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	t.Parallel()
	for _, test := range []struct {
		refs, originHead string // the current branch is topic
		want             Trunk
	}{
		{"", "", Trunk{Ref: "topic", Branch: "topic"}},
		{"heads/stable", "", Trunk{Ref: "stable", Branch: "stable"}},
		{"heads/trunk heads/other tags/trunk", "", Trunk{Ref: "trunk", Branch: "trunk"}},
		{"heads/a heads/b", "", Trunk{Candidates: []string{"a", "b", "topic"}}},
		{"heads/main heads/master", "", Trunk{Candidates: []string{"main", "master", "topic"}}},
		{"heads/main remotes/origin/topic", "", Trunk{Ref: "main", Branch: "main"}},
		{"heads/main remotes/a/b/master", "", Trunk{Ref: "a/b/master", Remote: "a/b", Branch: "master"}},
		{"remotes/origin/main remotes/origin/v/2", "v/2", Trunk{Ref: "origin/v/2", Remote: "origin", Branch: "v/2"}},
		{"remotes/origin/main remotes/a/b/main", "gone", Trunk{Ref: "origin/main", Remote: "origin", Branch: "main"}},
	} {
		g := gittest.New(t, "--initial-branch=topic")
		id := g.Commit("base")
		g.Git("remote", "add", "a/b", "unused")
		g.Git("remote", "add", "origin", "unused")
		for ref := range strings.FieldsSeq(test.refs) {
			g.Git("update-ref", "refs/"+ref, id)
		}
		if test.originHead != "" {
			g.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/"+test.originHead)
		}
		got := must(open(t, g.Dir).Trunk(t.Context()))
		equal(t, test.refs, got, test.want)
		if ref := got.FullRef(); ref != "" {
			equal(t, ref, g.Git("show-ref", "--verify", "--hash", ref), id)
		}
	}
}

func TestFetchWritesOnlyWhatIsAsked(t *testing.T) {
	t.Parallel()
	upstream, g := gittest.New(t, "--initial-branch=trunk"), gittest.New(t)
	upstream.Commit("first")
	fork := upstream.Commit("second")
	upstream.Git("branch", "stale")
	g.Git("remote", "add", "origin", upstream.Dir)
	g.Git("fetch", "--depth=1", "--no-write-fetch-head", "origin")
	g.Git("reset", "--hard", "origin/trunk")
	g.Git("tag", "mine")
	upstream.Git("branch", "--delete", "stale")
	tip := upstream.Commit("third")
	upstream.Git("tag", "theirs")
	for key, value := range map[string]string{"fetch.prune": "true", "fetch.pruneTags": "true", "remote.origin.tagOpt": "--tags", "gc.auto": "1"} {
		g.Git("config", key, value)
	}
	checkTraps := setTraps(t, g)
	ctx, r, before := t.Context(), open(t, g.Dir), usersState(g)

	equal(t, "default branch", must(r.RemoteHead(ctx, "origin")), "trunk")
	check(r.Fetch(ctx, "origin", nil))
	check(r.Fetch(ctx, "origin", map[string]string{"refs/heads/trunk": "refs/own/base"}))
	failsWith(t, "unknown ref", r.Fetch(ctx, "origin", map[string]string{"trunk": "refs/own/a", "none": "refs/own/b"}), ErrUnknownRevision)
	if r.Fetch(ctx, "origin", map[string]string{"trunk": "refs/heads/new"}) == nil {
		t.Error("fetched into a branch")
	}
	equal(t, "refs", must(r.Refs(ctx, "refs/own/")), map[string]string{"refs/own/base": tip})
	equal(t, "merge base", must(r.MergeBase(ctx, "HEAD", tip)), fork)
	equal(t, "history", len(must(r.Entries(ctx, "", tip))), 2)
	check(r.SetRefs(ctx, map[string]string{"refs/own/base": ""}))
	equal(t, "the user's state", usersState(g), before)
	checkTraps()
}

func TestPartialCloneGetsFetchedFilesAndNamesWhatItLacks(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	g.Git("config", "uploadpack.allowFilter", "true")
	g.Write("file", "1\n")
	old := g.Commit("old")
	g.Write("file", "2\n")
	g.Commit("cloned")
	ctx, r := t.Context(), open(t, clone(t, g, "--filter=blob:none"))
	g.Write("file", "3\n")
	tip := g.Commit("new")

	check(r.Fetch(ctx, "origin", map[string]string{"main": "refs/own/head"}))
	equal(t, "patches", len(must(r.Patches(ctx, "HEAD", tip))), 1)
	check(r.AddWorktree(ctx, t.TempDir(), tip))

	_, err := r.Patches(ctx, old, tip)
	failsWith(t, "patches", err, ErrMissingContent)
	_, err = r.Blame(ctx, "HEAD", "file", oneLine(1))
	failsWith(t, "blame", err, ErrMissingContent)
	_, err = r.FilesAt(ctx, old, everyPath)
	failsWith(t, "files", err, ErrMissingContent)
	failsWith(t, "worktree", r.AddWorktree(ctx, filepath.Join(t.TempDir(), "tree"), old), ErrMissingContent)
	equal(t, "worktrees", len(must(r.WorktreeDirs(ctx))), 1)
}

func TestRemoteThatRefusesOrHangs(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if strings.HasPrefix(req.URL.Path, "/hangs") {
			<-req.Context().Done()
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close() // waits for git's transport helper to be killed
	g := gittest.New(t)
	checkTraps := setTraps(t, g)
	g.Git("config", "core.askPass", g.Dir+"/.git/hooks/trap")
	g.Git("config", "credential.helper", "")
	g.Git("config", "http.proxy", "")
	ctx, r := t.Context(), open(t, g.Dir)

	for _, login := range []string{"secret@", "me:secret@"} {
		err := r.Fetch(ctx, strings.Replace(server.URL, "//", "//"+login, 1), map[string]string{"main": "refs/own/base"})
		if err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("as %s: error %v", login, err)
		}
	}
	checkTraps()

	for want, limits := range map[string]patience{
		"git ls-remote: the remote made no progress for 200ms":  {silence: 200 * time.Millisecond, total: time.Hour},
		"git ls-remote: the remote did not finish within 200ms": {silence: time.Hour, total: 200 * time.Millisecond},
	} {
		ctx, cancel := limits.bound(ctx)
		_, err := r.git("ls-remote", server.URL+"/hangs").online(ctx, limits)
		cancel()
		equal(t, "error", err.Error(), want)
	}
}

func TestPresentable(t *testing.T) {
	for stderr, want := range map[string]string{
		"a: 1%\ra: 2%\rfatal: early EOF":                  "fatal: early EOF",
		"denied\r\nfatal: no":                             "denied\nfatal: no",
		"unable to access 'https://me:p@s/s@host/r.git/'": "unable to access 'https://host/r.git/'",
		"Could not resolve host: ss@host":                 "Could not resolve host: host",
		"'https://host/r?token=abc' not found":            "'https://host/r' not found",
	} {
		equal(t, stderr, presentable(stderr), want)
	}
}
