// Package shown holds what the terminal and the page say alike of a finding.
package shown

import (
	"fmt"
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

// A Tone is how a mark should strike its reader.
type Tone string

// The tones.
const (
	Quiet    Tone = "quiet"
	Closed   Tone = "closed"
	Good     Tone = "good"
	Proven   Tone = "proven"
	Doubtful Tone = "doubtful"
	Bad      Tone = "bad"
)

// A Mark is a word or two beside a finding.
type Mark struct {
	Tone Tone
	Text string
}

// Marks say how far a finding can be believed, and what has become of it.
func Marks(f op.ShownFinding) []Mark {
	var marks []Mark
	markIf := func(holds bool, tone Tone, text string) {
		if holds {
			marks = append(marks, Mark{tone, text})
		}
	}
	markIf(f.Side == op.SideBase, Quiet, "removed code")
	switch {
	case f.Status != op.Open:
		marks = append(marks, Mark{Closed, string(f.Status)})
	case f.Reproduced:
		marks = append(marks, Mark{Proven, "reproduced by a test"})
	case f.Unverified:
		marks = append(marks, Mark{Doubtful, "not verified"})
	case f.Borderline:
		marks = append(marks, Mark{Doubtful, "plausible"})
	case f.Verdict == op.RulingConfirmed || f.Score != nil || f.Confidence == op.ConfidenceConfirmed:
		marks = append(marks, Mark{Good, "confirmed"})
	}
	markIf(f.Proven, Good, "fix proven")
	markIf(f.History == op.PriorStillOpen, Doubtful, "still open")
	markIf(f.History == op.PriorReopened, Bad, "back again")
	markIf(f.Applied, Good, "suggestion applied")
	markIf(f.Edited && !f.Applied, Doubtful, "edited since the review")
	markIf(f.FileNow != "", Quiet, "was "+f.File)
	markIf(f.LineNow > 0 && !f.Edited, Quiet, fmt.Sprint("was line ", f.Line))
	return marks
}

// Evidence returns what the last one to judge a finding saw.
func Evidence(f op.Finding) string {
	if f.Reasoning == "" && len(f.Verdicts) > 0 {
		return f.Verdicts[len(f.Verdicts)-1].Evidence
	}
	return f.Reasoning
}

// Suggestion returns a finding's suggestion as a diff. The lines that it keeps at either end are given once.
func Suggestion(f op.Finding) []op.DiffLine {
	if f.Replaced == nil {
		return nil
	}
	first := f.Replaced.Line
	old := f.Replaced.Lines
	suggested := f.SuggestedLines()
	shortest := min(len(old), len(suggested))
	head := 0
	for head < shortest && old[head] == suggested[head] {
		head++
	}
	tail := 0
	for head+tail < shortest && old[len(old)-1-tail] == suggested[len(suggested)-1-tail] {
		tail++
	}
	var diff []op.DiffLine
	for i := range head {
		diff = append(diff, op.DiffLine{Old: first + i, New: first + i, Text: old[i]})
	}
	for i := head; i < len(old)-tail; i++ {
		diff = append(diff, op.DiffLine{Old: first + i, Text: old[i]})
	}
	for i := head; i < len(suggested)-tail; i++ {
		diff = append(diff, op.DiffLine{New: first + i, Text: suggested[i]})
	}
	for i := len(old) - tail; i < len(old); i++ {
		diff = append(diff, op.DiffLine{Old: first + i, New: first + i + len(suggested) - len(old), Text: old[i]})
	}
	return diff
}

// Lines splits the text of a test, or of its log.
func Lines(text string) []string {
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
}
