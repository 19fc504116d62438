package audit

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/op"
)

// loggingDelay is how long after a worker's end its runner may log the spend.
const loggingDelay = 10 * time.Minute

var spendEntry = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\w+) — (?:.* · )?spend: (\S+) min, (\S+) turns, ` +
		`(?:.*?input (\S+) tokens)?(?:.*?output ([^\s,]+))?.*cost estimate (?:\$(\d+(?:\.\d+)?)|unknown)`)
})

// Spend adds up, by role, the journal's spend entries and the assignments that
// were worked on. An assignment whose runner logged it counts once.
func (a *Audit) Spend() ([]op.Spend, error) {
	entries, err := a.Journal()
	if err != nil {
		return nil, err
	}
	roles := op.RolePlan.Values()
	sums := make([]op.Spend, len(roles))
	runOf := func(role op.Role) *op.Spend {
		s := &sums[slices.Index(roles, string(role))]
		s.Role = role
		s.Runs++
		return s
	}
	unlogged := slices.DeleteFunc(slices.Clone(a.Assignments), func(w *assignment.Assignment) bool {
		begun := w.State == assignment.Submitted || !w.Active.IsZero()
		return !begun || w.StateAt(a.Now) == assignment.Open || !op.Known(w.Role)
	})
	for _, e := range entries {
		m := spendEntry().FindStringSubmatch(e.Text)
		if m == nil || !op.Known(op.Role(m[1])) {
			continue
		}
		s := runOf(op.Role(m[1]))
		addRun(&s.Minutes, m[2])
		addRun(&s.Turns, m[3])
		addRun(&s.Tokens, m[4], m[5])
		addRun(&s.Dollars, m[6])
		if i := slices.IndexFunc(unlogged, func(w *assignment.Assignment) bool {
			return w.Role == s.Role && w.Block == e.Block && !e.At.Before(w.Ended) && e.At.Sub(w.Ended) <= loggingDelay
		}); i >= 0 {
			unlogged = slices.Delete(unlogged, i, i+1)
		}
	}
	for _, w := range unlogged {
		s := runOf(w.Role)
		s.Minutes.Unknown++
		s.Turns.Unknown++
		s.Dollars.Unknown++
		if w.Report.Tokens > 0 {
			s.Tokens.Total += float64(w.Report.Tokens)
			s.Tokens.Known++
		} else {
			s.Tokens.Unknown++
		}
	}
	return slices.DeleteFunc(sums, func(s op.Spend) bool { return s.Runs == 0 }), nil
}

// addRun adds one run's figure, given in parts. With a part missing the rest is
// a lower bound, and a lower bound of 0 says nothing.
func addRun(sum *op.Sum, parts ...string) {
	total := 0.0
	whole := true
	for _, part := range parts {
		n, ok := parseFigure(part)
		total += n
		whole = whole && ok
	}
	sum.Total += total
	if whole || total > 0 {
		sum.Known++
	}
	if !whole {
		sum.Unknown++
	}
}

// parseFigure reads 45, 6.26, 83k or 3.8M.
func parseFigure(text string) (float64, bool) {
	digits := strings.TrimRight(text, "kM")
	scale, scaled := map[string]float64{"": 1, "k": 1e3, "M": 1e6}[text[len(digits):]]
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || !scaled || strings.Trim(digits, "0123456789.") != "" {
		return 0, false
	}
	return n * scale, true
}
