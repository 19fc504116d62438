// Package assignment is one role's work on one subject: its frozen reading
// list, the receipts for what was delivered, and what the worker has filed.
// Every workflow uses it.
package assignment

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/op"
)

// Lease is how long a silent fixer keeps the right to write to its checkout.
const Lease = 2 * time.Hour

// State says whether an assignment is open, or how it ended.
type State string

// The states of an assignment.
const (
	Open      State = "open"
	Submitted State = "submitted"
	Abandoned State = "abandoned"
	Replaced  State = "replaced"
	Expired   State = "expired"
)

// An Assignment is stored as one JSON file.
type Assignment struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Seq orders assignments more finely than timestamps do. Shards share one.
	Seq   int     `json:"seq"`
	Role  op.Role `json:"role"`
	Block string  `json:"block,omitzero"`
	// Run and Lens take the place of Block in a change review.
	Run  string  `json:"run,omitzero"`
	Lens op.Lens `json:"lens,omitzero"`
	// Across lists the blocks of a catch-up over the whole audit; Block is the first.
	Across []string `json:"across,omitempty"`
	Round  int      `json:"round,omitzero"`
	Scope  string   `json:"scope,omitzero"`
	// Shard counts from 1 to Shards when a reading list was split.
	Shard  int `json:"shard,omitzero"`
	Shards int `json:"shards,omitzero"`
	// CatchUp marks a hunter on a verified block; Redo one that reads again what was read.
	CatchUp bool `json:"catch_up,omitzero"`
	Redo    bool `json:"redo,omitzero"`
	// Agent names the subagent, if it is not the role's usual one.
	Agent string `json:"agent,omitzero"`
	// Solo says that the lead does this work itself.
	Solo bool `json:"solo,omitzero"`

	State  State     `json:"state"`
	Opened time.Time `json:"opened"`
	// Active is the worker's latest saved call; zero until it has made one.
	Active time.Time `json:"active,omitzero"`
	Ended  time.Time `json:"ended,omitzero"`
	Reason string    `json:"reason,omitzero"`

	// Diff is what a fixer committed, or what a fix reviewer reviews.
	Diff Range `json:"diff,omitzero"`
	// Dirty lists the files that had uncommitted changes when a fixer began.
	Dirty []string `json:"dirty,omitempty"`
	// Checks fingerprints the project's checks as a fixer found them, and Ran is how the worker's runs of them ended.
	Checks string        `json:"checks,omitzero"`
	Ran    []op.CheckRun `json:"ran,omitempty"`
	// Asked holds the text of each hypothesis that the worker must answer.
	Asked []string `json:"asked,omitempty"`
	// Batch holds the findings to judge or to fix.
	Batch []Item `json:"batch,omitempty"`
	Reading
	// Served counts the bytes of brief, source and search results that the worker was given.
	Served int `json:"served,omitzero"`

	// Reported says that the worker has filed findings, or said it has none.
	Reported   bool           `json:"reported,omitzero"`
	Findings   []string       `json:"findings,omitempty"`
	Answers    []Answer       `json:"answers,omitempty"`
	Judgements []op.Judgement `json:"judgements,omitempty"`
	Report     Report         `json:"report,omitzero"`
}

// A Range is commits: Base is empty for a history's start.
type Range struct {
	Typed string `json:"typed,omitzero"`
	Base  string `json:"base,omitzero"`
	Tip   string `json:"tip,omitzero"`
}

func (r Range) String() string {
	if r.Tip == "" {
		return ""
	}
	return r.Base + ".." + r.Tip
}

// An Item is a finding handed to a worker. Commit is the fix under review, or
// the one that a fixer made.
type Item struct {
	ID     string `json:"id"`
	Commit string `json:"commit,omitzero"`
}

// An Answer is a verdict, with the text of its hypothesis: ids are positions,
// and a verdict must not pass to another hypothesis when the manifest changes.
type Answer struct {
	op.HypothesisVerdict
	Text string `json:"text"`
}

// A Report is what a worker submitted.
type Report struct {
	Path           string            `json:"path,omitzero"`
	Summary        string            `json:"summary"`
	CoverageLimits string            `json:"coverage_limits,omitzero"`
	Acceptance     string            `json:"acceptance,omitzero"`
	Unread         []op.UnreadFile   `json:"unread,omitempty"`
	Tokens         int               `json:"tokens,omitzero"`
	StateTable     string            `json:"state_table,omitzero"`
	TicketScope    *op.TicketScope   `json:"ticket_scope,omitzero"`
	Prior          []op.PriorConcern `json:"prior,omitempty"`
}

// NewID returns a random id.
func NewID() string {
	var b [6]byte
	rand.Read(b[:])
	// The letter keeps an id of digits alone from being sent back as a number.
	return "a" + hex.EncodeToString(b[:])
}

