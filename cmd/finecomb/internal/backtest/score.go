package backtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hint"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
)

// Score has the reviews of some cases by some arms judged, and prints how each arm
// did. No names means all. While a judge's job waits, it prints only the jobs.
func (s Set) Score(ctx context.Context, agents Agents, caseNames, armNames []string) error {
	arms, err := parseArms(armNames)
	if err != nil {
		return err
	}
	cases, err := s.chosenCases(caseNames)
	if err != nil {
		return err
	}

	var board scoreboard
	var faults []error
	waiting := 0
	for _, c := range cases {
		waits, err := s.scoreCase(ctx, c, arms, agents, &board)
		switch {
		case stopsAll(ctx, err):
			return errors.Join(append(faults, err)...)
		case err != nil:
			faults = append(faults, fmt.Errorf("%s: %w", c.name, err))
		case waits:
			waiting++
		}
	}
	switch {
	case len(faults) > 0:
		return errors.Join(faults...)
	case waiting > 0:
		agents.logf("Run this again when the judges have finished.")
		return nil
	case len(board.rows) == 0:
		return fmt.Errorf("no case has finished reviews to score: run finecomb backtest run %s, "+
			"or leave out unfinished arms with --arms", hint.Quote(s.Dir))
	}
	_, err = io.WriteString(agents.Out, board.String())
	return err
}

// scoreCase adds a case to the board, unless it waits for a judge or is not fully reviewed.
func (s Set) scoreCase(ctx context.Context, c testCase, arms []arm, agents Agents, board *scoreboard) (bool, error) {
	reviews, err := s.begunReviews(c, arms)
	if err != nil || len(reviews) == 0 {
		return false, err
	}
	for _, r := range reviews {
		// Judged now, the other arms would not be in one list with it.
		if !r.Done {
			board.notes = append(board.notes, fmt.Sprintf("%s is left out: %s is not done.", c.name, r.arm.name))
			agents.logf("%s is not done, so the case is not judged yet", r)
			return false, nil
		}
	}
	judged, complete, err := s.judge(ctx, c, reviews, agents)
	if err != nil || !complete {
		return true, err
	}
	board.notReal += len(judged.notReal)
	for _, r := range reviews {
		board.rows = append(board.rows, scoreRow{caseName: c.name, arm: r.arm.name, score: scoreOf(r, judged)})
		if len(r.Gaps) > 0 {
			board.notes = append(board.notes, fmt.Sprintf("%s has gaps: %s", r, strings.Join(r.Gaps, "; ")))
		}
	}
	return false, nil
}

// A score is how an arm did, on one case or on several.
type score struct {
	cases int
	// known, filed and shown count known defects; findings and duplicates count shown findings.
	known      int
	filed      int
	shown      int
	findings   int
	duplicates int
	agents     int
	// served is of no use if servedMissing is set.
	served        int
	servedMissing bool
	caseBytes     int
	spend         spend
}

func scoreOf(r *review, judged verdicts) score {
	filed := make(map[string]bool)
	shown := make(map[string]bool)
	problems := make(map[string]bool)
	findings := 0
	for i, f := range r.Findings {
		id := r.findingID(i)
		if f.Shown {
			findings++
			problems[judged.group(id)] = true
		}
		for _, defect := range judged.matches[id] {
			if judged.notReal[defect] {
				continue
			}
			filed[defect] = true
			if f.Shown {
				shown[defect] = true
			}
		}
	}
	// Nobody knows what the agents that were started by hand have spent.
	byHand := r.Spend.Agents < r.Agents
	return score{
		cases:         1,
		known:         len(r.of.Defects) - len(judged.notReal),
		filed:         len(filed),
		shown:         len(shown),
		findings:      findings,
		duplicates:    findings - len(problems),
		agents:        r.Agents,
		served:        r.Served,
		servedMissing: r.Served == 0,
		caseBytes:     r.of.Bytes,
		spend:         r.Spend.plus(spend{TokensMissing: byHand, DollarsMissing: byHand}),
	}
}

func (s score) plus(other score) score {
	s.cases += other.cases
	s.known += other.known
	s.filed += other.filed
	s.shown += other.shown
	s.findings += other.findings
	s.duplicates += other.duplicates
	s.agents += other.agents
	s.served += other.served
	s.servedMissing = s.servedMissing || other.servedMissing
	s.caseBytes += other.caseBytes
	s.spend = s.spend.plus(other.spend)
	return s
}

// cells gives a figure that is unknown as a dash, never as 0.
func (s score) cells() term.Row {
	served := "-"
	if !s.servedMissing && s.caseBytes > 0 {
		served = fmt.Sprintf("%d (%.1fx)", s.served, float64(s.served)/float64(s.caseBytes))
	}
	spent := "-"
	if s.spend.Agents > 0 {
		spent = runner.Spend{
			Tokens: s.spend.Tokens, TokensMissing: s.spend.TokensMissing,
			Dollars: s.spend.Dollars, DollarsMissing: s.spend.DollarsMissing,
		}.String()
	}
	return term.Row{s.known, s.filed, s.shown, s.findings, s.duplicates, s.agents, served, spent}
}

// A scoreboard is what Score prints.
type scoreboard struct {
	rows    []scoreRow
	notReal int
	notes   []string
}

type scoreRow struct {
	caseName string
	arm      string
	score    score
}

func (b scoreboard) String() string {
	table := []term.Row{
		{"CASE", "ARM", "KNOWN", "FILED", "SHOWN", "FINDINGS", "DUPLICATES", "AGENTS", "BYTES SERVED", "SPEND"},
	}
	totals := make(map[string]score)
	for _, row := range b.rows {
		table = append(table, append(term.Row{row.caseName, row.arm}, row.score.cells()...))
		totals[row.arm] = totals[row.arm].plus(row.score)
	}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		label := fmt.Sprintf("all (%d)", totals[name].cases)
		table = append(table, append(term.Row{label, name}, totals[name].cells()...))
	}

	var page term.Page
	page.Table(table)
	page.Gap()
	page.Linef("Matches and duplicates are model-labelled. Mined defects that the judge ruled out: %d.", b.notReal)
	page.Linef("FILED and SHOWN count known defects. FINDINGS and DUPLICATES count the findings that were shown.")
	page.Linef("Bytes served are also given as a multiple of the diff's, or of a tree's files. A dash is unknown.")
	for _, note := range b.notes {
		page.Linef("%s", note)
	}
	return page.String()
}
