package host

import (
	"slices"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/conf"
	"github.com/finecomb/finecomb/state/op"
)

const (
	claudeSettings      = ".claude/settings.json"
	claudeLocalSettings = ".claude/settings.local.json"
	claudeServer        = "mcp__" + serverName
)

var claude = Host{
	Name: "claude", Title: "Claude Code",
	Next:   "Start claude here, trust the folder, and type /finecomb. Until it is trusted the approvals do not apply.",
	config: ".mcp.json", servers: "mcpServers",
	tune:   dropCursorsFlag,
	more:   claudeFiles,
	strict: true,
	switches: []setting{
		{claudeSettings, conf.Path{"disabledMcpjsonServers"}, serverName},
		{claudeLocalSettings, conf.Path{"disabledMcpjsonServers"}, serverName},
		{claudeSettings, conf.Path{"permissions", "deny"}, claudeServer},
		{claudeLocalSettings, conf.Path{"permissions", "deny"}, claudeServer},
	},
}

var claudeTools = toolNames{
	prefix:  claudeServer + "__",
	running: []string{"Bash", "Read", "Grep", "Glob"},
	editing: []string{"Edit", "Write"},
}

// ClaudeBuiltins returns Claude Code's own tools that an agent is given.
func ClaudeBuiltins(a op.Agent) []string { return claudeTools.builtins(a) }

// dropCursorsFlag mends an entry to which an earlier version, following a link
// from Cursor's file, added a variable that Claude Code does not have.
func dropCursorsFlag(d *conf.Doc, entry conf.Path) {
	args := d.Strings(entry.To("args"))
	if i := slices.Index(args, "--repo"); i >= 0 && i+1 < len(args) && args[i+1] == workspaceFolder {
		d.Set(entry.To("args"), slices.Delete(args, i, i+2))
	}
}

func claudeFiles() []file {
	enabled := conf.Path{"enabledMcpjsonServers"}
	allowed := conf.Path{"permissions", "allow"}
	approvals := claudeTools.of(safeTools())
	settings := shared(claudeSettings, func(d *conf.Doc) {
		isApproved := func(tool string) bool { return slices.Contains(d.Strings(allowed), tool) }
		if slices.Contains(d.Strings(enabled), serverName) && slices.ContainsFunc(approvals, isApproved) {
			// It was connected before, so a missing approval is a person's choice, unless the first release lacked the tool.
			d.Include(allowed, claudeTools.prefix+op.Advance{}.Tool())
			return
		}
		d.Include(enabled, serverName)
		d.Include(allowed, approvals...)
	}, func(d *conf.Doc) {
		d.Exclude(allowed, approvals...)
		d.Exclude(enabled, serverName)
	})
	agents := subagents(".claude/agents/%s.md", func(a op.Agent) string { return "tools: " + claudeTools.list(a) + "\n" })
	return append([]file{settings, skill(".claude")}, agents...)
}
