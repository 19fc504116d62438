package op

// The refusal codes of change review.
const (
	CodeRunUnknown   = "run/unknown"
	CodeRunEnded     = "run/ended"
	CodeRunInFlight  = "run/work-in-flight"
	CodeRunUnscored  = "run/findings-unscored"
	CodeRunNotReady  = "run/nothing-to-post"
	CodeBaseUnknown  = "base/unknown"
	CodeNoMergeBase  = "base/no-merge-base"
	CodeFetch        = "git/fetch-failed"
	CodeNoToken      = "github/no-token"
	CodeForeignPull  = "github/other-repository"
	CodeGitHub       = "github/request-failed"
	CodeEvent        = "review/event-not-earned"
	CodeBodyTooLong  = "review/body-too-long"
	CodeLensDuty     = "report/lens-duty-missing"
	CodeReviewerFull = "report/too-many-findings"
)

// Mode says whose change is reviewed. Empty means ModeSelf.
type Mode string

// Self returns findings on one's own branch; review posts them on a pull request.
const (
	ModeSelf   Mode = "self"
	ModeReview Mode = "review"
)

// Values lists the modes.
func (Mode) Values() []string { return []string{"self", "review"} }

// Source says where a run's code came from.
type Source string

// A checkout with its uncommitted work, a pull request's head, what is staged, or a commit that was named.
const (
	SourceWorkspace Source = "workspace"
	SourcePRHead    Source = "pr-head"
	SourceIndex     Source = "index"
	SourceCommit    Source = "commit"
)

// Values lists the sources.
func (Source) Values() []string { return []string{"workspace", "pr-head", "index", "commit"} }

// Tier is the size of a run's panel.
type Tier string

// The tiers.
const (
	TierDocs  Tier = "docs"
	TierSmall Tier = "small"
	TierFull  Tier = "full"
)

// Values lists the tiers.
func (Tier) Values() []string { return []string{"docs", "small", "full"} }

// Depth is how much reading and checking a change review does.
type Depth string

// The depths. Quick and standard have one generalist for each slice of the
// change, and quick no verifier. Deep adds a pass over the whole change, and
// specialists. Panel has one reviewer for each lens of its Tier, and scores.
const (
	DepthQuick    Depth = "quick"
	DepthStandard Depth = "standard"
	DepthDeep     Depth = "deep"
	DepthPanel    Depth = "panel"
)

// Values lists the depths.
func (Depth) Values() []string { return []string{"quick", "standard", "deep", "panel"} }

// Lens is what one reviewer of a run looks for.
type Lens string

// The lenses of a change review.
const (
	LensInstructions Lens = "instruction-compliance"
	LensBugs         Lens = "bug-scan"
	LensACR          Lens = "acr"
	LensPerformance  Lens = "performance"
	LensUser         Lens = "user-pov"
	LensHistory      Lens = "git-history"
	LensState        Lens = "persisted-state"
	LensPrior        Lens = "prior-findings"
	LensTicket       Lens = "ticket-alignment"
)

// Event is what a posted review does. finecomb never requests changes.
type Event string

// The events.
const (
	EventApprove Event = "APPROVE"
	EventComment Event = "COMMENT"
)

// Values lists the events.
func (Event) Values() []string { return []string{"APPROVE", "COMMENT"} }

// Outcome is how a run ended.
type Outcome string

// Approved and commented end a review, findings and clean a self review.
const (
	OutcomeApproved  Outcome = "approved"
	OutcomeCommented Outcome = "commented"
	OutcomeFindings  Outcome = "findings"
	OutcomeClean     Outcome = "clean"
	OutcomeEmpty     Outcome = "empty"
	OutcomeFailed    Outcome = "failed"
)

// PriorStatus is what has become of a concern from an earlier review.
type PriorStatus string

// Reopened was said to be fixed and is not; declined was explained and not
// contested; disputed is open, but this review thinks it mistaken.
const (
	PriorFixed     PriorStatus = "fixed"
	PriorReopened  PriorStatus = "reopened"
	PriorStillOpen PriorStatus = "still_open"
	PriorDisputed  PriorStatus = "disputed"
	PriorObsolete  PriorStatus = "obsolete"
	PriorDeclined  PriorStatus = "declined"
)

