package githubtest

import (
	"cmp"
	"net/http"
	"strconv"
	"time"
)

// A Route is a kind of API request.
type Route string

// The routes that a server has.
const (
	GetUser      Route = "get user"
	GetPull      Route = "get pull"
	ListReviews  Route = "list reviews"
	ListComments Route = "list comments"
	GraphQL      Route = "graphql"
	CreateReview Route = "create review"
	// These two are mutations, which do not count as GraphQL.
	ReplyToThread Route = "reply to thread"
	ResolveThread Route = "resolve thread"
)

// A Failure replaces the reply to a request.
type Failure struct {
	Status  int      // 0 drops the connection
	Message string   // the status's own text if empty
	Errors  []string // the reasons that come with a 422
	Header  http.Header
	Served  bool // the request takes effect all the same
}

// LostReply drops the connection after the request has taken effect.
func LostReply() Failure { return Failure{Served: true} }

// BadAnchor rejects a review as if a comment lay outside the diff.
func BadAnchor() Failure {
	return Failure{Status: http.StatusUnprocessableEntity, Errors: []string{unresolvedLine}}
}

// RateLimit is a secondary rate limit, with a Retry-After in whole seconds.
func RateLimit(retryAfter time.Duration) Failure {
	return Failure{
		Status:  http.StatusForbidden,
		Message: "You have exceeded a secondary rate limit.",
		Header:  http.Header{"Retry-After": {strconv.Itoa(int(retryAfter.Seconds()))}},
	}
}

// QuotaSpent is the primary rate limit, to be reset after the given time.
func QuotaSpent(resetIn time.Duration) Failure {
	now := time.Now()
	return Failure{
		Status:  http.StatusForbidden,
		Message: "API rate limit exceeded.",
		Header: http.Header{
			"Date":                  {now.UTC().Format(http.TimeFormat)},
			"X-Ratelimit-Remaining": {"0"},
			"X-Ratelimit-Reset":     {strconv.FormatInt(now.Add(resetIn).Unix(), 10)},
		},
	}
}

func (f Failure) reply() reply {
	out := refusal(f.Status, cmp.Or(f.Message, http.StatusText(f.Status)), f.Errors...)
	out.header = f.Header
	return out
}

type plannedFailure struct {
	Failure
	route Route
	left  int
}

// Fail makes the next n requests of a route fail, once the failures already
// planned for it have happened.
func (s *Server) Fail(route Route, n int, f Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, &plannedFailure{f, route, n})
}

// Recover cancels the failures that have not happened yet.
func (s *Server) Recover() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = nil
}

// Requests counts the requests that a route has had, failed ones included.
func (s *Server) Requests(route Route) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[route]
}

func (s *Server) nextFailure(route Route) (Failure, bool) {
	for _, f := range s.failures {
		if f.route == route && f.left > 0 {
			f.left--
			return f.Failure, true
		}
	}
	return Failure{}, false
}
