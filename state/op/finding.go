package op

// A Finding is one defect. A short listing fills the fields down to NeedsPerson.
type Finding struct {
	ID   string `json:"id"`
	File string `json:"file"`
	// Line is where the finding's region stands today.
	Line     int           `json:"line,omitzero"`
	Severity Severity      `json:"severity,omitzero"`
	Status   FindingStatus `json:"status"`
	Claim    string        `json:"claim"`
	// Unreviewed marks a fix that no fix reviewer has upheld.
	Unreviewed bool `json:"unreviewed,omitzero"`
	// Proven marks a fix for which ProveFix saw a check pass with it and fail without.
	Proven bool `json:"proven,omitzero"`
	// Reproduced marks a finding for which ProveFinding saw a test fail. Reproduction has that test.
	Reproduced bool `json:"reproduced,omitzero"`
	// Draft marks a finding that is not in the register yet.
	Draft bool `json:"draft,omitzero"`
	// NeedsPerson marks an open finding that only a person can decide.
	NeedsPerson bool `json:"needs_person,omitzero"`

	// Run, Reviewers and Score are a run's. A score is from 0 to 100.
	Run       string `json:"run,omitzero"`
	Reviewers []Lens `json:"reviewers,omitzero"`
	Score     *int   `json:"score,omitzero"`
	// Verdict takes the place of Score at the depths standard and deep.
	Verdict Ruling `json:"verdict,omitzero"`
	// Unverified marks a finding of a result that no verifier has checked.
	Unverified bool `json:"unverified,omitzero"`
	// Reasoning is the verifier's, and Also what merged findings said.
	Reasoning string   `json:"reasoning,omitzero"`
	Also      []string `json:"also,omitzero"`
	// PriorStatus and PriorURL tie it to a thread of an earlier review.
	PriorStatus PriorStatus `json:"prior_status,omitzero"`
	PriorURL    string      `json:"prior_url,omitzero"`
	// FirstID is the id under which an earlier review filed it, and CodeState what has happened to its code since.
	FirstID   string    `json:"first_id,omitzero"`
	CodeState CodeState `json:"code_state,omitzero"`
	// Triage is a loop's.
	Triage *Handling `json:"triage,omitzero"`
	// BaseLine is the cited line of the old file, when Side is base.
	BaseLine int `json:"base_line,omitzero"`

	Block        string     `json:"block,omitzero"`
	Confidence   Confidence `json:"confidence,omitzero"`
	Scenario     string     `json:"scenario,omitzero"`
	Snippet      string     `json:"snippet,omitzero"`
	Side         Side       `json:"side,omitzero"`
	Fix          string     `json:"fix,omitzero"`
	Invariant    string     `json:"invariant,omitzero"`
	Root         string     `json:"root,omitzero"`
	FixCommit    string     `json:"fix_commit,omitzero"`
	FixedIn      []string   `json:"fixed_in,omitzero"`
	Proof        *FixProof  `json:"proof,omitzero"`
	DupOf        string     `json:"dup_of,omitzero"`
	RejectReason string     `json:"reject_reason,omitzero"`
	DeferReason  string     `json:"defer_reason,omitzero"`
	Rule         string     `json:"rule,omitzero"`
	FoundIn      *FoundIn   `json:"found_in,omitzero"`
	ImportedAt   string     `json:"imported_at,omitzero"`
	UpdatedAt    string     `json:"updated_at,omitzero"`
	RestampedAt  string     `json:"restamped_at,omitzero"`
	CodeSHA      string     `json:"code_sha,omitzero"`
	RegionSHA    string     `json:"region_sha,omitzero"`
	RegionSpan   []int      `json:"region_span,omitzero"`
	// Suggestion is the text that is to replace the cited lines, which Replaced holds as
	// they were last seen. An empty one deletes them. A finding has both or neither.
	Suggestion *string  `json:"suggestion,omitzero"`
	Replaced   *Excerpt `json:"replaced,omitzero"`
	// Reproduction is set if Reproduced is.
	Reproduction *Reproduction `json:"reproduction,omitzero"`
	// Verdicts are the submitted rulings on it, oldest first.
	Verdicts []Judgement `json:"verdicts,omitzero"`
	// Rejection is a standing rejection of another finding on the same region.
	Rejection *Rejection `json:"rejection,omitzero"`
}

// FoundIn names the fix review that raised a finding.
type FoundIn struct {
	Role  Role   `json:"role"`
	Round int    `json:"round"`
	Diff  string `json:"diff"`
}

// A Rejection is an earlier finding that was ruled no defect, and why.
type Rejection struct {
	ID     string `json:"id"`
	Claim  string `json:"claim"`
	Reason string `json:"reason"`
}

