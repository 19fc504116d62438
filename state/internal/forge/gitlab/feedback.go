package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/transport"
)

// Feedback implements forge.Client. GitLab has no reviews, so an approval and the start of a
// thread each count as one. Internal notes are left out, or a public review could repeat them.
func (c *client) Feedback(ctx context.Context) (forge.Feedback, error) {
	discussions, err := c.discussions(ctx)
	if err != nil {
		return forge.Feedback{}, err
	}
	var all forge.Feedback
	for _, d := range discussions {
		first := d.Notes[0]
		note := c.noteOf(first)
		review := forge.Note{URL: note.URL, Author: note.Author, At: note.At}
		switch {
		case first.System && first.Body == "approved this merge request":
			all.Reviews = append(all.Reviews, review)
		case first.System || first.Internal:
		case d.IndividualNote:
			all.Comments = append(all.Comments, note)
		default:
			all.Reviews = append(all.Reviews, review)
			all.Threads = append(all.Threads, c.threadOf(d))
		}
	}
	return all, nil
}

// threadOf gives a thread that is not on the diff no path.
func (c *client) threadOf(d *gl.Discussion) forge.Thread {
	thread := forge.Thread{ID: d.ID, Resolved: d.Notes[0].Resolved}
	for _, note := range d.Notes {
		if note.System {
			continue // such as "changed this line in version 2 of the diff"
		}
		thread.Notes = append(thread.Notes, c.noteOf(note))
		if note.Resolvable && !note.Resolved {
			thread.Resolved = false
		}
	}
	if at := d.Notes[0].Position; at != nil {
		thread.Path = cmp.Or(at.NewPath, at.OldPath)
		thread.Line = int(cmp.Or(at.NewLine, at.OldLine))
		// GitLab moves a position to each new head for as long as its line is there.
		thread.Outdated = at.HeadSHA != c.latest.SHA
	}
	return thread
}

func (c *client) noteOf(n *gl.Note) forge.Note {
	note := forge.Note{URL: c.noteURL(n), Author: n.Author.Username, Body: n.Body}
	if n.CreatedAt != nil {
		note.At = *n.CreatedAt
	}
	return note
}

func (c *client) noteURL(n *gl.Note) string { return fmt.Sprintf("%s#note_%d", c.latest.WebURL, n.ID) }

// discussions reads every page of discussions, oldest first. Each that it returns has a note.
func (c *client) discussions(ctx context.Context) ([]*gl.Discussion, error) {
	mr, err := c.mergeRequest(ctx)
	if err != nil {
		return nil, err
	}
	var all []*gl.Discussion
	options := &gl.ListMergeRequestDiscussionsOptions{ListOptions: gl.ListOptions{Page: 1, PerPage: pageSize}}
	readPage := func(with gl.RequestOptionFunc) (*gl.Response, error) {
		items, resp, err := c.api.Discussions.ListMergeRequestDiscussions(mr.ProjectID, c.number(), options, with)
		if err != nil {
			return resp, err
		}
		next := nextPage(resp)
		switch {
		case items == nil, slices.ContainsFunc(items, isMalformed): // an empty list is "[]"
			return resp, transport.ErrIncomplete
		case next != 0 && next <= options.Page:
			return resp, transport.ErrPagingLoops
		}
		all = append(all, items...)
		options.Page = next
		return resp, nil
	}
	for options.Page != 0 {
		if err := c.do(ctx, request{what: "read the discussions on " + c.name(), send: readPage}); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func isMalformed(d *gl.Discussion) bool {
	return d == nil || len(d.Notes) == 0 || slices.Contains(d.Notes, nil)
}

// Published implements forge.Client.
func (c *client) Published(ctx context.Context, marker, author string) (string, error) {
	discussions, err := c.discussions(ctx)
	if note := findNote(discussions, marker, author); note != nil {
		return c.noteURL(note), nil
	}
	return "", err
}

// findNote returns the note that begins a discussion and ends in the mark, or nil. Elsewhere
// the mark may be in quoted code. author, unless empty, must have written the note.
func findNote(discussions []*gl.Discussion, mark, author string) *gl.Note {
	for _, d := range discussions {
		first := d.Notes[0]
		if strings.HasSuffix(strings.TrimSpace(first.Body), mark) && (author == "" || strings.EqualFold(first.Author.Username, author)) {
			return first
		}
	}
	return nil
}

// Reply implements forge.Client.
func (c *client) Reply(ctx context.Context, thread, body string) error {
	options := &gl.AddMergeRequestDiscussionNoteOptions{Body: new(withoutQuickActions(body))}
	return c.write(ctx, "reply to a thread on", func(project int64, with gl.RequestOptionFunc) (*gl.Response, error) {
		_, resp, err := c.api.Discussions.AddMergeRequestDiscussionNote(project, c.number(), thread, options, with)
		return resp, err
	})
}

// Resolve implements forge.Client.
func (c *client) Resolve(ctx context.Context, thread string) error {
	options := &gl.ResolveMergeRequestDiscussionOptions{Resolved: new(true)}
	return c.write(ctx, "resolve a thread on", func(project int64, with gl.RequestOptionFunc) (*gl.Response, error) {
		_, resp, err := c.api.Discussions.ResolveMergeRequestDiscussion(project, c.number(), thread, options, with)
		return resp, err
	})
}

// write sends a request that changes the merge request. what is followed by its name in a message.
func (c *client) write(ctx context.Context, what string, send func(project int64, with gl.RequestOptionFunc) (*gl.Response, error)) error {
	mr, err := c.mergeRequest(ctx)
	if err != nil {
		return err
	}
	return c.do(ctx, request{what: what + " " + c.name(), write: true, send: func(with gl.RequestOptionFunc) (*gl.Response, error) {
		return send(mr.ProjectID, with)
	}})
}
