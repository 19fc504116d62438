package agenttest

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

// Defect is a finding for tests to file, on a file that holds [DefectSource].
var Defect = op.ReportedFinding{
	File: "calc/calc.go", Line: 3, Snippet: "func Add(a, b int) int { return a - b }", Severity: op.High,
	Claim: "Add subtracts", Scenario: "Add(2, 1) returns 1.",
}

// The file of [Defect], before and after its fix.
const (
	DefectSource = "package calc\n\nfunc Add(a, b int) int { return a - b }\n"
	FixedSource  = "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
)

// filler stands for whatever prose a tool asks for.
const filler = "Some words from a script, long enough to say something."

// maxSubmits bounds how often a worker tries to have its report accepted.
const maxSubmits = 20

var (
	dispatchPattern = regexp.MustCompile(`role (\w+), on .*?\{"assignment":"([\w-]+)"\}`)
	// idPattern finds the ids of findings and hypotheses in the text of a step.
	idPattern = regexp.MustCompile(`[\w-]+[.-]\d+\b`)
)

// A Reply is what an agent is shown of a tool call.
type Reply struct {
	Text    string
	IsError bool
}

// Get reads a gjson path in the reply.
func (r Reply) Get(path string) gjson.Result { return gjson.Get(r.Text, path) }

// A Worker does an assignment without a model, knowing only its prompt and what the tools reply.
type Worker struct {
	Prompt string
	// Call calls one of finecomb's tools, with arguments that encode as JSON.
	Call func(tool string, arguments any) Reply
}

// Assignment returns what the prompt dispatches, if it dispatches anything.
func (w Worker) Assignment() (id string, role op.Role) {
	match := dispatchPattern.FindStringSubmatch(w.Prompt)
	if match == nil {
		return "", ""
	}
	return match[2], op.Role(match[1])
}

// Work completes the assignment: it submits its report, and does whatever that is
// refused for. A hunter or a reviewer files findings first. A verifier upholds
// every finding, and a fixer must have committed its fix.
func (w Worker) Work(t testing.TB, findings ...op.ReportedFinding) {
	id, role := w.Assignment()
	calls := []op.Request{op.Briefing{Assignment: id}}
	if role == op.RoleHunter || role == op.RoleReviewer {
		calls = append(calls, op.ReportFindings{Assignment: id, Findings: append([]op.ReportedFinding{}, findings...)})
	}
	for _, call := range calls {
		reply := w.Call(call.Tool(), call)
		if reply.IsError || reply.Get("refused.0").Exists() {
			t.Errorf("%s: %s: %s", role, call.Tool(), reply.Text)
			return
		}
	}

	report := op.SubmitReport{Assignment: id, Summary: filler, CoverageLimits: filler, Acceptance: filler}
	var reply Reply
	for range maxSubmits {
		reply = w.Call(report.Tool(), report)
		if !reply.IsError {
			return
		}
		fix := reply.Get("refusals.0.fix")
		if !fix.Exists() {
			break
		}
		reply = w.Take(fix)
		if reply.IsError {
			break
		}
		if fix.Get("tool").Str == report.Tool() {
			return
		}
	}
	t.Errorf("%s could not submit: %s", role, reply.Text)
}

// Take makes a step's call, and makes up the arguments that it needs.
func (w Worker) Take(step gjson.Result) Reply {
	arguments, _ := step.Get("arguments").Value().(map[string]any)
	for _, need := range step.Get("needs").Array() {
		switch need.Str {
		case "hypotheses":
			arguments[need.Str] = []string{"A sum overflows.", "A sum is rounded."}
		case "commit":
			arguments[need.Str] = "HEAD"
		case "verdicts":
			arguments[need.Str] = w.verdicts(step)
		default:
			arguments[need.Str] = filler
		}
	}
	return w.Call(step.Get("tool").Str, arguments)
}

// verdicts upholds each finding or fix that a step names, and refutes each hypothesis.
func (w Worker) verdicts(step gjson.Result) []op.Judgement {
	_, role := w.Assignment()
	why := step.Get("why").Str
	verdict := op.Judgement{Evidence: filler}
	switch {
	case step.Get("tool").Str == "answer_hypotheses":
		verdict.Verdict = op.Ruling(op.AnswerRefuted)
	case role == op.RoleFixReview:
		verdict.Verdict = op.RulingHolds
	case strings.HasPrefix(why, "Score"):
		verdict.Score = new(95)
	default:
		verdict.Verdict = op.RulingConfirmed
	}
	var list []op.Judgement
	for _, id := range idPattern.FindAllString(why, -1) {
		verdict.ID = id
		list = append(list, verdict)
	}
	return list
}
