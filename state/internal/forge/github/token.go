package github

import (
	"context"
	"net/url"
	"strings"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/transport"
)

// The variables that may hold a token, in gh's order of precedence.
var (
	generalVariables = []string{"GH_TOKEN", "GITHUB_TOKEN"}
	allVariables     = []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"}
)

// Token returns the user's token for host, or "" if there is none: one from
// the environment, else the login that the gh program has stored for that host.
//
// A remote can name any server, so a token from the environment is offered only
// where the user meant it to go. GH_TOKEN and GITHUB_TOKEN serve the hosts that
// GitHub runs, the host in GH_HOST, and any host once GITHUB_API_URL is set,
// which the caller must then pass to [New]. GH_ENTERPRISE_TOKEN and
// GITHUB_ENTERPRISE_TOKEN come first for an Enterprise Server that GH_HOST or
// GITHUB_API_URL names.
func Token(ctx context.Context, getenv func(string) string, host string) string {
	for _, name := range tokenVariables(getenv, host) {
		if token := strings.TrimSpace(getenv(name)); token != "" {
			return token
		}
	}
	return storedToken(ctx, host)
}

func tokenVariables(getenv func(string) string, host string) []string {
	apiURL := getenv("GITHUB_API_URL")
	api, err := url.Parse(apiURL)
	switch {
	case isHosted(host):
		return generalVariables
	case strings.EqualFold(getenv("GH_HOST"), host) && host != "":
		return allVariables
	case apiURL == "":
		return nil
	case err == nil && strings.EqualFold(api.Host, host):
		return allVariables
	}
	return generalVariables
}

func storedToken(ctx context.Context, host string) string {
	if !forge.ValidHost(host) {
		return "" // given no host, gh answers for its default one
	}
	return transport.StoredToken(ctx, allVariables, "gh", "auth", "token", "--hostname", host)
}