// Values lists the statuses.
func (PriorStatus) Values() []string {
	return []string{"fixed", "reopened", "still_open", "disputed", "obsolete", "declined"}
}

// Stands reports whether the concern is not settled.
func (s PriorStatus) Stands() bool { return s == PriorStillOpen || s.IsNews() }

// IsNews reports whether there is something to say that its thread does not.
func (s PriorStatus) IsNews() bool { return s == PriorReopened || s == PriorDisputed }

// OpenChange freezes a change, and assigns its reviewers.
type OpenChange struct {
	Depth        Depth    `json:"depth,omitzero" doc:"use standard; deep for large or risky changes; default the config's, else panel"`
	Mode         Mode     `json:"mode,omitzero" doc:"self (default) returns findings; review is for posting on pr"`
	PR           string   `json:"pr,omitzero" doc:"PR or MR number, or URL"`
	Base         string   `json:"base,omitzero" doc:"default: the PR's base, else the trunk; HEAD for uncommitted work"`
	Head         string   `json:"head,omitzero" doc:"review this commit, branch or A..B"`
	Staged       bool     `json:"staged,omitzero" doc:"review the index"`
	Source       Source   `json:"source,omitzero" enum:"workspace,pr-head" doc:"pr-head ignores the checkout"`
	Tier         Tier     `json:"tier,omitzero" doc:"for depth panel: its size; default by the diff, full for self"`
	Focus        string   `json:"focus,omitzero" doc:"a review type such as security, or free text; never approves"`
	Solo         bool     `json:"solo,omitzero" doc:"you have no subagents and do the work yourself; never approves"`
	Paths        []string `json:"paths,omitzero" doc:"git pathspecs; a narrowed run never approves"`
	Include      []string `json:"include,omitzero" doc:"pathspecs of left_out files to review anyway"`
	SinceLast    bool     `json:"since_last,omitzero" doc:"only lines new since this branch's last run"`
	TouchesState *bool    `json:"touches_state,omitzero" doc:"false only if no stored status, job, lock or retry is involved"`
	TicketText   string   `json:"ticket_text,omitzero" doc:"the ticket that it implements"`
	Voice        string   `json:"voice,omitzero" doc:"writing style to post in, or a tracked file with it"`
}

// Tool implements Request.
func (OpenChange) Tool() string { return "open_change" }

// OpenResult is the result of OpenChange.
type OpenResult struct {
	// Run is absent, and Outcome is empty, when there is nothing to review.
	Run     string  `json:"run,omitzero"`
	Outcome Outcome `json:"outcome,omitzero"`
	Subject
	Estimate    *Estimate        `json:"estimate,omitzero"`
	Facts       *Facts           `json:"facts,omitzero"`
	Skipped     []Skip           `json:"skipped,omitzero"`
	Since       *Since           `json:"since,omitzero"`
	Assignments []AssignmentInfo `json:"assignments" page:"true"`
	Changes     []ChangedFile    `json:"changes" page:"true"`
	LeftOutFiles
	Page
	Progress
}

// An Estimate says beforehand what a review takes, if its reviewers find something.
type Estimate struct {
	Agents int `json:"agents"`
	// Bytes are the briefs and pages. What a worker chooses to read besides is not counted.
	Bytes int `json:"bytes"`
}

// A Subject is the code that a run reviews.
type Subject struct {
	Mode   Mode   `json:"mode"`
	Source Source `json:"source"`
	// PR is the pull request's URL, and Repo is owner/name.
	PR     string `json:"pr,omitzero"`
	Repo   string `json:"repo,omitzero"`
	Branch string `json:"branch,omitzero"`
	// Depth is a change review's, and Tier is set at the depth panel.
	Depth Depth `json:"depth,omitzero"`
	Tier  Tier  `json:"tier,omitzero"`
	// Focus is the review type or the concern that the run was limited to.
	Focus string `json:"focus,omitzero"`
	// Independent is false for a run that its lead worked alone, and otherwise absent.
	Independent *bool `json:"independent,omitzero"`
	// Base names what it is compared with, and BaseSHA is the merge base.
	Base        string `json:"base"`
	BaseFetched bool   `json:"base_fetched"`
	BaseSHA     string `json:"base_sha"`
	HeadSHA     string `json:"head_sha"`
	// SnapshotSHA is HeadSHA with the uncommitted work, or with what is staged.
	SnapshotSHA string `json:"snapshot_sha,omitzero"`
	// FilesChanged counts from the base to HeadSHA, as a pull request does.
	FilesChanged     int `json:"files_changed"`
	UncommittedFiles int `json:"uncommitted_files"`
	// Paths is set when the run was narrowed to them.
	Paths []string `json:"paths,omitzero"`
}

