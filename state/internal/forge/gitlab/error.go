package gitlab

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/transport"
	"github.com/finecomb/finecomb/state/op"
)

// A failure is a request that failed. To callers outside it is a [*forge.Error].
type failure struct {
	request
	host string
	// status is 0 if no usable reply came.
	status int
	// detail is what GitLab or the network said, made fit to show.
	detail string
	// retryAfter is what a rate limit demands.
	retryAfter time.Duration
}

func (c *client) diagnose(req request, resp *gl.Response, err error) *failure {
	f := &failure{request: req, host: c.host, detail: transport.Quote(detailOf(err), c.token)}
	if resp != nil && resp.StatusCode >= http.StatusMultipleChoices {
		f.status = resp.StatusCode
	}
	if f.status == http.StatusTooManyRequests {
		f.retryAfter = time.Minute // the limit on notes names no time, and counts by the minute
		if seconds, err := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32); err == nil {
			f.retryAfter = time.Duration(max(seconds, 1)) * time.Second
		}
	}
	return f
}

// detailOf returns the part of a library error that tells the user something.
func detailOf(err error) string {
	if e, ok := errors.AsType[*gl.ErrorResponse](err); ok {
		return messageIn(e)
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err.Error()
	}
	return err.Error()
}

// messageIn returns what a reply says, as plain text. The library's own Message keeps the shape of the JSON.
func messageIn(e *gl.ErrorResponse) string {
	if !gjson.ValidBytes(e.Body) {
		return cmp.Or(string(e.Body), e.Message)
	}
	body := gjson.ParseBytes(e.Body)
	said := slices.Concat(textsIn(body.Get("message")), textsIn(body.Get("error")), textsIn(body.Get("error_description")))
	if len(said) == 0 {
		said = textsIn(body)
	}
	return strings.Join(said, "; ")
}

// textsIn lists the texts in a value. GitLab files its complaints under the names of fields, so each follows its name.
func textsIn(value gjson.Result) []string {
	var texts []string
	value.ForEach(func(key, member gjson.Result) bool {
		within := []string{member.String()}
		if member.Type == gjson.JSON {
			within = textsIn(member)
		}
		for _, text := range within {
			if text != "" {
				texts = append(texts, strings.TrimSpace(key.Str+" "+text))
			}
		}
		return true
	})
	return texts
}

func (f *failure) isTransient() bool {
	return f.status == 0 || f.status >= http.StatusInternalServerError
}

func (f *failure) Error() string { return f.explain(f.remedy()) }

// Unwrap sorts the failure by what the caller can do about it.
func (f *failure) Unwrap() error {
	kind := forge.Refused
	switch {
	case f.isTransient():
		kind = forge.Unanswered
	case f.retryAfter > 0, f.status == http.StatusConflict:
		kind = forge.Limited
	}
	return &forge.Error{Kind: kind, Code: op.CodeGitHub, Message: f.Error()}
}

func (f *failure) explain(remedy string) string {
	cause := "no usable reply from " + f.host
	if f.status != 0 {
		cause = fmt.Sprintf("%s answered %d", f.host, f.status)
	}
	if f.detail != "" {
		cause += " (" + f.detail + ")"
	}
	return fmt.Sprintf("cannot %s: %s; %s", f.what, cause, remedy)
}

func (f *failure) remedy() string {
	switch {
	case f.retryAfter > 0:
		return fmt.Sprintf("a rate limit was reached, so try again in %s", f.retryAfter)
	case f.isTransient() && f.write:
		return "it may have been accepted all the same, and a repeat sends only what is missing"
	case f.status == 0:
		return "check the network and GITLAB_HOST, then try again"
	case f.isTransient():
		return "the fault is GitLab's, so try again in a few minutes"
	case f.status < http.StatusBadRequest:
		return "this redirect is not safe to follow, so correct the remote's URL or GITLAB_HOST"
	case f.status == http.StatusUnauthorized:
		return "the token is wrong, has expired, or is a CI job token: set GITLAB_TOKEN to an access token, or run `glab auth login`"
	case f.status == http.StatusForbidden && strings.Contains(f.detail, "insufficient_scope"):
		return "the token needs the scope api, or read_api if it is only to read"
	case f.status == http.StatusForbidden && f.write:
		return "the token's user may not do that here: check their role, and that the discussion is not locked or the project archived"
	case f.status == http.StatusForbidden:
		return "the token's user needs access to merge requests in this project"
	case f.status == http.StatusNotFound:
		return "it does not exist, or the token may not see the project: check the number and the token's access"
	case f.status == http.StatusConflict:
		return "the merge request has changed meanwhile, so try again"
	}
	return "nothing of this request was saved"
}

// failedWith returns the failure if GitLab answered with that status, and otherwise nil.
func failedWith(err error, status int) *failure {
	if f, ok := errors.AsType[*failure](err); ok && f.status == status {
		return f
	}
	return nil
}
