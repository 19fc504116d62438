package server_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

func bearer(role op.Role) string { return "Authorization: Bearer " + server.RoleToken(token, role) }

func TestWhoIsLetIn(t *testing.T) {
	t.Parallel()
	whole := listen(t, server.Options{}, server.HTTPOptions{Hosts: []string{"Review.Example.com"}})
	hunters := listen(t, server.Options{Role: op.RoleHunter}, server.HTTPOptions{})
	public := listen(t, server.Options{}, server.HTTPOptions{NoAuth: true})
	hunter := bearer(op.RoleHunter)
	for _, tt := range []struct {
		site         site
		role, header string
		status       int
		says         string
	}{
		{whole, "", "", 200, ""},
		{whole, "/fix", "", 200, ""},
		{whole, "", "Authorization: bearer  " + token, 200, ""},
		{whole, "", "Authorization", 401, "finecomb token"},
		{whole, "", "Authorization: Bearer", 401, ""},
		{whole, "", "Authorization: Bearer " + token + "x", 401, ""},
		{whole, "", "Authorization: Basic " + token, 401, ""},
		{whole, "?access_token=" + token, "Authorization", 401, ""},
		{whole, "/boss", "Authorization", 401, ""},
		{whole, "/boss", hunter, 404, "hunter verify"},

		{whole, "/hunter", hunter, 200, ""},
		{whole, "/fix", hunter, 403, "/mcp/hunter"},
		{whole, "", hunter, 403, "/mcp/hunter"},
		{whole, "", bearer(op.RoleLead), 403, "/mcp/lead"},
		{whole, "/hunter/../fix", hunter, 403, ""},
		{whole, "/fix", strings.Replace(hunter, "hunter", "fix", 1), 401, ""},
		{whole, "/hunter", "Authorization: Bearer " + server.RoleToken("an-earlier-token", op.RoleHunter), 401, ""},
		{hunters, "", hunter, 200, ""},
		{hunters, "/hunter", "", 200, ""},
		{hunters, "", bearer(op.RoleFix), 403, ""},
		{hunters, "/fix", "", 404, "[hunter]"},

		{whole, "", "Origin: " + whole.URL(), 200, ""},
		{whole, "", "Origin: http://localhost:6274", 200, ""},
		{whole, "", "Origin: https://example.com", 403, "https://example.com"},
		{whole, "", "Origin: http://localhost.example.com", 403, ""},
		{whole, "", "Origin: null", 403, ""},
		{whole, "", "Host: LOCALHOST:1", 200, ""},
		{whole, "", "Host: [::1]:1", 200, ""},
		{whole, "", "Host: review.example.com.:443", 200, ""},
		{whole, "", "Host: example.com", 403, "--allow-host"},
		{public, "", "Authorization", 200, ""},
		{public, "", "Origin: https://example.com", 403, ""},
		{public, "", "Host: example.com", 403, ""},
	} {
		for path, got := range map[string]reply{
			"/mcp": tt.site.send(http.MethodPost, "/mcp"+tt.role, handshake, tt.header),
			"/sse": tt.site.send(http.MethodGet, "/sse"+tt.role, "", tt.header),
		} {
			if got.status != tt.status || tt.says != "" && !strings.Contains(got.text(), tt.says) {
				t.Errorf("%s%s with %q: got %d; want %d, saying %q", path, tt.role, tt.header, got.status, tt.status, tt.says)
			}
			if challenged := got.header.Get("WWW-Authenticate") != ""; challenged != (tt.status == http.StatusUnauthorized) {
				t.Errorf("%s%s with %q: challenged is %t", path, tt.role, tt.header, challenged)
			}
		}
	}
}

// openStream opens an SSE stream, and returns the path for its messages.
func (s site) openStream(path string) (events *bufio.Reader, messages string) {
	events = bufio.NewReader(s.send(http.MethodGet, path, "").body)
	if _, err := fmt.Fscanf(events, "event: endpoint\ndata: %s\n", &messages); err != nil {
		s.t.Fatal(err)
	}
	return events, messages
}

