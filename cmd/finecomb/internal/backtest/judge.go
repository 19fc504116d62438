package backtest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hint"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/op"
)

// A case is judged in rounds. Each asks about the findings that no earlier one
// did, so an arm can be added at any time. The judge's own files are the record:
// they are read again at every call, and a person may correct them.

// findingID names one of a review's findings to the judge. Being a hash, it does
// not give the arm away, sorting by it shuffles, and no key has to be kept.
func (r *review) findingID(index int) string {
	f := r.Findings[index]
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %q %d %q %q", r, index, f.File, f.Line, f.Claim, f.Scenario))
	return fmt.Sprintf("f-%x", sum[:5])
}

func defectID(d op.KnownDefect) string { return fmt.Sprintf("d-%.10s", d.Fix) }

// A round is the findings that one judge was asked about, by id.
type round struct {
	Findings map[string]blindFinding `json:"findings"`
}

// A blindFinding is what a judge is told of a finding.
type blindFinding struct {
	Where string `json:"where"`
	Text  string `json:"text"`
}

// A judging is the rounds of one case.
type judging struct {
	of     testCase
	dir    string
	rounds []round
	// verdicts are those of the rounds that were answered.
	verdicts verdicts
}

func (s Set) judgingDir(c testCase) string { return filepath.Join(s.Dir, "judging", c.name) }

func (j *judging) checkout() string   { return filepath.Join(j.dir, checkoutName) }
func (j *judging) roundsFile() string { return filepath.Join(j.dir, "rounds.json") }

// taskFile and answerFile are in the checkout, where a sandbox lets the judge work. Rounds count from 1.
func (j *judging) taskFile(number int) string {
	return filepath.Join(j.checkout(), fmt.Sprintf("judge-task-%d.md", number))
}

func (j *judging) answerFile(number int) string {
	return filepath.Join(j.checkout(), fmt.Sprintf("judgement-%d.json", number))
}

// judge has all the findings of some finished reviews judged. It reports false if
// that waits for an agent with a shell.
func (s Set) judge(ctx context.Context, c testCase, reviews []*review, agents Agents) (verdicts, bool, error) {
	j := &judging{of: c, dir: s.judgingDir(c), verdicts: newVerdicts()}
	_, release, err := s.claim(j.dir, c)
	if err != nil {
		return verdicts{}, false, err
	}
	defer release()
	if err := readJSON(j.roundsFile(), &j.rounds); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return verdicts{}, false, err
	}

	for number := 1; ; number++ {
		if number > len(j.rounds) {
			unjudged := j.unjudged(reviews)
			// Even with no findings, the first round says which defects are real.
			if len(unjudged) == 0 && number > 1 {
				return j.verdicts, true, nil
			}
			j.rounds = append(j.rounds, round{Findings: unjudged})
			if err := writeJSON(j.roundsFile(), j.rounds); err != nil {
				return verdicts{}, false, err
			}
		}
		answered, err := j.settle(ctx, number, agents)
		if err != nil || !answered {
			return verdicts{}, false, err
		}
	}
}

func (j *judging) unjudged(reviews []*review) map[string]blindFinding {
	unjudged := make(map[string]blindFinding)
	for _, r := range reviews {
		// The path of the checkout has the arm's name in it.
		blind := strings.NewReplacer(r.checkout()+string(filepath.Separator), "", r.checkout(), ".")
		for i, f := range r.Findings {
			id := r.findingID(i)
			if _, judged := j.verdicts.matches[id]; judged {
				continue
			}
			unjudged[id] = blindFinding{
				Where: blind.Replace(fmt.Sprintf("%s:%d", f.File, f.Line)),
				Text:  blind.Replace(f.Claim + " " + f.Scenario),
			}
		}
	}
	return unjudged
}

// settle takes in the answer to a round, after asking for it if there is none yet.
func (j *judging) settle(ctx context.Context, number int, agents Agents) (answered bool, err error) {
	if err := j.takeAnswer(number); !errors.Is(err, fs.ErrNotExist) {
		return err == nil, err
	}
	task, err := j.task(number)
	if err != nil {
		return false, err
	}
	if err := replaceFile(j.taskFile(number), []byte(task)); err != nil {
		return false, err
	}
	prompt := fmt.Sprintf("You are the judge of some code review findings. In the directory %s, read all of %s "+
		"and do what it says, ending by writing %s. %s",
		hint.Quote(j.checkout()), filepath.Base(j.taskFile(number)), hint.Quote(j.answerFile(number)), stayInside)
	lead, err := agents.Runner(ctx, j.checkout())
	if err != nil {
		return false, err
	}
	if lead.Launcher == nil {
		agents.logf("%s: waits for a judge of %s", j.of.name, plural.Count(len(j.rounds[number-1].Findings), "finding"))
		return false, agents.printJob(prompt)
	}
	if _, err := lead.Prompt(ctx, runner.Prompt{Name: j.of.name + " judge", Text: prompt, Shell: true}); err != nil {
		return false, err
	}
	err = j.takeAnswer(number)
	if errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("the judge did not write %s; run this again", j.answerFile(number))
	}
	return err == nil, err
}

// takeAnswer adds a round's answer to the verdicts, if it is sound and complete.
func (j *judging) takeAnswer(number int) error {
	var given answer
	err := readJSON(j.answerFile(number), &given)
	if errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err == nil {
		asked := slices.Sorted(maps.Keys(j.rounds[number-1].Findings))
		if fault := j.verdicts.add(given, asked, j.of.Defects); fault != nil {
			err = fmt.Errorf("%s: %w", j.answerFile(number), fault)
		}
	}
	if err != nil {
		return fmt.Errorf("%w; mend the file, or delete it to have that round judged again", err)
	}
	return nil
}
