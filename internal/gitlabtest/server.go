// Package gitlabtest is a stand-in for GitLab on loopback: one real repository in a
// nested group, one merge request, and the part of the API that reviews need.
//
// It shares no code with the client. It enforces what GitLab's documentation and source
// say of tokens (this file), paging and notes (notes.go), positions (position.go) and
// approvals (request.go).
package gitlabtest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/finecomb/finecomb/internal/githost"
)

// The project and the accounts of every [Server].
const (
	Project = "group/team/name"
	// FormerProject is where the project was before it moved.
	FormerProject = "former/name"
	projectID     = 7

	Token = "glpat-standInUserToken"
	Login = "reviewer" // the user of Token and ReadToken
	// ReadToken has the scope read_api.
	ReadToken = "glpat-standInReadToken"
	BotToken  = "glpat-standInBotToken"
	BotLogin  = "project_7_bot"
	// JobToken is a CI job's, from a version that gives those no prefix.
	JobToken = "standInJobToken"
)

// A Route is a kind of API request.
type Route string

// The routes that a server has.
const (
	AnyRoute        Route = ""
	GetUser         Route = "get user"
	GetRequest      Route = "get merge request"
	ListDiscussions Route = "list discussions"
	StartThread     Route = "start thread"
	Reply           Route = "reply"
	Resolve         Route = "resolve"
	CreateNote      Route = "create note"
	GetApprovals    Route = "get approvals"
	Approve         Route = "approve"
	Unapprove       Route = "unapprove"
	PublishDrafts   Route = "publish drafts"
)

// A Server lasts as long as its test. Its methods are safe for concurrent use.
type Server struct {
	URL      string // the instance's, which GITLAB_HOST takes
	CloneURL string // anyone may fetch and push, except to refs/merge-requests/
	Dir      string // the bare repository, empty at first

	t    testing.TB
	repo *githost.Repo

	mu       sync.Mutex
	request  *request // nil until it is opened
	lastID   int
	failures []*plannedFailure
	requests map[Route]int
}

// New starts a server, below a path such as "/gitlab" if one is given.
func New(t testing.TB, below string) *Server {
	t.Helper()
	repo := githost.New(t)
	s := &Server{Dir: repo.Dir, t: t, repo: repo, requests: map[Route]int{}}
	mux := http.NewServeMux()
	for _, project := range []string{Project, FormerProject} {
		root := below + "/" + project + ".git"
		mux.Handle(root+"/", repo.Handler(root, "refs/merge-requests", func() error {
			s.mu.Lock()
			defer s.mu.Unlock()
			return s.followPushes()
		}))
	}
	mux.Handle("GET "+below+"/api/v4/user", s.api(GetUser, func(c call) reply { return answer(http.StatusOK, user(c.login)) }))
	handle := func(method, path string, route Route, serve func(call) reply) {
		mux.Handle(method+" "+below+"/api/v4/projects/{project}/merge_requests/{iid}"+path, s.api(route, s.onRequest(serve)))
	}
	handle("GET", "", GetRequest, s.getRequest)
	handle("GET", "/discussions", ListDiscussions, s.listDiscussions)
	handle("POST", "/discussions", StartThread, s.startThread)
	handle("POST", "/discussions/{id}/notes", Reply, s.reply)
	handle("PUT", "/discussions/{id}", Resolve, s.resolve)
	handle("POST", "/notes", CreateNote, s.createNote)
	handle("GET", "/approvals", GetApprovals, func(call) reply { return answer(http.StatusOK, s.approvals()) })
	handle("POST", "/approve", Approve, s.approve)
	handle("POST", "/unapprove", Unapprove, s.unapprove)
	handle("POST", "/draft_notes/bulk_publish", PublishDrafts, s.publishDrafts)

	server := httptest.NewUnstartedServer(mux)
	// With connections kept, Go's client would repeat a dropped read unseen.
	server.Config.SetKeepAlivesEnabled(false)
	s.URL = "http://" + server.Listener.Addr().String() + below
	s.CloneURL = s.URL + "/" + Project + ".git"
	server.Start()
	t.Cleanup(server.Close)
	return s
}