// ValidID reports whether id is safe to use as a file name.
func ValidID(id string) bool {
	return id != "" && len(id) <= 64 && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// Blocks returns the blocks that the assignment works on.
func (a *Assignment) Blocks() []string {
	if len(a.Across) > 0 {
		return a.Across
	}
	return []string{a.Block}
}

// Covers reports whether the assignment works on a block.
func (a *Assignment) Covers(block string) bool { return slices.Contains(a.Blocks(), block) }

// Subject is the block that it was asked for with: none, across the audit.
func (a *Assignment) Subject() string {
	if len(a.Across) > 0 {
		return ""
	}
	return a.Block
}

// StateAt returns the state at a moment: a fixer's lease runs out unwritten.
func (a *Assignment) StateAt(now time.Time) State {
	last := a.Opened
	if a.Active.After(last) {
		last = a.Active
	}
	if a.State == Open && a.Role == op.RoleFix && now.Sub(last) > Lease {
		return Expired
	}
	return a.State
}

// End closes the assignment.
func (a *Assignment) End(state State, now time.Time, reason string) {
	a.State = state
	a.Ended = now
	a.Reason = reason
}

// Admit refuses a request that this assignment may not make. server is the
// role that the server is limited to, if any.
func (a *Assignment) Admit(req op.Request, server op.Role, now time.Time) error {
	status := op.Do(op.Status{}, "See which assignments are open.")
	if server != "" && server != a.Role {
		return op.Refuse(op.CodeRoleForbidden, status, "this server serves the %s role only, and %s is a %s assignment", server, a.ID, a.Role)
	}
	if state := a.StateAt(now); state != Open {
		return op.Refuse(op.CodeAssignmentEnded, status, "assignment %s has ended (%s); its worker should stop and tell the lead", a.ID, state)
	}
	if !a.Role.May(req) {
		return op.Refuse(op.CodeRoleForbidden, a.Step(op.Briefing{Assignment: a.ID}, "The brief lists this role's tools."),
			"a %s assignment may not call %s", a.Role, req.Tool())
	}
	return nil
}

// Step returns a step of this assignment's worker.
func (a *Assignment) Step(call op.Request, why string, needs ...string) op.Step {
	step := op.Do(call, why, needs...)
	if a.Solo {
		return step
	}
	return step.By(op.Worker)
}

// Dispatch is the whole prompt for a fresh subagent, at most 400 characters.
func (a *Assignment) Dispatch() string {
	if a.Solo {
		return fmt.Sprintf(`Do this work yourself: call briefing with {"assignment":"%s"}, and do what it says, ending with submit_report.`, a.ID)
	}
	subject := "the changes since the last review"
	if a.Run != "" {
		subject = "a change"
	} else if a.Subject() != "" {
		subject = "block " + inert.Clip(inert.Line(a.Block), 40)
	}
	return fmt.Sprintf("You are the code review subagent %s: role %s, on %s. "+
		`Call the finecomb tool briefing with {"assignment":"%s"}, read all its pages and do what it says, ending with submit_report. `+
		`With a shell but no such tool: finecomb call briefing '{"assignment":"%[4]s"}'`,
		a.Role.Agent(a.Agent).Name, a.Role, subject, a.ID)
}

// Info returns what a lead needs to start the worker.
func (a *Assignment) Info() op.AssignmentInfo {
	return op.AssignmentInfo{
		Assignment: a.ID, Role: a.Role, Block: a.Subject(), Run: a.Run, Lens: a.Lens, Dispatch: a.Dispatch(),
		Agent: a.Role.Agent(a.Agent).Name, Pages: len(a.Pages), Model: a.model(), CatchUp: a.CatchUp,
	}
}

// model is the size of model that the work calls for.
func (a *Assignment) model() string {
	switch a.Role {
	case op.RoleReviewer:
		return lens.Find(a.Lens).Model()
	case op.RolePlan:
		return "medium"
	}
	return "large"
}

// View returns the assignment and how far it has come.
func (a *Assignment) View(now time.Time) op.AssignmentView {
	v := op.AssignmentView{
		AssignmentInfo: a.Info(), State: string(a.StateAt(now)), Round: a.Round, Diff: a.Diff.String(),
		Opened: a.Opened.Format(time.RFC3339), Begun: !a.Active.IsZero(), Reason: a.Reason, Report: a.Report.Path,
		PendingPages: slices.Collect(a.PendingPages().All), Findings: a.Findings, Served: a.Served,
	}
	if !a.Ended.IsZero() {
		v.Ended = a.Ended.Format(time.RFC3339)
	}
	return v
}

// Item returns the batch's entry for a finding, or nil.
func (a *Assignment) Item(id string) *Item {
	if i := slices.IndexFunc(a.Batch, func(it Item) bool { return it.ID == id }); i >= 0 {
		return &a.Batch[i]
	}
	return nil
}

// Judgement returns the worker's ruling on a finding.
func (a *Assignment) Judgement(id string) (op.Judgement, bool) {
	if i := slices.IndexFunc(a.Judgements, func(j op.Judgement) bool { return j.ID == id }); i >= 0 {
		return a.Judgements[i], true
	}
	return op.Judgement{}, false
}

// Judge records a ruling, in place of any earlier one on the same finding.
func (a *Assignment) Judge(j op.Judgement) {
	a.Judgements = append(slices.DeleteFunc(a.Judgements, func(old op.Judgement) bool { return old.ID == j.ID }), j)
}

// Answer records a verdict, in place of any earlier one on the same hypothesis.
func (a *Assignment) Answer(answer Answer) {
	a.Answers = append(slices.DeleteFunc(a.Answers, func(old Answer) bool { return old.Text == answer.Text }), answer)
}

// Owes reports whether the worker has yet to answer the hypothesis with this text.
func (a *Assignment) Owes(text string) bool {
	return slices.Contains(a.Asked, text) && !slices.ContainsFunc(a.Answers, func(x Answer) bool { return x.Text == text })
}
