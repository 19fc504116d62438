package state_test

import (
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/op"
)

// add commits one new file for each name.
func (r *selfRepo) add(names ...string) (commit string) {
	for _, name := range names {
		r.Write(name, name+"\n")
		commit = r.Commit("Add " + name)
	}
	return commit
}

// addRemote makes a remote whose main is the given revision, and fetches it.
func (r *selfRepo) addRemote(name, main string) {
	remote := gittest.New(r.t, "--bare")
	r.Git("remote", "add", name, remote.Dir)
	r.Git("push", "--quiet", name, main+":refs/heads/main")
}

// wantDiff opens a review, and checks its base, its files and a part of its notes. With no note, none may speak of commits.
func (r *selfRepo) wantDiff(typed, base, files, note string) op.OpenResult {
	r.t.Helper()
	opened := r.open(op.OpenChange{Base: typed, Depth: op.DepthQuick})
	selfWant(r.t, "base and files", opened.Base+": "+strings.Join(selfPaths(opened.Changes), " "), base+": "+files)
	notes := strings.Join(opened.Notes, "\n")
	if !strings.Contains(notes, note) || note == "" && strings.Contains(notes, "commits") {
		r.t.Errorf("want %q in the notes:\n%s", note, notes)
	}
	return opened
}

func TestBaseInAFork(t *testing.T) {
	t.Parallel()
	r := newSelfRepo(t)
	r.addRemote("origin", "main")
	r.addRemote("upstream", r.add("theirs"))
	r.Git("branch", "--quiet", "--set-upstream-to", "upstream/main")
	r.add("mine")
	r.wantDiff("", "upstream/main", "mine", "")
	skipIfShort(t)

	r.wantDiff("main", "main", "mine theirs", `1 commit already in "upstream/main"`)
	// Work that is pushed to the fork's main is not merged.
	r.Git("push", "--quiet", "origin", "topic:main")
	r.wantDiff("", "upstream/main", "mine", "")

	// A fork with a life of its own is the base of a branch that does not track upstream.
	r.Git("switch", "--quiet", "--no-track", "--create", "next")
	r.add("next")
	r.wantDiff("", "origin/main", "next", "call again with base upstream/main")
}

func TestBaseIsFetched(t *testing.T) {
	t.Parallel()
	r := newSelfRepo(t)
	r.add("mine")
	r.Git("tag", "v1", "main")
	ci := &selfRepo{Repo: gittest.New(t), t: t}
	ci.Git("remote", "add", "origin", r.Dir)
	ci.Git("fetch", "--quiet", "--no-tags", r.Dir, "topic")
	ci.Git("checkout", "--quiet", "--detach", "FETCH_HEAD")
	selfWant(t, "fetched", ci.wantDiff("main", "main", "mine", "").BaseFetched, true)
	skipIfShort(t)

	for _, base := range []string{"origin/main", "v1"} {
		ci.wantDiff(base, base, "mine", "")
	}
	selfWant(t, "the user's refs", ci.Git("for-each-ref", "refs/heads", "refs/remotes", "refs/tags"), "")
	_, err := ci.w().OpenChange(t.Context(), op.OpenChange{Base: "nowhere"})
	selfRefused(t, err, op.CodeBaseUnknown)
	ci.Git("remote", "set-url", "origin", r.Dir+"-gone")
	_, err = ci.w().OpenChange(t.Context(), op.OpenChange{Base: "main"})
	selfMentions(t, selfRefused(t, err, op.CodeBaseUnknown).Message, "could not be fetched from origin")
}

func TestAShallowCloneIsDeepenedToTheBase(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	r.add("mine", "more")
	r.on("main", func() { r.add("theirs") })
	for name, fetched := range map[string][]string{"only the head": {"topic"}, "the base too": {"topic", "main"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ci := &selfRepo{Repo: gittest.New(t), t: t}
			ci.Git("remote", "add", "origin", r.Dir)
			ci.Git(append([]string{"fetch", "--quiet", "--depth=1", "origin"}, fetched...)...)
			ci.Git("checkout", "--quiet", "--detach", "origin/topic")
			ci.wantDiff("main", "main", "mine more", "was deepened")
		})
	}
}

