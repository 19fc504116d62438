package gitlab

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"strconv"
	"time"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/transport"
)

const pageSize = 100 // the most that GitLab gives

// A client speaks of one merge request. It is not safe for concurrent use.
type client struct {
	at    forge.Address
	api   *gl.Client
	host  string // the API's
	token string

	sleep    func(context.Context, time.Duration) error
	patience transport.Patience

	// latest is the merge request as it was last read, or nil.
	latest *gl.MergeRequest
	// viewer is the token's user, once that has been asked.
	viewer string
}

func newClient(at forge.Address, root *url.URL, token string, sleep func(context.Context, time.Duration) error) (*client, error) {
	api, err := gl.NewAuthSourceClient(bearer(token),
		gl.WithURLWarningLogger(slog.New(slog.DiscardHandler)),
		gl.WithBaseURL(root.String()),
		gl.WithHTTPClient(transport.HTTPClient()),
		gl.WithUserAgent("finecomb"),
		// Left alone, the library sends a note again after a 5xx, though it may have been saved.
		gl.WithoutRetries(),
		gl.WithCustomLimiter(noLimit{}),
	)
	if sleep == nil {
		sleep = transport.Sleep
	}
	return &client{at: at, api: api, host: root.Host, token: token, sleep: sleep}, err
}

// bearer sends a token in the one header that serves personal, project, group and OAuth tokens.
type bearer string

func (bearer) Init(context.Context, *gl.Client) error { return nil }

func (b bearer) Header(context.Context) (key, value string, err error) {
	return "Authorization", "Bearer " + string(b), nil
}

// noLimit turns the library's own waiting off, since that has no bound.
type noLimit struct{}

func (noLimit) Wait(context.Context) error { return nil }

// A request is one call to the API.
type request struct {
	what  string // completes "cannot …"
	write bool
	send  func(gl.RequestOptionFunc) (*gl.Response, error)
}

// do sends a request, and again for as long as that is safe and may help: a read after any
// passing fault, and a write only after a rate limit. It fails with a [*failure], or the context's error.
func (c *client) do(ctx context.Context, req request) error {
	for attempt := 1; ; attempt++ {
		start := time.Now()
		resp, err := req.send(gl.WithContext(ctx))
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		failed := c.diagnose(req, resp, err)
		wait := failed.retryAfter
		if failed.isTransient() && !req.write {
			wait = transport.Backoff(attempt)
		}
		if wait == 0 || attempt == transport.MaxAttempts || !c.patience.Afford(time.Since(start)+wait) {
			return failed
		}
		if err := c.sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// nextPage returns 0 after the last page. GitLab may leave either of its two headers out.
// Only the page's number is taken from a link, so that cannot lead anywhere else.
func nextPage(resp *gl.Response) int64 {
	link, err := url.Parse(resp.NextLink)
	if resp.NextPage != 0 || err != nil {
		return resp.NextPage
	}
	page, _ := strconv.ParseInt(link.Query().Get("page"), 10, 64)
	return page
}

func (c *client) number() int64 { return int64(c.at.Number) }

func (c *client) name() string {
	return fmt.Sprintf("merge request %s!%d", c.at.Repository(), c.at.Number)
}
