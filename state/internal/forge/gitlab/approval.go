package gitlab

import (
	"context"
	"net/http"
	"slices"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/op"
)

// approve approves the merge request, unless its head is no longer the commit.
func (c *client) approve(ctx context.Context, commit string) error {
	err := c.write(ctx, "approve", func(project int64, with gl.RequestOptionFunc) (*gl.Response, error) {
		_, resp, err := c.api.MergeRequestApprovals.ApproveMergeRequest(project, c.number(), &gl.ApproveMergeRequestOptions{SHA: &commit}, with)
		return resp, err
	})
	// GitLab answers 401 to a bad token, to a user who may not approve, and to one who has approved already.
	refused := failedWith(err, http.StatusUnauthorized)
	if refused == nil {
		return err
	}
	if approved, err := c.hasApproved(ctx, c.viewer); approved || err != nil {
		return err
	}
	message := refused.explain("the token's user is no eligible approver, or the project asks for a password to approve")
	return &forge.Error{Kind: forge.CannotApprove, Code: op.CodeGitHub, Message: message}
}

// Unapprove implements forge.Client.
func (c *client) Unapprove(ctx context.Context, author string) error {
	if approved, err := c.hasApproved(ctx, author); !approved || err != nil {
		return err
	}
	viewer, err := c.Viewer(ctx)
	if err != nil {
		return err
	}
	if viewer != author {
		return &forge.Error{
			Code:    op.CodeGitHub,
			Message: "an earlier attempt left the approval of " + author + " on " + c.name() + ", which only that user can revoke",
			Remedy:  "Have that user revoke it, or give the server their token; then call again.",
		}
	}
	return c.write(ctx, "revoke the approval of", func(project int64, with gl.RequestOptionFunc) (*gl.Response, error) {
		return c.api.MergeRequestApprovals.UnapproveMergeRequest(project, c.number(), with)
	})
}

func (c *client) hasApproved(ctx context.Context, user string) (approved bool, err error) {
	mr, err := c.mergeRequest(ctx)
	if err != nil {
		return false, err
	}
	isUser := func(by *gl.MergeRequestApproverUser) bool {
		return by != nil && by.User != nil && by.User.Username == user
	}
	err = c.do(ctx, request{what: "read the approvals of " + c.name(), send: func(with gl.RequestOptionFunc) (*gl.Response, error) {
		approvals, resp, err := c.api.MergeRequestApprovals.GetConfiguration(mr.ProjectID, c.number(), with)
		approved = approvals != nil && slices.ContainsFunc(approvals.ApprovedBy, isUser)
		return resp, err
	}})
	return approved, err
}
