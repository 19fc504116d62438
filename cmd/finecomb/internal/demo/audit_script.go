package demo

import "github.com/finecomb/finecomb/state/op"

// This file is everything that a model would have had to think of in the audit.

const invariants = `## Context
A small shop. Order keys and quantities come from customers.

## Rules that must hold
- A customer sees only their own orders.
- An amount is never negative.

## Not a finding
Style.`

func manifest() op.WriteManifest {
	return op.WriteManifest{
		Why:             "This code decides who sees an order and what it costs.",
		CountsAsFinding: "An order shown to the wrong customer, a wrong total, or an order that cannot be reached.",
		Hypotheses: []string{
			"CanView admits a user whose name merely begins the owner's.",
			"Total can be made negative.",
			"CanView admits the empty user name.",
		},
		Acceptance: "A table of input, expected and actual result for CanView, Total and Pages.",
	}
}

const acceptance = `| Call | Expected | Actual |
|---|---|---|
| CanView("user1", "user12/7") | false | true |
| Total of 3 items at 500, quantity negated | an error | -1500 |
| Pages(21) | 2 | 1 |`

// A suspicion is a finding, the verifier's ruling on it, and its fix.
type suspicion struct {
	op.ReportedFinding
	verdict  op.Ruling
	evidence string
	// fix names the sample's commit, and message is its message.
	fix, message string
}

func suspicions() []suspicion {
	return []suspicion{{
		ReportedFinding: op.ReportedFinding{
			File: "access/access.go", Line: 12, Snippet: "return strings.HasPrefix(key, user)", Severity: op.Critical,
			Claim:    "A user can view the orders of anyone whose name begins with theirs",
			Scenario: `user1 asks for the key "user12/7", and CanView returns true.`,
		},
		verdict: op.RulingConfirmed, evidence: `CanView("user1", "user12/7") is true.`,
		fix: "access", message: "Compare an order's whole owner",
	}, {
		// The line is wrong on purpose: the server finds the snippet and corrects it.
		ReportedFinding: op.ReportedFinding{
			File: "cart/cart.go", Line: 19, Snippet: "total += item.Cents * item.Quantity", Severity: op.High,
			Claim:    "A negative quantity makes the total negative",
			Scenario: "A cart with -3 items at 500 cents totals -1500, without an error.",
		},
		verdict: op.RulingConfirmed, evidence: "Total([]Item{{500, -3}}) is -1500, nil.",
		fix: "cart", message: "Refuse negative quantities",
	}, {
		ReportedFinding: op.ReportedFinding{
			File: "list/list.go", Line: 9, Snippet: "return n / PageSize", Severity: op.Medium,
			Claim:    "A last page that is partly filled is not counted",
			Scenario: "With 21 orders Pages returns 1, so the 21st cannot be reached.",
		},
		verdict: op.RulingConfirmed, evidence: "Pages(21) is 1.",
		fix: "list", message: "Count the last page",
	}, {
		ReportedFinding: op.ReportedFinding{
			File: "cart/cart.go", Line: 26, Snippet: "return total / lines", Severity: op.High,
			Claim:    "Average divides by zero on an empty cart",
			Scenario: "Average(0, 0) panics.",
		},
		verdict: op.RulingRejected, evidence: "The check three lines above returns 0 first: Average(0, 0) is 0.",
	}}
}

// invented cites a line that the file does not have.
func invented() op.ReportedFinding {
	return op.ReportedFinding{
		File: "access/access.go", Line: 10, Snippet: `if user == "admin" { return true }`, Severity: op.Critical,
		Claim: "The name admin bypasses the check", Scenario: "Anyone registers as admin, and sees every order.",
	}
}

// answers are the hunter's verdicts, given the ids of the suspicions.
func answers(block string, ids []string) []op.HypothesisVerdict {
	return []op.HypothesisVerdict{
		{ID: block + ".1", Verdict: op.AnswerConfirmed, Evidence: "It compares a prefix.", Findings: ids[:1]},
		{ID: block + ".2", Verdict: op.AnswerConfirmed, Evidence: "Only the price is checked.", Findings: ids[1:2]},
		{ID: block + ".3", Verdict: op.AnswerRefuted, Evidence: "The first statement returns false for it."},
	}
}
