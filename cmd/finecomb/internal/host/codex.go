package host

import (
	"runtime"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/conf"
	"github.com/finecomb/finecomb/tools"
)

const codexConfig = ".codex/config.toml"

var codex = Host{
	Name: "codex", Title: "Codex",
	Next:   "Start codex here, and trust the project: until then Codex ignores this file. codex exec takes --trust.",
	config: codexConfig, servers: "mcp_servers",
	tune:     tuneCodex,
	passes:   codexPasses,
	switches: []setting{{codexConfig, conf.Path{"mcp_servers", serverName, "enabled"}, false}},
}

func tuneCodex(d *conf.Doc, entry conf.Path) {
	// Every version has named this variable, and approved the same tools.
	wasConnected := slices.Contains(d.Strings(entry.To("env_vars")), "GITHUB_API_URL")
	if isFromFirstRelease(d, entry) {
		// With it, Codex does not start for a teammate who has no finecomb.
		d.Delete(entry.To("required"))
	}
	// Codex hides from a server every variable that is not named.
	d.Include(entry.To("env_vars"), neededVariables()...)
	if hasFlag(d.Strings(entry.To("args")), allowExec) {
		// A project's checks can outlast the five minutes that Codex gives a call.
		d.Default(entry.To("tool_timeout_sec"), int(checkPatience.Seconds()))
	}
	if wasConnected {
		return // a missing approval is a person's choice
	}
	for _, t := range safeTools() {
		// Codex runs the others unasked, going by their annotations.
		if t.Effect >= tools.Removes || t.Remote {
			d.Default(entry.To("tools", t.Name, "approval_mode"), "approve")
		}
	}
}

// isFromFirstRelease reports whether an entry names GitHub's variables and not yet GitLab's. Later, required is a person's choice.
func isFromFirstRelease(d *conf.Doc, entry conf.Path) bool {
	named := d.Strings(entry.To("env_vars"))
	return slices.Contains(named, "GITHUB_API_URL") && !slices.Contains(named, "CI_SERVER_URL")
}

// These are the variables that Codex gives every server.
var (
	codexUnixVariables = []string{
		"HOME", "LOGNAME", "PATH", "SHELL", "USER", "__CF_USER_TEXT_ENCODING", "LANG", "LC_ALL", "TERM", "TMPDIR", "TZ",
	}
	codexWindowsVariables = []string{
		"PATH", "PATHEXT", "SHELL", "COMSPEC", "SYSTEMROOT", "SYSTEMDRIVE", "USERNAME", "USERDOMAIN", "USERPROFILE",
		"HOMEDRIVE", "HOMEPATH", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432", "PROGRAMDATA",
		"LOCALAPPDATA", "APPDATA", "TEMP", "TMP", "TMPDIR", "POWERSHELL", "PWSH",
	}
)

func codexPasses(d *conf.Doc, entry conf.Path, name, _ string) bool {
	named := d.Strings(entry.To("env_vars"))
	if runtime.GOOS == "windows" {
		return slices.ContainsFunc(append(named, codexWindowsVariables...), func(passed string) bool { return strings.EqualFold(passed, name) })
	}
	return slices.Contains(append(named, codexUnixVariables...), name)
}
