package gitlab

import (
	"context"
	"fmt"
	"strings"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/transport"
)

// Pull implements forge.Client.
func (c *client) Pull(ctx context.Context) (forge.Pull, error) {
	c.latest = nil
	mr, err := c.mergeRequest(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	pull := forge.Pull{
		Number:   int(mr.IID),
		URL:      mr.WebURL,
		Title:    mr.Title,
		Body:     mr.Description,
		Open:     mr.State == "opened",
		Draft:    mr.Draft,
		Merged:   mr.State == "merged",
		BaseRef:  mr.TargetBranch,
		BaseSHA:  mr.DiffRefs.StartSha,
		HeadRef:  mr.SourceBranch,
		HeadSHA:  mr.SHA,
		FetchRef: fmt.Sprintf("refs/merge-requests/%d/head", mr.IID),
	}
	if mr.Author != nil {
		pull.Author = mr.Author.Username
	}
	if mr.References != nil {
		pull.Repo, _, _ = strings.Cut(mr.References.Full, "!")
	}
	if mr.SourceProjectID == mr.ProjectID {
		pull.HeadRepo = pull.Repo
	}
	return pull, nil
}

// mergeRequest reads the merge request, unless that has been done. All other requests
// go by its ProjectID, since a project that has moved redirects only reads.
func (c *client) mergeRequest(ctx context.Context) (*gl.MergeRequest, error) {
	if c.latest != nil {
		return c.latest, nil
	}
	err := c.do(ctx, request{what: "read " + c.name(), send: func(with gl.RequestOptionFunc) (*gl.Response, error) {
		mr, resp, err := c.api.MergeRequests.GetMergeRequest(c.at.Repository(), c.number(), nil, with)
		if err != nil {
			return resp, err
		}
		if mr == nil || mr.SHA == "" || mr.ProjectID == 0 {
			return resp, transport.ErrIncomplete
		}
		c.latest = mr
		return resp, nil
	}})
	return c.latest, err
}

// Viewer implements forge.Client. Every token that may read discussions may ask who it is.
func (c *client) Viewer(ctx context.Context) (string, error) {
	if c.viewer != "" {
		return c.viewer, nil
	}
	err := c.do(ctx, request{what: "find the token's user", send: func(with gl.RequestOptionFunc) (*gl.Response, error) {
		user, resp, err := c.api.Users.CurrentUser(with)
		if err != nil {
			return resp, err
		}
		if user == nil || user.Username == "" {
			return resp, transport.ErrIncomplete
		}
		c.viewer = user.Username
		return resp, nil
	}})
	return c.viewer, err
}
