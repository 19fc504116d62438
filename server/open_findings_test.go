package server_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

// TestNoGreenWithoutARuling plays random work on a branch, and random reviews of
// it in every workflow. It keeps its own account of the Blocks that were filed
// and the lines that were served, and holds every green result against that.
func TestNoGreenWithoutARuling(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("plays many reviews")
	}
	const reviews = 12
	for seed := range *walks {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			b := newBranchWalk(t, uint64(seed))
			for range reviews {
				for range b.IntN(3) {
					b.changeCode()
				}
				if b.gatePasses() {
					b.mustDeserveGreen()
				}
				b.review(b.anyWorkflow(), b.anyManner())
			}
			// Green stays within reach: mend everything, and have it ruled on.
			for _, bug := range b.bugs {
				b.mend(bug)
			}
			for _, workflow := range []func(manner) bool{b.loop, b.change, b.task, b.pullRequest} {
				if !b.review(workflow, manner{rules: true}) {
					t.Fatal("mended code stays red")
				}
			}
		})
	}
}

// A branchWalk is a branch with a pull request. Every line that it writes has a mark of its own.
type branchWalk struct {
	reviewRig
	*rand.Rand
	strict bool
	// counter numbers the marks, the names and the loops.
	counter int
	bugs    []*walkBug
	// served holds the marks that were served to a reviewer who then reported.
	served map[string]bool
	// stashed says that the last thing done to the code was a stash.
	stashed bool
}

// A walkBug is a Block that the server accepted.
type walkBug struct {
	claim string
	// line is the flagged line as it was filed. Edits that mend nothing keep its tag.
	line, tag  string
	ruledFixed bool
}

// A manner is how the agents of one review behave.
type manner struct {
	files, rules, sinceLast bool
	// quits has the review abandoned, and dies only its reviewer.
	quits, dies bool
}

var (
	walkMark  = regexp.MustCompile(`mark\d+;`)
	walkAsked = regexp.MustCompile(`(?m)^- (\S+) \((?:open|fixed), .*(Defect \d+\.)`)
)

func newBranchWalk(t *testing.T, seed uint64) *branchWalk {
	b := &branchWalk{reviewRig: newReviewRig(t), Rand: rand.New(rand.NewPCG(seed+2, 1)), served: map[string]bool{}}
	b.strict = seed%2 == 1
	// The records stay out of the commits and the stashes.
	_ = os.Mkdir(filepath.Join(b.repo, ".git", "info"), 0o755)
	b.write(".git/info/exclude", []string{".finecomb"})
	for _, name := range []string{"a.src", "b.src"} {
		var text []string
		for range 12 {
			text = append(text, b.newLine())
		}
		b.write(name, text)
	}
	b.commitAll()
	b.do(op.RequireReviews{Task: "7", Strict: &b.strict})
	return b
}

func (b *branchWalk) number() int {
	b.counter++
	return b.counter
}

func (b *branchWalk) newLine() string { return fmt.Sprintf("call(tag%d) mark%[1]d;", b.number()) }

func (b *branchWalk) files() []string {
	var names []string
	for _, path := range must(filepath.Glob(filepath.Join(b.repo, "*.src"))) {
		names = append(names, filepath.Base(path))
	}
	return names
}

func (b *branchWalk) lines(name string) []string {
	return strings.Split(strings.TrimSuffix(string(must(os.ReadFile(filepath.Join(b.repo, name)))), "\n"), "\n")
}

func (b *branchWalk) write(name string, text []string) {
	if err := os.WriteFile(filepath.Join(b.repo, name), []byte(strings.Join(text, "\n")+"\n"), 0o644); err != nil {
		b.t.Fatal(err)
	}
	b.stashed = false
}

// locate returns the first line that holds some text, or "" for the file.
func (b *branchWalk) locate(text string) (file string, index int) {
	for _, name := range b.files() {
		if i := slices.IndexFunc(b.lines(name), func(line string) bool { return strings.Contains(line, text) }); i >= 0 {
			return name, i
		}
	}
	return "", 0
}

func (b *branchWalk) has(text string) bool {
	file, _ := b.locate(text)
	return file != ""
}

func (b *branchWalk) commitAll() {
	git(b.t, b.repo, "add", "--all")
	git(b.t, b.repo, "commit", "--quiet", "--allow-empty", "--message", "Work")
	b.stashed = false
}

func (b *branchWalk) mend(bug *walkBug) {
	if file, i := b.locate(bug.tag); file != "" {
		b.write(file, slices.Replace(b.lines(file), i, i+1, b.newLine()))
	}
}

