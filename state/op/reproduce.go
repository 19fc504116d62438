package op

// ProveFinding tests a finding: its check must pass without some new tests, and fail with them.
type ProveFinding struct {
	Assignment string     `json:"assignment,omitzero" arg:"required" doc:"your id"`
	ID         string     `json:"id,omitzero" arg:"required" doc:"finding id"`
	Check      string     `json:"check,omitzero" arg:"required" doc:"its name"`
	Files      []TestFile `json:"files,omitzero" arg:"required" doc:"new test files"`
}

// Tool implements Request.
func (ProveFinding) Tool() string { return "prove_finding" }

// A TestFile is a test that is not in the repository yet, or a fixture of one.
type TestFile struct {
	Path string `json:"path" arg:"required" doc:"from the root"`
	Text string `json:"text" arg:"required" doc:"all of it"`
}

// A ReproductionReason is why a finding is reproduced, or is not.
type ReproductionReason string

// The reasons. Only the first is a reproduction.
const (
	TestFails        ReproductionReason = "fails_with_test"
	TestPasses       ReproductionReason = "passes_with_test"
	TestFailsAlready ReproductionReason = "fails_without_test"
	TestDoesNotBuild ReproductionReason = "test_does_not_build"
	TestNotRun       ReproductionReason = "test_not_run"
	TestInconclusive ReproductionReason = "inconclusive"
)

// Values lists the reasons.
func (ReproductionReason) Values() []string {
	return []string{"fails_with_test", "passes_with_test", "fails_without_test", "test_does_not_build", "test_not_run", "inconclusive"}
}

// ReproductionResult is the result of ProveFinding.
type ReproductionResult struct {
	ID         string             `json:"id"`
	Reproduced bool               `json:"reproduced"`
	Reason     ReproductionReason `json:"reason"`
	Why        string             `json:"why"`
	// WithoutTest and WithTest are the runs, up to the one that settled it.
	WithoutTest []CheckRun `json:"without_test"`
	WithTest    []CheckRun `json:"with_test"`
	Progress
}

// A Reproduction is a test that was seen to fail on a finding's code. It is the
// regression test of that finding's fix.
type Reproduction struct {
	// Commit is the code that it failed on, which may be a snapshot.
	Commit  string     `json:"commit"`
	Check   string     `json:"check"`
	Command []string   `json:"command"`
	Files   []TestFile `json:"files"`
	// Log is the start and the end of what the failing command printed.
	Log string `json:"log,omitzero"`
}