func TestASessionExistsOnlyUnderItsRole(t *testing.T) {
	t.Parallel()
	s := listen(t, server.Options{}, server.HTTPOptions{})
	session := "Mcp-Session-Id: " + s.send(http.MethodPost, "/mcp/fix", handshake).header.Get("Mcp-Session-Id")
	_, messages := s.openStream("/sse/fix")
	for _, tt := range []struct {
		method, path string
		role         op.Role
		status       int
	}{
		{http.MethodPost, "/mcp/hunter", op.RoleHunter, 404},
		{http.MethodGet, "/mcp/hunter", op.RoleHunter, 404},
		{http.MethodDelete, "/mcp/hunter", op.RoleHunter, 404},
		{http.MethodPost, "/mcp/fix", op.RoleHunter, 403},
		{http.MethodPost, "/mcp/fix", op.RoleFix, 200},
		{http.MethodDelete, "/mcp/fix", op.RoleFix, 200},
		{http.MethodPost, "/mcp/fix", op.RoleFix, 404},
		{http.MethodPost, strings.Replace(messages, "fix", "hunter", 1), op.RoleHunter, 404},
		{http.MethodPost, messages, op.RoleHunter, 403},
		{http.MethodPost, messages, op.RoleFix, 202},
	} {
		if got := s.send(tt.method, tt.path, ping, session, bearer(tt.role)); got.status != tt.status {
			t.Errorf("%s %s as %s: got %d; want %d", tt.method, tt.path, tt.role, got.status, tt.status)
		}
	}
}

func TestRolesShareOneReviewOverHTTP(t *testing.T) {
	t.Parallel()
	s := listen(t, in(newRepo(t)), server.HTTPOptions{})
	as := func(path string, role op.Role) agent {
		return s.dial(path+"/"+string(role), server.RoleToken(token, role))
	}
	for _, role := range tools.Roles() {
		if got := must(as("/mcp", role).ListTools(t.Context(), mcp.ListToolsRequest{})).Tools; len(got) != len(tools.For(role)) {
			t.Errorf("%s is offered %d tools", role, len(got))
		}
	}
	lead, observer := as("/mcp", op.RoleLead), as("/mcp", op.RoleObserver)
	lead.prepare("H1")
	heard := make(chan mcp.JSONRPCNotification, 100)
	observer.OnNotification(func(n mcp.JSONRPCNotification) { heard <- n })
	t.Cleanup(must(observer.ListenAsync(t.Context(), mcp.SubscriptionFilter{ResourceSubscriptions: []string{"review://status"}}, nil)))
	<-heard // the acknowledgement
	id := lead.assign(op.RoleHunter, "H1")
	if n := <-heard; n.Params.AdditionalFields["uri"] != "review://status" {
		t.Errorf("the observer heard %+v", n)
	}

	for _, path := range []string{"/mcp", "/sse"} {
		hunter := as(path, op.RoleHunter)
		hunter.do(op.ReadSource{Assignment: id, Page: 1})
		hunter.refusal("list_findings", `{}`, op.CodeRoleForbidden)
		as(path, op.RoleFix).refusal("briefing", op.Briefing{Assignment: id}, op.CodeRoleForbidden)
		_, err := hunter.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "review://findings"}})
		if err == nil || !strings.Contains(err.Error(), op.CodeRoleForbidden) {
			t.Errorf("%s: a hunter who read the findings got %v", path, err)
		}
	}
}

func TestAnHTTPClientCannotChooseTheRepository(t *testing.T) {
	folder := &roots{dir: newRepo(t)}
	t.Chdir(tempDir(t))
	s := listen(t, server.Options{}, server.HTTPOptions{})
	for _, path := range []string{"/mcp", "/sse"} {
		for _, version := range generations {
			s.dial(path, token, client.WithProtocolVersion(version), client.WithRootsHandler(folder)).refusal("status", `{}`, op.CodeRepoNotFound)
		}
	}
}

