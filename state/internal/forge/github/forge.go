package github

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/op"
)

// Forge is GitHub as a [forge.Forge].
type Forge struct {
	// Getenv supplies the token and the address of the API.
	Getenv func(string) string
}

// Name implements forge.Forge.
func (Forge) Name() string { return forge.GitHub }

// Sites implements forge.Forge.
func (f Forge) Sites() forge.Sites {
	api := f.Getenv("GITHUB_API_URL")
	apiHost, _ := forge.SplitRoot(api)
	return forge.Sites{Roots: []string{publicHost, "*" + hostedSuffix, f.Getenv("GH_HOST"), apiHost}, Anywhere: api != ""}
}

// Connect implements forge.Forge.
func (f Forge) Connect(ctx context.Context, at forge.Address) (forge.Client, error) {
	token := Token(ctx, f.Getenv, at.Host)
	if token == "" {
		return nil, &forge.Error{
			Code:    op.CodeNoToken,
			Message: "there is no GitHub token for " + at.Host,
			Remedy:  "Give the server GH_TOKEN or GITHUB_TOKEN, or run gh auth login; then call again.",
		}
	}
	remote := Remote{Host: at.Host, Owner: at.Owner, Name: at.Name}
	client, err := New(remote, Options{Token: token, APIURL: f.Getenv("GITHUB_API_URL")})
	if err != nil {
		return nil, classify(err)
	}
	return pullClient{client: client, number: at.Number}, nil
}

// A pullClient is a Client bound to one pull request.
type pullClient struct {
	client *Client
	number int
}

func (p pullClient) Pull(ctx context.Context) (forge.Pull, error) {
	pull, err := p.client.Pull(ctx, p.number)
	return pull, classify(err)
}

func (p pullClient) Feedback(ctx context.Context) (forge.Feedback, error) {
	feedback, err := p.client.Feedback(ctx, p.number)
	return feedback, classify(err)
}

func (p pullClient) Viewer(ctx context.Context) (string, error) {
	login, err := p.client.Viewer(ctx)
	return login, classify(err)
}

// Publish needs one request here, so a review is never there in part.
func (p pullClient) Publish(ctx context.Context, review forge.Review) (string, error) {
	request := Review{CommitID: review.Commit, Event: "COMMENT", Body: review.Body}
	if review.Approve {
		request.Event = "APPROVE"
	}
	for _, c := range review.Comments {
		request.Comments = append(request.Comments, commentOf(c))
	}
	url, err := p.client.Post(ctx, p.number, request)
	// An app's token cannot learn beforehand that it is the author, or may not approve.
	failure, ok := errors.AsType[*Error](err)
	if ok && review.Approve && failure.Status == http.StatusUnprocessableEntity && strings.Contains(failure.Message, "approve") {
		return "", &forge.Error{Kind: forge.CannotApprove, Code: op.CodeGitHub, Message: failure.Message}
	}
	return url, classify(err)
}

func (p pullClient) Published(ctx context.Context, marker, author string) (string, error) {
	url, _, err := p.client.FindReview(ctx, p.number, marker, author)
	return url, classify(err)
}

// Unapprove has nothing to do, since an approval arrives only with its review.
func (pullClient) Unapprove(context.Context, string) error { return nil }

// classify turns a client's error into a forge's.
func classify(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	classified := &forge.Error{Kind: forge.Refused, Code: op.CodeGitHub, Message: err.Error()}
	failure, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
	case failure.Status == 0 || failure.Status >= http.StatusInternalServerError:
		classified.Kind = forge.Unanswered
	case failure.Limited:
		classified.Kind = forge.Limited
	case IsAnchorError(err):
		classified.Kind = forge.BadPosition
	}
	return classified
}
