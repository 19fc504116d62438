package op

// Status asks where the work stands and what comes next.
type Status struct {
	Run  string `json:"run,omitzero" doc:"only this change review"`
	Loop string `json:"loop,omitzero" doc:"only this fix loop"`
	Paging
}

// Tool implements Request.
func (Status) Tool() string { return "status" }

// StatusResult is the result of Status.
type StatusResult struct {
	Root   string `json:"root"`
	Branch string `json:"branch,omitzero"`
	// Audit is absent until one is set up.
	Audit *AuditStatus `json:"audit,omitzero"`
	// Blocks lists the blocks under way: begun, and not closed or with open findings.
	Blocks      []BlockSummary   `json:"blocks" page:"true"`
	Assignments []AssignmentInfo `json:"assignments" page:"true"`
	// Runs lists the change reviews that are not over.
	Runs []RunSummary `json:"runs,omitzero" page:"true"`
	// Loops lists the fix loops that are not over, or the one that was asked for.
	Loops []LoopSummary `json:"loops,omitzero"`
	// Tasks lists the tasks that are under way.
	Tasks []TaskSummary `json:"tasks,omitzero" page:"true"`
	// Reviews lists this branch's last few finished change reviews, the latest first.
	Reviews []ReviewSummary `json:"reviews,omitzero" page:"uncounted"`
	Page
	Progress
}

// AuditStatus is an audit's progress in numbers.
type AuditStatus struct {
	Project string `json:"project"`
	Scope   *Scope `json:"scope,omitzero"`
	Blocks  int    `json:"blocks"`
	Closed  int    `json:"closed"`
	Blocked int    `json:"blocked"`
	Totals
	Findings int            `json:"findings"`
	Open     SeverityCounts `json:"open"`
	// FixDebt counts the open findings that stop another block from starting.
	FixDebt int `json:"fix_debt"`
}

// SeverityCounts counts findings by severity.
type SeverityCounts struct {
	Critical int `json:"critical"`
	High     int `json:"high"`
	Medium   int `json:"medium"`
	Low      int `json:"low"`
}

// Add counts one finding.
func (c *SeverityCounts) Add(s Severity) {
	switch s {
	case Critical:
		c.Critical++
	case High:
		c.High++
	case Medium:
		c.Medium++
	case Low:
		c.Low++
	}
}

// A BlockSummary is a block and where it stands.
type BlockSummary struct {
	ID     string      `json:"id"`
	Title  string      `json:"title"`
	Phase  int         `json:"phase"`
	Status BlockStatus `json:"status"`
	Open   int         `json:"open"`
	Note   string      `json:"note,omitzero"`
	// Manifest is the manifest's path, if it exists.
	Manifest string `json:"manifest,omitzero"`
	// Reports are the names of the reports that exist: hunter, verify, fix-2.
	Reports []string `json:"reports,omitzero"`
}

// Check runs every gate.
type Check struct {
	Paging
}

// Tool implements Request.
func (Check) Tool() string { return "check" }

// CheckResult is the result of Check.
type CheckResult struct {
	// OK says that the record is consistent: no problem is an error.
	OK bool `json:"ok"`
	// Complete adds that all blocks are closed, with nothing unread or open.
	Complete bool      `json:"complete"`
	Errors   int       `json:"errors"`
	Warnings int       `json:"warnings"`
	Problems []Problem `json:"problems" page:"true"`
	Page
}

// Coverage counts what is owned and what is read.
type Coverage struct {
	Block string `json:"block,omitzero" doc:"only this block, with its unread lines"`
	Paging
}

// Tool implements Request.
func (Coverage) Tool() string { return "coverage" }

// Totals counts files and their lines in the working tree.
type Totals struct {
	Files        int `json:"files"`
	Unowned      int `json:"unowned"`
	Lines        int `json:"lines"`
	LinesRead    int `json:"lines_read"`
	LinesClaimed int `json:"lines_claimed"`
}

// CoverageResult is the result of Coverage.
type CoverageResult struct {
	Totals
	Blocks       []BlockCoverage `json:"blocks" page:"true"`
	UnownedFiles []string        `json:"unowned_files" page:"true"`
	// Unread is given only for one block.
	Unread []UnreadLines `json:"unread,omitzero" page:"true"`
	Page
}

// BlockCoverage is one block's size and how much of it is read.
type BlockCoverage struct {
	ID           string      `json:"id"`
	Status       BlockStatus `json:"status"`
	Files        int         `json:"files"`
	Lines        int         `json:"lines"`
	LinesRead    int         `json:"lines_read"`
	LinesClaimed int         `json:"lines_claimed"`
	OverCeiling  bool        `json:"over_ceiling"`
	// TooBig says that being over the ceiling fails the check.
	TooBig     bool `json:"too_big,omitzero"`
	SweepLines int  `json:"sweep_lines,omitzero"`
}

