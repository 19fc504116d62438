package demo

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

// The parts of sample.txtar that belong to the review.
const (
	changeFiles = "coupons/change/"
	testFiles   = "coupons/test/"
	fixFiles    = "coupons/fix/"
)

// checkName is the check in the sample's configuration.
const checkName = "test"

var (
	// assignmentID finds the assignment in an agent's prompt.
	assignmentID = regexp.MustCompile(`"assignment":"([\w-]+)"`)
	// findingID finds the id of a run's finding in a brief.
	findingID = regexp.MustCompile(`r[0-9a-f]{8}-\d{3}\b`)
)

// couponDefect is what the reviewer finds.
func couponDefect() op.ReportedFinding {
	return op.ReportedFinding{
		File:       "cart/coupon.go",
		Line:       9,
		Snippet:    "return total - c.Cents",
		Severity:   op.High,
		Claim:      "A coupon worth more than the order makes the shop pay the customer.",
		Scenario:   "An order of 300 cents with a coupon of 500 leaves -200 to pay.",
		Suggestion: new("\treturn max(total-c.Cents, 0)"),
	}
}

// reviewAgents is an [agent.Launcher] whose agents are the script.
type reviewAgents struct {
	repo     *sample
	runTests bool
}

// Run plays one agent. Like a real one, it gets a server for its role alone.
func (l reviewAgents) Run(ctx context.Context, job agent.Job) (agent.Result, error) {
	srv, err := server.New(server.Options{Repos: []string{l.repo.dir}, Role: job.Agent.Role, AllowExec: l.runTests})
	if err != nil {
		return agent.Result{}, err
	}
	client, err := srv.Connect(ctx)
	if err != nil {
		return agent.Result{}, err
	}
	defer client.Close()

	w := &reviewAgent{reviewAgents: l, client: client, assignment: assignmentID.FindStringSubmatch(job.Prompt)[1]}
	err = w.work(ctx, job.Agent.Role)
	return agent.Result{Usage: op.Usage{ToolCalls: w.calls, Ended: true}}, err
}

// A reviewAgent works one assignment of the review or of its fix.
type reviewAgent struct {
	reviewAgents
	client     *server.Client
	assignment string
	calls      int
}

// do makes calls that must succeed, and returns the text of the last reply.
func (w *reviewAgent) do(ctx context.Context, requests ...op.Request) (text string, err error) {
	for _, request := range requests {
		w.calls++
		text, err = callText(ctx, w.client, request.Tool(), request)
		if err != nil {
			return "", err
		}
	}
	return text, nil
}

// work reads the brief and the code, does the role's part, and reports.
func (w *reviewAgent) work(ctx context.Context, role op.Role) error {
	brief, err := w.do(ctx, op.Briefing{Assignment: w.assignment})
	if err != nil {
		return err
	}
	source, err := w.do(ctx, op.ReadSource{Assignment: w.assignment, Page: 1}) // the change fits on one
	if err != nil {
		return err
	}

	switch role {
	case op.RoleVerify:
		err = w.verify(ctx, findingID.FindString(brief))
	case op.RoleFix:
		err = w.fix(ctx, findingID.FindString(brief))
	default:
		err = w.review(ctx, source)
	}
	if err != nil {
		return err
	}
	_, err = w.do(ctx, op.SubmitReport{Assignment: w.assignment, Summary: "Written in advance by the demo's script."})
	return err
}

// review files the defect, unless the source has its fix.
func (w *reviewAgent) review(ctx context.Context, source string) error {
	report := op.ReportFindings{Assignment: w.assignment, Findings: []op.ReportedFinding{}}
	defect := couponDefect()
	if !strings.Contains(source, strings.TrimSpace(*defect.Suggestion)) {
		report.Findings = append(report.Findings, defect)
	}
	_, err := w.do(ctx, report)
	return err
}

// verify hands in the test that reproduces a finding, and confirms it.
func (w *reviewAgent) verify(ctx context.Context, id string) error {
	if w.runTests {
		test := embedded(testFiles)[0]
		files := []op.TestFile{{Path: test.Name, Text: string(test.Data)}}
		if _, err := w.do(ctx, op.ProveFinding{Assignment: w.assignment, ID: id, Check: checkName, Files: files}); err != nil {
			return err
		}
	}
	verdict := op.Judgement{ID: id, Verdict: op.RulingConfirmed, Evidence: "The README says that amounts are never negative."}
	_, err := w.do(ctx, op.JudgeFindings{Assignment: w.assignment, Verdicts: []op.Judgement{verdict}})
	return err
}

// fix writes the fix and the verifier's test, and has the one proven with the other.
func (w *reviewAgent) fix(ctx context.Context, id string) error {
	if err := errors.Join(w.repo.write(fixFiles), w.repo.write(testFiles)); err != nil {
		return err
	}
	if w.runTests {
		tests := []string{embedded(testFiles)[0].Name}
		if _, err := w.do(ctx, op.ProveFix{Assignment: w.assignment, ID: id, Check: checkName, TestFiles: tests}); err != nil {
			return err
		}
	}
	_, err := w.do(ctx, op.SetFinding{Assignment: w.assignment, IDs: []string{id}, Status: op.Fixed})
	return err
}
