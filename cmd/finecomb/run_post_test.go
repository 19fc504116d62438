package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

// The reviewer's work is done through `call`, so run starts no agent: it goes on with that run.
func TestRunPostsOnlyWithPost(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	enterRepo(t)
	hub := githubtest.New(t)
	t.Setenv("GITHUB_API_URL", hub.APIURL)
	t.Setenv("GH_TOKEN", githubtest.ReadToken)
	if err := os.WriteFile("calc.go", []byte(agenttest.DefectSource), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"add", "."},
		{"-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Add sums"},
		{"remote", "add", "origin", hub.CloneURL},
		{"push", "--quiet", hub.Dir, "HEAD~:refs/heads/main", "HEAD:refs/heads/topic"},
	} {
		if out, err := exec.CommandContext(t.Context(), "git", args...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	hub.OpenPull("main", "topic", "Add sums", "", "author")

	call := func(tool string, arguments any) agenttest.Reply {
		encoded, _ := json.Marshal(arguments) // the call would be refused
		var out strings.Builder
		code := run(t.Context(), []string{"call", tool, string(encoded)}, nil, &out, &out)
		return agenttest.Reply{Text: out.String(), IsError: code != 0}
	}
	opened := call("open_change", op.OpenChange{Mode: op.ModeReview, PR: "1", Depth: op.DepthQuick})
	defect := agenttest.Defect
	defect.File = "calc.go"
	agenttest.Worker{Prompt: opened.Get("assignments.0.dispatch").Str, Call: call}.Work(t, defect)

	const command = "run --change 1 --depth quick --program git"
	posting := strings.Fields(command + " --post")
	says(t, spawn(t, 5, strings.Fields(command)...), "pass --post")
	says(t, spawn(t, 2, posting...), "pull-requests: write")
	if n := len(hub.Posted(1)); n != 0 {
		t.Fatalf("%d reviews are posted", n)
	}

	t.Setenv("GH_TOKEN", githubtest.AppToken)
	out := spawn(t, 0, posting...)
	posted := hub.Posted(1)
	if len(posted) != 1 || len(posted[0].Comments) != 1 {
		t.Fatalf("posted is %+v", posted)
	}
	says(t, out, "commented "+posted[0].URL)
	says(t, posted[0].Comments[0].Body, defect.Claim)
}