// ListFindings lists recorded findings and drafts.
type ListFindings struct {
	IDs      []string      `json:"ids,omitzero" doc:"only these"`
	Block    string        `json:"block,omitzero" doc:"only this block's"`
	Run      string        `json:"run,omitzero" doc:"a change review's, not the audit's"`
	Loop     string        `json:"loop,omitzero" doc:"a fix loop's"`
	Task     string        `json:"task,omitzero" doc:"a task's"`
	Status   FindingStatus `json:"status,omitzero" doc:"only this status"`
	Severity Severity      `json:"severity,omitzero" doc:"only this severity"`
	File     string        `json:"file,omitzero" doc:"only in this file or directory"`
	Full     bool          `json:"full,omitzero" doc:"every field"`
	Paging
}

// Tool implements Request.
func (ListFindings) Tool() string { return "list_findings" }

// FindingsResult is the result of ListFindings.
type FindingsResult struct {
	Findings []Finding `json:"findings" page:"true"`
	Notes    []string  `json:"notes,omitzero"`
	Page
}

// SetFinding changes findings: all of them, or none.
type SetFinding struct {
	IDs         []string      `json:"ids,omitzero" arg:"required" doc:"finding ids"`
	Status      FindingStatus `json:"status,omitzero" doc:"new status"`
	Commit      string        `json:"commit,omitzero" doc:"the fix; needed for fixed"`
	Reason      string        `json:"reason,omitzero" doc:"needed for rejected and deferred"`
	DupOf       string        `json:"dup_of,omitzero" doc:"needed for duplicate"`
	Rule        string        `json:"rule,omitzero" doc:"class guard: path or path::test"`
	ClearRule   bool          `json:"clear_rule,omitzero" doc:"drop the guard"`
	Severity    Severity      `json:"severity,omitzero" doc:"new severity"`
	Confidence  Confidence    `json:"confidence,omitzero" doc:"new confidence"`
	NeedsPerson bool          `json:"needs_person,omitzero" doc:"for a task"`
	FixedIn     []string      `json:"fixed_in,omitzero" doc:"other paths of the fix"`
	Assignment  string        `json:"assignment,omitzero" doc:"yours, if a worker"`
}

// Tool implements Request.
func (SetFinding) Tool() string { return "set_finding" }

// SetFindingResult is the result of SetFinding.
type SetFindingResult struct {
	Findings []Finding `json:"findings" page:"true"`
	Page
	Progress
}

// ImportDraft takes a block's draft into the register.
type ImportDraft struct {
	Block  string     `json:"block,omitzero" arg:"required" doc:"block id"`
	Text   string     `json:"text,omitzero" doc:"findings as JSON (lines, array, fenced), SARIF or rdjson; default the draft file"`
	Mode   ImportMode `json:"mode,omitzero" doc:"default append; replace swaps the block's rows; force even if that loses some"`
	DryRun bool       `json:"dry_run,omitzero" doc:"check only"`
	Round  int        `json:"round,omitzero" doc:"fix review that found them; with diff"`
	Diff   string     `json:"diff,omitzero" doc:"its range, A..B"`
}

// Tool implements Request.
func (ImportDraft) Tool() string { return "import_draft" }

// ImportResult is the result of ImportDraft.
type ImportResult struct {
	Imported []string `json:"imported" page:"true"`
	DryRun   bool     `json:"dry_run,omitzero"`
	Page
	Progress
}

// DefectClasses groups findings by their root cause.
type DefectClasses struct {
	Block string `json:"block,omitzero" doc:"only classes seen in this block"`
	Paging
}

// Tool implements Request.
func (DefectClasses) Tool() string { return "defect_classes" }

// ClassesResult is the result of DefectClasses.
type ClassesResult struct {
	Classes []DefectClass `json:"classes" page:"true"`
	Page
}

// A DefectClass is the findings that share a root.
type DefectClass struct {
	Root  string `json:"root"`
	Count int    `json:"count"`
	// Guards are the distinct guards of its instances.
	Guards []string `json:"guards"`
	// NeedsGuard is set on a class of three or more with an unguarded instance.
	NeedsGuard bool       `json:"needs_guard"`
	Instances  []Instance `json:"instances"`
}

// An Instance is one finding of a defect class.
type Instance struct {
	ID     string        `json:"id"`
	Status FindingStatus `json:"status"`
	File   string        `json:"file"`
	Line   int           `json:"line,omitzero"`
	Rule   string        `json:"rule,omitzero"`
}

// A CodeState is what has happened to the code of a finding that an earlier review filed.
type CodeState string

// The states. With CitedFixGone it was ruled fixed, and that fix has been taken back.
const (
	CitedUnchanged    CodeState = "unchanged"
	CitedEditedNearby CodeState = "edited_nearby"
	CitedChanged      CodeState = "changed"
	CitedFileGone     CodeState = "file_gone"
	CitedFixGone      CodeState = "fix_gone"
)
