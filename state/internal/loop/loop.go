// Package loop runs rounds of review, triage and fix until a stopping rule holds.
//
// A round is one run for each repository, which the loop owns (round.go). The
// lead rules on its findings (triage.go), fixers mend them (fixing.go), and
// end.go decides whether another round follows or the loop gets its receipt.
// open.go reopens a finding whose fix is gone, and source.go starts from a finished review.
// Every call loads the record (record.go) and the round's runs into a session.
package loop

import (
	"cmp"
	"slices"
	"time"

	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// A header is a loop as it is stored, apart from its findings.
type header struct {
	Format int    `json:"format"`
	Name   string `json:"loop"`
	terms
	// Rounds are those of every time that the loop was run, oldest first.
	Rounds    []*round        `json:"rounds"`
	Decisions []decision      `json:"decisions,omitzero"`
	Receipt   *op.LoopReceipt `json:"receipt,omitzero"`
}

// terms are what a loop was started with. A rerun replaces them.
type terms struct {
	Preset     op.Preset `json:"preset"`
	Spec       string    `json:"spec,omitzero"`
	Effort     string    `json:"effort,omitzero"`
	Budget     int       `json:"budget,omitzero"`
	Commit     bool      `json:"commit,omitzero"`
	ReviewOnly bool      `json:"review_only,omitzero"`
	Solo       bool      `json:"solo,omitzero"`
	RecordDir  string    `json:"record_dir"`
	Repos      []*repo   `json:"repos"`
	Started    time.Time `json:"started"`
	// First is the number of the first round under these terms.
	First int `json:"first_round"`
	// Cap bounds the rounds that count. Granted says that a person has allowed the next one.
	Cap     int  `json:"cap"`
	Granted bool `json:"granted,omitzero"`
}

// A repo is one repository of a loop.
type repo struct {
	Name string `json:"name"`
	// Path leads to it from the checkout that has the record.
	Path string `json:"path"`
	// Base is empty for the trunk. A Pinned one would move with the fixer's commits, so BaseSHA stands for it.
	Base      string   `json:"base,omitzero"`
	Pinned    bool     `json:"pinned,omitzero"`
	Baselines []string `json:"baselines,omitzero"`
	// BaseSHA and StartSHA are the merge base and the snapshot of its first review.
	BaseSHA  string      `json:"base_sha,omitzero"`
	StartSHA string      `json:"start_sha,omitzero"`
	Checked  run.Checked `json:"checked,omitzero"`
	// Checks are the project's checks as they were when the loop began.
	Checks map[string]check.Definition `json:"checks,omitempty"`
}

// A round is one review of every repository, and what was done about it.
type round struct {
	Number  int       `json:"round"`
	Opened  time.Time `json:"opened"`
	Triaged bool      `json:"triaged,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Void    string    `json:"void,omitzero"`
	Passes  []*pass   `json:"runs"`
	// From is the change review that stands in for its reviewers. Unread says that this had not read all of the round's code.
	From   string `json:"from_run,omitzero"`
	Unread bool   `json:"unread,omitzero"`
	// Idle are the repositories that had no change, and so no run. They are watched all the same.
	Idle   []*pass       `json:"idle,omitzero"`
	Agents []op.AgentUse `json:"agents,omitzero"`
	// Tokens is null unless the whole spend was reported.
	Tokens *int `json:"tokens"`
}

// A pass is a round's run in one repository.
type pass struct {
	Repo     string   `json:"repo"`
	Run      string   `json:"run,omitzero"`
	Base     string   `json:"base"`
	BaseSHA  string   `json:"base_sha"`
	Snapshot string   `json:"snapshot_sha"`
	Files    int      `json:"files"`
	Excluded []string `json:"excluded,omitzero"`
	// Unserved gives the reason for each of Excluded. Older records lack it.
	Unserved []op.UnservedFile `json:"unserved,omitzero"`
	Missing  []op.Lens         `json:"missing,omitzero"`
	// Changed are the files that differed from Snapshot when the round ended.
	Changed []string `json:"changed,omitzero"`
	// Fixed are the findings that its fixers mended.
	Fixed []string `json:"fixed,omitzero"`
}

// A decision is what a person ruled.
type decision struct {
	At     time.Time `json:"at"`
	Round  int       `json:"round"`
	Action op.Action `json:"action"`
	IDs    []string  `json:"ids,omitzero"`
	Text   string    `json:"text"`
}

// A loop is one loop's record, loaded.
type loop struct {
	header
	// findings are oldest first. Each has a Triage.
	findings []*finding.Finding
	// stored holds the files as they were read.
	stored texts
}

// panel returns the lenses of the loop's preset.
func (t terms) panel() []op.Lens {
	if t.Preset == op.PresetLight {
		return lens.LightLoop.Names()
	}
	return lens.FullLoop.Names()
}

// roundsOf is how many rounds a preset allows.
func roundsOf(preset op.Preset) int {
	if preset == op.PresetSwarm || preset == op.PresetHybrid {
		return 3
	}
	return 2
}

func (l *loop) exists() bool { return len(l.Rounds) > 0 }

func (l *loop) current() *round { return l.Rounds[len(l.Rounds)-1] }

func (r *round) over() bool { return !r.Ended.IsZero() }

// reviewing reports whether the round's findings are still with its runs.
func (r *round) reviewing() bool { return !r.Triaged && !r.over() }

func (r *round) passOf(repo string) *pass { return passIn(r.Passes, repo) }

// watched returns a repository's part in the round, even an idle one.
func (r *round) watched(repo string) *pass { return cmp.Or(r.passOf(repo), passIn(r.Idle, repo)) }

func passIn(list []*pass, repo string) *pass {
	if i := slices.IndexFunc(list, func(p *pass) bool { return p.Repo == repo }); i >= 0 {
		return list[i]
	}
	return nil
}

// ownRounds returns the rounds under the present terms.
func (l *loop) ownRounds() []*round {
	return slices.DeleteFunc(slices.Clone(l.Rounds), func(r *round) bool { return r.Number < l.First })
}

// counted returns the rounds that count against the cap.
func (l *loop) counted() []*round {
	return slices.DeleteFunc(l.ownRounds(), func(r *round) bool { return r.Void != "" })
}

// lastReview returns a repository's latest triaged run before a round, or nil.
func (l *loop) lastReview(repo string, before int) *pass {
	for _, r := range slices.Backward(l.ownRounds()) {
		if p := r.passOf(repo); p != nil && r.Triaged && r.Number < before {
			return p
		}
	}
	return nil
}

// spent returns the tokens that were reported, and whether that is all of them.
func (l *loop) spent() (tokens int, whole bool) {
	whole = true
	for _, r := range l.ownRounds() {
		if r.Tokens != nil {
			tokens += *r.Tokens
			continue
		}
		whole = false
		for _, a := range r.Agents {
			tokens += a.Tokens
		}
	}
	return tokens, whole
}

func (l *loop) overBudget() bool {
	tokens, _ := l.spent()
	return l.Budget > 0 && tokens >= l.Budget
}

func (l *loop) finding(id string) *finding.Finding { return finding.Find(l.findings, id) }

func (l *loop) where(keep func(*finding.Finding) bool) []*finding.Finding {
	return finding.Filter(l.findings, keep)
}

func escalated(f *finding.Finding) bool { return f.IsOpen() && f.NeedsPerson }

func halting(f *finding.Finding) bool { return f.Triage.Halts != "" && f.Triage.Decision == "" }

func unjudged(f *finding.Finding) bool { return f.Triage.Verdict == "" }

// approved reports whether a finding waits for a fixer.
func approved(f *finding.Finding) bool {
	return f.IsOpen() && !f.NeedsPerson && f.Triage.Verdict == op.VerdictApply
}

func (l *loop) halted() bool { return slices.ContainsFunc(l.findings, halting) }

// handle changes what the loop has made of a finding.
func handle(f *finding.Finding, edit func(*op.Handling)) {
	var h op.Handling
	if f.Triage != nil {
		h = *f.Triage
	}
	edit(&h)
	f.SetTriage(h)
}

func (l *loop) summary() op.LoopSummary {
	s := op.LoopSummary{Loop: l.Name, Preset: l.Preset, Round: l.current().Number, Reviews: len(l.counted()), Cap: l.Cap, Receipt: l.Receipt}
	switch {
	case l.Receipt != nil:
		s.State = "ended"
	case l.current().reviewing():
		s.State = "reviewing"
	case l.halted():
		s.State = "halted"
	default:
		s.State = "fixing"
	}
	return s
}
