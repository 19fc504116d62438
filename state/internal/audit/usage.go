package audit

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// LogUsage writes the journal entry that Spend reads.
func (a *Audit) LogUsage(id string, u op.Usage) error {
	work, err := a.Assignment(id)
	if err != nil {
		return err
	}
	return a.Log(a.Now, work.Block, fmt.Sprintf("%s — %s", work.Role, strings.Join(append(markers(u), spendText(u)), " · ")))
}

// markers say what went wrong, outermost first.
func markers(u op.Usage) []string {
	var marks, notes []string
	if len(u.Dirty) > 0 {
		marks = append(marks, "TREE LEFT DIRTY ("+inMarker(inert.Some(u.Dirty))+")")
	}
	if u.Failure != "" {
		marks = append(marks, "RUN FAILED ("+inMarker(u.Failure)+")")
	}
	if !u.Ended {
		notes = append(notes, "NO RESULT EVENT — the figures are incomplete")
	}
	if u.CutOff != "" {
		notes = append(notes, "RUN CUT OFF — "+inMarker(u.CutOff))
	}
	if u.Partial {
		notes = append(notes, "PARTIAL RESULT — it covers only some of the turns")
	}
	if u.Unreadable > 0 {
		notes = append(notes, fmt.Sprintf("%d unreadable line(s)", u.Unreadable))
	}
	if len(notes) > 0 {
		marks = append(marks, strings.Join(notes, "; "))
	}
	return marks
}

// inMarker keeps an agent's words from ending the markers, and so from giving figures.
func inMarker(text string) string {
	return inert.Clip(strings.ReplaceAll(inert.Line(text), "·", "-"), 300)
}

var notInModel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[^\w./:@-]+`)
})

func spendText(u op.Usage) string {
	figure := func(n *int) string {
		if n == nil {
			return "?"
		}
		return strconv.Itoa(*n)
	}
	cache := ""
	cost := "unknown"
	if u.Input != nil && *u.Input > 0 {
		cache = fmt.Sprintf(" (%.0f%% from cache, %d written)", 100*float64(u.Cached)/float64(*u.Input), u.Written)
	}
	if d := u.Dollars; d != nil && *d > 0 && *d < 0.01 {
		cost = fmt.Sprintf("$%.4f", max(*d, 0.0001)) // $0.00 would read as free
	} else if d != nil {
		cost = fmt.Sprintf("$%.2f", *d)
	}
	return fmt.Sprintf("spend: %.0f min, %s turns, %d tool calls, input %s tokens%s, output %s, re-reads %d, cost estimate %s, model %s",
		u.Took.Minutes(), figure(u.Turns), u.ToolCalls, figure(u.Input), cache, figure(u.Output), u.Rereads, cost,
		cmp.Or(inert.Clip(notInModel().ReplaceAllString(u.Model, "-"), 80), "unknown"))
}
