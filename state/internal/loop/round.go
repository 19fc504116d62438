package loop

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/recordfile"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/op"
)

// maxNotes bounds the inherited notes that a brief carries.
const maxNotes = 20_000

// openRound opens a run in each repository that has a change, and reports whether any has.
// source, if set, is a finished review, and the round then has no reviewers.
func (s *session) openRound(ctx context.Context, retry op.Request, source *run.Run) (opened bool, err error) {
	r := &round{Number: s.freeNumber(s.root()), Opened: s.Home.Now()}
	defer func() {
		if err != nil {
			s.recall(ctx, r)
		}
	}()
	charge, err := s.charge(ctx)
	if err != nil {
		return false, err
	}
	panel := s.panel()
	if source != nil {
		panel = nil
	}
	for _, at := range s.sites {
		spec, err := s.specOf(ctx, at, r.Number, charge)
		if err != nil {
			return false, err
		}
		spec.Retry = retry
		review, err := at.OpenOwned(ctx, spec, panel)
		if err != nil {
			return false, err
		}
		s.notes = append(s.notes, review.Notes...)
		if review.Run != "" {
			r.Passes = append(r.Passes, s.enter(at, review))
			continue
		}
		r.Idle = append(r.Idle, &pass{Repo: at.Name, Base: review.Base, BaseSHA: review.BaseSHA, Snapshot: review.SnapshotSHA})
		s.note("%s has no change against %s, so it is not reviewed.", at.Name, review.Base)
	}
	if len(r.Passes) == 0 {
		return false, nil
	}
	if source != nil {
		if err := s.inherit(ctx, r, source); err != nil {
			return false, err
		}
	}
	s.Rounds = append(s.Rounds, r)
	s.Granted = false
	for _, at := range s.sites {
		at.now = nil
		at.seen = nil
	}
	return true, s.refresh(ctx)
}

// recall ends the runs of a round that could not be opened whole.
func (s *session) recall(ctx context.Context, r *round) {
	for _, at := range s.sites {
		if p := r.passOf(at.Name); p != nil {
			_, _ = at.Retire(context.WithoutCancel(ctx), p.Run) // the loop's next commit tries again
		}
	}
}

// charge returns what every worker of the loop is told.
func (s *session) charge(ctx context.Context) (op.Charge, error) {
	c := op.Charge{Title: s.Name, Criteria: s.Spec, Effort: s.Effort, Commit: s.Commit}
	if name := s.Home.Repo.Name(s.Spec); s.Spec != "" && !strings.Contains(name, "\n") && peek(s.root(), name) != "" {
		// Only a file of the snapshot is source: an ignored one may hold secrets.
		now, err := s.Home.Look(ctx, nil, s.generated())
		if err != nil {
			return c, err
		}
		found, err := now.Files(ctx, func(path string) bool { return path == name })
		if err != nil {
			return c, err
		}
		c.Criteria = cmp.Or(strings.ToValidUTF8(string(found[name]), ""), s.Spec)
	}
	err := s.Store.View(ctx, func(tx *store.Tx) error {
		text, err := recordfile.Read(tx, s.RecordDir+"/"+notesPage)
		// What the loop has added is among its findings.
		inherited, _, _ := strings.Cut(text, s.notesHeading())
		c.Notes = inert.Clip(strings.TrimSpace(inherited), maxNotes)
		return err
	})
	return c, err
}

// specOf describes a repository's run in the round with this number.
func (s *session) specOf(ctx context.Context, at *site, number int, charge op.Charge) (run.Spec, error) {
	earlier := s.where(func(f *finding.Finding) bool { return f.Triage.Repo == at.Name && f.Status != op.Duplicate })
	charge.Baselines = at.Baselines
	charge.Checks = check.Names(at.Repo.Root, at.AllowExec)
	charge.History = finding.Views(earlier)
	if err := s.describeLastFix(ctx, at, number, &charge); err != nil {
		return run.Spec{}, err
	}
	spec := run.Spec{
		Code:     run.Code{Base: at.Base},
		LeaveOut: s.leaveOut(at),
		Owner:    op.Owner{Loop: s.Name, Round: number},
		Fixable:  true,
		Solo:     s.Solo,
		Charge:   charge,
		Earlier:  earlier,
		Own:      s.findings,
		Checked:  at.Checked,
	}
	spec.Checked.Start = at.StartSHA
	if at.Pinned && at.BaseSHA != "" {
		spec.Code = run.Code{Base: at.BaseSHA, From: at.BaseSHA}
	}
	if s.Preset != op.PresetHybrid {
		return spec, nil
	}
	args, err := config.Resolve(s.root(), s.Home.AllowExec, config.ExternalReviewer)
	spec.External = &run.External{Lens: op.LensSimplification, Args: args}
	return spec, err
}

