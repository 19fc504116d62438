package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/state/op"
)

// The exit codes of a run that did not finish. A refusal has 2.
const (
	ExitFailed   = 1
	ExitUnlogged = 3
	ExitDirty    = 4
	ExitPerson   = 5
	ExitBudget   = 6
	// A signal's number is added to exitSignal.
	exitSignal = 128
)

// A StopError ends a run early.
type StopError struct {
	// Code is the exit code that stands for the reason.
	Code    int
	Message string
	// Step, if set, is what a person must do before the run can go on.
	Step *op.Step
}

func (e *StopError) Error() string { return e.Message }

// BySignal reports whether the code stands for a signal.
func (e *StopError) BySignal() bool { return e.Code > exitSignal }

func stop(code int, format string, args ...any) error {
	return &StopError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// stopFor returns the StopError for the cause of a cancellation. It is nil for a
// cause that concerns one agent only, such as its cap on tool calls.
func stopFor(cause error) error {
	if signal, ok := errors.AsType[agent.SignalError](cause); ok {
		return stop(exitSignal+int(signal.Signal), "Stopped by a signal. Run this again to go on.")
	}
	if stopped, ok := errors.AsType[*StopError](cause); ok {
		return stopped
	}
	return nil
}

// Interrupted returns err, unless a signal or the budget has ended ctx. Then err
// is only a symptom, and the StopError for that cause takes its place.
func Interrupted(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(stopFor(context.Cause(ctx)), err)
}
