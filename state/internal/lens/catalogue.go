package lens

import "github.com/finecomb/finecomb/state/op"

// DefaultTaskType is the review that a task needs if it names none.
const DefaultTaskType op.Lens = "code-quality"

var (
	inChange = []Panel{ChangePanel}
	inLoop   = []Panel{FullLoop}
	inTask   = []Panel{Task}
)

// catalogue holds every lens. Results list a panel's reviewers in this order.
var catalogue = []Lens{
	{Name: "generalist", Panels: []Panel{Standard, Deep}, Owes: []Duty{Prior, TicketScope}},
	{Name: "whole-change", Panels: []Panel{Deep}, ReadsWhole: true},
	{Name: "concurrency", Panels: []Panel{Deep}, Sign: concurrency},

	{Name: op.LensInstructions, Panels: inChange},
	{Name: op.LensBugs, Panels: inChange, Needs: []Condition{hasCode}},
	{
		Name:    op.LensACR,
		Panels:  inChange,
		Needs:   []Condition{hasCode, hasProgram},
		Gathers: []Material{ProgramOutput},
		model:   "small",
	},
	{Name: op.LensPerformance, Panels: inChange, Needs: []Condition{fullTier, hasRuntime}},
	{Name: op.LensUser, Panels: []Panel{ChangePanel, Deep}, Needs: []Condition{fullTier, hasUI}, Sign: inUIFile},
	{Name: op.LensHistory, Panels: inChange, Needs: []Condition{fullTier}, Gathers: []Material{History}},
	{
		Name:   op.LensState,
		Panels: []Panel{ChangePanel, Deep},
		Needs:  []Condition{hasCode, hasState},
		Owes:   []Duty{StateTable},
		Sign:   storedState,
	},
	{Name: op.LensPrior, Panels: inChange, Needs: []Condition{hasFeedback}, Owes: []Duty{Prior}, Uncapped: true},
	{Name: op.LensTicket, Panels: inChange, Needs: []Condition{hasTicket}, Owes: []Duty{TicketScope}},

	{Name: op.LensCorrectness, Panels: inLoop},
	{Name: op.LensSimplification, Panels: inLoop, Simplifies: true},
	{Name: op.LensRegression, Panels: inLoop},
	{Name: op.LensRubric, Panels: []Panel{LightLoop}},

	{Name: DefaultTaskType, Panels: inTask, agent: "code-reviewer"},
	{Name: "test-quality", Panels: inTask, agent: "test-quality-auditor"},
	{Name: "security", Panels: []Panel{Task, Deep}, Sign: security, agent: "code-reviewer"},
	{Name: "perf", Panels: inTask, agent: "performance-auditor"},
	{Name: "acceptance", Panels: inTask, Gathers: []Material{Criteria}, agent: "acceptance-verifier"},
	{Name: "sqlite", Panels: inTask},
	{Name: "path-security", Panels: inTask},
	{Name: "subprocess", Panels: inTask},
	{Name: "state-machine", Panels: inTask},
	{Name: "hook", Panels: inTask},
	{Name: "tui", Panels: inTask},
	{Name: "schema", Panels: inTask},
	{Name: "error-handling", Panels: inTask},
	{Name: "api-client", Panels: inTask},
	{Name: "input-validation", Panels: inTask},
}
