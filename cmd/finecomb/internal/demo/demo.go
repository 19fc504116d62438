// Package demo reviews a change to a small sample repository, and then audits
// it, through real MCP connections. Its agents are scripts.
//
// review.go has the agents of the review. audit.go plays the audit, with the
// words of audit_script.go. sample.go builds the repository from sample.txtar.
package demo

import (
	"context"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/server"
)

// Branch holds the change that is reviewed, and its fix. The audit is of main.
const Branch = "coupons"

// A Demo is one showing.
type Demo struct {
	// Dir is where the sample is built. It must be empty.
	Dir string
	// Out is told the story.
	Out io.Writer
	// RunTests has the finding reproduced and its fix proven, which needs Go.
	RunTests bool
	// Review runs finecomb review --fix in Dir with these agents, and prints to Out.
	Review func(agents agent.Launcher) error
}

// Run builds the sample, and plays the review and then the audit.
func (d Demo) Run(ctx context.Context) error {
	repo, err := newSample(d.Dir)
	if err != nil {
		return fmt.Errorf("build the sample repository: %w", err)
	}
	fmt.Fprint(d.Out, "finecomb reviews a sample shop, over real MCP connections.\n"+
		"Each agent is a script, not a model: its findings, tests and fixes were written in advance.\n"+
		"The server is the real one, and so is every refusal and every run of a test.\n")

	fmt.Fprint(d.Out, "\n1. The daily review. A branch adds coupons to the shop.\n\n")
	if err := d.reviewBranch(repo); err != nil {
		return err
	}
	fmt.Fprint(d.Out, "\n2. An audit. Every line of main is read, and three old defects are found.\n\n")
	return audit(ctx, repo, d.Out)
}

// reviewBranch makes the change, has it reviewed and fixed, and goes back to main.
func (d Demo) reviewBranch(repo *sample) error {
	if err := repo.switchTo(Branch, true); err != nil {
		return err
	}
	if _, err := repo.commit(changeFiles, "Add coupons"); err != nil {
		return err
	}
	if d.RunTests {
		fmt.Fprintln(d.Out, "$ finecomb review --fix --allow-exec")
	} else {
		fmt.Fprint(d.Out, "Go is not on the PATH, so no test is run, and nothing is proven.\n\n$ finecomb review --fix\n")
	}
	if err := d.Review(reviewAgents{repo: repo, runTests: d.RunTests}); err != nil {
		return err
	}
	if err := repo.commitAll("Keep a coupon from paying out"); err != nil {
		return err
	}
	return repo.switchTo("main", false)
}

// callText makes a call that must succeed.
func callText(ctx context.Context, client *server.Client, tool string, arguments any) (string, error) {
	text, refused, err := client.Call(ctx, tool, arguments)
	if err == nil && refused {
		err = fmt.Errorf("%s was refused: %s", tool, text)
	}
	return text, err
}

// call is callText for a tool that answers in JSON.
func call(ctx context.Context, client *server.Client, tool string, arguments any) (gjson.Result, error) {
	text, err := callText(ctx, client, tool, arguments)
	return gjson.Parse(text), err
}