// UnreadLines are the lines of a file that nobody was served, as "4-9,12".
type UnreadLines struct {
	Path  string `json:"path"`
	Lines string `json:"lines"`
}

// SetStatus moves a block.
type SetStatus struct {
	Block   string      `json:"block,omitzero" arg:"required" doc:"block id"`
	Status  BlockStatus `json:"status,omitzero" arg:"required" doc:"new status"`
	Note    string      `json:"note,omitzero" doc:"needed for blocked"`
	Reports []string    `json:"reports,omitzero" doc:"paths of further reports"`
}

// Tool implements Request.
func (SetStatus) Tool() string { return "set_status" }

// SetStatusResult is the result of SetStatus.
type SetStatusResult struct {
	Block  string      `json:"block"`
	Status BlockStatus `json:"status"`
	Progress
}

// Hypotheses lists a block's hypotheses and their verdicts.
type Hypotheses struct {
	Block string `json:"block,omitzero" arg:"required" doc:"block id"`
	Paging
}

// Tool implements Request.
func (Hypotheses) Tool() string { return "hypotheses" }

// HypothesesResult is the result of Hypotheses.
type HypothesesResult struct {
	Hypotheses []Hypothesis `json:"hypotheses" page:"true"`
	Page
}

// A Hypothesis is a suspicion from a manifest, with the verdict that stands.
type Hypothesis struct {
	ID      string `json:"id"`
	Text    string `json:"text"`
	Verdict Answer `json:"verdict,omitzero"`
	// By is the role that gave the verdict.
	By       Role     `json:"by,omitzero"`
	Evidence string   `json:"evidence,omitzero"`
	Findings []string `json:"findings,omitzero"`
}

// Restamp accepts today's content for a block or a finding.
type Restamp struct {
	Target     string `json:"target,omitzero" doc:"block or finding id"`
	Line       int    `json:"line,omitzero" doc:"the finding's line now"`
	File       string `json:"file,omitzero" doc:"the finding's file now"`
	Reason     string `json:"reason,omitzero" doc:"for the journal"`
	Backfill   bool   `json:"backfill,omitzero" doc:"instead of a target, fill all missing fingerprints"`
	Assignment string `json:"assignment,omitzero" doc:"yours, if a worker"`
}

// Tool implements Request.
func (Restamp) Tool() string { return "restamp" }

// RestampResult is the result of Restamp.
type RestampResult struct {
	// Restamped lists the blocks and findings whose fingerprints changed.
	Restamped []string `json:"restamped" page:"true"`
	// Anchor is the line that a finding now points at, so that a wrong one shows.
	Anchor *Match `json:"anchor,omitzero"`
	Page
	Progress
}

// WriteJournal adds an entry to the journal.
type WriteJournal struct {
	Block string `json:"block,omitzero" arg:"required" doc:"block id, or another label"`
	Text  string `json:"text,omitzero" arg:"required" doc:"what was judged or learned"`
}

// Tool implements Request.
func (WriteJournal) Tool() string { return "write_journal" }

// Action is what a person decides about a loop or a task.
type Action string

// The first three are about findings, the next two about a loop, and the last
// about what a task requires.
const (
	ActionApply      Action = "apply"
	ActionRetain     Action = "retain"
	ActionDefer      Action = "defer"
	ActionExtraRound Action = "extra_round"
	ActionStop       Action = "stop"
	ActionWaive      Action = "waive"
)

// Values lists the actions.
func (Action) Values() []string {
	return []string{"apply", "retain", "defer", "extra_round", "stop", "waive"}
}

// Decide records a person's decision.
type Decide struct {
	Block  string   `json:"block,omitzero" doc:"block id"`
	Loop   string   `json:"loop,omitzero" doc:"instead of block"`
	Task   string   `json:"task,omitzero" doc:"instead of block"`
	Text   string   `json:"text,omitzero" arg:"required" doc:"the person's decision, in their words"`
	Action Action   `json:"action,omitzero" doc:"what was decided"`
	IDs    []string `json:"ids,omitzero" doc:"the findings, or review types, that it is about"`
	Round  *int     `json:"round,omitzero" doc:"fix review that it follows; default the latest"`
}

// Tool implements Request.
func (Decide) Tool() string { return "decide" }

// DecideResult is the result of Decide.
type DecideResult struct {
	Round int `json:"round"`
	Progress
}

// A Decision is what a person ruled about a block.
type Decision struct {
	Block string `json:"block"`
	Round int    `json:"round"`
	At    string `json:"at"`
	Text  string `json:"text"`
}
