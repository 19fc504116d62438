// Package github reads pull requests and posts reviews, on github.com and on
// GitHub Enterprise.
//
// [Client] speaks to the API, and [Forge] fits it to the interfaces of package
// forge. A request that fails returns an [*Error], or the context's error if that has
// ended.
package github

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/transport"
)

// Options configure a [Client].
type Options struct {
	Token  string                                     // "" reads as an anonymous user
	APIURL string                                     // root of the REST API; "" derives it from the remote's host
	Sleep  func(context.Context, time.Duration) error // nil really waits
}

// A Client talks to the API about one repository. It is safe for concurrent
// use, and sends one request at a time.
type Client struct {
	remote  Remote
	token   string
	api     *gh.Client
	host    string // the API's
	graphQL string // URL

	mu    sync.Mutex // held through a request and its retries
	pacer pacer
}

// New returns a client that sends the token to the API's host alone. It refuses
// an API that is reached over plain HTTP, unless on loopback.
func New(remote Remote, opts Options) (*Client, error) {
	if !forge.ValidRepository(remote.String()) || strings.Count(remote.String(), "/") > 1 {
		return nil, fmt.Errorf("%q is not the name of a GitHub repository", remote)
	}
	if err := transport.CheckToken("GitHub", opts.Token); err != nil {
		return nil, err
	}
	root, err := apiRoot(remote.Host, opts.APIURL)
	if err != nil {
		return nil, err
	}
	base := root.String()
	settings := []gh.ClientOptionsFunc{
		gh.WithHTTPClient(transport.HTTPClient()),
		gh.WithURLs(&base, &base), // the library trusts its upload host with the token too
		gh.WithUserAgent("finecomb"),
		gh.WithDisableRateLimitCheck(), // the pacer's job
	}
	if opts.Token != "" {
		settings = append(settings, gh.WithAuthToken(opts.Token))
	}
	api, err := gh.NewClient(settings...)
	if err != nil {
		return nil, err
	}
	c := &Client{remote: remote, token: opts.Token, api: api, host: root.Host, graphQL: graphQLURL(root)}
	c.pacer.sleep = opts.Sleep
	if opts.Sleep == nil {
		c.pacer.sleep = transport.Sleep
	}
	return c, nil
}

// apiRoot returns the root of the REST API, with no slash at its end.
func apiRoot(host, override string) (*url.URL, error) {
	if override == "" && !forge.ValidHost(host) {
		return nil, fmt.Errorf("%q is not a host name: set GITHUB_API_URL", host)
	}
	return transport.Root(cmp.Or(override, defaultRoot(host)), "GITHUB_API_URL", "https://HOST/api/v3")
}

func defaultRoot(host string) string {
	if isHosted(host) {
		return "https://api." + host
	}
	return transport.Origin(host) + "/api/v3"
}

func graphQLURL(root *url.URL) string {
	return strings.TrimSuffix(root.String(), "/v3") + "/graphql"
}
