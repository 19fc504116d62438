package backtest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// An answer is the file that a judge writes.
type answer struct {
	NotReal []struct {
		Defect string `json:"defect"`
		Reason string `json:"reason"`
	} `json:"not_real"`
	Findings []struct {
		ID      string   `json:"id"`
		Defects []string `json:"defects"`
		SameAs  string   `json:"same_as"`
	} `json:"findings"`
}

// verdicts are all that the judges of a case have said, by id.
type verdicts struct {
	// notReal has the known defects that count for no arm.
	notReal map[string]bool
	// matches has every judged finding, with the known defects that it reports.
	matches map[string][]string
	// sameAs leads from a finding towards the one that stands for its group. It has no cycle.
	sameAs map[string]string
}

func newVerdicts() verdicts {
	return verdicts{notReal: map[string]bool{}, matches: map[string][]string{}, sameAs: map[string]string{}}
}

// group returns the finding that stands for all those that report the same problem as id.
func (v verdicts) group(id string) string {
	for v.sameAs[id] != "" {
		id = v.sameAs[id]
	}
	return id
}

// add takes in an answer about the findings that were asked. After an error v must not be used.
func (v verdicts) add(given answer, asked []string, defects []op.KnownDefect) error {
	isDefect := func(id string) bool {
		return slices.ContainsFunc(defects, func(d op.KnownDefect) bool { return defectID(d) == id })
	}
	if given.Findings == nil {
		return errors.New(`it has no "findings" list`)
	}
	for _, ruling := range given.NotReal {
		if !isDefect(ruling.Defect) {
			return fmt.Errorf("not_real names %q, which is no known defect of this case", ruling.Defect)
		}
		if strings.TrimSpace(ruling.Reason) == "" {
			return fmt.Errorf("not_real gives no reason for %s", ruling.Defect)
		}
		v.notReal[ruling.Defect] = true
	}

	for _, f := range given.Findings {
		_, judged := v.matches[f.ID]
		switch {
		case !slices.Contains(asked, f.ID):
			return fmt.Errorf("%q is not one of the findings to judge", f.ID)
		case judged:
			return fmt.Errorf("finding %s is judged twice", f.ID)
		case f.Defects == nil:
			return fmt.Errorf(`finding %s has no "defects" list; give [] if it matches none`, f.ID)
		}
		for _, defect := range f.Defects {
			if !isDefect(defect) {
				return fmt.Errorf("finding %s is matched to %q, which is no known defect of this case", f.ID, defect)
			}
		}
		v.matches[f.ID] = f.Defects
	}
	missing := slices.DeleteFunc(slices.Clone(asked), func(id string) bool { return v.matches[id] != nil })
	if len(missing) > 0 {
		return fmt.Errorf("%d of the %s not judged: %s",
			len(missing), plural.Of(len(asked), "finding is", "findings are"), inert.Some(missing))
	}

	for _, f := range given.Findings {
		if f.SameAs == "" {
			continue
		}
		if _, known := v.matches[f.SameAs]; !known {
			return fmt.Errorf("finding %s is the same as %q, which is no finding of this case", f.ID, f.SameAs)
		}
		if v.group(f.ID) != v.group(f.SameAs) {
			v.sameAs[v.group(f.ID)] = v.group(f.SameAs)
		}
	}
	return nil
}
