package op

// The refusal codes of task gates.
const (
	CodeTaskUnknown   = "task/unknown"
	CodeTypeUnknown   = "task/unknown-review-type"
	CodeNeedsDecision = "task/needs-decision"
	CodeFrame         = "packet/broken-frame"
)

// MaxSummary is the length of a packet's summary, in characters.
const MaxSummary = 200

// Grade is the verdict of one review of a task.
type Grade string

// Clean and minor pass the gate; major and critical block it.
const (
	GradeClean    Grade = "clean"
	GradeMinor    Grade = "minor"
	GradeMajor    Grade = "major"
	GradeCritical Grade = "critical"
)

// Values lists the grades, best first.
func (Grade) Values() []string { return []string{"clean", "minor", "major", "critical"} }

// Priority is a packet's word for a finding's severity.
type Priority string

// Values lists the priorities, in the order of the severities that they stand for.
func (Priority) Values() []string { return []string{"P0", "P1", "P2", "P3"} }

// RequireReviews says which reviews a task needs, or amends what is given.
type RequireReviews struct {
	Task     string   `json:"task,omitzero" arg:"required" doc:"id, such as 42 or PAY-7"`
	Types    []string `json:"types,omitzero" doc:"code-quality (default), test-quality, security, perf, acceptance, sqlite, path-security, subprocess, state-machine, hook, tui, schema, error-handling, api-client, input-validation, or the project's own"`
	Title    string   `json:"title,omitzero" doc:"the task in a line"`
	Criteria []string `json:"criteria,omitzero" doc:"what the work must do"`
	Base     string   `json:"base,omitzero" doc:"where it began; default the trunk"`
	Strict   *bool    `json:"strict,omitzero" doc:"count only reviews by assignment"`
}

// Tool implements Request.
func (RequireReviews) Tool() string { return "require_reviews" }

// StoreReview records a review that was done without an assignment.
type StoreReview struct {
	Packet *Packet `json:"packet,omitzero" doc:"the review"`
	Text   string  `json:"text,omitzero" doc:"instead: a reply with packets between @@@REVIEW lines"`
}

// Tool implements Request.
func (StoreReview) Tool() string { return "store_review" }

// A Packet is one review of a task, as its reviewer wrote it.
type Packet struct {
	TaskID     string          `json:"task_id" arg:"required" doc:"the task"`
	ReviewType string          `json:"review_type" arg:"required" doc:"such as security"`
	Severity   Grade           `json:"severity" arg:"required" doc:"clean has no findings, minor no P0 or P1"`
	Summary    string          `json:"summary" arg:"required" doc:"at most 200 characters"`
	Findings   []PacketFinding `json:"findings,omitzero" doc:"default none"`
}

// A PacketFinding is a finding of a Packet. It needs Priority or Severity.
type PacketFinding struct {
	File        string   `json:"file" arg:"required" doc:"path from the root"`
	Line        int      `json:"line,omitzero" doc:"one line, no range"`
	Priority    Priority `json:"priority,omitzero" doc:"P0 and P1 block"`
	Severity    Priority `json:"severity,omitzero" doc:"alias of priority"`
	Category    string   `json:"category,omitzero" doc:"kind of defect"`
	Description string   `json:"description" arg:"required" doc:"what is wrong"`
}

// StoreResult is the result of StoreReview.
type StoreResult struct {
	Task string `json:"task"`
	// Round is that of the last packet, if there were several.
	Round    int          `json:"round"`
	Reviews  []TaskReview `json:"reviews"`
	Findings []Finding    `json:"findings" page:"true"`
	Page
	Progress
}

// TaskGate asks whether a task has the reviews that it needs.
type TaskGate struct {
	Task string `json:"task,omitzero" arg:"required" doc:"task id"`
}

// Tool implements Request.
func (TaskGate) Tool() string { return "task_gate" }

// A TaskSummary is a task and where it stands. Its lists are of review types.
type TaskSummary struct {
	Task   string `json:"task"`
	Title  string `json:"title,omitzero"`
	Passed bool   `json:"passed"`
	Types  []Lens `json:"types"`
	Strict bool   `json:"strict,omitzero"`

	Missing  []Lens `json:"missing"`
	Blocking []Lens `json:"blocking"`
	Stale    []Lens `json:"stale"`
	// Claimed rest on a packet or a solo review. On a strict task they are missing too.
	Claimed []Lens `json:"claimed"`
}

// GateResult is the result of TaskGate and RequireReviews.
type GateResult struct {
	TaskSummary
	// Instructions say in words how to pass. Only a TaskGate that fails has them.
	Instructions string `json:"instructions,omitzero"`
	LeftOutFiles
	Progress
}

// A TaskReview is one round of one type of review.
type TaskReview struct {
	Type     Lens   `json:"review_type"`
	Round    int    `json:"round"`
	Severity Grade  `json:"severity"`
	Summary  string `json:"summary"`
	// Run is absent for a packet.
	Run            string `json:"run,omitzero"`
	CoverageLimits string `json:"coverage_limits,omitzero"`
	// Independent is as in a Subject.
	Independent *bool  `json:"independent,omitzero"`
	ReviewedAt  string `json:"reviewed_at"`
	// ReviewedSHA was HEAD. Uncommitted work was reviewed with it.
	ReviewedSHA string `json:"reviewed_sha"`
}

// A TaskDecision is what a person ruled about a task.
type TaskDecision struct {
	At     string   `json:"at"`
	Action Action   `json:"action"`
	IDs    []string `json:"ids"`
	Text   string   `json:"text"`
}

// A TaskView is a task in full.
type TaskView struct {
	TaskSummary
	Base      string         `json:"base,omitzero"`
	Criteria  []string       `json:"criteria" page:"true"`
	Decisions []TaskDecision `json:"decisions" page:"true"`
	Reviews   []TaskReview   `json:"reviews" page:"true"`
	Findings  []Finding      `json:"findings" page:"true"`
	Page
	Progress
}
