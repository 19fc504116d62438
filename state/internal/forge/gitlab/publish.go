package gitlab

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/transport"
	"github.com/finecomb/finecomb/state/op"
)

// Publish implements forge.Client. It sends the comments that are not there yet, then the
// approval, and then the body. It never fails for a comment's position: others may be
// visible by then, so the one that GitLab rejects becomes a thread on the whole.
func (c *client) Publish(ctx context.Context, review forge.Review) (string, error) {
	discussions, err := c.discussions(ctx)
	if err != nil {
		return "", err
	}
	viewer, err := c.Viewer(ctx)
	if err != nil {
		return "", err
	}
	if note := findNote(discussions, review.Marker, viewer); note != nil {
		return c.noteURL(note), nil
	}
	if err := c.checkVersion(review.Commit); err != nil {
		return "", err
	}
	for _, comment := range review.Comments {
		// Nobody can guess this mark, so it counts whoever wrote it: the token may have changed since.
		mark := commentMark(review.Marker, comment.Key)
		if findNote(discussions, mark, "") != nil {
			continue
		}
		if err := c.comment(ctx, comment, mark); err != nil {
			return "", err
		}
	}
	if review.Approve {
		if err := c.approve(ctx, review.Commit); err != nil {
			return "", err
		}
	}
	return c.postBody(ctx, review.Body)
}

// commentMark is a hidden text that tells one comment of one review from any other.
func commentMark(marker, key string) string {
	sum := sha256.Sum256([]byte(marker + key))
	return fmt.Sprintf("<!-- sent as %x -->", sum[:12])
}

// checkVersion fails unless GitLab's current diff is that of the commit. Positions are on that diff.
func (c *client) checkVersion(commit string) error {
	var cause string
	switch {
	case c.latest.SHA != commit:
		cause = "its head has just moved"
	case c.latest.DiffRefs.HeadSha != commit:
		cause = "GitLab has not yet worked out its diff, which takes some seconds after a push"
	default:
		return nil
	}
	return &forge.Error{Kind: forge.Limited, Code: op.CodeGitHub, Message: "cannot post on " + c.name() + ": " + cause}
}

func (c *client) comment(ctx context.Context, comment forge.Comment, mark string) error {
	err := c.startThread(ctx, inlineText(comment)+"\n\n"+mark, positionOf(comment, c.latest.DiffRefs))
	// GitLab blames a line that its diff lacks on the line_code, which it works out itself.
	rejected := failedWith(err, http.StatusBadRequest)
	if rejected != nil && (strings.Contains(rejected.detail, "line_code") || strings.Contains(rejected.detail, "position")) {
		return c.startThread(ctx, looseText(comment)+"\n\n"+mark, nil)
	}
	return err
}

func (c *client) startThread(ctx context.Context, text string, at *gl.PositionOptions) error {
	options := &gl.CreateMergeRequestDiscussionOptions{Body: new(withoutQuickActions(text)), Position: at}
	return c.write(ctx, "comment on", func(project int64, with gl.RequestOptionFunc) (*gl.Response, error) {
		thread, resp, err := c.api.Discussions.CreateMergeRequestDiscussion(project, c.number(), options, with)
		if err == nil && isMalformed(thread) {
			err = transport.ErrIncomplete
		}
		return resp, err
	})
}

// postBody posts a plain note. Unlike a thread, that needs no resolving before a merge.
func (c *client) postBody(ctx context.Context, body string) (url string, err error) {
	options := &gl.CreateMergeRequestNoteOptions{Body: new(withoutQuickActions(body))}
	err = c.write(ctx, "post the review on", func(project int64, with gl.RequestOptionFunc) (*gl.Response, error) {
		note, resp, err := c.api.Notes.CreateMergeRequestNote(project, c.number(), options, with)
		if err != nil {
			return resp, err
		}
		if note == nil || note.ID == 0 {
			return resp, transport.ErrIncomplete
		}
		url = c.noteURL(note)
		return resp, nil
	})
	return url, err
}
