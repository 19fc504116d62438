package github

import (
	"context"

	gh "github.com/google/go-github/v93/github"

	"github.com/finecomb/finecomb/state/internal/forge/transport"
)

const (
	replyMutation = `mutation($id: ID!, $body: String!) {
		addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $id, body: $body}) { comment { url } }
	}`

	resolveMutation = `mutation($id: ID!) {
		resolveReviewThread(input: {threadId: $id}) { thread { isResolved } }
	}`
)

func (p pullClient) Reply(ctx context.Context, thread, body string) error {
	req := request{what: "reply to a thread of " + p.client.name(p.number), write: true}
	q := query{replyMutation, variables{ID: thread, Body: body}}
	return p.mutate(ctx, req, q, func(a answer) bool { return a.AddPullRequestReviewThreadReply.Comment.URL != "" })
}

func (p pullClient) Resolve(ctx context.Context, thread string) error {
	req := request{
		what:  "resolve a thread of " + p.client.name(p.number),
		right: "write access to the repository: a workflow grants it with `contents: write`",
	}
	q := query{resolveMutation, variables{ID: thread}}
	return p.mutate(ctx, req, q, func(a answer) bool { return a.ResolveReviewThread.Thread.IsResolved })
}

// mutate sends a mutation. done tells from its answer whether it had its effect.
func (p pullClient) mutate(ctx context.Context, req request, q query, done func(answer) bool) error {
	req.send = func() (*gh.Response, error) {
		data, resp, err := p.client.ask(ctx, q)
		if err == nil && !done(data) {
			err = transport.ErrIncomplete
		}
		return resp, err
	}
	return classify(p.client.do(ctx, req))
}
