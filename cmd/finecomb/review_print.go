package main

import (
	"errors"
	"io"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/shell"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/show"
	"github.com/finecomb/finecomb/state/op"
)

// A reviewPrinter is a runPrinter that gives the result as show does.
type reviewPrinter struct {
	runPrinter
	// json replaces all the text on standard output with one object, at the end.
	json bool
	// inDemo gives paths from the sample's root, and leaves out the spend, since a script has none.
	inDemo bool
}

func (p reviewPrinter) event(event runner.Event) {
	// These notes are for an agent that leads. The report has the same under Limits.
	if note, ok := event.(runner.Note); ok && strings.HasPrefix(note.Text, "Tell the user") {
		return
	}
	if _, ok := event.(runner.Finished); ok && p.inDemo {
		return
	}
	p.runPrinter.event(event)
}

func (p reviewPrinter) style() show.Style {
	style := show.StyleOf(p.out)
	style.Hints.Repo = p.repo
	if p.inDemo {
		style.Dir = ""
	}
	return style
}

func (p reviewPrinter) text(text string) error {
	if p.json {
		return nil
	}
	_, err := io.WriteString(p.out, text)
	return err
}

func (p reviewPrinter) object(value any) error {
	if !p.json {
		return nil
	}
	text, err := shell.JSON(value)
	if err != nil {
		return err
	}
	_, err = io.WriteString(p.out, text)
	return err
}

func (p reviewPrinter) report(report op.ChangeReport) error { return p.text(p.style().Report(report)) }

func (p reviewPrinter) offerFix(report op.ChangeReport) {
	if len(report.Findings) > 0 && report.Source != op.SourcePRHead && !p.json {
		p.logf("To have the findings fixed, run this again with --fix. The review is not repeated.")
	}
}

// conclude prints what is left to say, and returns the exit code as an error.
func (f *reviewFlags) conclude(p reviewPrinter, result reviewResult, failure error) error {
	if refused, ok := errors.AsType[*op.RefusedError](failure); ok {
		if result.Run == "" {
			return errors.Join(p.object(*refused), p.explain(failure))
		}
		result.Refusals = refused.Refusals
		return errors.Join(p.object(result), p.explain(failure))
	}
	if stopped, ok := errors.AsType[*runner.StopError](failure); ok {
		result.Outcome = op.OutcomeFailed
		result.Gaps = append(result.Gaps, stopped.Message)
		if !stopped.BySignal() {
			stopped.Code = exitIncomplete
			stopped.Message = "The review is incomplete. " + stopped.Message
		}
		return errors.Join(p.object(result), p.explain(stopped))
	}
	if failure != nil {
		return failure
	}

	var err error
	switch {
	case result.Fix != nil:
		err = p.text("\n" + p.style().Fixes(result.Root, result.Fix.Findings, result.Fix.Receipt, f.fixesReachSubject()))
	case result.Outcome == op.OutcomeEmpty && result.Run == "":
		err = p.text("Nothing to review.\n")
		if result.Source == op.SourceWorkspace {
			p.logf("To review the last commit: %s", p.style().Hints.Command("review", "HEAD"))
		}
	}
	if err := errors.Join(err, p.object(result)); err != nil {
		return err
	}
	if code := f.exitCode(result); code != 0 {
		return shell.ExitError(code)
	}
	return nil
}
