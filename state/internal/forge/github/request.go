package github

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/finecomb/finecomb/state/internal/forge/transport"
)

const (
	pageSize = 100 // the most that GitHub gives
	writeGap = time.Second
)

// A request is one call to the API.
type request struct {
	what  string // completes "cannot …"
	write bool   // sending it twice would have its effect twice
	right string // what the token needs, if more than reading or writing says
	send  func() (*gh.Response, error)
}

// do sends a request, and again for as long as that is safe and may help.
func (c *Client) do(ctx context.Context, req request) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if req.write {
		if err := c.pacer.beforeWrite(ctx); err != nil {
			return err
		}
		defer c.pacer.afterWrite()
	}
	for attempt := 1; ; attempt++ {
		start := time.Now()
		resp, err := req.send()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		f := diagnose(resp, err)
		wait := f.wait
		retry := f.limited()
		if !retry && !req.write && f.transient() {
			wait = transport.Backoff(attempt)
			retry = true
		}
		if !retry || attempt == transport.MaxAttempts || !c.pacer.patience.Afford(time.Since(start)+wait) {
			return c.explain(req, f)
		}
		if err := c.pacer.sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// list gathers every page of a REST list. It takes only the page's number from
// a Link header, so the header cannot lead anywhere else.
func list[T any](ctx context.Context, c *Client, what string, fetch func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	var all []T
	for page := 1; page != 0; {
		err := c.do(ctx, request{what: what, send: func() (*gh.Response, error) {
			items, resp, err := fetch(gh.ListOptions{Page: page, PerPage: pageSize})
			switch {
			case err != nil:
				return resp, err
			case items == nil: // an empty list is "[]"
				return resp, transport.ErrIncomplete
			case resp.NextPage != 0 && resp.NextPage <= page:
				return resp, transport.ErrPagingLoops
			}
			all = append(all, items...)
			page = resp.NextPage
			return resp, nil
		}})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// A failure is what went wrong with one attempt.
type failure struct {
	status int           // 0 without a usable reply
	detail string        // GitHub's words or the network's; untrusted
	wait   time.Duration // what a rate limit demands
}

func (f failure) limited() bool   { return f.wait > 0 }
func (f failure) transient() bool { return f.status == 0 || f.status >= 500 }

func diagnose(resp *gh.Response, err error) failure {
	f := failure{detail: detail(err)}
	if refused, ok := errors.AsType[graphQLError](err); ok {
		f.status = refused.status()
	} else if resp != nil && resp.StatusCode >= 300 {
		f.status = resp.StatusCode
	}
	if f.status == http.StatusForbidden || f.status == http.StatusTooManyRequests {
		f.wait = rateLimitWait(resp, f)
	}
	return f
}

// rateLimitWait returns 0 if the refusal is not a rate limit's.
func rateLimitWait(resp *gh.Response, f failure) time.Duration {
	if seconds, err := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, writeGap)
	}
	spent := resp.Header.Get(gh.HeaderRateRemaining) == "0"
	if spent && !resp.Rate.Reset.IsZero() {
		now, err := http.ParseTime(resp.Header.Get("Date")) // the clock that the reset is set by
		if err != nil {
			now = time.Now()
		}
		return max(resp.Rate.Reset.Sub(now), writeGap)
	}
	if spent || f.status == http.StatusTooManyRequests || strings.Contains(strings.ToLower(f.detail), "rate limit") {
		return time.Minute
	}
	return 0
}

// A pacer spaces a client's writes and bounds its waiting.
type pacer struct {
	sleep     func(context.Context, time.Duration) error
	lastWrite time.Time
	patience  transport.Patience
}

func (p *pacer) beforeWrite(ctx context.Context) error {
	if wait := writeGap - time.Since(p.lastWrite); wait > 0 {
		return p.sleep(ctx, wait)
	}
	return nil
}

func (p *pacer) afterWrite() { p.lastWrite = time.Now() }
