package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
)

const cleanPacket = `{"packet":{"task_id":7,"review_type":"code-quality","severity":"clean","summary":"Fine."}}`

func TestGate(t *testing.T) {
	enterRepo(t)
	const first, again = `{"hook_event_name":"Stop","stop_hook_active":false}`, `{"stop_hook_active":true}`
	// The steps build on each other.
	for _, tt := range []struct {
		args, stdin    string
		code           int
		stdout, stderr string
	}{
		{args: "gate --hook", stdin: first},
		{args: "gate", code: 2, stderr: "name the task"},
		{args: "gate ../7", code: 2, stderr: "cannot be an id"},
		{args: "gate 7", code: 1, stdout: "code-quality is missing", stderr: "check the id"},
		{args: `call require_reviews {"task":7}`, stdout: "missing"},
		{args: "gate 7 --hook", stdin: first, code: 2, stderr: "code-quality is missing"},
		{args: "gate --hook", stdin: first, code: 2, stderr: "Task 7 is not done"},
		{args: "gate 7 --hook", stdin: again, stdout: `{"systemMessage":"finecomb: task 7 is not done`},
		// Exit 2 for these would block every stop.
		{args: "gate 7 --hook", stdin: "", code: 1, stderr: "the hook's JSON"},
		{args: "gate --tusk 7 --hook", stdin: again, code: 1, stderr: "unknown flag"},
		{args: "gate ../7 --hook", stdin: again, code: 1, stderr: "cannot be an id"},
		{args: "call store_review " + cleanPacket, stdout: `"round":1`},
		{args: "gate 7", stdout: "has passed", stderr: "No base was named"},
		{args: "gate 7 --hook", stdin: first},
	} {
		var stdout, stderr strings.Builder
		code := run(t.Context(), strings.Fields(tt.args), strings.NewReader(tt.stdin), &stdout, &stderr)
		has := func(text, want string) bool { return strings.Contains(text, want) && (want != "" || text == "") }
		if code != tt.code || !has(stdout.String(), tt.stdout) || !has(stderr.String(), tt.stderr) {
			t.Errorf("%s: exit %d\nstdout: %s\nstderr: %s", tt.args, code, &stdout, &stderr)
		}
	}
}

func TestProcessesThatStoreAtOnceGetARoundEach(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	enterRepo(t)
	rounds := make([]int, 20)
	var group errgroup.Group
	for i := range rounds {
		group.Go(func() error {
			out, err := exec.CommandContext(t.Context(), "finecomb", "call", "store_review", cleanPacket).Output()
			rounds[i] = int(gjson.GetBytes(out, "round").Int())
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	for i, round := range slices.Sorted(slices.Values(rounds)) {
		if round != i+1 {
			t.Fatalf("the rounds are %v", rounds)
		}
	}
	if rows := strings.Count(read(t, ".finecomb/tasks/7.reviews.jsonl"), "\n"); rows != len(rounds) {
		t.Errorf("%d reviews are on record", rows)
	}
}
