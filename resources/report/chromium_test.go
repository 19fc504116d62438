//go:build browser

package report_test

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

// A tab is a report open in headless Chromium, driven over its debugging pipe.
// Its test fails if the page logs an error or asks for anything but its file.
type tab struct {
	testing.TB
	address, session string
	commands, events *os.File
	replies          *bufio.Reader
	calls            int
	loaded           bool
	// newest is the script context that was made last, and context the one that eval uses: 0 for the page's own.
	newest, context int64
}

type params map[string]any

// open shows the report on d in a window of the given width.
func open(tb testing.TB, d op.Dossier, width int) *tab {
	tb.Helper()
	file := filepath.Join(tb.TempDir(), "report.html")
	if err := os.WriteFile(file, []byte(render(tb, d)), 0o600); err != nil {
		tb.Fatal(err)
	}
	return visit(tb, (&url.URL{Scheme: "file", Path: file}).String(), width)
}

// visit shows the page at an address, which may also ask for what lies below it.
func visit(tb testing.TB, address string, width int) *tab {
	tb.Helper()
	t := &tab{TB: tb, address: address}
	t.launch()
	target := t.call("Target.createTarget", params{"url": "about:blank"}).Get("targetId").Str
	t.session = t.call("Target.attachToTarget", params{"targetId": target, "flatten": true}).Get("sessionId").Str
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		t.call(domain+".enable", params{})
	}
	t.resize(width)
	t.load("")
	return t
}

func (t *tab) launch() {
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + t.TempDir(), "--no-first-run", "--disable-gpu", "--disable-quic",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		// A frame in a process of its own would need a session of its own.
		"--disable-features=IsolateSandboxedIframes",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	in, commands, err := os.Pipe()
	t.must(err)
	events, out, err := os.Pipe()
	t.must(err)
	cmd := exec.CommandContext(t.Context(), "chromium", append(args, "about:blank")...)
	cmd.ExtraFiles = []*os.File{in, out}
	// Chromium shuts down in good order when its pipe closes.
	cmd.Cancel, cmd.WaitDelay = commands.Close, 30*time.Second
	t.must(cmd.Start())
	in.Close()
	out.Close()
	t.Cleanup(func() {
		_ = cmd.Wait() // it reports the cancellation
		events.Close()
	})
	t.commands, t.events, t.replies = commands, events, bufio.NewReader(events)
}

func (t *tab) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *tab) call(method string, p params) gjson.Result {
	t.Helper()
	t.calls++
	request := params{"id": t.calls, "method": method, "params": p}
	if t.session != "" {
		request["sessionId"] = t.session
	}
	text, err := json.Marshal(request)
	t.must(err)
	_, err = t.commands.Write(append(text, 0))
	t.must(err)
	for {
		if m := t.receive(); int(m.Get("id").Int()) == t.calls {
			if m.Get("error").Exists() || m.Get("result.exceptionDetails").Exists() {
				t.Fatalf("%s %v: %s", method, p, m.Raw)
			}
			return m.Get("result")
		}
	}
}

func (t *tab) receive() gjson.Result {
	t.Helper()
	t.must(t.events.SetReadDeadline(time.Now().Add(2 * time.Minute)))
	text, err := t.replies.ReadString(0)
	t.must(err)
	m := gjson.Parse(text[:len(text)-1])
	switch m.Get("method").Str {
	case "Page.loadEventFired":
		t.loaded = true
	case "Runtime.executionContextCreated":
		t.newest = m.Get("params.context.id").Int()
	case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded":
		t.Errorf("the console shows %s", m.Get("params").Raw)
	case "Network.requestWillBeSent":
		if address := m.Get("params.request.url").Str; !strings.HasPrefix(address, t.address) {
			t.Errorf("the page asked for %s", address)
		}
	}
	return m
}

// load opens the report afresh, at a fragment.
func (t *tab) load(fragment string) {
	t.Helper()
	for _, address := range []string{"about:blank", t.address + fragment} {
		t.loaded = false
		t.call("Page.navigate", params{"url": address})
		for !t.loaded {
			t.receive()
		}
	}
}

func (t *tab) resize(width int) {
	t.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false})
}

// eval returns the value of an expression, once the page has drawn what was pending.
func (t *tab) eval(expression string, args ...any) gjson.Result {
	t.Helper()
	expression = "new Promise(done => requestAnimationFrame(() => setTimeout(done))).then(() => " + fmt.Sprintf(expression, args...) + ")"
	p := params{"expression": expression, "awaitPromise": true, "returnByValue": true}
	if t.context != 0 {
		p["contextId"] = t.context
	}
	return t.call("Runtime.evaluate", p).Get("result.value")
}

// await waits until an expression is true.
func (t *tab) await(expression string, args ...any) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !t.eval("!!("+expression+")", args...).Bool(); {
		if time.Now().After(deadline) {
			t.Fatalf("never true: %s\n%s", fmt.Sprintf(expression, args...), t.eval("document.body.innerText").Str)
		}
	}
}

// photograph saves the whole page in each theme, if FINECOMB_SCREENSHOTS names a folder.
func (t *tab) photograph(name string, setTheme func(theme string)) {
	t.Helper()
	folder := os.Getenv("FINECOMB_SCREENSHOTS")
	if folder == "" {
		return
	}
	size := t.eval("[innerWidth, document.body.scrollHeight]").Array()
	t.call("Emulation.setDeviceMetricsOverride", params{"width": size[0].Int(), "height": size[1].Int(), "deviceScaleFactor": 1, "mobile": false})
	for _, theme := range []string{"dark", "light"} {
		setTheme(theme)
		t.eval("0")
		image, err := base64.StdEncoding.DecodeString(t.call("Page.captureScreenshot", params{}).Get("data").Str)
		t.must(err)
		t.must(os.WriteFile(filepath.Join(folder, name+"-"+theme+".png"), image, 0o644))
	}
	t.resize(int(size[0].Int()))
}

// prefer sets the theme of the system.
func (t *tab) prefer(theme string) {
	t.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": theme}}})
}

// click presses the mouse on the middle of an element.
func (t *tab) click(selector string) {
	t.Helper()
	t.eval(`document.querySelector(%q).scrollIntoView({block: "center"})`, selector)
	at := t.eval(`(r => [r.x + r.width / 2, r.y + r.height / 2])(document.querySelector(%q).getBoundingClientRect())`, selector).Array()
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		t.call("Input.dispatchMouseEvent", params{"type": kind, "x": at[0].Num, "y": at[1].Num, "button": "left", "clickCount": 1})
	}
}

func (t *tab) press(key string) {
	t.Helper()
	code := map[string]int{"Tab": '\t', "Enter": '\r', "Escape": 0x1b}[key]
	t.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": key, "windowsVirtualKeyCode": code, "text": string(rune(code))})
	t.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key, "windowsVirtualKeyCode": code})
}

// choose sets one of the filters of findings.
func (t *tab) choose(name, value string) {
	t.Helper()
	t.eval(`(c => { c.value = %q; c.dispatchEvent(new Event("input", {bubbles: true})) })(document.querySelector("#filters [name=%s]"))`, value, name)
}

// shows checks the texts of the visible elements that match, joined by bars.
func (t *tab) shows(selector, want string) {
	t.Helper()
	got := t.eval(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent.trim()).join("|")`, selector).Str
	if got != want {
		t.Errorf("%s shows %q, want %q", selector, got, want)
	}
}

// holds checks that an expression is true.
func (t *tab) holds(expression string) {
	t.Helper()
	if !t.eval("%s", expression).Bool() {
		t.Errorf("not true: %s", expression)
	}
}
