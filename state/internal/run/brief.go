package run

import (
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/assignment/desk"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/op"
)

// Brief implements worker.Job.
func (j *job) Brief(ctx context.Context) (string, error) {
	brief, err := j.briefData(ctx)
	if err != nil {
		return "", err
	}
	return j.engine.Render(brief)
}

// prepareBrief checks out the worktree if a worker's brief will name it.
func (e *Engine) prepareBrief(ctx context.Context, id string, req op.Request) error {
	h, err := e.Header(ctx, IDOf(id))
	if err != nil || h.Phase != Open || e.Repo.HasWorktree(h.Worktree) {
		return err
	}
	var w *assignment.Assignment
	err = e.view(ctx, func(f files) error {
		w, err = f.assignment(id)
		if err != nil {
			return err
		}
		return w.Admit(req, e.Role, e.Now())
	})
	if err != nil || !h.namesWorktreeTo(w) {
		return err
	}
	return e.provideWorktree(ctx, &h)
}

// preview returns a page of the brief that a worker would get if req were not a preview.
func (e *Engine) preview(ctx context.Context, r *Run, w *assignment.Assignment, req op.PromptForRole) (op.PromptResult, error) {
	if r.namesWorktreeTo(w) {
		if err := e.provideWorktree(ctx, &r.Header); err != nil {
			return op.PromptResult{}, err
		}
	}
	brief, err := e.newJob(r, w).briefData(ctx)
	if err != nil {
		return op.PromptResult{}, err
	}
	brief.Assignment = ""
	brief.Opener = req
	brief.Opener.Preview = false
	brief.Opener.Page = 0
	text, err := e.Render(brief)
	if err != nil {
		return op.PromptResult{}, err
	}
	return desk.Preview(req, text, e.PageBytes)
}

// briefData returns all that the worker is told.
func (j *job) briefData(ctx context.Context) (op.Brief, error) {
	r := j.run
	w := j.work
	r.loadLists()
	brief := op.Brief{
		Role:       w.Role,
		Assignment: w.ID,
		Lang:       "en",
		Ceiling:    assignment.DefaultCeiling,
		Checks:     r.Charge.Checks,
		Reading:    w.BriefFiles(),
		Pages:      len(w.Pages),
		Shard:      w.Shard,
		Shards:     w.Shards,
		Earlier:    r.knownFindings(w),
		Batch:      r.handedTo(w),
		Saved:      op.SavedWork{Findings: finding.Views(r.findingsOf(w)), Judgements: w.Judgements},
		Change:     r.changeBrief(w),
	}
	if !r.Owned() && r.Trusted() {
		brief.Checks = check.Names(r.Checkout, j.engine.AllowExec)
	}
	earlier := r.earlierVerdicts()
	codeOf := map[string]*finding.Code{}
	for _, f := range r.batchOf(w) {
		if _, read := codeOf[f.File]; !read {
			code, err := j.code(ctx, f.File)
			if err != nil {
				return brief, err
			}
			codeOf[f.File] = code
		}
		shown := f.Finding
		shown.Rejection = f.StandingRejection(earlier, codeOf[f.File], f.Line)
		brief.Batch = append(brief.Batch, shown)
	}
	return brief, nil
}

func (r *Run) changeBrief(w *assignment.Assignment) *op.ChangeBrief {
	brief := &op.ChangeBrief{
		Run:         r.ID,
		Lens:        w.Lens,
		Subject:     r.Subject,
		Title:       r.Title,
		Description: r.Description,
		Facts:       r.Facts,
		Changes:     r.Changes(),
		Since:       r.Since,
		MaxFindings: r.maxFindingsOf(w),
		Context:     r.Context,
		Owner:       r.Owner,
		Charge:      r.Charge,
		External:    r.isExternal(w.Lens),
	}
	if r.Phase != Open {
		brief.Worktree = r.Checkout
	} else if r.namesWorktreeTo(w) {
		brief.Worktree = r.Worktree
	}
	brief.Owes = r.owedArguments(w)
	brief.Charge.Concerns = r.concernsOf(w)
	brief.Unruled = finding.Views(Distinct(r.carriedTo(w)))
	brief.Instructions = r.rulesOf(w)
	brief.Uses = slices.DeleteFunc(slices.Clone(r.Context.Uses), func(uses op.Uses) bool { return w.Source(uses.Path) == nil })
	if w.Role == op.RoleVerify && r.verification() == ByVerdict {
		others := finding.Filter(r.Findings, func(f *finding.Finding) bool { return f.IsOpen() && !verifies(w, f) })
		brief.Claims = finding.Views(others)
	}
	if r.owes(w.Lens, lens.Prior) {
		brief.Feedback = r.threadsOf(w)
	}
	return brief
}

// rulesOf returns the project's rules that govern a file which the worker deals with.
func (r *Run) rulesOf(w *assignment.Assignment) []op.Attachment {
	dealsWith := func(path string) bool {
		if w.Role == op.RoleReviewer {
			return w.Source(path) != nil || r.answersFor(w, r.newName(path))
		}
		inFile := func(f op.Finding) bool { return f.File == r.newName(path) }
		return slices.ContainsFunc(slices.Concat(finding.Views(r.batchOf(w)), r.handedTo(w)), inFile)
	}
	return slices.DeleteFunc(slices.Clone(r.Context.Instructions), func(rule op.Attachment) bool {
		scope, limited := r.RuleScopes[rule.Path]
		return limited && !slices.ContainsFunc(scope, dealsWith)
	})
}

// knownFindings returns the findings of earlier reviews, but for those that the
// run's owner tells of itself. Reviewers are not shown each other's findings:
// their agreement counts only because it is independent.
func (r *Run) knownFindings(w *assignment.Assignment) []op.Finding {
	asked := r.carriedTo(w)
	carried := finding.Filter(r.Findings, func(f *finding.Finding) bool { return f.Carried() && !slices.Contains(asked, f) })
	known := finding.Views(slices.Concat(r.earlierVerdicts(), carried))
	return slices.DeleteFunc(known, func(f op.Finding) bool {
		return slices.ContainsFunc(r.Charge.History, func(told op.Finding) bool { return told.ID == f.ID })
	})
}
