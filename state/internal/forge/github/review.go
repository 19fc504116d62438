package github

import (
	"context"
	"errors"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/transport"
)

// A Review is a review to be posted.
type Review struct {
	CommitID string // "" means the head at the moment of posting
	Event    string // APPROVE, COMMENT or REQUEST_CHANGES
	Body     string
	Comments []Comment
}

// A Comment is a review's remark on one or more lines of the diff.
type Comment struct {
	Path      string
	StartLine int    // the first line; 0 for a comment on one line
	Line      int    // the last line
	Side      string // RIGHT for added or unchanged lines, LEFT for deleted ones
	Body      string
}

// commentOf puts a comment in GitHub's terms.
func commentOf(c forge.Comment) Comment {
	out := Comment{Path: c.Path, StartLine: c.Start.New, Line: c.End.New, Side: "RIGHT", Body: c.Body}
	if c.End.Kind == forge.Removed {
		out = Comment{Path: c.Path, StartLine: c.Start.Old, Line: c.End.Old, Side: "LEFT", Body: c.Body}
	}
	if out.StartLine == out.Line {
		out.StartLine = 0 // GitHub refuses a range of one line
	}
	if c.Suggestion != nil {
		out.Body += "\n\n" + forge.Fence("suggestion", *c.Suggestion)
	}
	return out
}

// Post submits a review and returns its URL. It tries again only when a rate
// limit refused it. After an [Error] with status 0 or 5xx, or the end of ctx,
// the review may exist all the same: [Client.FindReview] tells.
func (c *Client) Post(ctx context.Context, number int, r Review) (url string, err error) {
	if r.Event == "" {
		return "", errors.New("a review needs an event, or it would stay pending and unseen")
	}
	body := &gh.PullRequestReviewRequest{CommitID: optional(r.CommitID), Event: &r.Event, Body: optional(r.Body)}
	for _, comment := range r.Comments {
		draft := &gh.DraftReviewComment{Path: &comment.Path, Line: &comment.Line, Side: optional(comment.Side), Body: &comment.Body}
		if comment.StartLine != 0 {
			draft.StartLine = &comment.StartLine
			draft.StartSide = draft.Side
		}
		body.Comments = append(body.Comments, draft)
	}
	err = c.do(ctx, request{what: "post the review of " + c.name(number), write: true, send: func() (*gh.Response, error) {
		posted, resp, err := c.api.PullRequests.CreateReview(ctx, c.remote.Owner, c.remote.Name, number, body)
		url = posted.GetHTMLURL()
		if err == nil && url == "" {
			err = transport.ErrIncomplete
		}
		return resp, err
	}})
	return url, err
}

// FindReview returns the first submitted review that has marker in its body and
// is by author, or by anyone if author is "". The url is "" if there is none.
// The event of a dismissed review is COMMENT, which is all it still counts as.
func (c *Client) FindReview(ctx context.Context, number int, marker, author string) (url, event string, err error) {
	if marker == "" {
		return "", "", errors.New("an empty marker would match every review")
	}
	reviews, err := c.submittedReviews(ctx, number)
	for _, r := range reviews {
		if strings.Contains(r.GetBody(), marker) && (author == "" || strings.EqualFold(login(r.GetUser()), author)) {
			return r.GetHTMLURL(), eventOf(r.GetState()), nil
		}
	}
	return "", "", err
}

func (c *Client) submittedReviews(ctx context.Context, number int) ([]*gh.PullRequestReview, error) {
	reviews, err := list(ctx, c, "read the reviews of "+c.name(number), func(page gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return c.api.PullRequests.ListReviews(ctx, c.remote.Owner, c.remote.Name, number, &page)
	})
	return slices.DeleteFunc(reviews, func(r *gh.PullRequestReview) bool { return r.GetSubmittedAt().IsZero() }), err
}

func eventOf(state string) string {
	switch state {
	case "APPROVED":
		return "APPROVE"
	case "CHANGES_REQUESTED":
		return "REQUEST_CHANGES"
	}
	return "COMMENT"
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
