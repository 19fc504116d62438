package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v3"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/host"
)

// enterReleasedRepo changes to a repository that has the files of the first release's connect, and returns them.
func enterReleasedRepo(t *testing.T) []txtar.File {
	archive, err := txtar.ParseFile("../../testdata/release/hosts.txtar")
	if err != nil {
		t.Fatal(err)
	}
	enterRepo(t)
	for _, file := range archive.Files {
		plant(t, file.Name, string(file.Data))
	}
	return archive.Files
}

func replaceIn(t *testing.T, path, old, with string) {
	t.Helper()
	says(t, read(t, path), old)
	write(t, path, strings.Replace(read(t, path), old, with, 1))
}

func lacks(t *testing.T, text, unwanted string) {
	t.Helper()
	if strings.Contains(text, unwanted) {
		t.Errorf("%q is in:\n%s", unwanted, text)
	}
}

// wrapGit puts a shell script before git on the PATH. It runs git unless it exits.
func wrapGit(t *testing.T, script string) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/git", []byte("#!/bin/sh\n"+script+"\nexec '"+git+"' \"$@\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func TestConnectUpdatesTheFilesOfTheRelease(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	released := enterReleasedRepo(t)
	const edited, crlf = ".claude/agents/finecomb-hunter.md", ".claude/agents/finecomb-plan.md"
	replaceIn(t, edited, "tools:", "model: opus\ntools:")
	mine := read(t, edited)
	write(t, crlf, strings.ReplaceAll(read(t, crlf), "\n", "\r\n"))
	replaceIn(t, ".codex/config.toml", `args = ["serve"]`, `args = ["serve", "--verbose"] # mine`)
	replaceIn(t, ".codex/config.toml", `"GH_HOST"`, `"GH_HOST", "MINE"`)
	replaceIn(t, ".gemini/settings.json", `"command": "finecomb"`, `"env": {"GH_TOKEN": "$WORK_TOKEN"}, "command": "/home/a/go/bin/finecomb"`)
	replaceIn(t, ".vscode/mcp.json", `"command": "finecomb"`, `"command": "C:\\Users\\a\\finecomb.exe"`)

	var said string
	for _, name := range host.Names() {
		said += output(t, 0, "connect", name)
		says(t, output(t, 0, "connect", name), "nothing was changed")
	}
	for _, file := range released {
		if file.Name != edited && strings.HasSuffix(file.Name, ".md") {
			says(t, said, "wrote "+file.Name)
		}
	}
	if read(t, edited) != mine {
		t.Errorf("the edited agent is now:\n%s", read(t, edited))
	}
	says(t, spawn(t, 0, "connect", "claude"), edited+" has edits")
	says(t, read(t, crlf), "Checksum")
	for _, kept := range []string{`"--verbose"] # mine`, `"MINE"`, `"GITLAB_TOKEN"`, `"DBUS_SESSION_BUS_ADDRESS"`} {
		says(t, read(t, ".codex/config.toml"), kept)
	}
	lacks(t, read(t, ".codex/config.toml"), "required")
	for _, kept := range []string{`"$WORK_TOKEN"`, `"$SSH_AUTH_SOCK"`, `"command": "finecomb"`, `"mcp_finecomb_open_change"`} {
		says(t, read(t, ".gemini/settings.json"), kept)
	}
	lacks(t, read(t, ".gemini/settings.json"), "post_review")
	says(t, read(t, ".vscode/mcp.json"), `"command": "finecomb"`)

	// From now on, required is a person's choice.
	write(t, ".codex/config.toml", read(t, ".codex/config.toml")+"required = true\n")
	says(t, output(t, 0, "connect", "codex"), "nothing was changed")
}

func TestConnectLeavesOutAnApprovalThatAPersonRemoved(t *testing.T) {
	if testing.Short() {
		t.Skip("connects many times")
	}
	enterReleasedRepo(t)
	// The release knew no advance, so that is added. The other was a person's choice.
	replaceIn(t, ".claude/settings.json", `"mcp__finecomb__export",`, "")
	output(t, 0, "connect", "claude")
	says(t, read(t, ".claude/settings.json"), "mcp__finecomb__advance")
	lacks(t, read(t, ".claude/settings.json"), "mcp__finecomb__export")

	// Settings that were written by hand have had no approval to remove.
	write(t, ".claude/settings.json", `{"enabledMcpjsonServers": ["finecomb"]}`)

	for _, c := range []struct{ host, file, approval string }{
		{"claude", ".claude/settings.json", `"mcp__finecomb__open_change",`},
		{"codex", ".codex/config.toml", `tools.open_change.approval_mode = "approve"`},
		{"gemini", ".gemini/settings.json", `"mcp_finecomb_open_change",`},
	} {
		output(t, 0, "connect", c.host)
		replaceIn(t, c.file, c.approval, "")
		says(t, output(t, 0, "connect", c.host), "nothing was changed")
		output(t, 0, "connect", c.host, "--remove")
		output(t, 0, "connect", c.host)
		says(t, read(t, c.file), c.approval)
	}

	replaceIn(t, ".codex/config.toml", "args =", "enabled = false\nargs =")
	says(t, spawn(t, 0, "connect", "codex"), "Set it to true, or delete it.")
}

