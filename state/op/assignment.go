package op

// PromptForRole opens an assignment, or returns the one that is open.
type PromptForRole struct {
	Role    Role   `json:"role,omitzero" arg:"required" doc:"the worker's role"`
	Block   string `json:"block,omitzero" doc:"block id; a hunter without one catches up on all changes"`
	Run     string `json:"run,omitzero" doc:"instead of block, for roles reviewer and verify"`
	Loop    string `json:"loop,omitzero" doc:"instead, for roles reviewer and fix"`
	Task    string `json:"task,omitzero" doc:"instead, for role reviewer"`
	Lens    Lens   `json:"lens,omitzero" doc:"reviewer: only this one, such as bug-scan"`
	Round   int    `json:"round,omitzero" doc:"fix round; default the current one"`
	Diff    string `json:"diff,omitzero" doc:"fixreview: range A..B; default the unreviewed fixes"`
	Scope   string `json:"scope,omitzero" doc:"fixreview: label of this reviewer's half"`
	Restart bool   `json:"restart,omitzero" doc:"replace the open assignment, or redo finished work"`
	Preview bool   `json:"preview,omitzero" doc:"return the brief and write nothing"`
	Page    int    `json:"page,omitzero" doc:"page of the preview"`
	Solo    bool   `json:"solo,omitzero" doc:"task: you do the work yourself; not for a strict one"`
}

// Tool implements Request.
func (PromptForRole) Tool() string { return "prompt_for_role" }

// PromptResult is the result of PromptForRole.
type PromptResult struct {
	Assignments []AssignmentInfo `json:"assignments" page:"true"`
	// Brief is one page of a preview, which has BriefPages in all.
	Brief      string `json:"brief,omitzero"`
	BriefPages int    `json:"brief_pages,omitzero"`
	Page
	Progress
}

// AssignmentInfo is what a lead needs to start a worker.
type AssignmentInfo struct {
	Assignment string `json:"assignment"`
	Role       Role   `json:"role"`
	Block      string `json:"block,omitzero"`
	Run        string `json:"run,omitzero"`
	Lens       Lens   `json:"lens,omitzero"`
	// Agent names the subagent to use, in a host that has them.
	Agent string `json:"agent"`
	// Dispatch is the whole prompt for a fresh subagent.
	Dispatch string `json:"dispatch"`
	// Pages is the length of the reading list.
	Pages int `json:"pages"`
	// Model is the size of model that the work calls for: small, medium or large.
	Model string `json:"model"`
	// CatchUp marks a pass over only the lines changed since a verification.
	CatchUp bool `json:"catch_up,omitzero"`
}

// AssignmentView is an assignment and how far it has come.
type AssignmentView struct {
	AssignmentInfo
	// State is open, submitted, abandoned, replaced or expired.
	State  string `json:"state"`
	Round  int    `json:"round,omitzero"`
	Diff   string `json:"diff,omitzero"`
	Opened string `json:"opened"`
	// Begun says that a worker has picked it up.
	Begun        bool     `json:"begun,omitzero"`
	Ended        string   `json:"ended,omitzero"`
	Reason       string   `json:"reason,omitzero"`
	PendingPages []int    `json:"pending_pages"`
	Findings     []string `json:"findings"`
	Report       string   `json:"report,omitzero"`
	// Served counts the bytes of brief, source and search results that the worker was given.
	Served int `json:"served,omitzero"`
}

// Abandon ends an assignment without a report, or a whole run or loop.
type Abandon struct {
	Assignment string `json:"assignment,omitzero" doc:"assignment id"`
	Run        string `json:"run,omitzero" doc:"instead: a whole change review"`
	Loop       string `json:"loop,omitzero" doc:"instead: a whole fix loop"`
	Reason     string `json:"reason,omitzero" arg:"required" doc:"why"`
}

// Tool implements Request.
func (Abandon) Tool() string { return "abandon" }

// Briefing fetches a worker's brief.
type Briefing struct {
	Assignment string `json:"assignment,omitzero" arg:"required" doc:"your assignment id"`
	Page       int    `json:"page,omitzero" doc:"default 1"`
}

// Tool implements Request.
func (Briefing) Tool() string { return "briefing" }

// ReadSource serves numbered lines and records their delivery.
type ReadSource struct {
	Assignment string `json:"assignment,omitzero" arg:"required" doc:"your assignment id"`
	Page       int    `json:"page,omitzero" doc:"from 1, in any order: of your reading list, or of a long path"`
	Path       string `json:"path,omitzero" doc:"instead: any tracked file"`
	StartLine  int    `json:"start_line,omitzero" doc:"with path"`
	EndLine    int    `json:"end_line,omitzero" doc:"with path"`
	Side       Side   `json:"side,omitzero" doc:"base: the file before the change"`
	Part       int    `json:"part,omitzero" doc:"only when a result says so"`
	Commit     string `json:"commit,omitzero" doc:"instead: this commit's message and diff"`
	History    bool   `json:"history,omitzero" doc:"list the commits that touched path, or its lines"`
}

