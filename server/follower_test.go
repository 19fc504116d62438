package server_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

// A follower knows nothing of the workflow. It takes the first step of next,
// and fills in needs from what the server has shown it.
type follower struct {
	dir  string
	call func(tool string, arguments any) (string, error)
	git  func(args ...string) string
	// plant makes each hunter file a finding; failFixes is how many fixes are
	// judged not fixed before the others hold.
	plant     bool
	failFixes int

	served string
	// taken lists the steps as "actor tool".
	taken []string
}

// finish follows next until it is empty. It uses each write's next, and asks
// status only when the result was plain text or a worker's own.
func (f *follower) finish() error {
	var step gjson.Result
	for range 400 {
		if !step.Exists() {
			status, err := f.call("status", op.Status{})
			if err != nil {
				return err
			}
			if step = gjson.Get(status, "next.0"); !step.Exists() {
				return nil
			}
		}
		text, err := f.take(step)
		if err != nil {
			return fmt.Errorf("%w\nafter: %s", err, strings.Join(f.taken, ", "))
		}
		if step = (gjson.Result{}); gjson.Valid(text) {
			step = gjson.Get(text, "next.0")
		}
	}
	return fmt.Errorf("next goes in circles: %s", strings.Join(f.taken[380:], ", "))
}

func (f *follower) take(step gjson.Result) (string, error) {
	tool := step.Get("tool").Str
	f.taken = append(f.taken, step.Get("actor").Str+" "+tool)
	arguments, _ := step.Get("arguments").Value().(map[string]any)
	for _, need := range step.Get("needs").Array() {
		arguments[need.Str] = f.supply(need.Str, step)
	}
	text, err := f.call(tool, arguments)
	if tool == "read_source" {
		f.served = text
	}
	return text, err
}

var (
	servedLine = regexp.MustCompile(`(?m)^=== (.+) \(\d+ lines?\)\n(\d+)\t(.+)$`)
	namedID    = regexp.MustCompile(`\w+[.-]\d+`)
)

func (f *follower) supply(need string, step gjson.Result) any {
	switch need {
	case "hypotheses":
		return []string{"The first line is wrong.", "The last line is wrong."}
	case "findings":
		list := []op.ReportedFinding{}
		if m := servedLine.FindStringSubmatch(f.served); f.plant && m != nil {
			list = append(list, op.ReportedFinding{File: m[1], Line: must(strconv.Atoi(m[2])), Snippet: m[3], Severity: op.High, Claim: "Wrong", Scenario: "It fails."})
		}
		return list
	case "verdicts":
		return f.verdicts(step)
	case "commit":
		listed := must(f.call("list_findings", op.ListFindings{IDs: []string{step.Get("arguments.ids.0").Str}}))
		name := gjson.Get(listed, "findings.0.file").Str
		path := filepath.Join(f.dir, name)
		if err := os.WriteFile(path, append([]byte("fixed "), must(os.ReadFile(path))...), 0o644); err != nil {
			panic(err)
		}
		f.git("commit", "--quiet", "--message", "Fix "+name, "--", name)
		return f.git("rev-parse", "HEAD")
	}
	return "Some words for " + need + ", long enough for a manifest to say something."
}

func (f *follower) verdicts(step gjson.Result) []map[string]string {
	verdict := "refuted"
	if step.Get("tool").Str == "judge_findings" {
		brief := must(f.call("briefing", op.Briefing{Assignment: step.Get("arguments.assignment").Str}))
		switch {
		case !strings.Contains(brief, "`not_fixed`"):
			verdict = "confirmed"
		case f.failFixes > 0:
			verdict, f.failFixes = "not_fixed", f.failFixes-1
		default:
			verdict = "holds"
		}
	}
	var list []map[string]string
	for _, id := range namedID.FindAllString(step.Get("why").Str, -1) {
		list = append(list, map[string]string{"id": id, "verdict": verdict, "evidence": "Tried it."})
	}
	return list
}

// recordOf returns the record's files, by path.
func recordOf(dir string) map[string]string {
	files := map[string]string{}
	for _, record := range []string{"docs/review", "docs/features", ".finecomb"} {
		// Before set-up there is no record, which is an empty one here.
		_ = fs.WalkDir(os.DirFS(dir), record, func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.Type().IsRegular() {
				files[path] = string(must(os.ReadFile(filepath.Join(dir, path))))
			}
			return err
		})
	}
	return files
}

var random = regexp.MustCompile(`\ba[0-9a-f]{12}\b|\b[0-9a-f]{40}\b`)

// auditByFollowing audits three directories, and returns the steps and the
// record without its random ids.
func auditByFollowing(t *testing.T, restart bool) (steps, record []string) {
	dir := newRepo(t)
	for _, name := range []string{"api", "web"} {
		if err := os.Mkdir(filepath.Join(dir, name), 0o755); err != nil {
			t.Fatal(err)
		}
		commit(t, dir, name+"/main.txt", numbered(name+" line %d\n", 45))
	}
	opts := server.Options{Repos: []string{dir}, Now: func() time.Time { return time.Date(2026, 9, 24, 7, 0, 0, 0, time.UTC) }}
	a := connect(t, opts)
	a.do(op.Setup{ReadableLines: 50})
	f := &follower{dir: dir, plant: true, failFixes: 2, git: func(args ...string) string { return git(t, dir, args...) }}
	f.call = func(tool string, arguments any) (string, error) {
		if restart {
			if err := a.Close(); err != nil {
				return "", err
			}
			a = connect(t, opts)
		}
		text, refused := a.send(tool, arguments)
		if refused {
			return "", fmt.Errorf("%s was refused: %s", tool, text)
		}
		return text, nil
	}
	if err := f.finish(); err != nil {
		t.Fatal(err)
	}
	if check := a.do(op.Check{}); !check.Get("complete").Bool() {
		t.Errorf("next is empty, but check says %s", check.Raw)
	}
	if got := a.do(op.ListFindings{}).Get("findings.#.status").Raw; got != `["fixed","fixed","fixed"]` {
		t.Errorf("the findings ended as %s", got)
	}
	for path, text := range recordOf(dir) {
		record = append(record, random.ReplaceAllString(path+"\n"+text, "ID"))
	}
	slices.Sort(record)
	return f.taken, record
}

func TestFollowingNextFinishesAnAudit(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	steps, record := auditByFollowing(t, false)
	for want, n := range map[string]int{
		"lead setup": 1, "person define_blocks": 1, "person prompt_for_role": 2, "person decide": 1,
		"worker set_finding": 5, "lead set_status": 6,
	} {
		if got := len(slices.DeleteFunc(slices.Clone(steps), func(s string) bool { return s != want })); got != n {
			t.Errorf("%q was taken %d times, want %d: %v", want, got, n, steps)
		}
	}
	restartedSteps, restartedRecord := auditByFollowing(t, true)
	if !slices.Equal(steps, restartedSteps) {
		t.Errorf("restarting the server changed the steps:\n%v\n%v", steps, restartedSteps)
	}
	if !slices.Equal(record, restartedRecord) {
		t.Errorf("restarting the server changed the record:\n%v\n%v", record, restartedRecord)
	}
}
