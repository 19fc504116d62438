// Package githubtest is a stand-in for GitHub on loopback: one real repository,
// served over git's smart HTTP, and the part of the API that reviews need.
//
// It shares no code with the client, and refuses what GitHub is known to refuse.
//
// Deprecated: This package serves finecomb itself, and was exported by mistake.
// It keeps working, but other modules should not start to use it.
package githubtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/finecomb/finecomb/internal/githost"
)

// The repository and the accounts of every [Server].
const (
	Owner = "owner"
	Name  = "name"

	Token = "ghp_standInUserToken"
	Login = "reviewer" // Token's user

	// AppToken is a token of GitHub Actions with `pull-requests: write`. It learns who
	// it is only from GraphQL, and may not resolve threads.
	AppToken = "ghs_standInAppToken"
	AppLogin = "github-actions[bot]"
	// ReadToken is the same, but only reads, as on a pull request from a fork.
	ReadToken = "ghs_standInReadToken"
)

// A Server lasts as long as its test. Its methods are safe for concurrent use,
// and fail the test when they are misused.
type Server struct {
	APIURL        string // laid out like api.github.com
	EnterpriseURL string // the same API, laid out like an Enterprise Server's
	CloneURL      string // anyone may fetch and push, except to refs/pull/
	Dir           string // the bare repository, empty at first, with main as its default branch

	t    testing.TB
	repo *githost.Repo
	url  string

	mu       sync.Mutex
	pulls    []*pull // by number, from 1
	lastID   int
	failures []*plannedFailure
	requests map[Route]int
}

// New starts a server. It leaves the process's environment alone, so parallel
// tests can use it.
func New(t testing.TB) *Server {
	t.Helper()
	bare := githost.New(t)
	s := &Server{Dir: bare.Dir, repo: bare, t: t, requests: map[Route]int{}}
	mux := http.NewServeMux()
	mux.Handle(repositoryPath+".git/", s.gitHandler())
	for rest, graphQL := range map[string]string{"": "/graphql", "/api/v3": "/api/graphql"} {
		repo := rest + "/repos/{owner}/{name}"
		mux.Handle("GET "+rest+"/user", s.api(GetUser, getUser))
		mux.Handle("GET "+repo+"/pulls/{number}", s.api(GetPull, s.onPull(s.getPull)))
		mux.Handle("GET "+repo+"/pulls/{number}/reviews", s.api(ListReviews, s.onPull(listReviews)))
		mux.Handle("POST "+repo+"/pulls/{number}/reviews", s.api(CreateReview, s.onPull(s.createReview)))
		mux.Handle("GET "+repo+"/issues/{number}/comments", s.api(ListComments, s.onPull(listComments)))
		mux.Handle("POST "+graphQL, s.graphQLHandler())
	}

	server := httptest.NewUnstartedServer(mux)
	// Go's client silently repeats a read that a reused connection dropped,
	// which would use up planned failures unpredictably.
	server.Config.SetKeepAlivesEnabled(false)
	s.url = "http://" + server.Listener.Addr().String()
	s.APIURL = s.url
	s.EnterpriseURL = s.url + "/api/v3"
	s.CloneURL = s.url + repositoryPath + ".git"
	server.Start()
	t.Cleanup(server.Close)
	return s
}

const repositoryPath = "/" + Owner + "/" + Name

// Getenv stands for [os.Getenv] in an environment that points at the server.
func (s *Server) Getenv(name string) string {
	return map[string]string{"GH_TOKEN": Token, "GITHUB_API_URL": s.APIURL}[name]
}

// A call is an API request with a valid token.
type call struct {
	*http.Request
	login string
	// mayWrite lets it post reviews and replies.
	mayWrite bool
}

const notForApps = "Resource not accessible by integration"

// An object is a JSON object.
type object = map[string]any

type reply struct {
	status int
	header http.Header
	body   any
}

func success(body any) reply { return reply{status: http.StatusOK, body: body} }

func refusal(status int, message string, reasons ...string) reply {
	body := object{"message": message}
	if len(reasons) > 0 {
		body["errors"] = reasons
	}
	return reply{status: status, body: body}
}

// api serves a route one request at a time.
func (s *Server) api(route Route, serve func(call) reply) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests[route]++
		failure, failing := s.nextFailure(route)
		var out reply
		if !failing || failure.Served {
			out = authenticate(r, serve)
		}
		if failing {
			out = failure.reply()
		}
		if out.status == 0 {
			panic(http.ErrAbortHandler) // net/http's way to drop a connection
		}
		for name, values := range out.header {
			w.Header()[http.CanonicalHeaderKey(name)] = values
		}
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(out.status)
		_ = json.NewEncoder(w).Encode(out.body) // fails only if the client has gone
	}
}

func authenticate(r *http.Request, serve func(call) reply) reply {
	switch r.Header.Get("Authorization") {
	case "Bearer " + Token, "token " + Token:
		return serve(call{r, Login, true})
	case "Bearer " + AppToken, "token " + AppToken:
		return serve(call{r, AppLogin, true})
	case "Bearer " + ReadToken, "token " + ReadToken:
		return serve(call{r, AppLogin, false})
	case "":
		return refusal(http.StatusUnauthorized, "Requires authentication")
	}
	return refusal(http.StatusUnauthorized, "Bad credentials")
}

func isOurs(owner, name string) bool {
	return strings.EqualFold(owner, Owner) && strings.EqualFold(name, Name)
}

// broken reports a fault of the stand-in itself.
func (s *Server) broken(err error) reply {
	s.t.Errorf("githubtest: %v", err)
	return refusal(http.StatusInternalServerError, err.Error())
}
