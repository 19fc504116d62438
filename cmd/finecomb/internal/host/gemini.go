package host

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/conf"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

const geminiSettings = ".gemini/settings.json"

var gemini = Host{
	Name: "gemini", Title: "Gemini CLI",
	Next:   "Start gemini in the repository's root, trust the folder, and enable the new agents when it asks.",
	config: geminiSettings, servers: "mcpServers",
	tune:     tuneGemini,
	untune:   func(d *conf.Doc) { d.Exclude(geminiAllowed, geminiTools.of(safeTools())...) },
	more:     geminiFiles,
	passes:   geminiPasses,
	switches: []setting{{geminiSettings, conf.Path{"mcp", "excluded"}, serverName}},
}

var geminiTools = toolNames{
	prefix:  "mcp_" + serverName + "_",
	running: []string{"run_shell_command", "read_file", "grep_search", "glob"},
	editing: []string{"replace", "write_file"},
}

// geminiAllowed lists the tools that run unasked. Gemini CLI reads no policy file of a project.
var geminiAllowed = conf.Path{"tools", "allowed"}

func tuneGemini(d *conf.Doc, entry conf.Path) {
	// The first release named no variable and approved no tool. Later, a missing approval is a person's choice.
	wasApproved := d.Get(entry.To("env", "CI_SERVER_URL")) != nil
	for _, name := range geminiVariables() {
		d.Default(entry.To("env", name), "$"+name)
	}
	if hasFlag(d.Strings(entry.To("args")), allowExec) {
		// A project's checks can outlast the ten minutes that Gemini CLI gives a call.
		d.Default(entry.To("timeout"), checkPatience.Milliseconds())
	}
	if !wasApproved {
		d.Include(geminiAllowed, geminiTools.of(safeTools())...)
	}
}

func geminiFiles() []file {
	agents := subagents(".gemini/agents/%s.md", func(a op.Agent) string {
		// By default an agent is stopped after 30 turns or 10 minutes.
		return "tools: [" + geminiTools.list(a) + "]\nmax_turns: 330\ntimeout_mins: 120\n"
	})
	return append(agents, skill(".gemini"))
}

// Gemini CLI hides from a server each variable whose name or value looks like a secret.
var (
	secretName  = regexp.MustCompile(`(?i)TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT`)
	secretValue = regexp.MustCompile(`(?i)(https?|ftp|smtp)://[^:\s]+:[^@\s]+@`)
)

// geminiVariables are those that the server needs and Gemini CLI may hide. A proxy's address can hold a password.
func geminiVariables() []string {
	hidden := slices.DeleteFunc(slices.Clone(gitVariables), func(name string) bool { return !secretName.MatchString(name) })
	return slices.Concat(state.ForgeVariables(), hidden, proxyVariables)
}

// geminiPasses leaves out Gemini CLI's rarer rules, such as the shapes of well-known keys.
func geminiPasses(d *conf.Doc, entry conf.Path, name, value string) bool {
	if d.Get(entry.To("env", name)) != nil {
		return true
	}
	return !secretValue.MatchString(value) && (strings.HasPrefix(name, "GIT_CONFIG_") || !secretName.MatchString(name))
}

// DropBlankVariables unsets what Gemini CLI sets to "" because the entry names a
// variable that the user does not have. To git an empty https_proxy is not a
// missing one: it outranks HTTPS_PROXY.
func DropBlankVariables() {
	if os.Getenv("GEMINI_CLI") == "" {
		return
	}
	for _, name := range geminiVariables() {
		if os.Getenv(name) == "" {
			_ = os.Unsetenv(name) // fails only for a name that cannot be set
		}
	}
}
