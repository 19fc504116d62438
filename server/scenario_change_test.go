package server_test

import (
	"fmt"
	"regexp"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

var runFinding = regexp.MustCompile(`r[0-9a-f]{8}-\d{3}\b`)

// finishRun follows a run's next until it is empty. Reviewers find nothing
// more, and verifiers give every finding the same score, or the same verdict. With
// "verify" in place of that, it stops before the verifiers are assigned.
func (s *scenario) finishRun(_ bool, args []string) {
	for range 200 {
		status, _ := s.send("status", op.Status{Run: args[0]})
		step := gjson.Get(status, "next.0")
		if !step.Exists() || step.Get("arguments.role").Str == args[len(args)-1] {
			return
		}
		arguments, _ := step.Get("arguments").Value().(map[string]any)
		for _, need := range step.Get("needs").Array() {
			switch need.Str {
			case "findings":
				arguments[need.Str] = []any{}
			case "ticket_scope":
				arguments[need.Str] = op.TicketScope{Covered: []string{"All of it"}}
			case "verdicts":
				var verdicts []map[string]string
				for _, id := range runFinding.FindAllString(step.Get("why").Str, -1) {
					verdicts = append(verdicts, map[string]string{"id": id, scoreOrVerdict(args[1]): args[1], "evidence": "Traced it."})
				}
				arguments[need.Str] = verdicts
			default:
				arguments[need.Str] = "Some words."
			}
		}
		s.expect(false, step.Get("tool").Str, arguments)
	}
	s.Fatalf("next goes in circles")
}

func scoreOrVerdict(ruling string) string {
	if op.Known(op.Ruling(ruling)) {
		return "verdict"
	}
	return "score"
}

// resource reads a resource, as call does a tool.
func (s *scenario) resource(_ bool, args []string) {
	c := must(must(server.New(in(s.MkAbs(".")))).Connect(s.ctx))
	defer c.Close()
	result, err := c.ReadResource(s.ctx, mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: args[0]}})
	s.Check(err)
	contents, _ := mcp.AsTextResourceContents(result.Contents[0])
	s.last = contents.Text
	fmt.Fprintln(s.Stdout(), s.last)
}

// rule has a reviewer read its pages, and report one verdict on each of some earlier findings.
func (s *scenario) rule(neg bool, args []string) {
	s.pages(false, args[:1])
	report := op.SubmitReport{Assignment: args[0], Summary: "Read it."}
	for _, id := range args[2:] {
		report.Prior = append(report.Prior, op.PriorConcern{URL: id, Status: op.PriorStatus(args[1]), Evidence: "Played the scenario."})
	}
	s.expect(neg, "submit_report", report)
}
