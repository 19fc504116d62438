//go:build hosts

// Package hosttest runs the real Claude Code, Codex and Gemini CLI against a
// scripted model. They get a network of loopback alone, an empty home and an environment
// built from nothing, so they can reach no account and spend nothing.
//
// Its tests are named TestHost..., and run by .ci/hosts, which installs the
// programs and provides the network.
package hosttest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience is how long one program may run.
const patience = 3 * time.Minute

// A Machine is a user's computer, on which the hosts and finecomb are
// installed, and whose model is a script.
type Machine struct {
	// Home is empty but for the settings that point Codex and Gemini CLI at the model.
	Home string
	// Repo is an empty git repository, in which programs start.
	Repo string
	// Env is the whole environment of every program.
	Env []string

	t   *testing.T
	bin string
}

// New returns a machine on which script plays every conversation, each in a
// goroutine of its own.
func New(t *testing.T, script Script) *Machine {
	t.Helper()
	bin := os.Getenv("FINECOMB_HOSTS")
	if bin == "" {
		t.Fatal("run this test with .ci/hosts")
	}
	git, err := exec.LookPath("git")
	if err = errors.Join(err, checkOffline()); err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	m := &Machine{Home: root + "/home", Repo: root + "/repo", t: t, bin: bin}
	model := newModel(t, script)
	server := httptest.NewServer(model)
	t.Cleanup(func() {
		server.Close()
		model.scripts.Wait()
	})

	m.Env = []string{
		"PATH=" + bin + ":" + filepath.Dir(git) + ":/usr/bin:/bin", "HOME=" + m.Home, "TMPDIR=" + root + "/tmp", "LANG=C.UTF-8",
		"GIT_CONFIG_NOSYSTEM=1", "MOCK_API_KEY=dummy",
		"ANTHROPIC_BASE_URL=" + server.URL, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_TMPDIR=" + root + "/tmp",
		"DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"GOOGLE_GEMINI_BASE_URL=" + server.URL, "GEMINI_API_KEY=dummy",
	}
	m.Write(m.Home+"/.gemini/settings.json", geminiSettings)
	m.Write(m.Home+"/.codex/config.toml", fmt.Sprintf(`model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
model_providers.mock = {name = "mock", base_url = "%s/v1", env_key = "MOCK_API_KEY", wire_api = "responses"}
`, server.URL))
	m.Write(m.Home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	if err := errors.Join(os.Mkdir(m.Repo, 0o777), os.Mkdir(root+"/tmp", 0o777)); err != nil {
		t.Fatal(err)
	}
	m.Run("git", "init", "--quiet", "--initial-branch=main")
	return m
}

func checkOffline() error {
	links, err := net.Interfaces()
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the network interface %s is up; run this test with .ci/hosts", link.Name)
		}
	}
	return err
}

// Write writes a file and its directories. A relative path is in the repository.
func (m *Machine) Write(path, text string) {
	m.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(m.Repo, path)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		m.t.Fatal(err)
	}
}

// Commit commits everything in the repository.
func (m *Machine) Commit() {
	m.t.Helper()
	m.Run("git", "add", "--all")
	m.Run("git", "commit", "--quiet", "--message", "Change")
}

// Program returns the path of the machine's host or finecomb, which is
// never one that the developer has logged in to.
func (m *Machine) Program(name string) string { return filepath.Join(m.bin, name) }

// Enter gives this process the machine's environment and no other, until the test
// ends. It is for a test that starts a host without [Machine.Command].
func (m *Machine) Enter() {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		m.t.Setenv(name, "") // so that it is restored
		if err := os.Unsetenv(name); err != nil {
			m.t.Fatal(err)
		}
	}
	for _, variable := range m.Env {
		name, value, _ := strings.Cut(variable, "=")
		m.t.Setenv(name, value)
	}
}

// Command prepares a host, finecomb, git or sh. Its process group is killed
// when the test ends, or runs out of patience.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	if program != "git" && program != "sh" {
		program = m.Program(program)
	}
	ctx, cancel := context.WithTimeout(m.t.Context(), patience)
	m.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = m.Repo
	cmd.Env = m.Env
	cmd.WaitDelay = 5 * time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// Run runs a Command that must succeed, and returns its standard output.
func (m *Machine) Run(program string, args ...string) string {
	m.t.Helper()
	var stderr bytes.Buffer
	cmd := m.Command(program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		m.t.Fatalf("%s %s: %v\n%s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return string(out)
}
