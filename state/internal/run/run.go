package run

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

// A Run is one review of one frozen change, loaded.
type Run struct {
	Header
	Detail
	// Findings and Assignments are ordered oldest first.
	Findings    []*finding.Finding
	Assignments []*assignment.Assignment

	workflow Workflow
	// rest is set if the run was loaded for one worker, and so only in part.
	rest *unloaded
}

// A Phase is how far a run has come.
type Phase string

// The phases. A ready run is finished, and its result waits to be published.
const (
	Open      Phase = "open"
	Ready     Phase = "ready"
	Closed    Phase = "closed"
	Abandoned Phase = "abandoned"
)

// A Header is the small part of a run's record, which is read to list runs.
type Header struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Seq orders runs more finely than timestamps do.
	Seq    int       `json:"seq"`
	Phase  Phase     `json:"state"`
	Opened time.Time `json:"opened"`
	// Checkout is where the run was opened.
	Checkout string `json:"checkout"`
	// CheckoutName is the name by which that is known after its folder was renamed.
	CheckoutName string `json:"checkout_name,omitzero"`
	// Worktree is where an open run's code is checked out, once a shell or a program needs that.
	Worktree string `json:"worktree,omitzero"`
	op.Subject
	// OfLocalBranch says that code other than a checkout's is work of this clone's branch of the same name.
	OfLocalBranch bool `json:"of_local_branch,omitzero"`
	// InCheckout says that a named commit is in the history of what was checked out.
	InCheckout bool `json:"in_checkout,omitzero"`
	// LeftOpen lists the branch's open findings that it did not take, since it lacks their code.
	LeftOpen []string `json:"left_open,omitempty"`
	// Owner is the workflow that rules on the run's findings, if it has one.
	Owner op.Owner `json:"owner,omitzero"`
	// Fixable says that its owner may yet assign a fixer. Until that is over, the
	// run's workers count for the writer's lease, and its checks run in the checkout.
	Fixable bool `json:"in_round,omitzero"`
	// Fixing says that a fixer was open when the run was last saved.
	Fixing bool `json:"fixing,omitzero"`
	// Outlined says that its outline is up to date. A version that keeps none drops this key when it saves.
	Outlined bool `json:"outlined,omitzero"`
	// Assigned counts its assignments, so that the loss of one is noticed. Older records lack it.
	Assigned int `json:"assigned,omitzero"`
	// Filed counts its findings in the same way.
	Filed int `json:"filed,omitzero"`
	// ReadBack says that it was made from a posted review.
	ReadBack bool `json:"read_back,omitzero"`

	Outcome  op.Outcome `json:"outcome,omitzero"`
	FailedAt string     `json:"failed_at,omitzero"`
	// ResultURL is where its result was published.
	ResultURL string `json:"review_url,omitzero"`
	// Whole says that it was finished with nothing left out, so that a later
	// run may take its lines as reviewed.
	Whole bool `json:"whole,omitzero"`
	// Reason says why it was abandoned.
	Reason string `json:"reason,omitzero"`
}

// A Detail is the rest of what was established when a run was opened or finished.
type Detail struct {
	Title       string `json:"title,omitzero"`
	Description string `json:"description,omitzero"`

	Facts   op.Facts  `json:"facts"`
	Panel   []op.Lens `json:"panel"`
	Skipped []op.Skip `json:"skipped"`
	// ProgramFailure says why a lens's program gave no result, though it was run.
	ProgramFailure string     `json:"acr_failure,omitzero"`
	Since          *op.Since  `json:"since,omitzero"`
	Files          []File     `json:"files"`
	Context        op.Context `json:"context"`
	Charge         op.Charge  `json:"charge,omitzero"`
	External       *External  `json:"external,omitzero"`
	// BaseNotes say which of the branch's commits the chosen base leaves out.
	BaseNotes []string `json:"base_notes,omitempty"`
	// Missed lists the serious findings that another review filed on its branch while it was open.
	Missed []string `json:"missed,omitempty"`
	// LeftOut holds the untracked files that its snapshot lacks.
	LeftOut []op.LeftOutFile `json:"left_out,omitempty"`
	// ToFix holds the findings that were handed to a fixer, as it has left them.
	ToFix []op.Finding `json:"to_fix,omitempty"`
	// Proofs are ordered oldest first.
	Proofs  []proof `json:"proofs,omitempty"`
	Checked Checked `json:"checked,omitzero"`
	// Diff is the whole reading list.
	Diff []assignment.Source `json:"diff"`
	// Slices, if set, is the Diff as most lenses read it: in parts, with more context.
	Slices [][]assignment.Source `json:"slices,omitempty"`
	// Shares lists the files of each lens that reads only some.
	Shares map[op.Lens][]string `json:"shares,omitempty"`
	// RuleScopes lists the changed files that each of the project's rules governs, unless it governs all.
	RuleScopes map[string][]string `json:"rule_scopes,omitempty"`
	Estimate   op.Estimate         `json:"estimate,omitzero"`
	// Earlier holds the rows of other reviews' findings on these files.
	Earlier []string `json:"earlier,omitempty"`
	// Dismissals holds the rows of the dismissals that stand in its code, on any file.
	Dismissals []string `json:"dismissals,omitempty"`
	// AddedDismissals lists the files of those that a pull request adds, which do not count.
	AddedDismissals []string `json:"added_dismissals,omitempty"`

	Annex
}

// An Annex is what a run's workflow keeps with it. The engine never reads it.
type Annex struct {
	// Origin says where the change came from.
	Origin  json.RawMessage `json:"pull,omitzero"`
	Summary string          `json:"summary,omitzero"`
	// Publication is the result as it was sent, or would be.
	Publication json.RawMessage `json:"posted,omitzero"`
	// Conversation is what is needed to answer the earlier results.
	Conversation json.RawMessage `json:"conversation,omitzero"`
}

