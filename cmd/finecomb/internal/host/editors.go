package host

import (
	"github.com/finecomb/finecomb/cmd/finecomb/internal/conf"
	"github.com/finecomb/finecomb/state/op"
)

// workspaceFolder is what Cursor and VS Code replace with the project's root.
const workspaceFolder = "${workspaceFolder}"

var cursor = Host{
	Name: "cursor", Title: "Cursor", Next: "Turn finecomb on in Cursor's MCP settings.",
	config: ".cursor/mcp.json", servers: "mcpServers",
	flags:        [][2]string{{"--repo", workspaceFolder}},
	more:         cursorFiles,
	hasWorkspace: true,
}

// cursorFiles cannot narrow an agent: it has all of its parent's tools, and readonly would take finecomb's away.
func cursorFiles() []file {
	return append(subagents(".cursor/agents/%s.md", func(op.Agent) string { return "" }), skill(".cursor"))
}

var vscode = Host{
	Name: "vscode", Title: "VS Code", Next: `Run "MCP: List Servers" in VS Code, and start finecomb.`,
	config: ".vscode/mcp.json", servers: "servers",
	// VS Code shows the model a file's name in place of a result over 8 KB.
	flags:        [][2]string{{"--page-bytes", "8000"}},
	tune:         func(d *conf.Doc, entry conf.Path) { d.Default(entry.To("type"), "stdio") },
	more:         vscodeFiles,
	hasWorkspace: true,
}

var vscodeTools = toolNames{prefix: serverName + "/", running: []string{"execute", "read", "search"}, editing: []string{"edit"}}

// vscodeFiles hide Claude Code's agents, which VS Code loads without their MCP
// tools. It takes the first agent of a name, and looks in .github before .claude.
func vscodeFiles() []file {
	agents := subagents(".github/agents/%s.agent.md", func(a op.Agent) string {
		return "tools: [" + vscodeTools.list(a) + "]\nuser-invocable: false\n"
	})
	return append(agents, skill(".github"))
}
