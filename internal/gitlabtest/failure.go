package gitlabtest

import (
	"net/http"
	"strconv"
)

// A Failure replaces the reply to a request.
type Failure struct {
	Status     int // 0 drops the connection
	Reason     string
	RetryAfter int  // in seconds
	Served     bool // the request takes effect all the same

	// Skip requests succeed first, and then Times fail, or one if that is 0.
	Skip, Times int
}

// BadPosition rejects a comment as if its line were not in the diff.
func BadPosition() Failure { return Failure{Status: http.StatusBadRequest, Reason: noLineCode} }

func (f Failure) reply() reply {
	out := refusal(f.Status, f.Reason)
	if f.RetryAfter > 0 {
		out.header = http.Header{"Retry-After": {strconv.Itoa(f.RetryAfter)}}
	}
	return out
}

type plannedFailure struct {
	Failure
	route Route
}

// Fail plans a failure of a route, after those that are planned for it already.
func (s *Server) Fail(route Route, f Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f.Times = max(f.Times, 1)
	s.failures = append(s.failures, &plannedFailure{f, route})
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

func (s *Server) nextFailure(route Route) *Failure {
	for _, f := range s.failures {
		switch {
		case f.route != route && f.route != AnyRoute, f.Times == 0:
		case f.Skip > 0:
			f.Skip--
			return nil
		default:
			f.Times--
			return &f.Failure
		}
	}
	return nil
}
