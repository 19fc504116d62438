package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/command"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/worker"
	"github.com/finecomb/finecomb/state/op"
)

const (
	externalLimit = 10 * time.Minute
	maxReply      = 4 << 20
)

// An External is a program that takes the place of a lens's workers.
type External struct {
	Lens op.Lens  `json:"lens"`
	Args []string `json:"-"`
	// Model is what it says it used, and Failure why it gave no review.
	Model   string `json:"model,omitzero"`
	Failure string `json:"failure,omitzero"`
}

// A reply is what the program prints.
type reply struct {
	// Files are those that it reviewed.
	Files    []string             `json:"files"`
	Findings []op.ReportedFinding `json:"findings"`
	Summary  string               `json:"summary"`
	Model    string               `json:"model"`
	Tokens   int                  `json:"tokens"`
}

func (r *Run) isExternal(lens op.Lens) bool { return r.External != nil && r.External.Lens == lens }

// consultExternal has the external program do each assignment of its lens, so that none is left for an agent.
func (d *Draft) consultExternal(ctx context.Context) error {
	list := d.assignmentsWhere(func(w *assignment.Assignment) bool { return d.isExternal(w.Lens) })
	for i, w := range list {
		if d.External.Failure == "" {
			op.Report(ctx, i, len(list), "The external reviewer is at work.")
			w.Opened = d.engine.Now()
			if err := d.engine.newJob(d.Run, w).delegate(ctx); err != nil {
				d.External.Failure = inert.Clip(inert.Line(err.Error()), 400)
			}
		}
		if isOpen(w) {
			w.End(assignment.Abandoned, d.engine.Now(), d.External.Failure)
		}
	}
	return ctx.Err()
}

// delegate gives the external program the job's brief and its pages, and submits its reply.
func (j *job) delegate(ctx context.Context) error {
	if err := j.engine.addWorktree(ctx, &j.run.Header); err != nil {
		return err
	}
	input, err := j.Brief(ctx)
	if err != nil {
		return err
	}
	for page := range j.work.Pages {
		text, err := j.desk.Read(ctx, op.ReadSource{Page: page + 1})
		if err != nil {
			return err
		}
		input += "\n" + string(text)
	}
	got, err := j.askExternal(ctx, input)
	if err != nil {
		return err
	}
	if err := j.checkReply(got); err != nil {
		return err
	}
	filed, err := worker.FileAll(ctx, j, got.Findings)
	if err != nil {
		return err
	}
	// Nobody can ask it to cite again, and a finding that is dropped would make the review look cleaner.
	if len(filed.Refused) > 0 {
		return fmt.Errorf("its finding %d was refused: %s", filed.Refused[0].Index+1, filed.Refused[0].Message)
	}
	j.run.External.Model = inert.Clip(inert.Line(got.Model), 100)
	j.work.Report = assignment.Report{
		Summary: inert.Clip(strings.TrimSpace(got.Summary), MaxAttachment),
		Tokens:  max(got.Tokens, 0),
	}
	j.work.End(assignment.Submitted, j.engine.Now(), "")
	return nil
}

// checkReply wants every file reviewed and every finding complete, and tidies the findings.
func (j *job) checkReply(got reply) error {
	var missed []string
	for _, s := range j.work.Files {
		if !slices.ContainsFunc(got.Files, func(name string) bool { return j.engine.Repo.Name(name) == s.Path }) {
			missed = append(missed, s.Path)
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("its reply's files leave out %s", inert.Some(missed))
	}
	for i := range got.Findings {
		f := &got.Findings[i]
		f.Severity = op.Severity(strings.ToLower(string(f.Severity)))
		f.Confidence = "" // it has run nothing
		if !op.Known(f.Severity) || inert.Line(f.Claim) == "" || inert.Line(f.Scenario) == "" {
			return fmt.Errorf("its finding %d was refused: it lacks a severity, a claim or a scenario", i+1)
		}
	}
	return nil
}

// askExternal runs the program in the run's worktree, which it must leave as it was.
func (j *job) askExternal(ctx context.Context, input string) (got reply, err error) {
	r := j.run
	res, err := command.Run(ctx, command.Spec{
		Args: r.External.Args, Dir: r.Worktree, Input: input, Limit: externalLimit, MaxStdout: maxReply,
	})
	switch {
	case err != nil:
		return got, err
	case res.TimedOut:
		return got, fmt.Errorf("it did not finish in %v", externalLimit)
	case res.StdoutCut:
		return got, fmt.Errorf("its reply is longer than %d MiB", maxReply>>20)
	case res.ExitCode != 0:
		return got, fmt.Errorf("it exited with %d: %s", res.ExitCode, cmp.Or(res.Output, res.Stdout))
	}
	worktree, err := gitrepo.Open(ctx, r.Worktree)
	if err != nil {
		return got, err
	}
	left, err := j.engine.snapshotOf(ctx, worktree, r.Tip(), nil)
	if err != nil {
		return got, err
	}
	if len(left.Changed) > 0 {
		return got, fmt.Errorf("it must only read, but changed %s", inert.Some(left.Changed))
	}
	return readReply(res.Stdout)
}

// readReply finds the JSON object, which begins a line. A model may have put it in a fence or among words.
func readReply(text string) (got reply, err error) {
	_, rest, found := strings.Cut("\n"+strings.TrimLeft(text, "\ufeff \t"), "\n{")
	if !found {
		return got, errors.New("it printed no JSON object")
	}
	if err := json.NewDecoder(strings.NewReader("{" + rest)).Decode(&got); err != nil {
		return got, fmt.Errorf("its reply cannot be read: %w", err)
	}
	if got.Findings == nil {
		return got, errors.New("its reply has no list of findings, not even an empty one")
	}
	return got, nil
}