// Facts decide which reviewers a change gets.
type Facts struct {
	// Files and Lines leave out lock files.
	Files     int    `json:"files"`
	Lines     int    `json:"lines"`
	DocsOnly  bool   `json:"docs_only"`
	UI        bool   `json:"ui"`
	Runtime   bool   `json:"runtime"`
	ACR       bool   `json:"acr"`
	TicketKey string `json:"ticket_key,omitzero"`
	Feedback  bool   `json:"feedback"`
	State     bool   `json:"state"`
	// FixCommits were committed after the pull request's first review.
	FixCommits []string `json:"fix_commits"`
}

// A ChangedFile is one file of a diff.
type ChangedFile struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitzero"`
	Binary  bool   `json:"binary"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	// Unserved says why reviewers need not read it, if they need not.
	Unserved string `json:"unserved,omitzero"`
	// NewLines are its changed lines that the last run did not see.
	NewLines string `json:"new_lines,omitzero"`
}

// An UnservedFile is a changed file that reviewers were not served, and why.
type UnservedFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// LeftOutFiles names the untracked files that are no part of a review.
type LeftOutFiles struct {
	// LeftOut holds up to 20 of them, and LeftOutTotal counts them all.
	LeftOut      []LeftOutFile `json:"left_out,omitzero"`
	LeftOutTotal int           `json:"left_out_total,omitzero"`
}

// A LeftOutFile is an untracked file that a review did not take, and why.
type LeftOutFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// A Skip is a reviewer that a run does not have, and why.
type Skip struct {
	Reviewer Lens   `json:"reviewer"`
	Reason   string `json:"reason"`
}

// Since compares a run with the last finished one on its branch.
type Since struct {
	Run string `json:"run"`
	// NewLines counts the changed lines that it did not see.
	NewLines int `json:"new_lines"`
	// Standing are its findings whose code is unchanged; Carried says that this run holds them too.
	Standing []string `json:"standing"`
	Carried  bool     `json:"carried"`
	// Only says that reviewers are served just the new lines.
	Only bool `json:"only"`
}

// FinishChange filters a run's findings and computes its verdict.
type FinishChange struct {
	Run     string `json:"run,omitzero" arg:"required" doc:"run id"`
	Summary string `json:"summary,omitzero" doc:"review mode: one sentence on what the change does"`
}

// Tool implements Request.
func (FinishChange) Tool() string { return "finish_change" }

// PostReview posts a finished run's review, once.
type PostReview struct {
	Run   string   `json:"run,omitzero" arg:"required" doc:"run id"`
	Event Event    `json:"event,omitzero" arg:"required" doc:"the computed event, or COMMENT"`
	Omit  []string `json:"omit,omitzero" doc:"finding ids to leave out; never earns an approval"`
}

// Tool implements Request.
func (PostReview) Tool() string { return "post_review" }

// ChangeResult is the result of FinishChange and PostReview.
type ChangeResult struct {
	Run string `json:"run"`
	Subject
	Reviewers []Lens `json:"reviewers"`
	Skipped   []Skip `json:"skipped"`
	// Outcome is absent while a review waits to be posted.
	Outcome   Outcome `json:"outcome,omitzero"`
	ReviewURL string  `json:"review_url,omitzero"`
	FailedAt  string  `json:"failed_at,omitzero"`
	// Headline is the worst finding as a plain sentence.
	Headline string      `json:"headline,omitzero"`
	Ticket   Ticket      `json:"ticket"`
	Counts   Counts      `json:"counts"`
	Prior    PriorCounts `json:"prior"`
	// Gaps are the parts of the review that were not done.
	Gaps []string `json:"gaps,omitzero"`
	LeftOutFiles
	// Served counts the bytes of briefs, source and search results that its workers were given.
	Served int `json:"served,omitzero"`

	// Event, Withheld and Review are for review mode. Withheld says why it does not approve.
	Event    Event    `json:"event,omitzero"`
	Withheld []string `json:"withheld,omitzero"`
	Review   *Review  `json:"review,omitzero"`

	Findings   []Finding `json:"findings" page:"true"`
	Borderline []Finding `json:"borderline" page:"true"`
	// Comments are the review's inline ones.
	Comments []Comment `json:"comments,omitzero" page:"true"`
	// Unserved are the changed files that reviewers were not served.
	Unserved []UnservedFile `json:"unserved,omitzero" page:"uncounted"`
	// Fixed are the findings of earlier reviews that this one ruled fixed.
	Fixed []Finding `json:"fixed,omitzero" page:"uncounted"`
	// Dropped were filed and are not shown. Each says why. Total does not count them.
	Dropped []Finding `json:"dropped,omitzero" page:"uncounted"`
	Page
	Progress
}

// A Ticket is how far a change does what its ticket asks.
type Ticket struct {
	// Status is ok, no_ticket or fetch_failed.
	Status  string   `json:"status"`
	Key     string   `json:"key,omitzero"`
	Reason  string   `json:"reason,omitzero"`
	Covered []string `json:"covered,omitzero"`
	Partial []string `json:"partial,omitzero"`
	Left    []string `json:"left,omitzero"`
	// OutOfScope is what the change does that the ticket does not ask for.
	OutOfScope []string `json:"out_of_scope,omitzero"`
}

// Counts are a run's findings by grade: critical and high block, medium should
// be fixed, and low is a note.
type Counts struct {
	Block      int `json:"block"`
	ShouldFix  int `json:"should_fix"`
	Note       int `json:"note"`
	Borderline int `json:"borderline"`
}

// PriorCounts tally the concerns of earlier reviews.
type PriorCounts struct {
	Fixed     int `json:"fixed"`
	StillOpen int `json:"still_open"`
	Reopened  int `json:"reopened"`
}

// A Review is the body of what is posted, and the commit that it is pinned to.
type Review struct {
	Commit string `json:"commit"`
	Body   string `json:"body"`
}

// A Comment is one inline comment of a review.
type Comment struct {
	Finding string `json:"finding"`
	Path    string `json:"path"`
	// StartLine is set if it spans several lines, and Line is then the last.
	StartLine int `json:"start_line,omitzero"`
	Line      int `json:"line"`
	// Side is RIGHT, or LEFT for a removed line.
	Side string `json:"side"`
	Body string `json:"body"`
	// Suggestion is offered in place of those lines. An empty one deletes them.
	Suggestion *string `json:"suggestion,omitzero"`
}

// TicketScope is a ticket-alignment reviewer's map of the ticket.
type TicketScope struct {
	Covered    []string `json:"covered,omitzero" doc:"done"`
	Partial    []string `json:"partial,omitzero" doc:"partly done"`
	Left       []string `json:"left,omitzero" doc:"not done"`
	OutOfScope []string `json:"out_of_scope,omitzero" doc:"done, not asked"`
	Unreadable string   `json:"unreadable,omitzero" doc:"instead: why you could not read it"`
}

// A PriorConcern is a prior-findings reviewer's verdict on earlier feedback.
type PriorConcern struct {
	URL     string      `json:"url" arg:"required" doc:"the thread's, or the earlier finding's id"`
	Status  PriorStatus `json:"status" arg:"required" doc:"by the code"`
	Finding string      `json:"finding,omitzero" doc:"its id, if it stands"`
	// Evidence may be left out, and the report's summary then stands for it.
	Evidence string `json:"evidence,omitzero" doc:"what you read"`
}

// A RunSummary is a run and where it stands.
type RunSummary struct {
	Run string `json:"run"`
	// State is open, ready (to be posted), closed or abandoned.
	State   string  `json:"state"`
	Opened  string  `json:"opened"`
	Outcome Outcome `json:"outcome,omitzero"`
	Owner
	Subject
}

// A RunView is a run in full.
type RunView struct {
	RunSummary
	Worktree string        `json:"worktree,omitzero"`
	Estimate Estimate      `json:"estimate,omitzero"`
	Facts    Facts         `json:"facts"`
	Skipped  []Skip        `json:"skipped"`
	Since    *Since        `json:"since,omitzero"`
	Review   *Review       `json:"review,omitzero"`
	Comments []Comment     `json:"comments,omitzero" page:"true"`
	Changes  []ChangedFile `json:"changes" page:"true"`
	Page
}
