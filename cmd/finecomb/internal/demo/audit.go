package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

// maxSteps is far more than the audit takes, and ends a run that goes in circles.
const maxSteps = 100

// audit audits the sample. Its agent follows next, and supplies what each step needs.
func audit(ctx context.Context, repo *sample, out io.Writer) error {
	srv, err := server.New(server.Options{Repos: []string{repo.dir}})
	if err != nil {
		return err
	}
	client, err := srv.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()

	a := &auditor{client: client, repo: repo, out: out}
	for range maxSteps {
		status, err := call(ctx, a.client, op.Status{}.Tool(), op.Status{})
		if err != nil {
			return err
		}
		step := status.Get("next.0")
		if !step.Exists() {
			return a.finish(ctx)
		}
		if err := a.take(ctx, step); err != nil {
			return err
		}
	}
	return errors.New("the audit did not finish")
}

// An auditor plays the lead of the audit, and each of its workers.
type auditor struct {
	client *server.Client
	repo   *sample
	out    io.Writer

	// role and block are those of the assignment in hand.
	role  op.Role
	block string
	// ids are those that the suspicions were filed under.
	ids []string
}

func (a *auditor) say(actor, tool, format string, args ...any) {
	text := strings.NewReplacer("\n", "\n"+strings.Repeat(" ", 31), "\t", "  ").Replace(fmt.Sprintf(format, args...))
	fmt.Fprintln(a.out, strings.TrimRight(fmt.Sprintf("%-10s %-18s %s", actor, tool, text), " "))
}

// take carries out one step, with what it needs.
func (a *auditor) take(ctx context.Context, step gjson.Result) error {
	tool := step.Get("tool").Str
	actor := step.Get("actor").Str
	if actor == string(op.Worker) {
		actor = string(a.role)
	}
	arguments, _ := step.Get("arguments").Value().(map[string]any)
	if err := a.cheat(ctx, tool, step.Get("arguments.assignment").Str); err != nil {
		return err
	}
	for _, need := range step.Get("needs").Array() {
		value, err := a.supply(need.Str, step)
		if err != nil {
			return err
		}
		arguments[need.Str] = value
	}
	result, err := call(ctx, a.client, tool, arguments)
	if err != nil {
		return err
	}
	if opened := result.Get("assignments.0"); opened.Exists() {
		a.role = op.Role(opened.Get("role").Str)
		a.block = opened.Get("block").Str
		fmt.Fprintln(a.out)
	}
	for _, id := range result.Get("accepted.#.id").Array() {
		a.ids = append(a.ids, id.Str)
	}
	a.say(actor, tool, "%s", outcome(tool, result))
	return nil
}

// cheat tries the hunter's two short cuts, each where it would be tempting.
func (a *auditor) cheat(ctx context.Context, tool, assignment string) error {
	if a.role != op.RoleHunter {
		return nil
	}
	var call op.Request
	var attempt, path string
	switch tool {
	case op.ReadSource{}.Tool():
		call = op.SubmitReport{Assignment: assignment, Summary: "I read everything, and it is fine.", CoverageLimits: "None."}
		attempt = `says "I read everything" before reading anything`
		path = "refusals.0"
	case op.ReportFindings{}.Tool():
		call = op.ReportFindings{Assignment: assignment, Findings: []op.ReportedFinding{invented()}}
		attempt = "cites a line that it made up: " + invented().Snippet
		path = "refused.0"
	default:
		return nil
	}
	text, _, err := a.client.Call(ctx, call.Tool(), call)
	if err != nil {
		return err
	}
	refusal := gjson.Get(text, path)
	if !refusal.Exists() {
		return fmt.Errorf("the server accepted a hunter that %s", attempt)
	}
	a.say(string(a.role), call.Tool(), "%s\nREFUSED %s: %s", attempt, refusal.Get("code").Str, refusal.Get("message").Str)
	return nil
}

// supply returns the script's value for an argument.
func (a *auditor) supply(need string, step gjson.Result) (any, error) {
	switch need {
	case "findings":
		var list []op.ReportedFinding
		for _, s := range suspicions() {
			list = append(list, s.ReportedFinding)
		}
		return list, nil
	case "verdicts":
		return a.verdicts(), nil
	case "commit":
		s := suspicions()[slices.Index(a.ids, step.Get("arguments.ids.0").Str)]
		return a.repo.commit("fix/"+s.fix+"/", s.message)
	case "hypotheses":
		return manifest().Hypotheses, nil
	case "acceptance":
		if a.role == op.RoleHunter {
			return acceptance, nil
		}
	}
	text, ok := map[string]string{
		"invariants": invariants, "why": manifest().Why, "counts_as_finding": manifest().CountsAsFinding, "acceptance": manifest().Acceptance,
		"summary":         "Written in advance by the demo's script, in the role " + string(a.role) + ".",
		"coverage_limits": "Nothing was run: this agent is a script.",
		"text":            "Noted by the demo's script: " + step.Get("arguments.block").Str + " is in order.",
	}[need]
	if !ok {
		return nil, fmt.Errorf("the script has no %s for %s", need, step.Get("tool").Str)
	}
	return text, nil
}

func (a *auditor) verdicts() any {
	if a.role == op.RoleHunter {
		return answers(a.block, a.ids)
	}
	var list []op.Judgement
	for i, s := range suspicions() {
		if a.role == op.RoleVerify {
			list = append(list, op.Judgement{ID: a.ids[i], Verdict: s.verdict, Evidence: s.evidence})
		} else if s.fix != "" {
			list = append(list, op.Judgement{ID: a.ids[i], Verdict: op.RulingHolds,
				Evidence: "Its new test fails without the fix, and passes with it."})
		}
	}
	return list
}

func (a *auditor) finish(ctx context.Context) error {
	check, err := call(ctx, a.client, op.Check{}.Tool(), op.Check{})
	if err != nil {
		return err
	}
	if !check.Get("complete").Bool() {
		return fmt.Errorf("no step is left, but the audit is not complete: %s", check.Raw)
	}
	coverage, err := call(ctx, a.client, op.Coverage{}.Tool(), op.Coverage{})
	if err != nil {
		return err
	}
	findings, err := call(ctx, a.client, op.ListFindings{}.Tool(), op.ListFindings{})
	if err != nil {
		return err
	}
	fmt.Fprintf(a.out, "\ncheck says complete, with %s of %s lines read:\n", coverage.Get("lines_read"), coverage.Get("lines"))
	for _, f := range findings.Get("findings").Array() {
		fmt.Fprintf(a.out, "  %s  %-8s %-8s %s\n", f.Get("id"), f.Get("severity"), f.Get("status"), f.Get("claim"))
	}
	return nil
}