// Getenv stands for [os.Getenv] in an environment that points at the server.
func (s *Server) Getenv(name string) string {
	return map[string]string{"GITLAB_TOKEN": Token, "GITLAB_HOST": s.URL}[name]
}

// A call is an API request whose token may make it.
type call struct {
	*http.Request
	login string
	// in holds the parameters of a write.
	in parameters
}

type parameters struct {
	Body          string
	Position      *Position
	Resolved      *bool
	SHA           string
	PublishReview bool `json:"publish_review"`
}

// An object is a JSON object.
type object = map[string]any

type reply struct {
	status int
	header http.Header
	body   any
}

func answer(status int, body any) reply { return reply{status: status, body: body} }

func refusal(status int, reason string) reply {
	message := strconv.Itoa(status) + " " + http.StatusText(status)
	if reason != "" {
		message += " - " + reason
	}
	return answer(status, object{"message": message})
}

func user(login string) object { return object{"id": len(login), "username": login} }

// api serves a route one request at a time.
func (s *Server) api(route Route, serve func(call) reply) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests[route]++
		s.requests[AnyRoute]++
		var out reply
		failure := s.nextFailure(route)
		if failure == nil || failure.Served {
			out = authorize(r, route, serve)
		}
		if failure != nil {
			out = failure.reply()
		}
		if out.status == 0 {
			panic(http.ErrAbortHandler) // drops the connection
		}
		maps.Copy(w.Header(), out.header)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(out.status)
		_ = json.NewEncoder(w).Encode(out.body) // fails only if the client has gone
	}
}

func authorize(r *http.Request, route Route, serve func(call) reply) reply {
	token := cmp.Or(r.Header.Get("Private-Token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	c := call{Request: r, login: map[string]string{Token: Login, ReadToken: Login, BotToken: BotLogin}[token]}
	if route == GetRequest && (token == JobToken || r.Header.Get("Job-Token") == JobToken) {
		c.login = Login // of these routes, a job token has only this one
	}
	switch {
	case c.login == "":
		return refusal(http.StatusUnauthorized, "")
	case r.Method == http.MethodGet:
		return serve(c)
	case token == ReadToken:
		return answer(http.StatusForbidden, object{
			"error":             "insufficient_scope",
			"error_description": "The request requires higher privileges than provided by the access token.",
			"scope":             "api",
		})
	case r.ContentLength != 0 && json.NewDecoder(r.Body).Decode(&c.in) != nil:
		return refusal(http.StatusBadRequest, "the body is not valid JSON")
	}
	return serve(c)
}

// onRequest serves a call whose path names the merge request. The project's former path redirects only reads.
func (s *Server) onRequest(serve func(call) reply) func(call) reply {
	return func(c call) reply {
		project := strings.ToLower(c.PathValue("project"))
		switch {
		case project == FormerProject && c.Method == http.MethodGet:
			moved := strings.Replace(c.URL.RequestURI(), url.PathEscape(c.PathValue("project")), strconv.Itoa(projectID), 1)
			return reply{status: http.StatusMovedPermanently, header: http.Header{"Location": {moved}}}
		case project == FormerProject:
			return refusal(http.StatusMethodNotAllowed, "")
		case project != Project && project != strconv.Itoa(projectID), s.request == nil, c.PathValue("iid") != "1":
			return refusal(http.StatusNotFound, "")
		}
		if err := s.followPushes(); err != nil {
			return s.broken(err)
		}
		return serve(c)
	}
}

// broken reports a fault of the stand-in itself.
func (s *Server) broken(err error) reply {
	s.t.Errorf("gitlabtest: %v", err)
	return refusal(http.StatusInternalServerError, err.Error())
}
