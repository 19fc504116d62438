package backtest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

// The kinds of arm that are not a depth of change review.
const (
	plainArm = "plain"
	auditArm = "audit"
)

// An arm is one way to review a case. It is written KIND[:LABEL][:block=N].
type arm struct {
	name string // as written
	kind string // plainArm, auditArm or an op.Depth
	// blockLines is the most lines in one block of an audit; 0 means the default.
	blockLines int
}

// labelPattern keeps a label fit to be a directory's name on every system.
var labelPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)

func parseArms(names []string) ([]arm, error) {
	var arms []arm
	for _, name := range names {
		a, err := parseArm(strings.ToLower(strings.TrimSpace(name)))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(arms, a) {
			arms = append(arms, a)
		}
	}
	return arms, nil
}

func parseArm(name string) (arm, error) {
	parts := strings.Split(name, ":")
	a := arm{name: name, kind: parts[0]}
	kinds := slices.Concat([]string{plainArm}, op.Depth("").Values(), []string{auditArm})
	if !slices.Contains(kinds, a.kind) {
		return arm{}, fmt.Errorf("unknown arm %q: use one of %s, perhaps with a label, as in standard:v2",
			name, strings.Join(kinds, ", "))
	}
	for _, part := range parts[1:] {
		size, isBlock := strings.CutPrefix(part, "block=")
		if !isBlock {
			if !labelPattern.MatchString(part) {
				return arm{}, fmt.Errorf("arm %q: a label is up to 40 letters, digits, - and _", name)
			}
			continue
		}
		lines, err := strconv.Atoi(size)
		if err != nil || lines < 1 || a.kind != auditArm || strings.HasPrefix(size, "+") {
			return arm{}, fmt.Errorf("arm %q: only audit takes a block size, in lines, as in audit:block=1500", name)
		}
		a.blockLines = lines
	}
	return a, nil
}

// dirName is the arm's name without the colons that Windows forbids.
func (a arm) dirName() string { return strings.ReplaceAll(a.name, ":", "+") }

// armOfDir undoes dirName.
func armOfDir(name string) (arm, error) { return parseArm(strings.ReplaceAll(name, "+", ":")) }

// suits reports whether the arm can review a case: an audit needs a tree, and a depth a change.
func (a arm) suits(c testCase) bool {
	return a.kind == plainArm || c.isTree() == (a.kind == auditArm)
}