// Tool implements Request.
func (ReadSource) Tool() string { return "read_source" }

// SearchSource searches the tracked files.
type SearchSource struct {
	Assignment string   `json:"assignment,omitzero" arg:"required" doc:"your assignment id"`
	Pattern    string   `json:"pattern,omitzero" arg:"required" doc:"RE2 regular expression, line by line"`
	Paths      []string `json:"paths,omitzero" doc:"git pathspecs; default all"`
	Context    int      `json:"context,omitzero" doc:"lines around each match; at most 20"`
	Body       bool     `json:"body,omitzero" doc:"show each match's whole function"`
	Sweep      bool     `json:"sweep,omitzero" doc:"record this search as the block's sweep"`
	Paging
}

// Tool implements Request.
func (SearchSource) Tool() string { return "search_source" }

// SearchResult is the result of SearchSource.
type SearchResult struct {
	Matches []Match `json:"matches" page:"true"`
	// Sweep is the path of the recorded script.
	Sweep string   `json:"sweep,omitzero"`
	Notes []string `json:"notes,omitzero"`
	// Next is given when the search was recorded.
	Next []Step `json:"next,omitzero"`
	Page
}

// A Match is one line of source.
type Match struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
	// Function, in a search, is the function or type that holds the line: its
	// range and its first line, as in "12-40: func main() {".
	Function string `json:"function,omitzero"`
	// Context is the numbered lines around a match, if the search asked for them.
	// It leaves out the lines that an earlier match has shown.
	Context string `json:"context,omitzero"`
}

// Uses lists where a definition that a change alters or removes is used outside the diff.
type Uses struct {
	Name string `json:"name"`
	// Path is the file that defines it, or did before the change.
	Path    string  `json:"path"`
	Removed bool    `json:"removed,omitzero"`
	Places  []Match `json:"places"`
	// More counts the uses that Places leaves out.
	More int `json:"more,omitzero"`
}

// ReportFindings files findings, each accepted or refused on its own.
type ReportFindings struct {
	Assignment string            `json:"assignment,omitzero" arg:"required" doc:"your assignment id"`
	Findings   []ReportedFinding `json:"findings,omitzero" arg:"required,each" doc:"at most 200; [] if none"`
}

// Tool implements Request.
func (ReportFindings) Tool() string { return "report_findings" }

// A ReportedFinding is a finding as a worker files it.
type ReportedFinding struct {
	File       string     `json:"file" arg:"required" doc:"path from the root"`
	Line       int        `json:"line,omitzero" doc:"first line of the snippet"`
	Snippet    string     `json:"snippet,omitzero" doc:"the faulty lines, copied exactly; needed for a text file"`
	Severity   Severity   `json:"severity" arg:"required" doc:"as the brief defines it"`
	Claim      string     `json:"claim" arg:"required" doc:"what is wrong; at most 220 characters"`
	Scenario   string     `json:"scenario" arg:"required" doc:"input, then wrong outcome; at most 700 characters"`
	Fix        string     `json:"fix,omitzero" doc:"what must become true"`
	Suggestion *string    `json:"suggestion,omitzero" doc:"code to replace the snippet's lines"`
	Root       string     `json:"root,omitzero" doc:"defect class; the same words for each instance"`
	Invariant  string     `json:"invariant,omitzero" doc:"the rule broken"`
	Confidence Confidence `json:"confidence,omitzero" enum:"confirmed,plausible" doc:"confirmed only if you ran it"`
	Side       Side       `json:"side,omitzero" doc:"base cites removed code"`
	Replaces   string     `json:"replaces,omitzero" doc:"id of yours that this corrects"`

	// Malformed is set by a decoder that could not read this item.
	Malformed *Refusal `json:"-"`
}

// ReportResult is the result of ReportFindings.
type ReportResult struct {
	Accepted []AcceptedFinding `json:"accepted" page:"true"`
	Refused  []RefusedFinding  `json:"refused" page:"true"`
	Page
	Progress
}

