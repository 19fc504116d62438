package op

// The refusal codes of fix loops.
const (
	CodeLoopUnknown   = "loop/unknown"
	CodeLoopEnded     = "loop/ended"
	CodeLoopHalted    = "loop/halted"
	CodeRoundVoid     = "loop/round-void"
	CodeUntriaged     = "loop/findings-untriaged"
	CodeNoWriter      = "loop/review-only"
	CodeBaseAmbiguous = "base/ambiguous"
	CodeNothingFixed  = "fix/nothing-changed"
)

// Preset is a loop's panel and number of rounds. Empty means PresetStandard.
type Preset string

// Standard has three reviewers and two rounds, light one reviewer, and swarm
// three rounds. Hybrid is swarm with an external program for simplification.
const (
	PresetStandard Preset = "standard"
	PresetLight    Preset = "light"
	PresetSwarm    Preset = "swarm"
	PresetHybrid   Preset = "hybrid"
)

// Values lists the presets.
func (Preset) Values() []string { return []string{"standard", "light", "swarm", "hybrid"} }

// The lenses of a loop. Rubric does the work of the other three.
const (
	LensCorrectness    Lens = "correctness"
	LensSimplification Lens = "simplification"
	LensRegression     Lens = "regression"
	LensRubric         Lens = "rubric"
)

// StartLoop begins a loop of review, triage and fix.
type StartLoop struct {
	Name       string     `json:"name,omitzero" arg:"required" doc:"such as the feature's; at most 64 letters, digits and . _ -"`
	Run        string     `json:"run,omitzero" doc:"start from this review's findings"`
	Base       string     `json:"base,omitzero" doc:"where the work began; default the trunk"`
	Repos      []LoopRepo `json:"repos,omitzero" doc:"if not just this one"`
	Preset     Preset     `json:"preset,omitzero" doc:"default standard: 3 reviewers, 2 rounds"`
	Spec       string     `json:"spec,omitzero" doc:"what the work must do, or the file that says"`
	Baselines  []string   `json:"baselines,omitzero" doc:"what failed before the work"`
	Effort     string     `json:"effort,omitzero" doc:"asked of the workers"`
	Budget     int        `json:"budget,omitzero" doc:"tokens; no round begins past it"`
	Commit     bool       `json:"commit,omitzero" doc:"the fixer commits; needs a clean tree"`
	ReviewOnly bool       `json:"review_only,omitzero" doc:"no fixer"`
	Solo       bool       `json:"solo,omitzero" doc:"you have no subagents and do the work yourself"`
	RecordDir  string     `json:"record_dir,omitzero" doc:"folder for the rounds' records"`
}

// Tool implements Request.
func (StartLoop) Tool() string { return "start_loop" }

// A LoopRepo is one repository of a loop.
type LoopRepo struct {
	Path      string   `json:"path" arg:"required" doc:"a served repository"`
	Base      string   `json:"base,omitzero" doc:"its own"`
	Baselines []string `json:"baselines,omitzero" doc:"its own"`
}

// RoundResult is the result of StartLoop and EndRound: a round, or the receipt.
type RoundResult struct {
	Loop        string           `json:"loop"`
	Round       int              `json:"round"`
	Receipt     *LoopReceipt     `json:"receipt,omitzero"`
	Runs        []RunSummary     `json:"runs"`
	Assignments []AssignmentInfo `json:"assignments" page:"true"`
	// Escalations are all the findings that wait for a person, in full.
	Escalations []Finding `json:"escalations" page:"true"`
	Page
	Progress
}

// Verdict is what a loop's lead makes of a finding.
type Verdict string

// Retain says that it is no defect, defer that proof or approval is missing,
// and escalate that it is real and beyond the loop's remit.
const (
	VerdictApply     Verdict = "apply"
	VerdictRetain    Verdict = "retain"
	VerdictDefer     Verdict = "defer"
	VerdictEscalate  Verdict = "escalate"
	VerdictDuplicate Verdict = "duplicate"
)

// Values lists the verdicts.
func (Verdict) Values() []string {
	return []string{"apply", "retain", "defer", "escalate", "duplicate"}
}

// Class is the kind of change that a fix would be.
type Class string

// Green keeps behaviour, amber shows to users, and red is a person's to decide.
const (
	Green Class = "green"
	Amber Class = "amber"
	Red   Class = "red"
)

// Values lists the classes.
func (Class) Values() []string { return []string{"green", "amber", "red"} }

// Origin says how a loop's finding came to be in the code.
type Origin string

