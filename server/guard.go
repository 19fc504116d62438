package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

// RoleToken derives from a server's token one that opens only a role's paths.
// The server needs no list of them, and a new token revokes them all.
func RoleToken(token string, role op.Role) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("finecomb role " + role))
	return string(role) + "." + hex.EncodeToString(mac.Sum(nil)[:20])
}

// anyRole marks a path that every token opens.
const anyRole op.Role = "*"

// A guard decides which HTTP requests reach a server.
type guard struct {
	// token is empty if none is needed.
	token       string
	hosts       []string
	certificate *x509.Certificate
}

func newGuard(web HTTPOptions, loopback bool) (guard, error) {
	g := guard{hosts: []string{"localhost"}}
	switch {
	case web.NoAuth && !loopback:
		return g, fmt.Errorf("--no-auth is for loopback only, and other machines can reach %q; listen on 127.0.0.1, or use a token", web.Addr)
	case !web.NoAuth && web.Token == "":
		return g, errors.New("a token is required")
	case !web.NoAuth:
		g.token = web.Token
	}
	names := append([]string{web.Addr}, web.Hosts...)
	if name, err := os.Hostname(); err == nil && !loopback {
		names = append(names, name)
	}
	for _, name := range names {
		if strings.ContainsAny(name, "/*") {
			return g, fmt.Errorf("%q is not a host name, such as review.example.com", name)
		}
		g.hosts = append(g.hosts, hostName(name))
	}
	if web.Certificate != nil {
		g.certificate = web.Certificate.Leaf
	}
	return g, nil
}

// admit passes on the requests that may act in role; the empty role is all of them.
func (g guard) admit(role op.Role, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch granted, valid := g.grant(r); {
		case !g.knows(hostName(r.Host)):
			http.Error(w, fmt.Sprintf("this server does not go by the name %q; start it with --allow-host if it should",
				hostName(r.Host)), http.StatusForbidden)
		case foreign(r):
			http.Error(w, fmt.Sprintf("pages from %q may not use this server", r.Header.Get("Origin")), http.StatusForbidden)
		case !valid:
			w.Header().Set("WWW-Authenticate", `Bearer realm="finecomb"`)
			http.Error(w, `the token is missing or wrong; send "Authorization: Bearer TOKEN" with one that "finecomb token" prints`, http.StatusUnauthorized)
		case granted != "" && granted != role && role != anyRole:
			http.Error(w, fmt.Sprintf("this token is for the role %s: use /mcp/%[1]s or /sse/%[1]s", granted), http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// grant returns the role to which a request's token is limited, if it is.
func (g guard) grant(r *http.Request) (role op.Role, valid bool) {
	if g.token == "" {
		return "", true
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", false
	}
	token = strings.TrimSpace(token)
	if sameSecret(token, g.token) {
		return "", true
	}
	name, _, _ := strings.Cut(token, ".")
	return op.Role(name), name != "" && sameSecret(token, RoleToken(g.token, op.Role(name)))
}

// sameSecret takes a time that tells nothing of either, not even its length.
func sameSecret(a, b string) bool {
	x := sha256.Sum256([]byte(a))
	y := sha256.Sum256([]byte(b))
	return hmac.Equal(x[:], y[:])
}

// knows reports whether the server goes by a name. A page can point a name of
// its own at this machine, but cannot do that with an address.
func (g guard) knows(name string) bool {
	return name != "" && (net.ParseIP(name) != nil || slices.Contains(g.hosts, name) ||
		g.certificate != nil && g.certificate.VerifyHostname(name) == nil)
}

// foreign reports whether a request comes from a page that is neither the
// server's own nor on the user's machine.
func foreign(r *http.Request) bool {
	return slices.ContainsFunc(r.Header.Values("Origin"), func(origin string) bool {
		u, err := url.Parse(origin)
		if err != nil {
			return true
		}
		name := hostName(u.Host)
		return !strings.EqualFold(u.Host, r.Host) && name != "localhost" && !net.ParseIP(name).IsLoopback()
	})
}

// hostName returns the host of host:port, in the form that is compared.
func hostName(authority string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: authority}).Hostname()), ".")
}