func TestBadBodies(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := listen(t, server.Options{}, server.HTTPOptions{})
	_, messages := s.openStream("/sse")
	largest := handshake + strings.Repeat(" ", op.MaxRequestBytes-len(handshake))
	for _, path := range []string{"/mcp", messages} {
		for _, body := range []string{largest, "\ufeff" + strings.ReplaceAll(handshake, ",", ",\r\n")} {
			if got := s.send(http.MethodPost, path, body); got.status >= 300 {
				t.Errorf("%s: %d bytes got %d: %s", path, len(body), got.status, got.text())
			}
		}
		if got := s.send(http.MethodPost, path, largest+" "); got.status != http.StatusRequestEntityTooLarge || !strings.Contains(got.text(), "4 MiB") {
			t.Errorf("%s: a byte too many got %d", path, got.status)
		}
		if got := s.send(http.MethodPost, path, "{"); got.status != http.StatusBadRequest {
			t.Errorf("%s: broken JSON got %d", path, got.status)
		}
		// A page can post this type without asking first.
		if got := s.send(http.MethodPost, path, handshake, "Content-Type: text/plain"); got.status/100 != 4 {
			t.Errorf("%s: plain text got %d", path, got.status)
		}
	}
}

func TestSilentConnectionsAreClosedButStreamsAreNot(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := listen(t, server.Options{}, server.HTTPOptions{Idle: time.Second})
	events, _ := s.openStream("/sse")
	const post = "POST /mcp HTTP/1.1\r\nHost: localhost\r\n"
	var silent []net.Conn
	for _, sent := range []string{
		"", post, post + "\r\n",
		post + "Content-Length: 9\r\n\r\n{",
		post + "Content-Length: 9\r\nAuthorization: Bearer " + token + "\r\n\r\n{",
	} {
		conn := must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.URL(), "http://")))
		defer conn.Close()
		must(io.WriteString(conn, sent))
		silent = append(silent, conn)
	}
	for _, conn := range silent {
		must(io.ReadAll(conn))
	}
	for beats := 0; beats < 6; { // four take the idle time
		if must(events.ReadString('\n')) == ": heartbeat\n" {
			beats++
		}
	}
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := listen(t, server.Options{}, server.HTTPOptions{Idle: time.Second})
	_, messages := s.openStream("/sse")
	// An error repeats the method, so a few fill the socket's buffers.
	large := strings.Replace(ping, "ping", strings.Repeat("x", 1<<20), 1)
	for id := range 16 {
		s.send(http.MethodPost, messages, strings.Replace(large, `"id":2`, fmt.Sprintf(`"id":%d`, id), 1))
	}
	const notification = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	for s.send(http.MethodPost, messages, notification).status != http.StatusNotFound {
		time.Sleep(50 * time.Millisecond)
	}
}

func TestShutdownAnswersTheCallsAtWork(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/mcp", "/sse"} {
		s := listen(t, server.Options{}, server.HTTPOptions{})
		streams := []reply{s.send(http.MethodGet, "/mcp", ""), s.send(http.MethodGet, "/sse", "")}
		s.AddTool("long", func(ctx context.Context) {
			go s.stop()
			for _, stream := range streams {
				stream.text() // until the server ends it
			}
			if ctx.Err() != nil {
				t.Errorf("%s: the call was cancelled", path)
			}
		})
		if text, _ := s.dial(path, token).send("long", `{}`); text != "ended" {
			t.Errorf("%s: got %q", path, text)
		}
	}
}

func TestShutdownCancelsACallThatGoesOn(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := listen(t, server.Options{}, server.HTTPOptions{Idle: time.Second})
	running := make(chan struct{})
	ended := make(chan struct{})
	s.AddTool("endless", func(ctx context.Context) {
		close(running)
		<-ctx.Done()
		close(ended)
	})
	go s.dial("/mcp", token).Call(t.Context(), "endless", nil) //nolint:errcheck // It is cancelled.
	<-running
	s.stop()
	select {
	case <-ended:
	default:
		t.Error("the server stopped before the call did")
	}
}