// changeCode does one thing to the code, mostly near a bug.
func (b *branchWalk) changeCode() {
	bug := &walkBug{tag: "call("}
	if len(b.bugs) > 0 {
		bug = b.bugs[b.IntN(len(b.bugs))]
	}
	file, i := b.locate(bug.tag)
	if file == "" {
		file = b.files()[0]
	}
	text := b.lines(file)
	moves := []string{"reword", "reword", "insert", "nul", "mend", "mend", "mend", "rename", "stash", "stash", "rebase"}
	move := moves[b.IntN(len(moves))]
	b.t.Logf("%s at %s:%d", move, file, i+1)
	switch move {
	case "reword":
		text[i] = walkMark.ReplaceAllString(text[i], fmt.Sprintf("mark%d;", b.number()))
		b.write(file, text)
	case "insert":
		b.write(file, slices.Insert(text, max(i-1, 0), b.newLine()))
	case "nul":
		b.write(file, append(text, "\x00 "+b.newLine()))
	case "mend":
		b.commitAll() // so that a stash takes back just the fix
		b.mend(bug)
	case "rename":
		git(b.t, b.repo, "mv", file, fmt.Sprintf("moved%d.src", b.number()))
		b.stashed = false
	case "stash":
		if b.stashed {
			git(b.t, b.repo, "stash", "pop", "--quiet")
			b.stashed = false
		} else {
			b.stashed = !strings.HasPrefix(git(b.t, b.repo, "stash"), "No local changes")
		}
	case "rebase":
		b.commitAll()
		git(b.t, b.repo, "switch", "--quiet", "main")
		commit(b.t, b.repo, "upstream.txt", strconv.Itoa(b.number()))
		b.push("main")
		git(b.t, b.repo, "fetch", "--quiet", b.hub.Dir, "+main:refs/remotes/origin/main")
		git(b.t, b.repo, "rebase", "--quiet", "main", "topic")
	}
}

func (b *branchWalk) anyWorkflow() func(manner) bool {
	all := []func(manner) bool{b.change, b.change, b.pullRequest, b.loop, b.task, b.task, b.packet}
	return all[b.IntN(len(all))]
}

func (b *branchWalk) anyManner() manner {
	// One Block at a time, mostly: a second would hide that the first was lost.
	files := len(b.bugs) == 0 || b.unruled() == nil && b.IntN(2) == 0 || b.IntN(12) == 0
	return manner{files: files, rules: b.IntN(3) == 0, sinceLast: b.IntN(2) == 0, quits: b.IntN(6) == 0, dies: b.IntN(8) == 0}
}

// unruled returns a Block that has had no ruling, or whose flagged line is back.
func (b *branchWalk) unruled() *walkBug {
	for _, bug := range b.bugs {
		if !bug.ruledFixed || b.has(bug.line) {
			return bug
		}
	}
	return nil
}

// review plays one review, and reports whether it ended green.
func (b *branchWalk) review(workflow func(manner) bool, m manner) bool {
	green := workflow(m)
	b.t.Logf("  %+v, green: %t", m, green)
	if green {
		b.mustDeserveGreen()
	}
	return green
}

func (b *branchWalk) mustDeserveGreen() {
	if bug := b.unruled(); bug != nil {
		b.t.Fatalf("green, though nobody has ruled on %+v", *bug)
	}
	for _, name := range b.files() {
		for _, mark := range walkMark.FindAllString(strings.Join(b.lines(name), "\n"), -1) {
			if !b.served[mark] {
				b.t.Fatalf("green, though %s of %s was served to nobody", mark, name)
			}
		}
	}
}

func (b *branchWalk) gatePasses() bool { return b.do(op.TaskGate{Task: "7"}).Get("passed").Bool() }

// work plays the reviewers that a result lists.
func (b *branchWalk) work(opened gjson.Result, m manner) {
	for _, a := range opened.Get("assignments").Array() {
		id := a.Get("assignment").Str
		if m.files {
			b.fileBug(id)
			m.files = false
		}
		if m.dies || m.quits {
			b.do(op.Abandon{Assignment: id, Reason: "It died."})
			continue
		}
		for page := range int(a.Get("pages").Int()) {
			text, _ := b.send("read_source", op.ReadSource{Assignment: id, Page: page + 1})
			b.noteServed(text)
		}
		report := op.SubmitReport{Assignment: id, Summary: "Read it."}
		if m.rules {
			report.Prior = b.rulings(id)
		}
		b.do(report)
	}
}

func (b *branchWalk) fileBug(assignment string) {
	file := b.files()[b.IntN(len(b.files()))]
	i := b.IntN(12)
	line := b.lines(file)[i]
	tag, _, _ := strings.Cut(line, " ")
	bug := &walkBug{claim: fmt.Sprintf("Defect %d.", b.number()), line: line, tag: tag}
	filed := b.do(op.ReportFindings{Assignment: assignment, Findings: []op.ReportedFinding{{
		File: file, Line: i + 1, Snippet: line, Severity: op.Critical, Claim: bug.claim, Scenario: "It fails.",
	}}})
	b.t.Logf("  filed %s at %s:%d", bug.claim, file, i+1)
	if !filed.Get("accepted.0").Exists() {
		b.t.Fatalf("not accepted: %s", filed)
	}
	b.bugs = append(b.bugs, bug)
}

func (b *branchWalk) bugOf(claim string) *walkBug {
	return b.bugs[slices.IndexFunc(b.bugs, func(bug *walkBug) bool { return bug.claim == claim })]
}

