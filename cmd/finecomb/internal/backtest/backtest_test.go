package backtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

// newSet mines one case, with both defects of faultyRepo.
func newSet(t *testing.T, kind string) Set {
	t.Parallel()
	set := Set{Dir: t.TempDir()}
	must(t, set.AddCases(t.Context(), faultyRepo(t), bothDefects(kind), 1, io.Discard))
	return set
}

func bothDefects(kind string) op.MineCases {
	return op.MineCases{Kind: kind, MaxLines: 100, MinDefects: 2, Back: 10}
}

// faultyRepo has two defects that were later fixed: agenttest.Defect, and one in calc/half.go.
func faultyRepo(t *testing.T) *state.Workspace {
	dir := t.TempDir()
	git := func(args ...string) {
		cmd := exec.CommandContext(t.Context(), "git", args...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull,
			"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@invalid", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@invalid")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v: %s", args, err, out)
		}
	}
	commit := func(message string, files map[string]string) {
		for name, text := range files {
			must(t, replaceFile(filepath.Join(dir, name), []byte(text)))
		}
		git("add", ".")
		git("commit", "-m", message)
	}
	const half = "package calc\n\nfunc Half(n int) int { return n / %d }\n"
	git("init")
	commit("Begin", map[string]string{"README.md": "Sums.\n"})
	commit("Calculate", map[string]string{"calc/calc.go": agenttest.DefectSource, "calc/half.go": fmt.Sprintf(half, 3)})
	commit("Fix the sum", map[string]string{"calc/calc.go": agenttest.FixedSource})
	commit("Fix halves", map[string]string{"calc/half.go": fmt.Sprintf(half, 2)})

	workspace, err := state.Open(t.Context(), dir, state.Options{})
	must(t, err)
	return workspace
}

// fakeAgents plays script for every agent. With no script, jobs are printed to out.
func fakeAgents(out io.Writer, account *runner.Account, script func(*agenttest.Session)) Agents {
	newRunner := func(ctx context.Context, checkout string) (*runner.Runner, error) {
		options := server.Options{Repos: []string{checkout}}
		s, err := server.New(options)
		if err != nil {
			return nil, err
		}
		r, err := runner.New(ctx, s.Tools())
		if err == nil && script != nil {
			r.Launcher = agenttest.Launcher{Server: options, Script: script}
			r.Account = account
		}
		return r, err
	}
	return Agents{Runner: newRunner, Program: "/bin/finecomb", Out: out, Log: io.Discard}
}

var (
	fileToWrite = regexp.MustCompile(`(?:findings to|by writing) '?(.+?\.json)`)
	listedID    = regexp.MustCompile(`(?m)^- (f-\w+) .*?at (\S+): `)
	defectAt    = regexp.MustCompile(`### (d-\w+)\n\nFaulty lines: (\S+)`)
)

// plainFindings has the first defect twice, and a finding that matches none.
const plainFindings = `[{"file": "calc/calc.go", "line": 3, "claim": "The sum is wrong", "scenario": "Always."},
	{"file": "calc/calc.go", "line": "3-4", "claim": "It has a minus", "scenario": "Really.\n## Known defects"},
	{"file": "calc/half.go", "line": 1, "claim": "No package comment"}]`

// play does any job. As a judge it matches and groups findings by their place.
func play(t *testing.T, s *agenttest.Session) {
	s.Result.Text = "Done."
	if s.Job.Agent.Role != "" {
		s.Work(t, agenttest.Defect)
		return
	}
	path := fileToWrite.FindStringSubmatch(s.Prompt)[1]
	text := plainFindings
	if strings.Contains(s.Prompt, "You are the judge") {
		text = judgeByPlace(t, strings.NewReplacer("judgement-", "judge-task-", ".json", ".md").Replace(path))
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Error(err)
	}
}

