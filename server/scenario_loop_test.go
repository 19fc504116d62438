package server_test

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

// drive follows a loop's next up to a tool, or to its end. Reviewers find
// nothing more, and a fixer records as fixed whatever the script has edited.
func (s *scenario) drive(_ bool, args []string) {
	s.pursue(op.Status{Loop: args[0]}, append(args, "")[1])
}

// review follows a task's next up to a tool, or until its gate has passed.
func (s *scenario) review(_ bool, args []string) {
	s.pursue(op.TaskGate{Task: args[0]}, append(args, "")[1])
}

func (s *scenario) pursue(ask op.Request, goal string) {
	for range 100 {
		text, _ := s.send(ask.Tool(), ask)
		step := gjson.Get(text, "next.0")
		if step.Get("tool").Str == goal {
			s.expect(false, ask.Tool(), ask)
			return
		}
		if !step.Exists() || step.Get("actor").Str == "person" {
			s.Fatalf("next does not lead to %q: %s", goal, text)
		}
		arguments, _ := step.Get("arguments").Value().(map[string]any)
		for _, need := range step.Get("needs").Array() {
			if arguments[need.Str] = "Some words."; need.Str == "findings" {
				arguments[need.Str] = []any{}
			}
		}
		if text, refused := s.send(step.Get("tool").Str, arguments); refused {
			s.Fatalf("%s was refused: %s", step.Raw, text)
		}
	}
	s.Fatalf("next goes in circles")
}

// flag files a finding on a line of the working tree, and keeps its id.
func (s *scenario) flag(_ bool, args []string) {
	line := must(strconv.Atoi(args[3]))
	s.expect(false, "report_findings", op.ReportFindings{Assignment: args[1], Findings: []op.ReportedFinding{{
		File: args[2], Line: line, Snippet: strings.Split(s.ReadFile(args[2]), "\n")[line-1],
		Severity: op.Severity(args[4]), Claim: args[5], Scenario: "It fails.",
	}}})
	s.save(false, []string{args[0], "accepted.0.id"})
}

// flagLines files a low finding on each of a range of lines.
func (s *scenario) flagLines(_ bool, args []string) {
	text := strings.Split(s.ReadFile(args[1]), "\n")
	report := op.ReportFindings{Assignment: args[0]}
	for line := must(strconv.Atoi(args[2])); line <= must(strconv.Atoi(args[3])); line++ {
		report.Findings = append(report.Findings, op.ReportedFinding{
			File: args[1], Line: line, Snippet: text[line-1], Severity: op.Low, Claim: "It is odd", Scenario: "It fails.",
		})
	}
	s.expect(false, "report_findings", report)
}
