package backtest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/state/op"
)

// A review is one arm's work on one case.
type review struct {
	of  testCase
	arm arm
	dir string
	reviewRecord
}

// A reviewRecord is the part of a review that is saved.
type reviewRecord struct {
	// Run is the id of a change review, once it is open.
	Run string `json:"run,omitzero"`
	// Assignments are all that were handed out.
	Assignments []string `json:"assignments,omitzero"`
	// Spend is what its headless agents have used, over all calls.
	Spend spend `json:"spend,omitzero"`

	// Done says that the fields below are final.
	Done     bool      `json:"done"`
	Findings []finding `json:"findings,omitzero"`
	Agents   int       `json:"agents,omitzero"`
	// Served is 0 where it is unknown, as for a plain arm.
	Served int `json:"served,omitzero"`
	// Gaps are the parts of a change review that were not done.
	Gaps []string `json:"gaps,omitzero"`
}

// A finding has only the fields that every arm fills, so that a judge cannot tell them apart.
type finding struct {
	File     string     `json:"file"`
	Line     lineNumber `json:"line"`
	Claim    string     `json:"claim"`
	Scenario string     `json:"scenario"`
	// Shown says that the review's result has it. Otherwise it was only filed.
	Shown bool `json:"shown"`
}

// A lineNumber is read as models write one: 12, 12.0, "12" or "12-14". It is 0 if there is none.
type lineNumber int

func (n *lineNumber) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	if _, err := fmt.Sscanf(strings.Trim(string(data), `"`), "%d", n); err != nil {
		return fmt.Errorf("the line %.40s is not a number", data)
	}
	return nil
}

// findingOf includes what merged findings said, since a reader of the result sees that too.
func findingOf(f op.Finding, shown bool) finding {
	scenario := strings.Join(append([]string{f.Scenario}, f.Also...), " ")
	return finding{File: f.File, Line: lineNumber(f.Line), Claim: f.Claim, Scenario: scenario, Shown: shown}
}

// spend is a runner.Spend that can be saved and added up.
type spend struct {
	Agents         int     `json:"agents"`
	Tokens         int     `json:"tokens"`
	Dollars        float64 `json:"dollars"`
	TokensMissing  bool    `json:"tokens_missing,omitzero"`
	DollarsMissing bool    `json:"dollars_missing,omitzero"`
}

func spendOf(s runner.Spend) spend {
	return spend{
		Agents: s.Agents, Tokens: s.Tokens, Dollars: s.Dollars,
		TokensMissing: s.TokensMissing, DollarsMissing: s.DollarsMissing,
	}
}

func (s spend) plus(other spend) spend {
	s.Agents += other.Agents
	s.Tokens += other.Tokens
	s.Dollars += other.Dollars
	s.TokensMissing = s.TokensMissing || other.TokensMissing
	s.DollarsMissing = s.DollarsMissing || other.DollarsMissing
	return s
}

func (s Set) reviewsDir(c testCase) string { return filepath.Join(s.Dir, "reviews", c.name) }

// newReview returns an arm's review of a case, without reading its record.
func (s Set) newReview(c testCase, a arm) *review {
	return &review{of: c, arm: a, dir: filepath.Join(s.reviewsDir(c), a.dirName())}
}

// begunReviews returns the reviews of a case that were begun: those of some arms or, for none, of all.
func (s Set) begunReviews(c testCase, arms []arm) ([]*review, error) {
	entries, err := os.ReadDir(s.reviewsDir(c))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var reviews []*review
	for _, entry := range entries {
		a, err := armOfDir(entry.Name())
		if err != nil || !entry.IsDir() || len(arms) > 0 && !slices.Contains(arms, a) {
			continue
		}
		r := s.newReview(c, a)
		if err := r.load(); err != nil {
			return nil, err
		}
		reviews = append(reviews, r)
	}
	return reviews, nil
}

func (r *review) String() string { return r.of.name + " " + r.arm.name }

func (r *review) checkout() string { return filepath.Join(r.dir, checkoutName) }

func (r *review) recordFile() string { return filepath.Join(r.dir, "review.json") }

// load reads the record, if there is one yet. A plain review's findings are read
// from its agent's file every time, since that agent may still have been adding to it.
func (r *review) load() error {
	if err := readJSON(r.recordFile(), &r.reviewRecord); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if r.arm.kind == plainArm {
		return r.collectPlain()
	}
	return nil
}

func (r *review) save() error { return writeJSON(r.recordFile(), r.reviewRecord) }
