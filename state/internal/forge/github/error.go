package github

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/finecomb/finecomb/state/internal/forge/transport"
)

// An Error is a request that failed. Its message names the cause and the
// remedy, and never holds the token.
type Error struct {
	Status  int // of HTTP; 0 if no usable reply came
	Message string
	Limited bool // by a rate limit, which GitHub may answer with 403
}

func (e *Error) Error() string { return e.Message }

// notForApps is how GitHub refuses the token of an app or of GitHub Actions.
const notForApps = "not accessible by integration"

const anchorRemedy = "a comment is not on a line of the diff, so move it to the review's body"

// IsAnchorError reports whether GitHub rejected a review for the position of
// one of its comments. GitHub does not say which one.
func IsAnchorError(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == http.StatusUnprocessableEntity && strings.HasSuffix(e.Message, anchorRemedy)
}

func (c *Client) explain(req request, f failure) *Error {
	cause := "no usable reply from " + c.host
	if f.status != 0 {
		cause = fmt.Sprintf("%s answered %d", c.host, f.status)
	}
	if quote := transport.Quote(f.detail, c.token); quote != "" {
		cause += " (" + quote + ")"
	}
	return &Error{f.status, fmt.Sprintf("cannot %s: %s; %s", req.what, cause, c.remedy(req, f)), f.limited()}
}

func (c *Client) remedy(req request, f failure) string {
	switch {
	case f.limited():
		return fmt.Sprintf("a rate limit was reached, so try again in %s", f.wait.Round(time.Second))
	case f.transient() && req.write:
		return "it may have been accepted all the same, so look for it before sending it again"
	case f.status == 0:
		return "check the network and GITHUB_API_URL, then try again"
	case f.transient():
		return "the fault is GitHub's, so try again in a few minutes"
	case f.status < 400:
		return "this redirect is not safe to follow, so correct the remote's URL or GITHUB_API_URL"
	case f.status == http.StatusUnprocessableEntity:
		return rejectionRemedy(f.detail)
	case f.status == http.StatusNotFound && c.token == "":
		return "it does not exist, or the repository is private: " + c.loginRemedy()
	case f.status == http.StatusNotFound:
		return "it does not exist, or the token may not see the repository: check the number, and the token's access or its scope `repo`"
	case f.status == http.StatusConflict:
		return "it conflicts with something that changed at the same time, so try again"
	case f.status != http.StatusUnauthorized && f.status != http.StatusForbidden:
		return "check that the remote is a GitHub repository that is still in use"
	case c.token == "":
		return "there is no token: " + c.loginRemedy()
	case f.status == http.StatusUnauthorized:
		return "the token is wrong or has expired: " + c.loginRemedy()
	case req.right != "":
		return "the token needs " + req.right
	case req.write && strings.Contains(f.detail, notForApps):
		return "the token needs write access to pull requests: a workflow grants it with `pull-requests: write`, " +
			"but never on the event pull_request from a fork"
	case req.write:
		return "the token needs write access to pull requests, and authorizing if the organization uses single sign-on"
	}
	return "the token needs read access to pull requests, and authorizing if the organization uses single sign-on"
}

func (c *Client) loginRemedy() string {
	if host := c.remote.Host; host != "" && !isHosted(host) {
		return fmt.Sprintf("set GH_TOKEN together with GH_HOST=%s, or run `gh auth login --hostname %[1]s`", host)
	}
	return "set GH_TOKEN or run `gh auth login`"
}

// rejectionRemedy tells the causes of a 422 apart. GitHub gives them no codes,
// only sentences, and has reworded those more than once.
func rejectionRemedy(detail string) string {
	detail = strings.ToLower(detail)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(detail, p) })
	}
	switch {
	case says("your own pull request"):
		return "the author of a pull request can only comment on it"
	case says("pending review"):
		return "submit or discard your pending review on the pull request's page first"
	case says("too long"):
		return "shorten the text to 65,536 characters"
	case says("too quickly"):
		return "try again in a minute"
	case says("commitoid", "commit_id"):
		return "the commit is no longer part of the pull request, so review its current head"
	case says("could not be resolved", "part of the diff", "diff hunk", "diff_hunk", "same hunk",
		"path is invalid", "position is invalid", "diff too large", "diff is too large"):
		return anchorRemedy
	}
	return "nothing was saved, so correct the request and send it again"
}

// detail returns the part of a library error that tells the user something.
func detail(err error) string {
	if e, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		parts := []string{e.Message}
		for _, item := range e.Errors {
			parts = append(parts, cmp.Or(item.Message, item.Field+" "+item.Code))
		}
		return strings.Join(parts, ": ")
	}
	if e, ok := errors.AsType[*gh.RateLimitError](err); ok {
		return e.Message
	}
	if e, ok := errors.AsType[*gh.AbuseRateLimitError](err); ok {
		return cmp.Or(e.Message, "secondary rate limit")
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err.Error()
	}
	return err.Error()
}
