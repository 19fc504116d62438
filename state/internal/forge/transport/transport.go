// Package transport holds the rules by which every forge's client handles a
// token and the network: where the token may travel, and how long a call may wait.
package transport

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	// RequestTimeout bounds one request.
	RequestTimeout = 20 * time.Second
	maxRedirects   = 5
	programTimeout = 5 * time.Second
)

// HTTPClient returns a client that follows a renamed repository, but never to
// another server, and never by turning a write into a read.
func HTTPClient() *http.Client {
	return &http.Client{Transport: connections(), Timeout: RequestTimeout, CheckRedirect: checkRedirect}
}

// connections is a pool that all clients share, and nothing else can close.
var connections = sync.OnceValue(func() *http.Transport {
	return &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 30 * time.Second}
})

func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host ||
		next.Method != first.Method || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// Root reads the address of an API, which the variable gave, and returns it with no
// slash at its end. It refuses plain HTTP, unless on loopback.
func Root(address, variable, example string) (*url.URL, error) {
	root, err := url.Parse(strings.TrimRight(address, "/"))
	switch {
	case err != nil, root.Hostname() == "", root.User != nil, root.RawQuery != "", root.Fragment != "":
		// The value is not shown, since it may hold credentials.
		return nil, fmt.Errorf("%s must look like %s, with no credentials or query", variable, example)
	case root.Scheme == "https", root.Scheme == "http" && isLoopback(root.Host):
		return root, nil
	}
	return nil, fmt.Errorf("%s must use https, or the token would travel to %s unencrypted", variable, root.Host)
}

// Origin returns the URL of a host that was given without a scheme.
func Origin(host string) string {
	if name, _, _ := strings.Cut(host, "/"); isLoopback(name) {
		return "http://" + host
	}
	return "https://" + host
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}

// CheckToken refuses a token that cannot be put in a header.
func CheckToken(forge, token string) error {
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("the %s token holds a space or a character that no token has: set it again", forge)
	}
	return nil
}

// StoredToken returns what a forge's own program prints, or "" if it fails. Left to see
// the hidden variables, the program would print one of them whichever host it is asked about.
func StoredToken(ctx context.Context, hidden []string, program string, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, programTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	cmd.Env = cmd.Environ()
	for _, name := range hidden {
		cmd.Env = append(cmd.Env, name+"=")
	}
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

// Quote makes a server's words fit to show: one short line, without the token.
func Quote(words, token string) string {
	if token != "" {
		words = strings.ReplaceAll(words, token, "[token]")
	}
	fields := strings.FieldsFunc(words, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.400s", strings.Join(fields, " "))
}