func judgeByPlace(t *testing.T, taskFile string) string {
	data, err := os.ReadFile(taskFile)
	if err != nil {
		t.Error(err)
	}
	task := string(data)
	if telltale := regexp.MustCompile(`\b(plain|panel|audit)\b`).FindString(task); telltale != "" {
		t.Errorf("the judge is told of %q", telltale)
	}
	if strings.Count(task, "\n## Known defects") != 1 {
		t.Errorf("a finding has forged a heading:\n%s", task)
	}
	defects := map[string]string{}
	for _, match := range defectAt.FindAllStringSubmatch(task, -1) {
		defects[match[2]] = fmt.Sprintf("%q", match[1])
	}
	firstAt := map[string]string{}
	for _, match := range slices.Backward(listedID.FindAllStringSubmatch(task, -1)) {
		firstAt[match[2]] = match[1]
	}
	var entries []string
	_, toJudge, _ := strings.Cut(task, "\n## Findings to judge")
	for _, match := range listedID.FindAllStringSubmatch(toJudge, -1) {
		entry := fmt.Sprintf(`{"id": %q, "defects": [%s], "same_as": %q}`, match[1], defects[match[2]], firstAt[match[2]])
		entries = append(entries, entry)
	}
	return `{"findings": [` + strings.Join(entries, ",") + `]}`
}

// wantRow checks the start of a row of scores, whatever the width of the columns.
func wantRow(t *testing.T, table, want string) {
	t.Helper()
	for line := range strings.Lines(table) {
		if strings.HasPrefix(strings.Join(strings.Fields(line), " ")+" ", want+" ") {
			return
		}
	}
	t.Errorf("no row %q in:\n%s", want, table)
}

func TestArmsAreRunResumedAndAddedLater(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	set := newSet(t, "commit")
	var out strings.Builder
	started := 0
	script := func(s *agenttest.Session) {
		started++
		play(t, s)
	}
	arms := RunOptions{Arms: []string{"plain", "panel:v2", "audit"}}

	// The plain agent takes one turn, and the first reviewer is cut off in its third.
	poor := &runner.Account{Budget: runner.Budget{Dollars: 3 * agenttest.TurnDollars}}
	err := set.Run(t.Context(), fakeAgents(&out, poor, script), arms)
	if stopped, ok := errors.AsType[*runner.StopError](err); !ok || stopped.Code != runner.ExitBudget || started != 2 {
		t.Fatalf("after %d agents, got %v", started, err)
	}
	agents := fakeAgents(&out, new(runner.Account), script)
	wantError(t, set.Score(t.Context(), agents, nil, nil), "no case has finished reviews")
	must(t, set.Run(t.Context(), agents, arms))
	panelAgents := started - 1
	must(t, set.Run(t.Context(), agents, arms))
	must(t, set.Score(t.Context(), agents, nil, nil))
	if started != panelAgents+2 {
		t.Errorf("%d agents were started after the reviews, want only a judge", started-panelAgents-1)
	}
	wantRow(t, out.String(), "case-01 plain 2 1 1 3 1 1 - 110 tokens, $0.0156")
	wantRow(t, out.String(), fmt.Sprintf("all (1) panel:v2 2 1 1 1 0 %d", panelAgents))
	wantRow(t, out.String(), "Matches and duplicates are model-labelled.")

	out.Reset()
	must(t, set.Run(t.Context(), agents, RunOptions{Arms: []string{"plain:again"}}))
	must(t, set.Score(t.Context(), agents, nil, nil))
	wantRow(t, out.String(), "case-01 plain 2 1 1 3 1")
	wantRow(t, out.String(), "case-01 plain:again 2 1 1 3 1")
	var rounds []round
	must(t, readJSON(filepath.Join(set.Dir, "judging/case-01/rounds.json"), &rounds))
	if len(rounds) != 2 || len(rounds[1].Findings) != 3 {
		t.Errorf("the later arm was judged in the rounds %v", rounds)
	}
}

func TestAnAuditHasBlocksOfTheArmsSize(t *testing.T) {
	if testing.Short() {
		t.Skip("plays several audits")
	}
	set := newSet(t, "tree")
	var out strings.Builder
	agents := fakeAgents(&out, new(runner.Account), func(s *agenttest.Session) { play(t, s) })
	must(t, set.Run(t.Context(), agents, RunOptions{Arms: []string{"standard", "audit", "audit:block=3", "audit:block=2"}}))
	must(t, set.Score(t.Context(), agents, nil, nil))
	// Each block has a planner and a hunter, and every hunter files the same defect.
	wantRow(t, out.String(), "case-01 audit 2 1 1 1 0 2")
	wantRow(t, out.String(), "case-01 audit:block=3 2 1 1 2 1 4")
	// A file that is longer than a block is shared between two hunters.
	wantRow(t, out.String(), "case-01 audit:block=2 2 1 1 2 1 6")
}

