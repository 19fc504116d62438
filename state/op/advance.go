package op

// Advance takes the steps of an audit that need no judgement.
type Advance struct {
	Block     string `json:"block,omitzero" doc:"with judgement"`
	Judgement string `json:"judgement,omitzero" doc:"why you accept its reports, for the journal"`
}

// Tool implements Request.
func (Advance) Tool() string { return "advance" }

// AdvanceResult is the result of Advance.
type AdvanceResult struct {
	// Done says in words what was done, in order.
	Done []string `json:"done"`
	// Assignments are those that it opened.
	Assignments []AssignmentInfo `json:"assignments" page:"true"`
	Page
	Progress
}
