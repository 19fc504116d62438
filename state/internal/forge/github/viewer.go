package github

import (
	"context"
	"errors"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/finecomb/finecomb/state/internal/forge/transport"
)

const findViewer = "find the token's user"

// Viewer returns the login of the token's user, or "" if GitHub will not tell.
func (c *Client) Viewer(ctx context.Context) (string, error) {
	var user *gh.User
	err := c.do(ctx, request{what: findViewer, send: func() (resp *gh.Response, err error) {
		user, resp, err = c.api.Users.Get(ctx, "")
		if err == nil && user.GetLogin() == "" {
			err = transport.ErrIncomplete
		}
		return resp, err
	}})
	if isRefusedToApps(err) {
		return c.appLogin(ctx)
	}
	return user.GetLogin(), err
}

// appLogin is Viewer for the token of an app or of GitHub Actions, which only GraphQL answers.
func (c *Client) appLogin(ctx context.Context) (string, error) {
	var login string
	err := c.do(ctx, request{what: findViewer, send: func() (*gh.Response, error) {
		data, resp, err := c.ask(ctx, query{Text: `query { viewer { login } }`})
		login = data.Viewer.Login
		if err == nil && login == "" {
			err = transport.ErrIncomplete
		}
		return resp, err
	}})
	switch {
	case isRefusedToApps(err):
		return "", nil
	case err != nil:
		return "", err
	}
	// Without the suffix, a person could have the same name.
	return strings.TrimSuffix(login, botSuffix) + botSuffix, nil
}

func isRefusedToApps(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == http.StatusForbidden && strings.Contains(e.Message, notForApps)
}