// An AcceptedFinding says where a finding was filed.
type AcceptedFinding struct {
	ID   string `json:"id"`
	File string `json:"file"`
	Line int    `json:"line,omitzero"`
	// CorrectedFrom is the stated line, when the snippet stands elsewhere.
	CorrectedFrom int `json:"corrected_from,omitzero"`
	// BaseLine is the cited line of the file before the change, for side base.
	// Line is then where that code stands, or stood, in today's file.
	BaseLine int `json:"base_line,omitzero"`
	// Note says in words what BaseLine and Line mean, and why a suggestion was left out.
	Note string `json:"note,omitzero"`
	// Repeat says that it was filed before, and nothing was added.
	Repeat    bool       `json:"repeat,omitzero"`
	Rejection *Rejection `json:"rejection,omitzero"`
}

// A RefusedFinding says why the finding at Index, counted from 0, was not filed.
type RefusedFinding struct {
	Index   int    `json:"index"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

// AnswerHypotheses gives verdicts on the manifest's hypotheses.
type AnswerHypotheses struct {
	Assignment string              `json:"assignment,omitzero" arg:"required" doc:"your assignment id"`
	Verdicts   []HypothesisVerdict `json:"verdicts,omitzero" arg:"required" doc:"a later one replaces an earlier"`
}

// Tool implements Request.
func (AnswerHypotheses) Tool() string { return "answer_hypotheses" }

// A HypothesisVerdict answers one hypothesis.
type HypothesisVerdict struct {
	ID       string   `json:"id" arg:"required" doc:"such as H1.2"`
	Verdict  Answer   `json:"verdict" arg:"required" doc:"confirmed: the defect is there"`
	Evidence string   `json:"evidence" arg:"required" doc:"what you read or ran"`
	Findings []string `json:"findings,omitzero" doc:"finding ids; needed for confirmed"`
}

// JudgeFindings rules on findings or on their fixes.
type JudgeFindings struct {
	Assignment string      `json:"assignment,omitzero" arg:"required" doc:"your assignment id"`
	Verdicts   []Judgement `json:"verdicts,omitzero" arg:"required" doc:"they apply when you submit"`
}

// Tool implements Request.
func (JudgeFindings) Tool() string { return "judge_findings" }

// A Judgement rules on one finding.
type Judgement struct {
	ID       string   `json:"id" arg:"required" doc:"finding id"`
	Verdict  Ruling   `json:"verdict,omitzero" doc:"holds and not_fixed are for fix reviewers"`
	Evidence string   `json:"evidence" arg:"required" doc:"what you ran or read, and saw"`
	Score    *int     `json:"score,omitzero" doc:"0 to 100; instead of verdict, if the brief asks"`
	Severity Severity `json:"severity,omitzero" doc:"if it should change"`
	DupOf    string   `json:"dup_of,omitzero" doc:"needed for duplicate"`
}

// VerdictsResult is the result of AnswerHypotheses and JudgeFindings.
type VerdictsResult struct {
	Recorded int `json:"recorded"`
	// Remaining lists the ids that still need this worker's verdict.
	Remaining []string `json:"remaining" page:"true"`
	Page
	Progress
}

// SubmitReport ends an assignment with its report.
type SubmitReport struct {
	Assignment     string         `json:"assignment,omitzero" arg:"required" doc:"your assignment id"`
	Summary        string         `json:"summary,omitzero" arg:"required" doc:"what you did and found; Markdown"`
	CoverageLimits string         `json:"coverage_limits,omitzero" doc:"what you could not check; a hunter must say"`
	Acceptance     string         `json:"acceptance,omitzero" doc:"the artifact that the manifest asks for"`
	Unread         []UnreadFile   `json:"unread,omitzero" doc:"listed files that you did not read"`
	Tokens         int            `json:"tokens,omitzero" doc:"tokens spent, if known"`
	StateTable     string         `json:"state_table,omitzero" doc:"lens persisted-state"`
	TicketScope    *TicketScope   `json:"ticket_scope,omitzero" doc:"lens ticket-alignment"`
	Prior          []PriorConcern `json:"prior,omitzero" doc:"when the brief asks for it"`
}

// Tool implements Request.
func (SubmitReport) Tool() string { return "submit_report" }

// An UnreadFile is a listed file that a hunter admits to having left.
type UnreadFile struct {
	Path   string `json:"path" arg:"required" doc:"file"`
	Reason string `json:"reason" arg:"required" doc:"why"`
}

// SubmitResult is the result of SubmitReport.
type SubmitResult struct {
	// Report is the path of what was written.
	Report string      `json:"report,omitzero"`
	Run    string      `json:"run,omitzero"`
	Block  string      `json:"block,omitzero"`
	Status BlockStatus `json:"status,omitzero"`
	// Independent is as in a Subject.
	Independent *bool `json:"independent,omitzero"`
	Progress
}
