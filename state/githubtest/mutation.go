package githubtest

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
)

const (
	replyField   = "addPullRequestReviewThreadReply"
	resolveField = "resolveReviewThread"
)

// graphQLHandler gives each mutation a route of its own, so that a test can make just that one fail.
func (s *Server) graphQLHandler() http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a part of one is refused as bad JSON
		r.Body = io.NopCloser(bytes.NewReader(body))
		route := GraphQL
		switch {
		case bytes.Contains(body, []byte(replyField)):
			route = ReplyToThread
		case bytes.Contains(body, []byte(resolveField)):
			route = ResolveThread
		}
		s.api(route, s.graphQL)(w, r)
	}
}

// mutations is the root of a mutation.
func (s *Server) mutations(c call) object {
	return object{
		replyField:   resolver(func(args object) (any, error) { return s.replyToThread(c, args) }),
		resolveField: resolver(func(args object) (any, error) { return s.resolveThread(c, args) }),
	}
}

func (s *Server) replyToThread(c call, args object) (any, error) {
	input, _ := args["input"].(object)
	body, _ := input["body"].(string)
	p, thread := s.findThread(input["pullRequestReviewThreadId"])
	switch {
	case thread == nil:
		return nil, errNotFound
	case !c.mayWrite:
		return nil, errForbidden
	}
	if reason := checkText(Review{Event: "COMMENT", Body: body}); reason != "" {
		return nil, errors.New(reason)
	}
	// GitHub puts each reply in a review of its own, which has no body.
	review := s.addReview(p, Review{Author: c.login, Event: "COMMENT"})
	note := Note{Author: c.login, Body: body}
	note.URL, note.At = s.stamp(p, "discussion_r", review.At)
	thread.Notes = append(thread.Notes, note)
	return object{"comment": commentObject(p, note)}, nil
}

// resolveThread takes a thread that is resolved already too.
func (s *Server) resolveThread(c call, args object) (any, error) {
	input, _ := args["input"].(object)
	_, thread := s.findThread(input["threadId"])
	switch {
	case thread == nil:
		return nil, errNotFound
	case strings.HasSuffix(c.login, "[bot]"):
		return nil, errForbidden
	}
	thread.Resolved = true
	return object{"thread": object{"isResolved": true}}, nil
}

func (s *Server) findThread(id any) (*pull, *Thread) {
	for _, p := range s.pulls {
		for i := range p.threads {
			if threadID(p, i) == id {
				return p, &p.threads[i]
			}
		}
	}
	return nil, nil
}
