// Package gitlab reads merge requests and posts reviews, on gitlab.com and on
// self-managed instances.
//
// [Forge] finds the token and the API (forge.go). Its client reads a merge request
// (pull.go) and its discussions (feedback.go), and publishes a review one note at
// a time (publish.go). It never uses draft notes: publishing those would also
// publish the ones that the user has written by hand.
package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/transport"
	"github.com/finecomb/finecomb/state/op"
)

const (
	publicHost = "gitlab.com"
	apiPath    = "/api/v4"

	hostVariable = "GITLAB_HOST"
	apiVariable  = "GITLAB_API_URL"
	// GitLab sets these two in a CI job.
	serverVariable   = "CI_SERVER_URL"
	jobTokenVariable = "CI_JOB_TOKEN"

	jobTokenPrefix = "glcbt-"
)

// tokenVariables may hold a token, in glab's order of precedence.
var tokenVariables = []string{"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"}

// Variables lists what a [Forge] reads from the environment.
func Variables() []string {
	return slices.Concat(tokenVariables, []string{jobTokenVariable, hostVariable, apiVariable, serverVariable})
}

// Forge is GitLab as a [forge.Forge].
type Forge struct {
	// Getenv supplies the token and the address of the instance.
	Getenv func(string) string
	// Sleep waits before a request is sent again. Nil really waits.
	Sleep func(context.Context, time.Duration) error
}

// Name implements forge.Forge.
func (Forge) Name() string { return forge.GitLab }

// Sites implements forge.Forge.
func (f Forge) Sites() forge.Sites {
	api := strings.TrimRight(f.setting(apiVariable), "/")
	return forge.Sites{Roots: []string{f.instance(), strings.TrimSuffix(api, apiPath), publicHost}, Anywhere: api != ""}
}

func (f Forge) setting(name string) string { return strings.TrimSpace(f.Getenv(name)) }

// instance returns the one GitLab that a token from the environment is for.
func (f Forge) instance() string {
	return cmp.Or(f.setting(hostVariable), f.setting(serverVariable), publicHost)
}

// Connect implements forge.Forge.
func (f Forge) Connect(ctx context.Context, at forge.Address) (forge.Client, error) {
	if !forge.ValidRepository(at.Repository()) {
		return nil, refusal(fmt.Errorf("%q is not the name of a GitLab project", at.Repository()))
	}
	token := f.token(ctx, at.Host)
	if token == "" || token == f.setting(jobTokenVariable) || strings.HasPrefix(token, jobTokenPrefix) {
		return nil, f.noToken(at.Host, token != "")
	}
	if err := transport.CheckToken("GitLab", token); err != nil {
		return nil, refusal(err)
	}
	address, variable := f.api(at.Host)
	root, err := transport.Root(address, variable, "https://gitlab.example.com")
	if err != nil {
		return nil, refusal(err)
	}
	client, err := newClient(at, root, token, f.Sleep)
	if err != nil {
		return nil, refusal(err)
	}
	return client, nil
}

// isInstance reports whether a token from the environment is meant for a remote on that host.
func (f Forge) isInstance(host string) bool {
	ours, _ := forge.SplitRoot(f.instance())
	return f.setting(apiVariable) != "" || host != "" && host == ours
}

// token returns the user's token for host, or "". A remote can name any server, so a token
// is offered only where the user meant it to go. That holds for glab's too, since glab
// answers with its global token for a host that it does not know.
func (f Forge) token(ctx context.Context, host string) string {
	if f.isInstance(host) {
		for _, name := range tokenVariables {
			if token := f.setting(name); token != "" {
				return token
			}
		}
	}
	address, _ := f.api(host)
	apiHost, _ := forge.SplitRoot(address)
	if (!f.isInstance(host) && host != publicHost) || !forge.ValidHost(apiHost) {
		return ""
	}
	hidden := append([]string{"OAUTH_TOKEN"}, tokenVariables...)
	return transport.StoredToken(ctx, hidden, "glab", "config", "get", "token", "--host", apiHost)
}

// api returns where the API for a remote's host is, and the variable that decides that.
func (f Forge) api(host string) (address, variable string) {
	switch {
	case f.setting(apiVariable) != "":
		return f.setting(apiVariable), apiVariable
	case !f.isInstance(host):
		return transport.Origin(host), hostVariable
	case !strings.Contains(f.instance(), "://"):
		return transport.Origin(f.instance()), hostVariable
	case f.setting(hostVariable) == "":
		return f.instance(), serverVariable
	}
	return f.instance(), hostVariable
}

func (f Forge) noToken(host string, givenJobToken bool) error {
	failure := &forge.Error{
		Code:    op.CodeNoToken,
		Message: "there is no GitLab token for " + cmp.Or(host, "this remote"),
		Remedy:  "Give the server GITLAB_TOKEN, an access token with the scope api, or run glab auth login; then call again.",
	}
	switch {
	case !givenJobToken && !f.isInstance(host):
		failure.Message += ": GITLAB_TOKEN goes only to the instance in GITLAB_HOST, or without that to the CI job's own, or to gitlab.com"
		failure.Remedy = fmt.Sprintf("Give the server GITLAB_HOST=%s and GITLAB_TOKEN, an access token with the scope api; then call again.", host)
	case givenJobToken || f.setting(jobTokenVariable) != "":
		failure.Message += ": a CI job token can neither read discussions nor post"
		failure.Remedy = "Give the job GITLAB_TOKEN, a project, group or personal access token with the scope api; then call again."
	}
	return failure
}

// refusal reports a wrong setting.
func refusal(err error) error {
	return &forge.Error{Kind: forge.Refused, Code: op.CodeGitHub, Message: err.Error()}
}
