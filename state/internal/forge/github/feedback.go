package github

import (
	"context"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/finecomb/finecomb/state/internal/forge"
)

// Feedback reads every page of a pull request's feedback. It needs a token even
// for a public repository, since only GraphQL knows the state of a thread.
func (c *Client) Feedback(ctx context.Context, number int) (forge.Feedback, error) {
	reviews, err := c.submittedReviews(ctx, number)
	if err != nil {
		return forge.Feedback{}, err
	}
	threads, err := c.threads(ctx, number)
	if err != nil {
		return forge.Feedback{}, err
	}
	comments, err := list(ctx, c, "read the comments on "+c.name(number), func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.ListComments(ctx, c.remote.Owner, c.remote.Name, number, &gh.IssueListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return forge.Feedback{}, err
	}
	edited, err := c.reviewsEditedByOthers(ctx, number, reviews)
	if err != nil {
		return forge.Feedback{}, err
	}
	all := forge.Feedback{Threads: threads}
	for _, r := range reviews {
		all.Reviews = append(all.Reviews, forge.Note{
			URL: r.GetHTMLURL(), Author: login(r.GetUser()), Body: r.GetBody(), At: r.GetSubmittedAt().Time,
			EditedByOther: edited[r.GetHTMLURL()],
		})
	}
	for _, m := range comments {
		all.Comments = append(all.Comments, forge.Note{
			URL: m.GetHTMLURL(), Author: login(m.GetUser()), Body: m.GetBody(), At: m.GetCreatedAt().Time,
		})
	}
	return all, nil
}

// reviewsEditedByOthers returns the URLs of those reviews. It takes another request,
// which is worth it only if a review has hidden text.
func (c *Client) reviewsEditedByOthers(ctx context.Context, number int, reviews []*gh.PullRequestReview) (map[string]bool, error) {
	if !slices.ContainsFunc(reviews, func(r *gh.PullRequestReview) bool { return strings.Contains(r.GetBody(), "<!--") }) {
		return nil, nil
	}
	q := query{reviewsQuery, variables{Owner: c.remote.Owner, Name: c.remote.Name, Number: number}}
	pick := func(a answer) *connection[commentNode] { return a.Repository.PullRequest.Reviews }
	nodes, err := walk(ctx, c, "read the reviews of "+c.name(number), q, pick)
	edited := map[string]bool{}
	for _, n := range nodes {
		edited[n.URL] = n.editedByOther()
	}
	return edited, err
}
