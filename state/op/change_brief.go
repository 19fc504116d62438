package op

// A ChangeBrief is what a run's worker is told beyond its Brief.
type ChangeBrief struct {
	Run  string
	Lens Lens
	Subject
	Worktree string
	// Title and Description are the pull request's, or else the commits' subjects.
	Title, Description string
	Facts              Facts
	Changes            []ChangedFile
	Since              *Since
	// MaxFindings is 0 when there is no cap.
	MaxFindings int
	Context
	// Owner and Charge are set for the run of a loop or a task.
	Owner  Owner
	Charge Charge
	// Owes names the arguments that its report must have, besides the summary.
	Owes []string
	// Unruled are the open findings of earlier reviews on which it is asked to rule.
	Unruled []Finding
	// Claims are the run's other findings, for a verifier to find repeats among.
	Claims []Finding
	// External says that the worker is a program, which has no tools.
	External bool
}

// Context is what the server gathers so that reviewers need not.
type Context struct {
	// Instructions are the project's rules that apply, read from the base.
	Instructions []Attachment `json:"instructions,omitzero"`
	// Extensions are the repository's own review rules, read from the base.
	Extensions []Attachment `json:"extensions,omitzero"`
	FixCommits []Commit     `json:"fix_commits,omitzero"`
	// History is the latest commits to the changed files, before the change.
	History  []Commit     `json:"history,omitzero"`
	Blame    []BlamedLine `json:"blame,omitzero"`
	Feedback []Thread     `json:"feedback,omitzero"`
	// Uses are those of the changed definitions, outside the diff.
	Uses []Uses `json:"uses,omitzero"`

	TicketText string `json:"ticket_text,omitzero"`
	Voice      string `json:"voice,omitzero"`
	// ACR is what that program printed.
	ACR string `json:"acr,omitzero"`
}

// An Attachment is a file that a brief quotes.
type Attachment struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// A Commit is one entry of a history.
type Commit struct {
	ID      string `json:"id"`
	Date    string `json:"date"`
	Subject string `json:"subject"`
}

// BlamedLine says which commit wrote some lines that the change removes or touches.
type BlamedLine struct {
	Path  string `json:"path"`
	Lines string `json:"lines"`
	Commit
}

// A Thread is earlier feedback on a pull request: a thread on a line, or a
// review or comment on the whole.
type Thread struct {
	URL      string `json:"url"`
	Path     string `json:"path,omitzero"`
	Line     int    `json:"line,omitzero"`
	Resolved bool   `json:"resolved,omitzero"`
	Outdated bool   `json:"outdated,omitzero"`
	Posts    []Post `json:"posts"`
}

// A Post is what one person wrote in a Thread.
type Post struct {
	Author string `json:"author"`
	Body   string `json:"body"`
}
