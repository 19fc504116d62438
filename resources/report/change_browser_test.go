//go:build browser

package report_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

const (
	panel = 400

	// hostileClaim is short enough for a claim.
	hostileClaim = ` </script><script>window.pwned=1</script><img src=x onerror="window.pwned=1"> [a](javascript:pwned=1) ` + "\u202e"
	staysInert   = `!window.pwned && !document.querySelector("img, iframe, [onerror], a[href^=javascript]") && document.scripts.length == 1`
	// drawn lists the lines of a listing as a diff has them.
	drawn = `[...document.querySelectorAll(%q)].map(l => (l.matches(".cited") ? ">" : "") +
		({INS: "+", DEL: "-"}[l.lastChild.tagName] ?? "") + l.textContent.trim()).join("|")`
	places = ".finding summary .facts code"
)

func (t *tab) draws(selector, want string) {
	t.Helper()
	if got := t.eval(drawn, selector+" .line").Str; got != want {
		t.Errorf("%s draws %s\nwant %s", selector, got, want)
	}
}

func TestBrowserChangePage(t *testing.T) {
	r := reviewShop(t, "")
	r.do(op.FinishChange{Run: r.run})
	file := r.do(op.Export{Format: op.FormatHTML, Run: r.run}).Get("path").Str
	page := visit(t, "file://"+filepath.Join(r.repo, file), desktop)
	page.photograph("wide", page.prefer)
	first := "#" + r.ids[0]

	page.shows(".answer b", "Yes|3 findings|94%")
	page.shows(".marks .tag", "reproduced by a test|removed code|confirmed|plausible|ruled out")
	page.draws(first+" .body > .code > :first-child", `if user == "" {|return false|}|-owner, _, _ := strings.Cut(key, "/")|`+
		`-return owner == user|>+return strings.HasPrefix(key, user)|}||// Pages returns how many pages a list of orders takes.`)
	page.draws(first+" .body > .code > :last-child", `-return strings.HasPrefix(key, user)|+return strings.HasPrefix(key, user+"/")`)
	page.shows("#"+r.ids[1]+" .cited del", "if size <= 0 {")
	page.shows(first+" h3", "Scenario|Fix|Evidence|The test that reproduces it")
	page.holds(`document.querySelector(".log pre").textContent.includes("user1 sees an order of user12")`)
	page.shows("#not-read code", "go.sum")
	page.shows(".actions", "")

	for _, c := range []struct{ name, value, want string }{
		{"severity", "high", "orders/orders.go:16"},
		{"status", "reproduced", "orders/orders.go:11"},
		{"status", "dropped", "orders/total.go:4"},
		{"file", "orders/total.go", "orders/total.go:7|orders/total.go:4"},
		{"text", "CENTS 148", "orders/total.go:7"},
		{"text", "no such thing", ""},
	} {
		page.choose(c.name, c.value)
		page.shows(places, c.want)
		page.click("#clear")
	}
	page.click("#files a")
	page.shows(places, "orders/orders.go:11|orders/orders.go:16")
	page.load("#" + r.ids[3])
	page.shows("#"+r.ids[3]+" h3:first-child", "Reason")

	page.resize(phone)
	page.holds(fits)
	page.holds(`[...document.querySelectorAll(".card, .listing pre")].every(c => c.scrollWidth <= c.clientWidth)`)

	page.call("Emulation.setScriptExecutionDisabled", params{"value": true})
	page.load("")
	page.call("Emulation.setScriptExecutionDisabled", params{"value": false})
	page.shows("#filters", "")
	page.shows(".cited ins", "return strings.HasPrefix(key, user)|sum += price * (100 - discount) / 100")
}

func TestBrowserKeepsHostileChangeInert(t *testing.T) {
	page := open(t, filledChange(hostile), phone)
	page.eval(unfolded)
	page.holds(`document.querySelector(".finding .title").textContent.includes("<script>window.pwned=1</script>")`)
	page.holds(`document.querySelector(".line").textContent.includes("‹U+202E›")`)
	page.holds(staysInert)
	page.holds(fits)
}

// hostPage has the policy that the specification gives a view, which its frame inherits. Only connect-src is the host's own.
const hostPage = `<!doctype html><link rel="icon" href="icon"><meta http-equiv="Content-Security-Policy"
content="default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; connect-src 'self'">
<script type="module" src="host.js"></script>`

