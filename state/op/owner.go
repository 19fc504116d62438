package op

// An Owner is the loop or the task that a run was opened for.
type Owner struct {
	Loop  string `json:"loop,omitzero"`
	Task  string `json:"task,omitzero"`
	Round int    `json:"round,omitzero"`
}

func (o Owner) String() string {
	if o.Loop != "" {
		return "loop " + o.Loop
	}
	return "task " + o.Task
}

// Step returns the call that says what the owner needs next.
func (o Owner) Step() Step {
	why := "See what " + o.String() + " needs next."
	if o.Loop == "" {
		return Do(TaskGate{Task: o.Task}, why)
	}
	return Do(Status{Loop: o.Loop}, why)
}

// A Charge is what a loop or a task tells the workers of its run.
type Charge struct {
	Title string `json:"title,omitzero"`
	// Criteria say what the work must do.
	Criteria string `json:"criteria,omitzero"`
	// Focus is what a review type of the project's own looks for.
	Focus string `json:"focus,omitzero"`
	// Baselines are what failed before the change.
	Baselines []string `json:"baselines,omitzero"`
	Effort    string   `json:"effort,omitzero"`
	// Checks name the project's checks, if they may be run.
	Checks []string `json:"checks,omitzero"`
	// Notes are verdicts that people have written down.
	Notes string `json:"notes,omitzero"`
	// Commit says that a fixer commits its work.
	Commit bool `json:"commit,omitzero"`
	// History holds the findings of earlier rounds, with their verdicts.
	History []Finding `json:"history,omitzero"`
	// Concerns are the ids of those on which a reviewer is asked for a verdict.
	Concerns []string `json:"concerns,omitzero"`
	// LastFix is what has changed since the round before.
	LastFix []ChangedFile `json:"last_fix,omitzero"`
}