// A recurring finding was fixed in an earlier round.
const (
	OriginOriginal  Origin = "original"
	OriginFix       Origin = "caused_by_fix"
	OriginRecurring Origin = "recurring"
)

// Triage rules on every finding of a round.
type Triage struct {
	Loop     string          `json:"loop,omitzero" arg:"required" doc:"its name"`
	Verdicts []TriageVerdict `json:"verdicts,omitzero" arg:"required" doc:"one for each finding"`
}

// Tool implements Request.
func (Triage) Tool() string { return "triage" }

// A TriageVerdict rules on one finding.
type TriageVerdict struct {
	ID       string  `json:"id" arg:"required" doc:"finding id"`
	Verdict  Verdict `json:"verdict" arg:"required" doc:"retain: no defect; defer: unproven; escalate: not ours to fix"`
	Class    Class   `json:"class,omitzero" doc:"needed for apply. amber: users see it; red: contract, auth, data or intent"`
	Evidence string  `json:"evidence" arg:"required" doc:"what you read or ran, and saw"`
	Property string  `json:"property,omitzero" doc:"what the fix must make true"`
	DupOf    string  `json:"dup_of,omitzero" doc:"needed for duplicate"`
}

// TriageResult is the result of Triage.
type TriageResult struct {
	Loop  string `json:"loop"`
	Round int    `json:"round"`
	// Halted says that nothing is fixed until a person has decided.
	Halted      bool             `json:"halted"`
	Assignments []AssignmentInfo `json:"assignments" page:"true"`
	Escalations []Finding        `json:"escalations" page:"true"`
	Page
	Progress
}

// A Handling is what a loop knows of a finding, and has made of it.
type Handling struct {
	Round  int    `json:"round"`
	Repo   string `json:"repo"`
	Origin Origin `json:"origin"`
	// Near are findings of earlier rounds at the same place. Recurs is the fixed one that it repeats.
	Near   []string `json:"near,omitzero"`
	Recurs string   `json:"recurs,omitzero"`

	Verdict  Verdict `json:"verdict,omitzero"`
	Class    Class   `json:"class,omitzero"`
	Evidence string  `json:"evidence,omitzero"`
	Property string  `json:"property,omitzero"`
	// Halts says why it holds up the round, until a person's Decision.
	Halts    string `json:"halts,omitzero"`
	Decision string `json:"decision,omitzero"`
}

// EndRound ends a round, and begins the next if the loop needs one.
type EndRound struct {
	Loop   string     `json:"loop,omitzero" arg:"required" doc:"its name"`
	Stop   string     `json:"stop,omitzero" doc:"a reason to end the loop now"`
	Status LoopStatus `json:"status,omitzero" enum:"BLOCKED,RESTART_REQUIRED,MANUAL_ACTION" doc:"with stop, for a problem of the host"`
	Tokens int        `json:"tokens,omitzero" doc:"the round's in all, if the host tells"`
}

// Tool implements Request.
func (EndRound) Tool() string { return "end_round" }

// LoopStatus is how a loop ended.
type LoopStatus string

// Only a loop without gaps is done.
const (
	LoopDone            LoopStatus = "DONE"
	LoopPartial         LoopStatus = "PARTIAL"
	LoopBlocked         LoopStatus = "BLOCKED"
	LoopRestartRequired LoopStatus = "RESTART_REQUIRED"
	LoopManualAction    LoopStatus = "MANUAL_ACTION"
)

// StopReason is why a loop ended.
type StopReason string

// Converged says that a review of the final code left nothing to fix, and no
// progress that there was, and nothing changed.
const (
	StopConverged  StopReason = "converged"
	StopNoProgress StopReason = "no_progress"
	StopReviewOnly StopReason = "review_only"
	StopCap        StopReason = "round_cap"
	StopBudget     StopReason = "budget"
	StopRequested  StopReason = "requested"
	StopHost       StopReason = "host"
	StopNoReview   StopReason = "reviewer_failed"
	StopEmpty      StopReason = "nothing_to_review"
	StopVoid       StopReason = "source_kept_changing"
)

