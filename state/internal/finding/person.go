package finding

import "github.com/finecomb/finecomb/state/op"

// A fixer gains by being rid of a finding, and nobody checks a finding that it
// has put aside. So in no workflow can a fixer alone put aside a serious one.

// Serious reports whether a severity is high or critical.
func Serious(severity op.Severity) bool { return severity.Rank() >= op.High.Rank() }

// StatusOfAction holds the decisions that rule on findings, and what each makes of them.
var StatusOfAction = map[op.Action]op.FindingStatus{
	op.ActionApply:  op.Open,
	op.ActionRetain: op.Rejected,
	op.ActionDefer:  op.Deferred,
}

// WaitsForPerson reports whether the finding is open until a person decides on it.
func (f *Finding) WaitsForPerson() bool { return f.IsOpen() && f.NeedsPerson }

// LeaveForPerson keeps the finding open, with what its fixer would make of it and why.
func (f *Finding) LeaveForPerson(proposed op.FindingStatus, reason string) {
	f.SetStatus(op.Open)
	f.SetNeedsPerson(true)
	f.SetReasoning("Its fixer would record it as " + string(proposed) + ": " + reason)
}
