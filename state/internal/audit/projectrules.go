package audit

import (
	"context"
	"errors"
	"io/fs"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/audit/projectrules"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// briefSignOff returns the file that requires a sign-off, if there is one and
// the brief shows the commit rules.
func briefSignOff(ctx context.Context, tree *gitrepo.Tree, role op.Role, template string) string {
	if !shows(role, template, "COMMIT_RULES", op.RoleFix, op.RoleFixReview) {
		return ""
	}
	tracked := tree.Paths()
	contents := make(map[string][]byte)
	for _, path := range projectrules.SignOffPaths(tracked) {
		contents[path], _ = tree.Read(ctx, path) // a file that cannot be read asks for nothing
	}
	return projectrules.SignOff(tracked, contents)
}

// noteDenials warns of the project's deny rules that would stop a worker from
// running the gates or calling the tools.
func (a *Audit) noteDenials() {
	const maxNotes, maxText = 5, 200
	contents := make(map[string][]byte)
	var errs []error
	for _, path := range projectrules.SettingsPaths() {
		data, err := a.Read(path)
		contents[path] = data
		if !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	rules, err := projectrules.DenyRules(contents)
	if err = errors.Join(append(errs, err)...); err != nil {
		a.note("Some deny rules could not be checked: %s", inert.Line(err.Error()))
	}
	denials := append(rules.Tools("finecomb", essentialTools()), rules.Commands(a.Def.Gates)...)
	for _, d := range denials[:min(len(denials), maxNotes)] {
		a.note("The deny rule %s in %s forbids what the audit needs: %s. Agents will not work round it; a person may lift it.",
			inert.Code(inert.Clip(d.Text, maxText)), d.File, inert.Clip(inert.Line(inert.Some(d.Denied)), maxText))
	}
	if more := len(denials) - maxNotes; more > 0 {
		a.note("Further deny rules that do the same: %d.", more)
	}
}

// essentialTools names the tools that no audit can do without. A project may
// have its reasons to deny any other.
func essentialTools() []string {
	requests := []op.Request{
		op.Status{}, op.Check{}, op.Setup{}, op.PlanBlocks{}, op.DefineBlocks{}, op.WriteManifest{},
		op.PromptForRole{}, op.ImportDraft{}, op.SetStatus{}, op.SetFinding{},
		op.Briefing{}, op.ReadSource{}, op.SearchSource{}, op.ReportFindings{},
		op.AnswerHypotheses{}, op.JudgeFindings{}, op.SubmitReport{},
	}
	names := make([]string, len(requests))
	for i, req := range requests {
		names[i] = req.Tool()
	}
	return names
}