// stackedRepo is on the branch upper, which has one commit on the two of topic.
func stackedRepo(t *testing.T) *selfRepo {
	t.Parallel()
	r := newSelfRepo(t)
	r.add("low1", "low2")
	r.Git("switch", "--quiet", "--create", "upper")
	r.add("up")
	return r
}

// on does something on another branch, and comes back.
func (r *selfRepo) on(branch string, do func()) {
	r.Git("switch", "--quiet", branch)
	do()
	r.Git("switch", "--quiet", "-")
}

func TestBaseInAStack(t *testing.T) {
	r := stackedRepo(t)
	r.wantDiff("", "topic", "up", `2 commits already in "topic"`)
	skipIfShort(t)
	r.wantDiff("main", "main", "low1 low2 up", "To leave them out, call again with base "+r.Git("rev-parse", "topic")[:12])

	// Neither a backup nor a branch on top is below.
	r.Git("branch", "backup")
	r.add("up2")
	r.wantDiff("", "topic", "up up2", `2 commits already in "topic"`)
	r.on("topic", func() { r.wantDiff("", "main", "low1 low2", "") })

	r.on("topic", func() { r.Git("commit", "--quiet", "--amend", "--message", "Reworded") })
	r.wantDiff("", "topic", "up up2", `2 commits already in "topic"`)

	r.on("main", func() { r.add("later") })
	r.Git("merge", "--quiet", "main")
	r.wantDiff("", "main", "low1 low2 up up2", "No base leaves them out")
}

func TestBaseInAStackThatWasCloned(t *testing.T) {
	skipIfShort(t)
	r := stackedRepo(t)
	r.add("up2")
	r.Git("switch", "--quiet", "--create", "top", "upper~")
	r.add("top")
	r.Git("switch", "--quiet", "main")
	clone := &selfRepo{Repo: gittest.New(t), t: t}
	clone.Git("remote", "add", "origin", r.Dir)
	clone.Git("fetch", "--quiet", "origin")
	clone.Git("switch", "--quiet", "upper")
	clone.wantDiff("", "origin/topic", "up up2", `2 commits already in "origin/topic"`)

	clone.Git("switch", "--quiet", "--create", "new")
	clone.Write("draft", "not committed\n")
	clone.wantDiff("", "upper", "draft", `4 commits already in "upper"`)

	// A CI job's merge commit has the change's own branch for a parent.
	clone.Remove("draft")
	clone.Git("switch", "--quiet", "--detach", "origin/topic")
	clone.add("merge")
	clone.wantDiff("", "origin/main", "low1 low2 merge", "")
}

func TestBaseAfterASquashOrARebase(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, land := range map[string][]string{"squash": {"merge", "--squash", "topic"}, "rebase": {"cherry-pick", "main..topic"}} {
		t.Run(name, func(t *testing.T) {
			r := stackedRepo(t)
			var before string
			r.on("main", func() {
				before = r.add("other")
				r.Git(land...)
				r.Commit("Land")
			})
			r.on("topic", func() { r.wantDiff("", "main", "", `2 commits already squashed or rebased into "main"`) })
			r.Git("branch", "--quiet", "--delete", "--force", "topic")
			r.wantDiff("", "main", "up", `2 commits already squashed or rebased into "main"`)
			r.wantDiff("main", "main", "low1 low2 up", "To leave them out")

			r.on("main", func() {
				r.Git("revert", "--no-commit", before+"..main")
				r.Commit("Revert")
			})
			r.wantDiff("", "main", "low1 low2 up", "")
		})
	}
}

func TestBaseAfterASquashOfABranchThatEndsInAMerge(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	r.add("low")
	r.on("main", func() { r.add("other") })
	r.Git("merge", "--quiet", "main")
	r.on("main", func() {
		r.Git("merge", "--squash", "topic")
		r.Commit("Land")
	})
	r.Write("draft", "not committed\n")
	r.wantDiff("", "main", "draft", `2 commits already squashed or rebased into "main"`)
}