func TestAGeneratedFileIsKnownInAnyClone(t *testing.T) {
	enterRepo(t)
	output(t, 0, "connect", "vscode")
	if err := os.RemoveAll(".git/finecomb"); err != nil {
		t.Fatal(err)
	}
	const edited, untouched = ".github/agents/finecomb-fix.agent.md", ".github/agents/finecomb-scorer.agent.md"
	var header struct{ Tools []string }
	if err := yaml.Unmarshal([]byte(strings.Split(read(t, untouched), "---\n")[1]), &header); err != nil {
		t.Fatal(err)
	}
	says(t, strings.Join(header.Tools, " "), "finecomb/briefing ")
	lacks(t, strings.Join(header.Tools, " "), "execute")

	replaceIn(t, edited, "execute, read, search, edit]", "read]")
	lacks(t, spawn(t, 0, "connect", "vscode"), "warning")
	output(t, 0, "connect", "vscode", "--remove")
	says(t, read(t, edited), "read]")
	if _, err := os.Stat(untouched); err == nil {
		t.Errorf("%s is left", untouched)
	}
}

func TestConnectNamesNoPathAndKeepsAPersonsCommand(t *testing.T) {
	enterRepo(t)
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	onlyGit := t.TempDir()
	if err := os.Symlink(git, filepath.Join(onlyGit, filepath.Base(git))); err != nil {
		t.Skip(err)
	}
	t.Setenv("PATH", onlyGit)
	write(t, ".mcp.json", `{"mcpServers": {"finecomb": {"command": "mise", "args": ["x", "--", "finecomb", "serve"]}}}`)
	var out strings.Builder
	for _, name := range []string{"claude", "codex"} {
		if code := run(t.Context(), []string{"connect", name}, nil, &out, &out); code != 0 {
			t.Fatal(&out)
		}
	}
	says(t, read(t, ".mcp.json"), `"command": "mise", "args": ["x", "--", "finecomb", "serve"]`)
	says(t, read(t, ".codex/config.toml"), `command = "finecomb"`)
	says(t, out.String(), "on PATH as finecomb")
}

func TestHostsThatShareAFileThroughALink(t *testing.T) {
	enterReleasedRepo(t)
	// The release followed the link, and left Cursor's flag in Claude Code's entry.
	write(t, ".mcp.json", read(t, ".cursor/mcp.json"))
	if err := os.Remove(".cursor/mcp.json"); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{".cursor/mcp.json": "../.mcp.json", ".gemini/agents": "../.claude/agents"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	if !testing.Short() {
		says(t, spawn(t, 1, "doctor"), "${workspaceFolder}")
	}
	output(t, 0, "connect", "claude")
	says(t, spawn(t, 2, "connect", "cursor"), ".cursor/mcp.json and .mcp.json are one file")
	says(t, spawn(t, 2, "connect", "cursor", "--remove"), "replace the link")
	says(t, spawn(t, 2, "connect", "gemini"), "and .claude/agents/finecomb-plan.md are one file")
	says(t, read(t, ".mcp.json"), `"args": ["serve"]`)
	says(t, read(t, ".claude/agents/finecomb-plan.md"), "mcp__finecomb__briefing")
}

func TestDoctorGivesTheServerWhatTheHostWould(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	enterReleasedRepo(t)
	wrapGit(t, `[ "$SSH_AUTH_SOCK" ] || { echo "no agent" >&2; exit 128; }`)
	t.Setenv("SSH_AUTH_SOCK", "agent")
	report := spawn(t, 1, "doctor")
	for _, name := range []string{"Codex", "Gemini CLI"} {
		says(t, report, name+" would keep these variables from the server")
	}
	if strings.Count(report, "no agent") != 2 {
		t.Errorf("doctor says:\n%s", report)
	}

	output(t, 0, "connect", "codex")
	output(t, 0, "connect", "gemini")
	// The repository must not choose the git that doctor runs.
	replaceIn(t, ".mcp.json", `"command"`, `"env": {"PATH": "bin"}, "command"`)
	report = spawn(t, 0, "doctor")
	says(t, report, "tried without its values of PATH")
	lacks(t, report, "would keep")
}

func TestAnOldGitIsNamed(t *testing.T) {
	enterRepo(t)
	write(t, "calc.txt", "1\n3\n")
	wrapGit(t, `case " $* " in
*" version "*) echo git version 2.30.2; exit;;
*" --atomic "*) echo "error: unknown option atomic" >&2; exit 129;;
esac`)
	if out, err := exec.CommandContext(t.Context(), "git", "remote", "add", "origin", ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Setenv("TMPDIR", t.TempDir())
	says(t, output(t, 0, "call", "open_change"), "git is version 2.30.2, and finecomb needs 2.31 or later")
}
