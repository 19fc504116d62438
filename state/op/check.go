package op

// The refusal codes of calls that run a project's programs.
const (
	CodeExecForbidden     = "exec/not-allowed"
	CodeExecNotConfigured = "exec/not-configured"
	CodeExecNotInstalled  = "exec/not-installed"
	CodeExecUntrusted     = "exec/untrusted-tree"
	CodeExecConfigChanged = "exec/config-changed"
	CodeTestNotKept       = "proof/test-not-kept"
)

// RunChecks runs the project's named checks.
type RunChecks struct {
	Checks     []string `json:"checks,omitzero" doc:"default all"`
	Assignment string   `json:"assignment,omitzero" doc:"yours, if a worker"`
}

// Tool implements Request.
func (RunChecks) Tool() string { return "run_checks" }

// ChecksResult is the result of RunChecks.
type ChecksResult struct {
	// Passed says that every check that was asked for passed.
	Passed bool `json:"passed"`
	// Baseline is the commit that they are compared with.
	Baseline string     `json:"baseline,omitzero"`
	Checks   []CheckRun `json:"checks"`
	Progress
}

// An Ending is how one run of a check ended.
type Ending string

// The endings. Only the first two say anything of the code.
const (
	EndPassed   Ending = "passed"
	EndFailed   Ending = "failed"
	EndTimedOut Ending = "timed_out"
	// EndNotRun is a program that could not start, or that a signal killed.
	EndNotRun Ending = "not_run"
)

// Values lists the endings.
func (Ending) Values() []string { return []string{"passed", "failed", "timed_out", "not_run"} }

// A CheckRun is one run of a check.
type CheckRun struct {
	Name     string `json:"name"`
	Outcome  Ending `json:"outcome"`
	ExitCode *int   `json:"exit_code,omitzero"`
	// BaselineExitCode is absent if the check came to no end at the baseline, or
	// failed there in a checkout that lacked what it may need.
	BaselineExitCode *int `json:"baseline_exit_code,omitzero"`
	// Regressed says that it passed at the baseline or before the fixes, and does not now.
	Regressed bool `json:"regressed,omitzero"`
	// Rewritten names the files of its command and scripts that have changed since
	// the fixes began. Such a check does not count as passed.
	Rewritten string `json:"rewritten,omitzero"`
	// Log is the start and the end of the output of a run that did not pass.
	Log string `json:"log,omitzero"`
}

// ProveFix tests a fix: its check must pass with it, and fail without.
type ProveFix struct {
	ID         string   `json:"id,omitzero" arg:"required" doc:"finding id"`
	Check      string   `json:"check,omitzero" arg:"required" doc:"its name"`
	TestFiles  []string `json:"test_files,omitzero" arg:"required" doc:"the fix's tests"`
	Commit     string   `json:"commit,omitzero" doc:"the fix"`
	Assignment string   `json:"assignment,omitzero" doc:"yours, if a worker"`
}

// Tool implements Request.
func (ProveFix) Tool() string { return "prove_fix" }

// A ProofReason is why a fix is proven, or is not.
type ProofReason string

// The reasons. Only the first is a proof.
const (
	ProofHolds         ProofReason = "fails_without_fix"
	ProofFailsWithFix  ProofReason = "fails_with_fix"
	ProofPassesWithout ProofReason = "passes_without_fix"
	ProofRevertBroken  ProofReason = "revert_does_not_build"
	ProofInconclusive  ProofReason = "inconclusive"
)

// Values lists the reasons.
func (ProofReason) Values() []string {
	return []string{"fails_without_fix", "fails_with_fix", "passes_without_fix", "revert_does_not_build", "inconclusive"}
}

// ProofResult is the result of ProveFix.
type ProofResult struct {
	ID     string      `json:"id"`
	Proven bool        `json:"proven"`
	Reason ProofReason `json:"reason"`
	Why    string      `json:"why"`
	FixProof
	// Reverted are the files that were taken back to before the fix.
	Reverted []string `json:"reverted"`
	// WithFix and WithoutFix are the runs, up to the one that settled it.
	WithFix    []CheckRun `json:"with_fix"`
	WithoutFix []CheckRun `json:"without_fix"`
	Progress
}

// A FixProof says which check, with which tests, tells a commit from its absence.
type FixProof struct {
	Commit    string   `json:"commit"`
	Check     string   `json:"check"`
	Command   []string `json:"command"`
	TestFiles []string `json:"test_files"`
}
