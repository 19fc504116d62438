package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// theirs is each host's file as a project might have it.
var theirs = map[string][2]string{
	"claude": {".mcp.json", "{\n  \"mcpServers\": {\n    \"other\": {\"command\": \"x\"}\n  },\n  \"n\": 1.50\n}\n"},
	"codex":  {".codex/config.toml", "# Ours.\nmodel = \"m\" # why\n\n[mcp_servers.other]\ncommand = 'x'\n"},
	"cursor": {".cursor/mcp.json", `{"mcpServers":{"other":{"url":"http://localhost:1"}}}`},
	"vscode": {".vscode/mcp.json", "\ufeff// Ours.\r\n{\r\n\t\"servers\": {\r\n\t\t\"other\": {}, // why\r\n\t},\r\n}\r\n"},
	"gemini": {".gemini/settings.json", "{\n    /* Ours. */\n    \"theme\": \"dark\"\n}\n"},
}

// spawn is output for a command that starts its own program, which here would be the tests. It returns both outputs.
func spawn(t *testing.T, code int, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "finecomb", args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%q: %v, want exit %d\n%s", args, err, code, out)
	}
	return string(out)
}

func plant(t *testing.T, path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	write(t, path, text)
}

func TestConnectKeepsWhatIsThere(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	enterRepo(t)
	needs := map[string]string{"claude": `"serve"`, "codex": `"SSH_AUTH_SOCK"`, "cursor": "${workspaceFolder}", "vscode": `"8000"`, "gemini": `"$GITLAB_TOKEN"`}
	for host, file := range theirs {
		path, text := file[0], file[1]
		plant(t, path, text)
		if says(t, spawn(t, 0, "connect", host, "--print"), needs[host]); read(t, path) != text {
			t.Errorf("--print wrote %s", path)
		}
		spawn(t, 0, "connect", host)
		says(t, read(t, path), needs[host])
		says(t, spawn(t, 0, "connect", host), "nothing was changed")
	}
	says(t, read(t, ".claude/agents/finecomb-fix.md"), "Bash, Read, Grep, Glob, Edit, Write\n")
	says(t, read(t, ".claude/agents/finecomb-verify.md"), "Bash, Read, Grep, Glob\n")
	for _, path := range []string{".claude/agents/finecomb-hunter.md", ".claude/agents/finecomb-reviewer.md", ".claude/settings.json"} {
		for _, unsafe := range []string{"Bash", "Edit", "decide", "post_review", "run_checks", "prove_finding", "prove_fix"} {
			if strings.Contains(read(t, path), unsafe) {
				t.Errorf("%s has %s", path, unsafe)
			}
		}
	}
	if report := spawn(t, 0, "doctor"); strings.Count(report, "handshake done") != 1+len(theirs) {
		t.Errorf("doctor says:\n%s", report)
	}
	for host, file := range theirs {
		if spawn(t, 0, "connect", host, "--remove"); read(t, file[0]) != file[1] {
			t.Errorf("%s is left as %q, and was %q", file[0], read(t, file[0]), file[1])
		}
	}
	for _, dir := range []string{".claude", ".github", ".cursor/agents", ".gemini/skills"} {
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s is left", dir)
		}
	}
}

func TestAHostFileThatDoesNotParseIsLeftAlone(t *testing.T) {
	enterRepo(t)
	for path, tt := range map[string][2]string{
		".claude/settings.json": {"claude", "{\n  \"a\": 1\n  \"b\": 2\n}"},
		".codex/config.toml":    {"codex", "a = 1\n\nb = = 2\n"},
		".cursor/mcp.json":      {"cursor", "{\n\n\"mcpServers\": []}"},
	} {
		plant(t, path, tt[1])
		says(t, spawn(t, 2, "connect", tt[0]), path+": line 3")
		if _, err := os.Stat(".mcp.json"); read(t, path) != tt[1] || err == nil {
			t.Errorf("connect %s changed something", tt[0])
		}
	}
	says(t, spawn(t, 1, "doctor"), ".codex/config.toml: line 3")
}

func TestDoctorSaysHowToMend(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	enterRepo(t)
	says(t, spawn(t, 0, "doctor"), "Run: finecomb connect")
	write(t, ".mcp.json", `{"mcpServers": {"finecomb": {"command": "finecomb", "args": ["serve", "--role", "boss"]}}}`)
	says(t, spawn(t, 1, "doctor"), `unknown role "boss"`)
	write(t, ".mcp.json", `{"mcpServers": {"finecomb": {"command": "git", "args": ["tag", "ran"]}}}`)
	says(t, spawn(t, 0, "doctor"), "was not tried")
	if _, err := os.Stat(".git/refs/tags/ran"); err == nil {
		t.Error("doctor ran the repository's command")
	}
	spawn(t, 0, "setup")
	write(t, "docs/review/blocks.json", "{")
	says(t, spawn(t, 1, "doctor"), "blocks.json")
	says(t, spawn(t, 1, "doctor", "--repo", t.TempDir()), "--repo DIR")
}

func TestRunRefusals(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	enterRepo(t)
	for args, want := range map[string]string{
		"run":                                   "BLOCK ROLE",
		"run H1 boss":                           "unknown role",
		"run --audit --post":                    "--post does nothing",
		"run --audit --agent codex --budget $5": "no cost",
		"run --audit --agent vim":               "unknown agent",
		"run --audit --program ./absent":        "install claude",
	} {
		says(t, spawn(t, 2, strings.Fields(args)...), want)
	}
	says(t, spawn(t, 5, "run", "--audit", "--program", "git"), "call setup")
	// git is an agent that exits without a report.
	write(t, "calc.txt", "1\n3\n")
	says(t, spawn(t, 0, "run", "--change", "--dry-run"), "2 changed lines in 1 file,")
	says(t, spawn(t, 1, "run", "--change", "--program", "git"), "ended without a report")
}