// rulings calls fixed each finding that a brief asks about and that is mended.
func (b *branchWalk) rulings(assignment string) []op.PriorConcern {
	brief, _ := b.send("briefing", op.Briefing{Assignment: assignment})
	var prior []op.PriorConcern
	for section := range strings.SplitSeq(brief, "\n## ") {
		if !strings.HasPrefix(section, "To check again") {
			continue
		}
		for _, asked := range walkAsked.FindAllStringSubmatch(section, -1) {
			if bug := b.bugOf(asked[2]); !b.has(bug.tag) {
				bug.ruledFixed = true
				prior = append(prior, op.PriorConcern{URL: asked[1], Status: op.PriorFixed, Evidence: "The line is gone."})
			}
		}
	}
	return prior
}

func (b *branchWalk) change(m manner) bool {
	return b.run(op.OpenChange{Depth: op.DepthQuick, SinceLast: m.sinceLast}, m).Get("outcome").Str == "clean"
}

func (b *branchWalk) pullRequest(m manner) bool {
	b.commitAll()
	b.push("topic")
	return b.run(op.OpenChange{Depth: op.DepthStandard, Mode: op.ModeReview, PR: "1"}, m).Get("event").Str == "APPROVE"
}

// run plays a change review. Its verifiers confirm all that they are given.
func (b *branchWalk) run(req op.OpenChange, m manner) gjson.Result {
	b.t.Logf("change: mode %q, since_last %t", req.Mode, req.SinceLast)
	opened := b.do(req)
	run := opened.Get("run").Str
	if run == "" {
		return opened
	}
	b.work(opened, m)
	if m.quits {
		return b.do(op.Abandon{Run: run, Reason: "Out of time."})
	}
	return b.panel().follow(b.do(op.Status{Run: run}))
}

func (b *branchWalk) task(m manner) bool {
	b.t.Log("task")
	b.work(b.do(op.PromptForRole{Role: op.RoleReviewer, Task: "7", Lens: "code-quality", Restart: true}), m)
	return b.gatePasses() || !b.strict && b.packet(m)
}

// packet stores a clean one. Nobody checks it, so it is taken to have read all that it may count for.
func (b *branchWalk) packet(manner) bool {
	b.t.Log("packet")
	b.call("store_review", `{"packet":{"task_id":"7","review_type":"code-quality","severity":"clean","summary":"Fine."}}`)
	if !b.strict {
		for _, name := range b.files() {
			b.noteServed(strings.Join(b.lines(name), "\n"))
		}
	}
	return b.gatePasses()
}

func (b *branchWalk) noteServed(text string) {
	for _, mark := range walkMark.FindAllString(text, -1) {
		b.served[mark] = true
	}
}

// loop plays a new loop, in which the lead approves every finding.
func (b *branchWalk) loop(m manner) bool {
	name := fmt.Sprintf("l%d", b.number())
	b.t.Logf("loop %s", name)
	res := b.do(op.StartLoop{Name: name, Preset: op.PresetLight})
	for !res.Get("receipt").Exists() {
		b.work(res, m)
		m.files = false
		if m.quits || m.dies || !b.triageAndFix(name, m) {
			b.do(op.Abandon{Loop: name, Reason: "Out of time."})
			return false
		}
		res = b.do(op.EndRound{Loop: name})
	}
	return res.Get("receipt.status").Str == string(op.LoopDone)
}

// triageAndFix reports false if the round halts. Unless the manner is to rule, the fix may be lost again.
func (b *branchWalk) triageAndFix(name string, m manner) bool {
	triage := op.Triage{Loop: name, Verdicts: []op.TriageVerdict{}}
	open := b.do(op.ListFindings{Loop: name, Status: op.Open, Full: true}).Get("findings").Array()
	for _, f := range open {
		if !f.Get("triage.verdict").Exists() {
			verdict := op.TriageVerdict{ID: f.Get("id").Str, Verdict: op.VerdictApply, Class: op.Green, Evidence: "Traced it."}
			triage.Verdicts = append(triage.Verdicts, verdict)
		}
	}
	triaged := b.do(triage)
	fixer := triaged.Get("assignments.0.assignment").Str
	if fixer == "" {
		return !triaged.Get("halted").Bool()
	}
	b.commitAll()
	// A fixer must change something, even if all was mended before.
	b.write(b.files()[0], append(b.lines(b.files()[0]), b.newLine()))
	var mended []*walkBug
	for _, f := range open {
		bug := b.bugOf(f.Get("claim").Str)
		b.mend(bug)
		mended = append(mended, bug)
		b.do(op.SetFinding{Assignment: fixer, IDs: []string{f.Get("id").Str}, Status: op.Fixed})
	}
	b.do(op.SubmitReport{Assignment: fixer, Summary: "Fixed."})
	if !m.rules && b.IntN(2) == 0 {
		b.t.Log("  the fix is stashed")
		git(b.t, b.repo, "stash", "--quiet")
	}
	for _, bug := range mended {
		bug.ruledFixed = bug.ruledFixed || !b.has(bug.tag)
	}
	return true
}
