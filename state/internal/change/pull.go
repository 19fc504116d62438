package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/op"
)

// A pull is what a run's record keeps of its pull request.
type pull struct {
	forge.Address
	// Base is its target, as a run names it: the remote, a slash and the branch.
	Base string `json:"base"`
	// Remote is that remote. Old records lack it.
	Remote string `json:"remote,omitzero"`
	// FullName is as in a forge.Location.
	FullName string `json:"full_name,omitzero"`
	Author   string `json:"author"`
	// Viewer is the token's user, if the forge tells.
	Viewer string `json:"viewer,omitzero"`
	Open   bool   `json:"open"`
	Draft  bool   `json:"draft,omitzero"`
}

// refresh takes in what can change while a review is under way.
func (p *pull) refresh(now forge.Pull) {
	p.Author = now.Author
	p.Open = now.Open
	p.Draft = now.Draft
	if p.Remote == "" {
		p.Remote, _, _ = strings.Cut(p.Base, "/")
	}
	p.Base = p.Remote + "/" + now.BaseRef
}

// reference returns what open_change takes to find the pull request again.
func (p *pull) reference() string {
	return cmp.Or(p.FullName, fmt.Sprintf("%s#%d", p.Repository(), p.Number))
}

// A pullRequest is all that was read of a pull request to open a run.
type pullRequest struct {
	forge.Pull
	feedback forge.Feedback
	// remote is the name of the git remote that has it. If none does, it is only a label, and fetchURL is set.
	remote   string
	fetchURL string
	stored   *pull
}

// readPull fetches a pull request's description and its earlier feedback.
func (rs *Reviews) readPull(ctx context.Context, req op.OpenChange) (*pullRequest, error) {
	retry := retryOf(req)
	at, err := rs.locate(ctx, req.PR)
	if err != nil {
		return nil, refuseLocation(err, retry)
	}
	client, err := rs.connect(ctx, at.Address)
	if err != nil {
		return nil, refuseForge(err, retry)
	}
	stored := &pull{Address: at.Address, Remote: at.Remote, FullName: at.FullName}
	pr := &pullRequest{remote: at.Remote, fetchURL: at.FetchURL, stored: stored}
	pr.Pull, err = client.Pull(ctx)
	if err != nil {
		return nil, refuseForge(err, retry)
	}
	if forge.ValidRepository(pr.Repo) && pr.Repo != at.Repository() {
		// After a rename, not every request is redirected to the new name.
		pr.stored.Address = at.In(pr.Repo)
		client, err = rs.connect(ctx, pr.stored.Address)
		if err != nil {
			return nil, refuseForge(err, retry)
		}
	}
	pr.feedback, err = client.Feedback(ctx)
	if err != nil {
		return nil, refuseForge(err, retry)
	}
	pr.stored.refresh(pr.Pull)
	if req.Mode == op.ModeReview {
		pr.stored.Viewer, err = client.Viewer(ctx)
	}
	return pr, refuseForge(err, retry)
}

func (rs *Reviews) locate(ctx context.Context, typed string) (forge.Location, error) {
	remotes, err := rs.Runs.Repo.Remotes(ctx)
	if err != nil {
		return forge.Location{}, err
	}
	return forge.Locate(ctx, rs.Forges, typed, remotes)
}

func (rs *Reviews) connect(ctx context.Context, at forge.Address) (forge.Client, error) {
	for _, f := range rs.Forges {
		if at.Forge == "" || at.Forge == f.Name() {
			return f.Connect(ctx, at)
		}
	}
	fix := op.Do(op.Status{}, "Upgrade finecomb.").By(op.Person)
	return nil, op.Refuse(op.CodeFormat, fix, "this version does not know the forge %q", at.Forge)
}

// refuseLocation turns the failure to find a pull request into a refusal.
func refuseLocation(err error, retry op.OpenChange) error {
	failure, ok := errors.AsType[*forge.Error](err)
	if !ok || failure.Kind == forge.Limited || failure.Kind == forge.Unanswered {
		return refuseForge(err, retry)
	}
	retry.PR = ""
	fix := op.Do(retry, "Name a pull request of this repository, by number or URL.", "pr")
	if failure.Kind == forge.NoRemote {
		retry.Mode = op.ModeSelf
		retry.Source = ""
		fix = op.Do(retry, "Review the branch without a pull request.")
	}
	return op.Refuse(failure.Code, fix, "%s", failure.Message)
}

// refuseForge turns a forge's failure into a refusal. retry is the call to make again.
func refuseForge(err error, retry op.Request) error {
	failure, ok := errors.AsType[*forge.Error](err)
	if !ok {
		return err
	}
	fix := op.Do(retry, cmp.Or(failure.Remedy, "Mend the cause, then call again; nothing is lost.")).By(op.Person)
	if failure.Kind == forge.Limited || failure.Kind == forge.Unanswered {
		fix = op.Do(retry, "Wait, then call again; nothing is lost.")
	}
	return op.Refuse(failure.Code, fix, "%s", failure.Message)
}

func (pr *pullRequest) hasFeedback() bool {
	return len(pr.feedback.Reviews)+len(pr.feedback.Threads)+len(pr.feedback.Comments) > 0
}

// threads returns all earlier feedback that has any words.
func (pr *pullRequest) threads() []op.Thread {
	var threads []op.Thread
	for _, t := range pr.feedback.Threads {
		thread := op.Thread{URL: t.Notes[0].URL, Path: t.Path, Line: t.Line, Resolved: t.Resolved, Outdated: t.Outdated}
		for _, note := range t.Notes {
			thread.Posts = append(thread.Posts, op.Post{Author: note.Author, Body: note.Body})
		}
		threads = append(threads, thread)
	}
	for _, note := range slices.Concat(pr.feedback.Reviews, pr.feedback.Comments) {
		if strings.TrimSpace(note.Body) != "" {
			threads = append(threads, op.Thread{URL: note.URL, Posts: []op.Post{{Author: note.Author, Body: note.Body}}})
		}
	}
	return threads
}

// reviewedBefore reports whether anyone had reviewed the pull request by that time.
func (pr *pullRequest) reviewedBefore(t time.Time) bool {
	return slices.ContainsFunc(pr.feedback.Reviews, func(review forge.Note) bool { return review.At.Before(t) })
}
