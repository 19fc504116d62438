package runner

import (
	"fmt"
	"sync"
)

// An Account holds agents to a budget. The zero Account has no limit.
//
// Runners that share one should work one after another: a runner hands all the
// dollars that are left to its own agents, so another would find none.
type Account struct {
	// Budget must not change once an agent has started.
	Budget Budget

	mu   sync.Mutex
	runs []*agentRun
}

// Spend is what some agents have used.
type Spend struct {
	Agents int
	// Tokens are input, cached or not, and output.
	Tokens int
	// Dollars leaves out the agents at work, which report their cost only at the end.
	Dollars float64
	// TokensMissing and DollarsMissing say that an agent ended without reporting
	// that figure, so the sum is only a lower bound.
	TokensMissing, DollarsMissing bool

	// reserved is the dollars that the agents at work may still spend.
	reserved float64
}

// Spent returns what all the account's agents have used so far.
func (a *Account) Spent() Spend {
	a.mu.Lock()
	defer a.mu.Unlock()
	return spendOf(a.runs)
}

// add takes on an agent, and gives it an equal share of the dollars that are left
// among startingNow agents. It refuses once the budget is spent, or cannot be held.
func (a *Account) add(run *agentRun, startingNow int) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	spent := spendOf(a.runs)
	limitsTokens := a.Budget.Tokens > 0
	limitsDollars := a.Budget.Dollars > 0
	dollarsLeft := a.Budget.Dollars - spent.Dollars - spent.reserved
	switch {
	case limitsTokens && float64(spent.Tokens) >= a.Budget.Tokens, limitsDollars && dollarsLeft <= 0:
		return a.exhausted()
	case limitsTokens && spent.TokensMissing, limitsDollars && spent.DollarsMissing:
		return stop(ExitBudget, "An agent did not report its spend, so the budget of %s cannot be held.", &a.Budget)
	}
	if limitsDollars {
		run.maxDollars = dollarsLeft / float64(startingNow)
	}
	a.runs = append(a.runs, run)
	return nil
}

func (a *Account) outOfTokens() bool {
	return a.Budget.Tokens > 0 && float64(a.Spent().Tokens) >= a.Budget.Tokens
}

func (a *Account) exhausted() error {
	return stop(ExitBudget, "The budget of %s does not cover the rest. Run this again to go on.", &a.Budget)
}

func spendOf(runs []*agentRun) Spend {
	var sum Spend
	for _, run := range runs {
		sum.add(run)
	}
	return sum
}

func (s *Spend) add(run *agentRun) {
	run.mu.Lock()
	defer run.mu.Unlock()
	s.Agents++
	for _, tokens := range []*int{run.usage.Input, run.usage.Output} {
		if tokens != nil {
			s.Tokens += *tokens
		} else if run.ended {
			s.TokensMissing = true
		}
	}
	switch {
	case !run.ended:
		s.reserved += run.maxDollars
	case run.usage.Dollars != nil:
		s.Dollars += *run.usage.Dollars
	default:
		s.DollarsMissing = true
	}
}

// String gives the tokens and the cost. A figure that is unknown is never shown as 0.
func (s Spend) String() string {
	tokens := fmt.Sprintf("%d tokens", s.Tokens)
	switch {
	case s.TokensMissing && s.Tokens > 0:
		tokens = "≥ " + tokens
	case s.TokensMissing:
		tokens = "tokens unknown"
	}
	cost := fmt.Sprintf("$%.4f", s.Dollars)
	switch {
	case s.DollarsMissing && s.Dollars > 0:
		cost = "≥ " + cost
	case s.DollarsMissing:
		cost = "cost unknown"
	}
	return tokens + ", " + cost
}