// A LoopReceipt says what a loop did, and what it did not establish.
type LoopReceipt struct {
	// Independent is as in a Subject.
	Independent *bool      `json:"independent,omitzero"`
	Status      LoopStatus `json:"status"`
	StopReason  StopReason `json:"stop_reason"`
	StopDetail  string     `json:"stop_detail,omitzero"`
	// Complete says that no gap is left but findings: the final code was reviewed, and no check counts against it.
	Complete bool `json:"complete,omitzero"`
	// Gaps are why it is not done. Warnings do not change the status.
	Gaps       []string `json:"gaps"`
	Warnings   []string `json:"warnings"`
	NextAction string   `json:"next_action"`
	Caveat     string   `json:"caveat"`

	Preset     Preset `json:"preset"`
	Effort     string `json:"effort,omitzero"`
	Commit     bool   `json:"commit"`
	ReviewOnly bool   `json:"review_only"`
	// Record is the folder that has the rounds' records.
	Record string         `json:"record"`
	Repos  []RepoReceipt  `json:"repos"`
	Rounds []RoundReceipt `json:"rounds"`
	// Escalations are the ids of the findings that wait for a person.
	Escalations []string `json:"escalations"`
	// Balance counts from the merge base, and FixBalance from where the loop began.
	Balance    Balance `json:"balance"`
	FixBalance Balance `json:"fix_balance"`

	Seconds int `json:"seconds"`
	// Tokens is absent unless all were reported. TokensAtLeast is then those that were.
	Tokens        int `json:"tokens,omitzero"`
	TokensAtLeast int `json:"tokens_at_least,omitzero"`
}

// A RepoReceipt is one repository at the end of a loop.
type RepoReceipt struct {
	Repo string `json:"repo"`
	Base string `json:"base"`
	// BaseSHA is the first round's merge base; the others are snapshots.
	BaseSHA  string `json:"base_sha"`
	StartSHA string `json:"start_sha"`
	FinalSHA string `json:"final_sha,omitzero"`
	Files    int    `json:"files"`
	// Excluded are the changed files that reviewers were not served.
	Excluded []string `json:"excluded"`
	LeftOutFiles
	// The project's checks, by how they ended on the final code. Inherited ones failed at the base too.
	ChecksPassed    []string `json:"checks_passed"`
	ChecksFailed    []string `json:"checks_failed"`
	ChecksInherited []string `json:"checks_inherited"`
	ChecksUnrun     []string `json:"checks_unrun"`
}

// A RoundReceipt is one round in numbers.
type RoundReceipt struct {
	Round int `json:"round"`
	// FromRun is the review whose findings it took, in place of reviewers of its own.
	FromRun string `json:"from_run,omitzero"`
	// Void says why the round does not count, if it does not.
	Void            string     `json:"void,omitzero"`
	Agents          []AgentUse `json:"agents"`
	Bugs            int        `json:"bugs"`
	Simplifications int        `json:"simplifications"`
	Applied         int        `json:"applied"`
	Retained        int        `json:"retained"`
	Deferred        int        `json:"deferred"`
	Escalated       int        `json:"escalated"`
	Fixed           int        `json:"fixed"`
	Proven          int        `json:"proven"`
	ChangedFiles    []string   `json:"changed_files"`
	Seconds         int        `json:"seconds"`
	Tokens          int        `json:"tokens,omitzero"`
}

// An AgentUse is one worker of a round.
type AgentUse struct {
	ID   string `json:"id"`
	Role Role   `json:"role"`
	Lens Lens   `json:"lens,omitzero"`
	// State is how its assignment ended.
	State string `json:"state"`
	// External marks a program, and Model is what that says it used.
	External bool   `json:"external,omitzero"`
	Model    string `json:"model,omitzero"`
	Seconds  int    `json:"seconds"`
	Tokens   int    `json:"tokens,omitzero"`
}

// A Balance counts changed lines by the kind of their file.
type Balance struct {
	Total      LineCount `json:"total"`
	Production LineCount `json:"production"`
	// Tests include fixtures, Docs configuration, Scripts examples, and
	// Generated vendored and lock files.
	Tests     LineCount `json:"tests"`
	Docs      LineCount `json:"docs"`
	Scripts   LineCount `json:"scripts"`
	Generated LineCount `json:"generated"`
}

// A LineCount is the size of a change.
type LineCount struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
	Net     int `json:"net"`
}

// A LoopSummary is a loop and where it stands.
type LoopSummary struct {
	Loop   string `json:"loop"`
	Preset Preset `json:"preset"`
	Round  int    `json:"round"`
	// Reviews counts the rounds that were not void, of which Cap are allowed.
	Reviews int `json:"reviews"`
	Cap     int `json:"cap"`
	// State is reviewing, halted, fixing or ended.
	State   string       `json:"state"`
	Receipt *LoopReceipt `json:"receipt,omitzero"`
}

// A LoopView is a loop in full.
type LoopView struct {
	LoopSummary
	Findings []Finding `json:"findings" page:"true"`
	Page
	Progress
}