// describeLastFix tells the reviewers what has changed since the last review, and asks about its fixes.
func (s *session) describeLastFix(ctx context.Context, at *site, number int, charge *op.Charge) error {
	last := s.lastReview(at.Name, number)
	if last == nil {
		return nil
	}
	now, err := s.snapshot(ctx, at)
	if err != nil {
		return err
	}
	diffs, err := at.compare(ctx, last.Snapshot, now.Commit)
	for _, d := range diffs {
		d.NewLines = d.Hunks.Added().String()
		charge.LastFix = append(charge.LastFix, d.ChangedFile)
	}
	charge.Concerns = append(charge.Concerns, last.Fixed...)
	return err
}

// enter notes a repository's new run.
func (s *session) enter(at *site, review *run.View) *pass {
	p := &pass{Repo: at.Name, Run: review.Run, Base: review.Base, BaseSHA: review.BaseSHA, Snapshot: review.SnapshotSHA,
		Files: len(review.Changes)}
	p.Unserved = run.Unserved(review.Changes)
	for _, file := range p.Unserved {
		p.Excluded = append(p.Excluded, file.Path)
	}
	if at.StartSHA == "" {
		at.BaseSHA = p.BaseSHA
		at.StartSHA = p.Snapshot
	} else if at.BaseSHA != p.BaseSHA {
		s.note("%s. This round cannot be compared with the earlier ones.", at.moved(p))
	}
	return p
}

func (r *repo) moved(p *pass) string {
	return fmt.Sprintf("The base of %s has moved from %.12s to %.12s", r.Name, r.BaseSHA, p.BaseSHA)
}

// publish saves a new round, or ends the loop if its external reviewer has failed.
func (s *session) publish(ctx context.Context) (none op.RoundResult, err error) {
	fresh := s.current()
	if failure := s.externalFailure(); failure != "" {
		err = s.stop(ctx, ending{reason: op.StopNoReview, detail: failure})
	}
	if err == nil {
		err = s.commit(ctx)
	}
	if err == nil {
		return s.result(ctx), nil
	}
	// A commit that fails at its very end may be on record all the same.
	if stored, failure := s.open(ctx, s.Name); failure == nil && (!stored.exists() || stored.current().Number != fresh.Number) {
		s.recall(ctx, fresh)
	}
	return none, err
}

func (s *session) externalFailure() string {
	for _, at := range s.reviewed() {
		if e := at.review.External; e != nil && e.Failure != "" {
			return fmt.Sprintf("the external reviewer of %s failed: %s", at.Name, e.Failure)
		}
	}
	return ""
}

// void says why the current round's review does not count, or "".
func (s *session) void(ctx context.Context) (string, error) {
	for _, at := range s.reachable() {
		if at.pass != nil && (at.review == nil || !at.review.Live) {
			return fmt.Sprintf("run %s of %s was abandoned, or is not in this clone", at.pass.Run, at.Name), nil
		}
		watched := s.current().watched(at.Name)
		if watched == nil {
			continue
		}
		now, err := s.look(ctx, at)
		if err != nil {
			return "", err
		}
		changed, err := now.Changed(ctx, watched.Snapshot)
		if err != nil {
			return "", err
		}
		if len(changed) > 0 {
			return fmt.Sprintf("%s changed while it was under review: %s", at.Name, inert.Some(changed)), nil
		}
	}
	return "", nil
}

// atWork returns the steps of the workers that have not ended.
func (s *session) atWork() (steps []op.Step) {
	for _, at := range s.reviewed() {
		steps = append(steps, at.review.Steps...)
	}
	return steps
}

func (s *session) workers() (list []op.AssignmentInfo) {
	for _, at := range s.reviewed() {
		list = append(list, at.review.Workers...)
	}
	return list
}

// mustBeIdle refuses while a worker has not reported.
func (s *session) mustBeIdle() error { return run.MustHaveReported(s.workers()) }

// unreviewed says which repository no reviewer of the round has reported on, or "".
func (s *session) unreviewed() string {
	for _, at := range s.reviewed() {
		if len(at.review.Missing) == len(s.panel()) {
			return "no reviewer reported on " + at.Name
		}
	}
	return ""
}