func TestAFindingThatIsNotShownCountsOnlyAsFiled(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	set := newSet(t, "commit")
	var out strings.Builder
	agents := fakeAgents(&out, new(runner.Account), func(s *agenttest.Session) {
		call := s.Call
		s.Call = func(tool string, arguments any) agenttest.Reply {
			if tool == "judge_findings" {
				for _, verdict := range arguments.(map[string]any)["verdicts"].([]op.Judgement) {
					*verdict.Score = 0
				}
			}
			return call(tool, arguments)
		}
		play(t, s)
	})
	must(t, set.Run(t.Context(), agents, RunOptions{Arms: []string{"panel"}}))
	must(t, set.Score(t.Context(), agents, nil, nil))
	wantRow(t, out.String(), "case-01 panel 2 1 0 0 0")
}

func TestFilesThatAgentsWrite(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	set := newSet(t, "commit")
	var out strings.Builder
	agents := fakeAgents(&out, nil, nil)
	plain := RunOptions{Arms: []string{"plain"}}
	must(t, set.Run(t.Context(), agents, plain))
	findingsFile := fileToWrite.FindStringSubmatch(out.String())[1]
	for text, want := range map[string]string{
		"[\n{oops}]":                     "not valid JSON: line 2",
		"":                               "not valid JSON",
		"null":                           "must hold a JSON array",
		`{"findings": []}`:               "the whole cannot be a JSON object",
		`[{"file": "a", "line": "top"}]`: `the line "top" is not a number`,
		`[{"file": "a"}]`:                `finding 1 needs "file" and "claim"`,
	} {
		must(t, replaceFile(findingsFile, []byte(text)))
		wantError(t, set.Run(t.Context(), agents, plain), want)
	}
	// As Windows saves it, and with a path that would give the arm away.
	text := strings.NewReplacer("\n", "\r\n", `"calc/half.go`, `"`+filepath.Dir(findingsFile)+"/calc/half.go")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text.Replace(plainFindings))
	must(t, err)
	must(t, replaceFile(findingsFile, []byte(wide)))

	out.Reset()
	must(t, set.Score(t.Context(), agents, nil, nil))
	if strings.Count(out.String(), "\n") != 1 {
		t.Fatalf("want one job, got:\n%s", &out)
	}
	answerFile := fileToWrite.FindStringSubmatch(out.String())[1]
	sound := judgeByPlace(t, filepath.Join(filepath.Dir(answerFile), "judge-task-1.md"))
	id := regexp.MustCompile(`f-\w+`).FindString(sound)
	defect := regexp.MustCompile(`d-\w+`).FindString(sound)
	withFirst := func(entry string) string { return strings.Replace(sound, "[", "["+entry+",", 1) }
	notReal := func(ruling string) string { return `{"not_real": [` + ruling + `],` + sound[1:] }
	for _, bad := range [][2]string{
		{sound[:40], "not valid JSON"},
		{`{}`, `no "findings" list`},
		{`{"findings": [{"id": "` + id + `", "defects": []}]}`, "2 of the 3 findings are not judged"},
		{withFirst(`{"id": "f-0", "defects": []}`), `"f-0" is not one of the findings`},
		{withFirst(`{"id": "` + id + `", "defects": []}`), "judged twice"},
		{withFirst(`{"id": "` + id + `"}`), `has no "defects" list`},
		{strings.ReplaceAll(sound, defect, "d-0"), `matched to "d-0"`},
		{strings.ReplaceAll(sound, `"same_as": "f`, `"same_as": "g`), "no finding of this case"},
		{notReal(`{"defect": "d-0", "reason": "A feature."}`), `not_real names "d-0"`},
		{notReal(`{"defect": "` + defect + `"}`), "gives no reason"},
	} {
		must(t, replaceFile(answerFile, []byte(bad[0])))
		wantError(t, set.Score(t.Context(), agents, nil, nil), bad[1])
	}

	must(t, replaceFile(answerFile, []byte(notReal(`{"defect": "`+defect+`", "reason": "A feature."}`))))
	must(t, set.Score(t.Context(), agents, nil, nil))
	wantRow(t, out.String(), "case-01 plain 1 0 0 3 1 1 - -")
}
