// Package record reads and writes the files under docs/review, in the format
// of Finetooth 0.8.0. It applies no rule beyond their shape.
package record

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/internal/dismissal"
	"github.com/finecomb/finecomb/state/op"
)

// The record's fixed paths, from the root of the checkout.
const (
	Dir            = "docs/review"
	DefinitionPath = Dir + "/blocks.json"
	StatePath      = Dir + "/state.json"
	RegisterPath   = Dir + "/findings.jsonl"
	FindingsPath   = Dir + "/findings.md"
	CoveragePath   = Dir + "/coverage.tsv"
	CouplingPath   = Dir + "/coupling.tsv"
	JournalPath    = Dir + "/journal.md"
	DecisionsPath  = Dir + "/decisions.jsonl"
	InvariantsPath = Dir + "/invariants.md"
	ReadmePath     = Dir + "/README.md"
	ManifestsDir   = Dir + "/blocks"
	ReportsDir     = Dir + "/reports"
	SweepsDir      = Dir + "/sweeps"
	PromptsDir     = Dir + "/prompts"
	AssignmentsDir = Dir + "/assignments"

	SummaryPath     = Dir + "-summary.md"
	SummaryHTMLPath = Dir + "-summary.html"
)

// IsSummary reports whether data bears the mark of an exported summary.
func IsSummary(data []byte) bool {
	return bytes.Contains(data, []byte(op.MachineBlockMark)) ||
		bytes.Contains(data, []byte(`<meta name="generator" content="finetooth summary">`))
}

// Holds reports whether path is in the record.
func Holds(path string) bool { return strings.HasPrefix(path, Dir+"/") }

// Generated reports whether path is a part of the record that the work itself
// writes, as opposed to configuration and prompts, which steer the work.
func Generated(path string) bool {
	return Holds(path) && !strings.HasPrefix(path, PromptsDir+"/") && !strings.HasPrefix(path, ManifestsDir+"/") &&
		!slices.Contains([]string{DefinitionPath, InvariantsPath}, path)
}

// OftenRead reports whether it pays for a server to hold a file between calls.
// Reports and drafts are nearly half of a record, and most calls need only one block's.
func OftenRead(path string) bool { return !strings.HasPrefix(path, ReportsDir+"/") }

// AssignmentPath is the file of an assignment.
func AssignmentPath(id string) string { return AssignmentsDir + "/" + id + ".json" }

// DraftPath is the file of a block's draft findings.
func DraftPath(block string) string { return ReportsDir + "/" + block + "-findings.jsonl" }

// IsDraft reports whether path is some block's draft.
func IsDraft(path string) bool {
	return strings.HasPrefix(path, ReportsDir+"/") && strings.HasSuffix(path, "-findings.jsonl")
}

// TemplatePath is the file that overrides a role's brief.
func TemplatePath(role op.Role) string { return PromptsDir + "/" + string(role) + ".md" }

// ManifestPath is the block's manifest.
func (b *Block) ManifestPath() string { return ManifestsDir + "/" + b.ID + "-" + b.Slug + ".md" }

// ReportPath is the file of one of the block's reports.
func (b *Block) ReportPath(name ReportName) string {
	return ReportsDir + "/" + b.ID + "-" + b.Slug + "." + name.String() + ".md"
}

// A ReportName tells a block's reports apart: hunter, verify, fix, fix-2,
// fixreview-1, fixreview-2-backend.
type ReportName struct {
	Role  op.Role
	Round int
	Scope string
}

func (n ReportName) String() string {
	switch {
	case n.Role == op.RoleFixReview && n.Scope != "":
		return fmt.Sprintf("%s-%d-%s", n.Role, n.Round, n.Scope)
	case n.Role == op.RoleFixReview, n.Role == op.RoleFix && n.Round > 1:
		return fmt.Sprintf("%s-%d", n.Role, n.Round)
	}
	return string(n.Role)
}

// ParseReportName reads what String writes. A fix review whose round is not a
// number has round 0.
func ParseReportName(name string) (ReportName, bool) {
	role, rest, _ := strings.Cut(name, "-")
	number, scope, _ := strings.Cut(rest, "-")
	round, _ := strconv.Atoi(number)
	switch n := (ReportName{Role: op.Role(role)}); {
	case name == "hunter", name == "verify":
		return n, true
	case name == "fix", n.Role == op.RoleFix && round > 0 && scope == "":
		n.Round = max(round, 1)
		return n, true
	case n.Role == op.RoleFixReview && rest != "":
		n.Round = round
		n.Scope = scope
		return n, true
	}
	return ReportName{}, false
}

const timeLayout = "2006-01-02T15:04:05Z"

// Stamp writes a time as the record does: UTC, in whole seconds.
func Stamp(t time.Time) string { return t.UTC().Format(timeLayout) }

// ParseStamp reads what Stamp writes, and the same time as other programs
// write it back: with a fraction, an offset, or a space for the T.
func ParseStamp(s string) (time.Time, bool) {
	s = strings.Replace(strings.TrimSpace(s), " ", "T", 1)
	t, err := time.Parse(time.RFC3339, s)
	if err != nil {
		t, err = time.Parse("2006-01-02T15:04:05Z0700", s)
	}
	return t.UTC(), err == nil
}

// OfOthers reports whether a path is a dismissal or in the record of a loop or a task.
// An audit takes those for no source.
func OfOthers(name string) bool {
	return dismissal.IsFile(name) || (strings.HasPrefix(name, ".finecomb/loops/") || strings.HasPrefix(name, ".finecomb/tasks/")) &&
		slices.Contains([]string{".json", ".jsonl", ".md"}, path.Ext(name))
}
