package backtest

import (
	"cmp"
	_ "embed"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/state/inert"
)

//go:embed task.md
var taskTemplate string

// maxMessage bounds a fix's message, which for a merge has those of a whole branch.
const maxMessage = 1500

// taskData fills task.md.
type taskData struct {
	Subject    string
	Scope      string
	AnswerFile string
	Defects    []taskDefect
	Judged     []taskFinding
	ToJudge    []taskFinding
}

type taskDefect struct{ ID, Faulty, Quoted string }

type taskFinding struct{ ID, Where, Text, Matches string }

// task returns all that the judge of a round is told. The earlier rounds must have been answered.
func (j *judging) task(number int) (string, error) {
	data := taskData{
		Subject:    "the branch that is checked out here (`git diff main`)",
		Scope:      "the code that the branch adds or changes",
		AnswerFile: filepath.Base(j.answerFile(number)),
		Judged:     j.listFindings(j.rounds[:number-1]),
		ToJudge:    j.listFindings(j.rounds[number-1 : number]),
	}
	if j.of.isTree() {
		data.Subject = "some of the files that are checked out here"
		data.Scope = "the code as it stands here"
	}
	for _, d := range j.of.Defects {
		if j.verdicts.notReal[defectID(d)] {
			continue
		}
		var faulty []string
		for _, name := range slices.Sorted(maps.Keys(d.Faulty)) {
			faulty = append(faulty, name+":"+d.Faulty[name])
		}
		data.Defects = append(data.Defects, taskDefect{
			ID:     defectID(d),
			Faulty: oneLine(strings.Join(faulty, " ")),
			Quoted: indent(inert.Clip(d.Message, maxMessage) + "\n\n" + d.Diff),
		})
	}
	parsed, err := template.New("task").Parse(taskTemplate)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, data)
	return text.String(), err
}

// listFindings returns the findings of some rounds in the order of their ids, which mixes the arms.
func (j *judging) listFindings(rounds []round) []taskFinding {
	var list []taskFinding
	for _, r := range rounds {
		for id, f := range r.Findings {
			matches := cmp.Or(strings.Join(j.verdicts.matches[id], ", "), "none")
			list = append(list, taskFinding{ID: id, Where: oneLine(f.Where), Text: oneLine(f.Text), Matches: matches})
		}
	}
	slices.SortFunc(list, func(a, b taskFinding) int { return strings.Compare(a.ID, b.ID) })
	return list
}

// oneLine keeps a reviewer's text from beginning a line, where it could pass for a heading or a finding.
func oneLine(text string) string { return term.Line(strings.Join(strings.Fields(text), " ")) }

// indent makes text a code block, which nothing in it can end.
func indent(text string) string {
	var block strings.Builder
	for line := range strings.Lines(term.Text(text)) {
		block.WriteString("    " + line)
	}
	return block.String()
}
