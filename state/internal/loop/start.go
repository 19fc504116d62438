package loop

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/recordfile"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/internal/untracked"
	"github.com/finecomb/finecomb/state/op"
)

// Start opens a loop's first round. A loop that is under way is returned as it
// stands, and one that has ended is run again, with its earlier verdicts.
func (ls *Loops) Start(ctx context.Context, req op.StartLoop) (op.RoundResult, error) {
	return locked(ctx, ls, req.Name, func() (none op.RoundResult, err error) {
		s, err := ls.open(ctx, req.Name)
		if err != nil {
			return none, err
		}
		if s.exists() && s.Receipt == nil {
			s.note("Loop %s is under way, and keeps the terms that it began with. To change them, abandon it first.", s.Name)
			return s.result(ctx), s.mustBeLive()
		}
		source, err := s.sourceRun(ctx, req)
		if err != nil {
			return none, err
		}
		if err := s.agree(ctx, req, source); err != nil {
			return none, err
		}
		if err := s.reopenUndone(ctx); err != nil {
			return none, err
		}
		opened, err := s.openRound(ctx, retryOf(req), source)
		if err != nil {
			return none, err
		}
		if !opened {
			return none, op.Refuse(op.CodeEmptyDiff, askForBase(req, "Name the branch or commit that the work started from."),
				"nothing has changed against the base, so there is nothing to review")
		}
		return s.publish(ctx)
	})
}

// retryOf returns a request without the bases, which a refusal asks for again.
func retryOf(req op.StartLoop) op.StartLoop {
	req.Base = ""
	return req
}

func askForBase(req op.StartLoop, why string) op.Step {
	if len(req.Repos) > 1 {
		req.Repos = nil
		return op.Do(req, why+" Each of repos takes its own base.", "repos")
	}
	return op.Do(retryOf(req), why, "base")
}

// agree sets the loop's terms from a request, and from the review that it starts from, if any.
func (s *session) agree(ctx context.Context, req op.StartLoop, source *run.Run) error {
	invalid := func(argument, format string, args ...any) error {
		return op.Refuse(op.CodeArgumentInvalid,
			op.Do(op.StartLoop{Name: s.Name}, "Call again with "+argument+" corrected.", argument), format, args...)
	}
	t := terms{
		Preset: cmp.Or(req.Preset, op.PresetStandard), Spec: strings.TrimSpace(req.Spec), Effort: inert.Clip(inert.Line(req.Effort), 80),
		Budget: req.Budget, Commit: req.Commit, ReviewOnly: req.ReviewOnly, Solo: req.Solo, Started: s.Home.Now(),
		RecordDir: cmp.Or(s.RecordDir, folderOf(s.Name)),
	}
	t.Cap = roundsOf(t.Preset)
	if IsWorkspace(s.root()) {
		feature := s.feature()
		t.RecordDir = cmp.Or(s.RecordDir, feature+"/ai-reviews")
		t.Spec = cmp.Or(t.Spec, s.ifPresent(feature+"/spec.md"))
	}
	if req.RecordDir != "" {
		t.RecordDir = s.Home.Repo.Name(req.RecordDir)
	}
	switch err := checkRecordDir(t.RecordDir); {
	case err != nil:
		return invalid("record_dir", "record_dir %.200q cannot be used: %v", req.RecordDir, err)
	case s.exists() && t.RecordDir != s.RecordDir:
		return invalid("name", "loop %s keeps its rounds in %s; another folder needs another name", s.Name, s.RecordDir)
	case t.Budget < 0:
		return invalid("budget", "budget is a number of tokens, not %d", t.Budget)
	case t.Commit && t.ReviewOnly:
		return invalid("review_only", "commit is for a fixer, and review_only has none")
	}
	err := s.Store.View(ctx, func(tx *store.Tx) error {
		_, err := recordfile.Read(tx, t.RecordDir+"/"+notesPage)
		return err
	})
	if err != nil {
		return err
	}
	former := s.Repos
	s.terms = t
	s.Receipt = nil
	s.sites = nil
	s.First = s.freeNumber(s.root())
	for _, f := range s.where(halting) { // it stays an escalation, but belongs to no round
		handle(f, func(h *op.Handling) { h.Halts = "" })
	}
	if source == nil {
		return s.gather(ctx, req, former)
	}
	inherited := ""
	if req.Base == "" {
		inherited = s.baseOf(ctx, source)
	}
	req.Repos = []op.LoopRepo{{Path: ".", Base: inherited}}
	if err := s.gather(ctx, req, former); err != nil {
		return err
	}
	s.Repos[0].BaseSHA = inherited
	return nil
}

// gather finds the loop's repositories and their bases. Findings go by a
// repository's name, so one of the former keeps its own, whatever its folder is called now.
func (s *session) gather(ctx context.Context, req op.StartLoop, former []*repo) error {
	wanted := req.Repos
	if len(wanted) == 0 {
		wanted = s.candidates(ctx)
	}
	for _, named := range wanted {
		c, err := s.checkout(ctx, strings.TrimSpace(named.Path))
		if err != nil {
			return err
		}
		if slices.ContainsFunc(s.sites, func(at *site) bool { return at.Repo.Root == c.Repo.Root }) {
			return op.Refuse(op.CodeArgumentInvalid, op.Do(op.StartLoop{Name: s.Name}, "Name each repository once.", "repos"),
				"repos names %s twice", c.Repo.Root)
		}
		path, err := filepath.Rel(s.root(), c.Repo.Root)
		if err != nil {
			path = c.Repo.Root // on another drive
		}
		at := &site{Engine: c, repo: &repo{
			Name: s.nameFor(c.Repo.Root), Path: filepath.ToSlash(path),
			Base: strings.TrimSpace(cmp.Or(named.Base, req.Base)), Baselines: slices.Concat(req.Baselines, named.Baselines),
			Checks: check.Definitions(c.Repo.Root),
		}}
		if i := slices.IndexFunc(former, func(r *repo) bool { return r.Path == at.Path }); i >= 0 {
			at.Name = former[i].Name
		}
		if err := cmp.Or(s.mustBeClean(ctx, at, req), at.settleBase(ctx, req)); err != nil {
			return err
		}
		s.sites = append(s.sites, at)
		s.Repos = append(s.Repos, at.repo)
	}
	return nil
}

// nameFor returns a name for a repository that can be part of a file's.
func (s *session) nameFor(root string) string {
	name := strings.ToLower(filepath.Base(root))
	if store.CheckName(name) != nil || len(name) > 50 {
		name = "repo"
	}
	if slices.ContainsFunc(s.Repos, func(r *repo) bool { return r.Name == name }) {
		name = fmt.Sprintf("%s-%.6s", name, finding.Digest([]byte(root)))
	}
	return name
}

// mustBeClean keeps a fixer that commits from taking the user's work with it.
func (s *session) mustBeClean(ctx context.Context, at *site, req op.StartLoop) error {
	if !s.Commit {
		return nil
	}
	now, err := s.look(ctx, at)
	if err != nil {
		return err
	}
	uncommitted, err := now.Changed(ctx, "HEAD")
	// A fixer could commit a secret that no review has taken.
	uncommitted = append(uncommitted, untracked.Paths(now.LeftOut)...)
	if err != nil || len(uncommitted) == 0 {
		return err
	}
	req.Commit = false
	return op.Refuse(op.CodeDirtyTree, op.Do(req, "Have the user commit their work, or start without commit, which leaves fixes uncommitted."),
		"commit needs a clean tree, and %s has uncommitted work in %s", at.Name, inert.Some(uncommitted))
}