// openApp has testdata/host.js call finish_change on a server of some repositories. The tab then works on the view.
func openApp(t *testing.T, run string, repos ...string) *tab {
	script := os.Getenv("FINECOMB_APP_HOST")
	if script == "" {
		t.Fatal("FINECOMB_APP_HOST is not set; run .ci/browser")
	}
	listener := must(server.Listen(server.Options{Repos: repos}, server.HTTPOptions{Addr: "127.0.0.1:0", NoAuth: true}))
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- listener.Serve(ctx) }()

	mux := http.NewServeMux()
	mux.Handle("/mcp", httputil.NewSingleHostReverseProxy(must(url.Parse(listener.URL()))))
	mux.HandleFunc("/host.js", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, script) })
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, hostPage) })
	site := httptest.NewServer(mux)
	t.Cleanup(func() {
		site.Close()
		stop()
		must(0, <-served)
	})

	view := visit(t, site.URL+"/", panel)
	view.eval(`showCall("finish_change", {run: %q})`, run)
	view.context = view.newest
	return view
}

// host has do work on the page around the view.
func (t *tab) host(do func()) {
	view := t.context
	t.context = 0
	do()
	t.context = view
}

func (t *tab) setHostTheme(theme string) {
	t.host(func() { t.eval(`bridge.setHostContext({theme: %q})`, theme) })
	t.await(`document.documentElement.style.colorScheme == %q`, theme)
}

func TestBrowserApp(t *testing.T) {
	r := reviewShop(t, hostileClaim)
	// With two repositories served, a call that names no run must name one of them.
	view := openApp(t, r.run, unreviewedRepo(t), r.repo)
	view.await(`document.querySelector(".finding")`)
	row := "#" + r.ids[2]

	const background = `getComputedStyle(document.documentElement).backgroundColor`
	view.holds(background + ` == "rgb(15, 18, 23)"`)
	view.setHostTheme("light")
	view.holds(background + ` == "rgb(246, 246, 243)"`)
	view.photograph("panel", view.setHostTheme)

	// A link filters, and leaves the frame where it is.
	view.click(`.tallies a[href$=medium]`)
	view.shows(places, "orders/total.go:7")
	view.click(row + " summary")
	view.holds(`document.querySelector("` + row + ` .title").textContent.includes("<script>window.pwned=1</script>")`)
	view.holds(staysInert)
	view.holds(fits)
	height := view.eval(`Math.ceil(document.body.getBoundingClientRect().height)`).Int()
	view.host(func() { view.await(`heard.height == %d`, height) })

	view.click(row + " [value=fix]")
	view.await(`document.querySelector("%s .outcome").textContent.includes("requested")`, row)
	view.click("[value=fix-all]")
	view.host(func() {
		view.await(`heard.messages.length == 2`)
		asked := view.eval(`heard.messages.join("|")`).Str
		if !strings.Contains(asked, r.ids[2]) || !strings.Contains(asked, "start_loop") || strings.Contains(asked, "pwned") {
			t.Errorf("the agent is asked: %s", asked)
		}
	})

	// No reason, and one that the server refuses, dismiss nothing.
	view.click(row + " [value=ask]")
	view.click(row + " [value=reject]")
	view.shows(row+" .failed", "Give a reason first.")
	view.call("Input.insertText", params{"text": strings.Repeat("long ", 500)})
	view.click(row + " [value=reject]")
	view.await(`document.querySelector("%s .failed")?.textContent.includes("2000 characters")`, row)
	view.eval(`document.querySelector("%s textarea").select()`, row)
	const reason = "Rounding <b>down</b> is the rule."
	view.call("Input.insertText", params{"text": reason})
	view.photograph("asking", view.setHostTheme)
	view.click(row + " [value=reject]")
	view.await(`document.querySelector("%s [value=reopen]")`, row)
	view.shows(row+" .marks, #open .answer b", "2 findings|dismissed")
	view.shows("#shown, #unmatched", "1 of 4")
	view.shows(row+" .plain:first-of-type", reason)
	view.photograph("dismissed", view.setHostTheme)
	stored := func() string {
		return r.do(op.ListFindings{Run: r.run, IDs: r.ids[2:3], Full: true}).Get("findings.0.[status,reject_reason]").Raw
	}
	if got := stored(); !strings.Contains(got, "rejected") || !strings.Contains(got, "is the rule.") {
		t.Errorf("the record has %s", got)
	}
	view.host(func() { view.await(`heard.context.includes(%q)`, r.ids[2]) })

	view.click(row + " [value=reopen]")
	view.await(`document.querySelector("%s [value=fix]")`, row)
	if got := stored(); got != `["open"]` {
		t.Errorf("the record has %s", got)
	}
	view.holds(staysInert)
	view.host(func() { view.holds(`heard.tools.join() == "set_finding,set_finding,set_finding"`) })
}

func TestBrowserAppShowsARefusal(t *testing.T) {
	view := openApp(t, "r00000000", unreviewedRepo(t))
	view.await(`document.querySelector("#notice.failed")?.textContent.startsWith("The review cannot be shown")`)
	view.holds(`notice.textContent.includes("r00000000") && !notice.textContent.includes("{")`)
}
