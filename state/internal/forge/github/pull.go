package github

import (
	"context"
	"fmt"

	gh "github.com/google/go-github/v93/github"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/transport"
)

// Pull reads a pull request.
func (c *Client) Pull(ctx context.Context, number int) (forge.Pull, error) {
	var pr *gh.PullRequest
	err := c.do(ctx, request{what: "read " + c.name(number), send: func() (resp *gh.Response, err error) {
		pr, resp, err = c.api.PullRequests.Get(ctx, c.remote.Owner, c.remote.Name, number)
		if err == nil && pr.GetHead().GetSHA() == "" {
			err = transport.ErrIncomplete
		}
		return resp, err
	}})
	if err != nil {
		return forge.Pull{}, err
	}
	return forge.Pull{
		Number:   pr.GetNumber(),
		URL:      pr.GetHTMLURL(),
		Title:    pr.GetTitle(),
		Body:     pr.GetBody(),
		Author:   login(pr.GetUser()),
		Open:     pr.GetState() == "open" && !pr.GetMerged(),
		Draft:    pr.GetDraft(),
		Merged:   pr.GetMerged(),
		BaseRef:  pr.GetBase().GetRef(),
		BaseSHA:  pr.GetBase().GetSHA(),
		HeadRef:  pr.GetHead().GetRef(),
		HeadSHA:  pr.GetHead().GetSHA(),
		Repo:     pr.GetBase().GetRepo().GetFullName(),
		HeadRepo: pr.GetHead().GetRepo().GetFullName(),
		FetchRef: fmt.Sprintf("refs/pull/%d/head", number),
	}, nil
}

func (c *Client) name(number int) string {
	return fmt.Sprintf("pull request %s#%d", c.remote, number)
}

// ghost is GitHub's name for any account that has been deleted.
const ghost = "ghost"

func login(user *gh.User) string {
	if user == nil {
		return ghost
	}
	return user.GetLogin()
}
