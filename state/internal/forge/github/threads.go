package github

import (
	"cmp"
	"context"
	"net/http"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/transport"
)

const (
	writerFields = `author { __typename login } lastEditedAt editor { __typename login }`

	commentFields = `pageInfo { hasNextPage endCursor }
		nodes { url body createdAt state ` + writerFields + ` }`

	threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
		repository(owner: $owner, name: $name) { pullRequest(number: $number) {
			reviewThreads(first: 100, after: $after) {
				pageInfo { hasNextPage endCursor }
				nodes { id isResolved isOutdated path line originalLine comments(first: 100) { ` + commentFields + ` } }
			}
		} }
	}`

	reviewsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
		repository(owner: $owner, name: $name) { pullRequest(number: $number) {
			reviews(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { url ` + writerFields + ` } }
		} }
	}`

	commentsQuery = `query($id: ID!, $after: String) {
		node(id: $id) { ... on PullRequestReviewThread { comments(first: 100, after: $after) { ` + commentFields + ` } } }
	}`
)

type query struct {
	Text      string    `json:"query"`
	Variables variables `json:"variables"`
}

type variables struct {
	Owner  string `json:"owner,omitempty"`
	Name   string `json:"name,omitempty"`
	Number int    `json:"number,omitempty"`
	ID     string `json:"id,omitempty"`
	After  string `json:"after,omitempty"`
	Body   string `json:"body,omitempty"`
}

// An answer is the data of any query or mutation.
type answer struct {
	Repository struct {
		PullRequest struct {
			ReviewThreads *connection[threadNode]
			Reviews       *connection[commentNode]
		}
	}
	Viewer actor
	Node   struct{ Comments *connection[commentNode] }

	AddPullRequestReviewThreadReply struct{ Comment struct{ URL string } }
	ResolveReviewThread             struct{ Thread struct{ IsResolved bool } }
}

type connection[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

type threadNode struct {
	ID, Path               string
	IsResolved, IsOutdated bool
	Line, OriginalLine     int
	Comments               connection[commentNode]
}

// A commentNode is a comment of a thread, or a review.
type commentNode struct {
	URL, Body, State        string
	CreatedAt, LastEditedAt time.Time
	Author, Editor          actor
}

func (n commentNode) note() forge.Note {
	return forge.Note{URL: n.URL, Author: n.Author.name(), Body: n.Body, At: n.CreatedAt, EditedByOther: n.editedByOther()}
}

// editedByOther can be true because whoever may push may also edit what others wrote.
func (n commentNode) editedByOther() bool {
	return !n.LastEditedAt.IsZero() && n.Editor.name() != n.Author.name()
}

// An actor is an account. A deleted one is zero.
type actor struct {
	Type  string `json:"__typename"`
	Login string
}

const botSuffix = "[bot]"

// name is the login as the REST API spells it.
func (a actor) name() string {
	if a.Type == "Bot" {
		return a.Login + botSuffix
	}
	return cmp.Or(a.Login, ghost)
}

func (c *Client) threads(ctx context.Context, number int) ([]forge.Thread, error) {
	what := "read the threads of " + c.name(number)
	if c.token == "" {
		// GitHub would blame a rate limit, which is zero for anonymous GraphQL.
		return nil, &Error{Status: http.StatusUnauthorized, Message: "cannot " + what + " without a token: " + c.loginRemedy()}
	}
	q := query{threadsQuery, variables{Owner: c.remote.Owner, Name: c.remote.Name, Number: number}}
	nodes, err := walk(ctx, c, what, q, func(a answer) *connection[threadNode] { return a.Repository.PullRequest.ReviewThreads })
	if err != nil {
		return nil, err
	}
	var threads []forge.Thread
	for _, n := range nodes {
		notes, err := c.threadNotes(ctx, what, n)
		if err != nil {
			return nil, err
		}
		if len(notes) > 0 {
			threads = append(threads, forge.Thread{
				ID: n.ID, Path: n.Path, Line: cmp.Or(n.Line, n.OriginalLine),
				Resolved: n.IsResolved, Outdated: n.IsOutdated, Notes: notes,
			})
		}
	}
	return threads, nil
}

// threadNotes leaves out the drafts of the viewer's own pending review.
func (c *Client) threadNotes(ctx context.Context, what string, thread threadNode) ([]forge.Note, error) {
	comments := thread.Comments.Nodes
	if page := thread.Comments.PageInfo; page.HasNextPage {
		q := query{commentsQuery, variables{ID: thread.ID, After: page.EndCursor}}
		rest, err := walk(ctx, c, what, q, func(a answer) *connection[commentNode] { return a.Node.Comments })
		if err != nil {
			return nil, err
		}
		comments = append(comments, rest...)
	}
	var notes []forge.Note
	for _, comment := range comments {
		if comment.State != "PENDING" {
			notes = append(notes, comment.note())
		}
	}
	return notes, nil
}

// walk gathers every page of the connection that pick finds in q's answer.
func walk[T any](ctx context.Context, c *Client, what string, q query, pick func(answer) *connection[T]) ([]T, error) {
	var all []T
	asked := map[string]bool{}
	for more := true; more; {
		asked[q.Variables.After] = true
		err := c.do(ctx, request{what: what, send: func() (*gh.Response, error) {
			data, resp, err := c.ask(ctx, q)
			page := pick(data)
			switch {
			case err != nil:
				return resp, err
			case page == nil:
				return resp, transport.ErrIncomplete
			case page.PageInfo.HasNextPage && asked[page.PageInfo.EndCursor]:
				return resp, transport.ErrPagingLoops
			}
			all = append(all, page.Nodes...)
			more = page.PageInfo.HasNextPage
			q.Variables.After = page.PageInfo.EndCursor
			return resp, nil
		}})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (c *Client) ask(ctx context.Context, q query) (answer, *gh.Response, error) {
	req, err := c.api.NewRequest(ctx, http.MethodPost, c.graphQL, q)
	if err != nil {
		return answer{}, nil, err
	}
	var reply struct {
		Data   answer
		Errors []graphQLError
	}
	resp, err := c.api.Do(req, &reply)
	if err == nil && len(reply.Errors) > 0 {
		err = reply.Errors[0]
	}
	return reply.Data, resp, err
}

// A graphQLError is a refusal that arrives with status 200.
type graphQLError struct{ Type, Message string }

func (e graphQLError) Error() string { return e.Message }

// status is what the REST API would have answered.
func (e graphQLError) status() int {
	switch e.Type {
	case "NOT_FOUND":
		return http.StatusNotFound
	case "FORBIDDEN", "INSUFFICIENT_SCOPES":
		return http.StatusForbidden
	case "RATE_LIMITED", "RATE_LIMIT":
		return http.StatusTooManyRequests
	}
	return http.StatusBadGateway // a query that timed out, for one, has no type
}
