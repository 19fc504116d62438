package main

import (
	"testing"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

// newPullRequests opens two pull requests: 1 has the defect, and 2 is sound.
func newPullRequests(t *testing.T) (*reviewRepo, *githubtest.Server) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	hub := githubtest.New(t)
	t.Setenv("GITHUB_API_URL", hub.APIURL)
	r := &reviewRepo{t: t, dir: t.TempDir()}
	r.script = r.honest
	r.git("init --quiet --template= --initial-branch=main")
	r.git("remote add origin " + hub.CloneURL)
	for _, file := range [][2]string{{"go.mod", "module calc\n"}, {"notes.txt", "Sums.\n"}, {agenttest.Defect.File, agenttest.DefectSource}} {
		r.write(file[0], file[1])
		r.git("add .")
		r.git("commit --quiet --message change")
	}
	r.git("push --quiet " + hub.Dir + " HEAD~2:refs/heads/main HEAD~:refs/heads/sound HEAD:refs/heads/flawed")
	hub.OpenPull("main", "flawed", "Add sums", "", "author")
	hub.OpenPull("main", "sound", "Add notes", "", "author")
	return r, hub
}

func TestReviewOfAPullRequestPostsNothing(t *testing.T) {
	r, hub := newPullRequests(t)
	t.Setenv("GH_TOKEN", githubtest.AppToken)
	r.git("reset --quiet --hard HEAD~2")
	r.review("1", exitFindings, op.RoleReviewer, op.RoleVerify)
	r.wantText(r.stdout, "pull/1", "calc/calc.go:3", agenttest.Defect.Claim)
	r.review("#1 --json", exitFindings)
	r.wantJSON("[source,findings.#.severity]", `["pr-head",["high"]]`)
	r.review("2", 0, op.RoleReviewer)
	r.review("1 --fix", 2) // it is not checked out
	r.review("9", 2)
	if posted := append(hub.Posted(1), hub.Posted(2)...); len(posted) > 0 {
		t.Errorf("posted is %+v", posted)
	}
}

func TestReviewPostsAComment(t *testing.T) {
	r, hub := newPullRequests(t)
	t.Setenv("GH_TOKEN", githubtest.ReadToken)
	r.review("1 --post --since-last", 2, op.RoleReviewer, op.RoleVerify)
	r.wantText(r.stdout, agenttest.Defect.Claim)
	r.wantText(r.stderr, "pull-requests: write")
	r.review("1 --post --since-last --json", 2)
	r.wantJSON("[refusals.#,findings.#]", "[1,1]")

	t.Setenv("GH_TOKEN", githubtest.AppToken)
	r.review("1 --post --since-last", exitFindings)
	r.review("1 --post --since-last", exitFindings)
	posted := hub.Posted(1)
	if len(posted) != 1 || len(posted[0].Comments) != 1 {
		t.Fatalf("posted is %+v", posted)
	}
	r.wantText(r.stdout, posted[0].URL)

	r.review("2 --post", 0, op.RoleReviewer)
	if posted := hub.Posted(2); len(posted) != 1 || posted[0].Event != "COMMENT" {
		t.Errorf("posted on a sound change is %+v", posted)
	}

	for _, args := range [][]string{{"--post"}, {"HEAD", "--post"}, {"1", "--post", "--fix"}} {
		says(t, spawn(t, 2, append([]string{"review"}, args...)...), "--post needs a pull request")
	}
}
