package prose

import (
	"slices"
	"strconv"
	"strings"
)

// An Outcome is what a report says of a hypothesis.
type Outcome int

// The outcomes.
const (
	Checked Outcome = iota // with no word on the result
	Confirmed
	Refuted
	NotChecked
	NotApplicable
)

// Class folds [Confirmed] and [Refuted] into [Checked].
func (o Outcome) Class() Outcome {
	if o == Confirmed || o == Refuted {
		return Checked
	}
	return o
}

// A Verdict is one line's outcome for one hypothesis.
type Verdict struct {
	Hypothesis int // from 1; the manifest may have no such hypothesis
	Outcome    Outcome
	Line       int    // from 1
	Passage    string // if Confirmed, the line and its continuation, which should name a finding
}

func readVerdicts(block string, lines []line) []Verdict {
	// A passage ends at the next verdict, so find them all first.
	stated := make([][]Verdict, len(lines))
	numbered := hypothesisRows(lines)
	for i, l := range lines {
		if !l.speaks() {
			continue
		}
		numbers := namedHypotheses(block, l.text, numbered[i])
		if len(numbers) == 0 {
			continue
		}
		if outcome, ok := lineOutcome(l.text); ok {
			for _, n := range numbers {
				stated[i] = append(stated[i], Verdict{Hypothesis: n, Outcome: outcome, Line: l.number})
			}
		}
	}

	var verdicts []Verdict
	for i, onLine := range stated {
		if len(onLine) > 0 && onLine[0].Outcome.Class() == Checked {
			outcome, passage := readPassage(lines[i:], stated[i:])
			for j := range onLine {
				onLine[j].Outcome = outcome
				onLine[j].Passage = passage
			}
		}
		verdicts = append(verdicts, onLine...)
	}
	return verdicts
}

// lineOutcome returns the outcome of a line's earliest phrase. A negated word
// may only be restating the hypothesis, so it yields to a result that stands
// alone: "H1.1, the token is never verified: confirmed."
func lineOutcome(text string) (Outcome, bool) {
	phrases := findPhrases(text)
	if len(phrases) == 0 {
		return 0, false
	}
	if phrases[0].negated {
		for _, p := range phrases[1:] {
			if p.alone && (p.outcome == Confirmed || p.outcome == Refuted) {
				return p.outcome, true
			}
		}
	}
	return phrases[0].outcome, true
}

// readPassage returns the result of the check that lines[0] reports and, for a
// confirmation, the passage. A confirmation anywhere in it outweighs the rest.
func readPassage(lines []line, stated [][]Verdict) (Outcome, string) {
	indent, _ := cutIndent(lines[0].text)
	end := 1
	for end < len(lines) && len(stated[end]) == 0 && continuesPassage(lines[end], indent) {
		end++
	}

	outcome := Checked
	passage := join(lines[:end])
	for _, p := range findPhrases(passage) {
		if p.outcome == Confirmed {
			return Confirmed, passage
		}
		if p.outcome == Refuted {
			outcome = Refuted
		}
	}
	return outcome, ""
}

func continuesPassage(l line, indent int) bool {
	if it, ok := parseItem(l.text); ok && it.indent <= indent {
		return false
	}
	_, rest := cutIndent(l.text)
	return l.speaks() && rest[0] != '#' && rest[0] != '|'
}

// hypothesisRows marks the table rows whose first cell may number a hypothesis:
// those under a heading, or a header row, that speaks of hypotheses.
func hypothesisRows(lines []line) []bool {
	rows := make([]bool, len(lines))
	inTable := false
	headed := false
	sectionEnds := 0
	first := findHeading(lines, hypothesesHeading)
	for i, l := range lines {
		if i >= max(first, sectionEnds) && l.heads(hypothesesHeading) {
			sectionEnds = sectionEnd(lines, i)
		}
		_, rest := cutIndent(l.text)
		isRow := !l.quoted && strings.HasPrefix(rest, "|")
		if isRow && !inTable {
			headed = hypothesesHeading.in(rest)
		}
		inTable = isRow
		rows[i] = isRow && (headed || i < sectionEnds)
	}
	return rows
}

var hypothesisByNumber = lazy(`(?:hypothesis|гипотез\pL*)` + space + `*[#№]?` + space + `*([0-9]+)`)

// namedHypotheses returns the sorted numbers of the hypotheses that a line names.
func namedHypotheses(block, text string, isRow bool) []int {
	var numbers []int
	add := func(digits string) {
		if n, err := strconv.Atoi(digits); err == nil && n > 0 && leadingDigits(digits) == digits {
			numbers = append(numbers, n)
		}
	}

	for at := range occurrences(text, block+".") {
		rest := text[at+len(block)+1:]
		digits := leadingDigits(rest)
		whole := !isWordRune(lastRune(text[:at])) && !isWordRune(firstRune(rest[len(digits):]))
		if whole && !strings.HasPrefix(digits, "0") {
			add(digits)
		}
	}
	// Most lines can be spared the far slower regular expression.
	if containsAny(strings.ToLower(text), "hypothesis", "гипотез") {
		for _, match := range hypothesisByNumber().FindAllStringSubmatch(text, -1) {
			add(match[1])
		}
	}
	if isRow {
		cell, _, _ := strings.Cut(trim(text)[1:], "|")
		add(trim(cell))
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}