// A File is one changed file.
type File struct {
	op.ChangedFile
	// Right and Left are the new and the old lines that a comment can be put on.
	Right lines.Set `json:"right,omitempty"`
	Left  lines.Set `json:"left,omitempty"`
	// Hunks are git's, and are kept only for a review that may be posted.
	Hunks lines.Hunks `json:"hunks,omitempty"`
}

const idLength = 9

func newID() string {
	var b [4]byte
	rand.Read(b[:])
	return "r" + hex.EncodeToString(b[:])
}

// IDOf returns the id of the run that an id belongs to: the run's own, or that
// of one of its assignments or findings. It is "" for any other id.
func IDOf(id string) string {
	run, _, _ := strings.Cut(id, "-")
	if len(run) != idLength || run[0] != 'r' || strings.Trim(run[1:], "0123456789abcdef") != "" {
		return ""
	}
	return run
}

// Tip is the commit that the run reviews.
func (h *Header) Tip() string { return cmp.Or(h.SnapshotSHA, h.HeadSHA) }

// Live reports whether the run was neither closed nor abandoned.
func (h *Header) Live() bool { return h.Phase == Open || h.Phase == Ready }

// Finished reports whether the run came to a result.
func (h *Header) Finished() bool { return h.Phase == Ready || h.Phase == Closed }

// Owned reports whether the run is a step of a longer workflow.
func (h *Header) Owned() bool { return h.Owner != op.Owner{} }

// Trusted reports whether the code is the user's own, so that programs may run on it.
func (h *Header) Trusted() bool {
	return h.Source == op.SourceWorkspace || h.Source == op.SourceIndex || h.InCheckout
}

// Partial reports whether the run may be of only a part of its branch's work.
func (h *Header) Partial() bool { return h.Source == op.SourceIndex || h.Source == op.SourceCommit }

// Solo reports whether the run's lead does all its work, for want of subagents.
func (h *Header) Solo() bool { return h.Independent != nil && !*h.Independent }

// Listing returns the run as a list of runs shows it.
func (h *Header) Listing() op.RunSummary {
	return op.RunSummary{
		Run:     h.ID,
		State:   string(h.Phase),
		Opened:  h.Opened.Format(time.RFC3339),
		Outcome: h.Outcome,
		Owner:   h.Owner,
		Subject: h.Subject,
	}
}

// MustBeOpen refuses work on a run that is over.
func (h *Header) MustBeOpen() error {
	if h.Phase == Open {
		return nil
	}
	return op.Refuse(op.CodeRunEnded, op.Do(op.Status{Run: h.ID}, "See how it ended."), "run %s is %s", h.ID, h.Phase)
}

// End moves the run to a later phase, and ends any assignment that is still open.
func (r *Run) End(to Phase, now time.Time) {
	r.Phase = to
	r.Worktree = ""
	for _, w := range r.assignmentsWhere(isOpen) {
		w.End(assignment.Abandoned, now, "its run ended")
	}
}

// Changes lists the changed files.
func (r *Run) Changes() []op.ChangedFile {
	r.loadLists()
	list := make([]op.ChangedFile, len(r.Files))
	for i, f := range r.Files {
		list[i] = f.ChangedFile
	}
	return list
}

// File returns the changed file that has this name after the change, or nil.
func (r *Run) File(path string) *File {
	r.loadLists()
	if i := slices.IndexFunc(r.Files, func(f File) bool { return f.Path == path }); i >= 0 {
		return &r.Files[i]
	}
	return nil
}

// touches reports whether a path is either name of a changed file.
func (r *Run) touches(path string) bool {
	r.loadLists()
	return slices.ContainsFunc(r.Files, func(f File) bool { return f.Path == path || f.OldPath == path })
}

// newName returns the name that a file has after the change.
func (r *Run) newName(path string) string {
	r.loadLists()
	if i := slices.IndexFunc(r.Files, func(f File) bool { return f.OldPath == path }); i >= 0 && path != "" {
		return r.Files[i].Path
	}
	return path
}

// Finding returns the finding with this id, or nil.
func (r *Run) Finding(id string) *finding.Finding { return finding.Find(r.Findings, id) }

// nextFindingID is the id that the run's next finding gets.
func (r *Run) nextFindingID() string { return fmt.Sprintf("%s-%03d", r.ID, len(r.Findings)+1) }

// earlierVerdicts returns what other reviews have said of the changed files.
func (r *Run) earlierVerdicts() []*finding.Finding {
	var list []*finding.Finding
	for _, row := range r.Earlier {
		// A run of an older version may have kept low scores among them.
		if f, err := finding.Parse(row); err == nil && !isScoredDown(f) {
			list = append(list, f)
		}
	}
	return list
}

func (r *Run) assignmentsWhere(keep func(*assignment.Assignment) bool) []*assignment.Assignment {
	return slices.DeleteFunc(slices.Clone(r.Assignments), func(w *assignment.Assignment) bool { return !keep(w) })
}

func isOpen(w *assignment.Assignment) bool { return w.State == assignment.Open }

// OpenAssignments returns what a lead needs to start each worker that has not ended.
func (r *Run) OpenAssignments() []op.AssignmentInfo { return infos(r.assignmentsWhere(isOpen)) }

func infos(list []*assignment.Assignment) []op.AssignmentInfo {
	var shown []op.AssignmentInfo
	for _, w := range list {
		shown = append(shown, w.Info())
	}
	return shown
}
