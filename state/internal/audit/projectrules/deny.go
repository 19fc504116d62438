package projectrules

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/textfile"
)

// SettingsPaths returns the files that [DenyRules] reads. The second is usually
// not tracked.
func SettingsPaths() []string {
	return []string{".claude/settings.json", ".claude/settings.local.json"}
}

// A Rule is an entry of permissions.deny, such as "Bash(git push:*)". Its syntax
// is described at https://code.claude.com/docs/en/permissions.
type Rule struct {
	File string
	Text string
}

// Rules are the deny rules of a project.
type Rules []Rule

// A Denial is a rule and what it forbids of the things asked about.
type Denial struct {
	Rule
	Denied []string
}

// DenyRules reads the files of [SettingsPaths] that are in contents. If one is
// broken, the rules of the other are returned with the error.
func DenyRules(contents map[string][]byte) (Rules, error) {
	var rules Rules
	var errs []error
	for _, name := range SettingsPaths() {
		texts, err := denyList(contents[name])
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
		for _, text := range texts {
			if rule := (Rule{File: name, Text: strings.TrimSpace(text)}); rule.Text != "" {
				rules = append(rules, rule)
			}
		}
	}
	return rules, errors.Join(errs...)
}

func denyList(data []byte) ([]string, error) {
	text, err := textfile.Decode(data)
	if err != nil || strings.TrimSpace(text) == "" {
		return nil, err
	}
	var settings struct {
		Permissions struct {
			Deny []string `json:"deny"`
		} `json:"permissions"`
	}
	err = json.Unmarshal([]byte(text), &settings)
	line := func(offset int64) int { return 1 + strings.Count(text[:max(offset-1, 0)], "\n") }
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", line(bad.Offset), err)
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf(`line %d: unexpected %s; the form is {"permissions": {"deny": ["rule"]}}`, line(bad.Offset), bad.Value)
	}
	return settings.Permissions.Deny, err
}

// Commands returns the rules that forbid any of the shell commands, or a part of one.
func (rs Rules) Commands(commands []string) []Denial {
	forms := make(map[string][]string, len(commands))
	for _, command := range commands {
		forms[command] = commandForms(command)
	}
	return rs.denials(commands, func(rule, command string) bool {
		pattern, scoped := strings.CutPrefix(rule, "Bash(")
		if !scoped {
			return matches(rule, "Bash")
		}
		pattern, closed := strings.CutSuffix(pattern, ")")
		return closed && slices.ContainsFunc(forms[command], func(form string) bool { return matchesCommand(pattern, form) })
	})
}

// Tools returns the rules that forbid any of the tools of the MCP server that is
// configured under the given name.
func (rs Rules) Tools(server string, tools []string) []Denial {
	return rs.denials(tools, func(rule, tool string) bool {
		return rule == "mcp__"+server || matches(rule, "mcp__"+server+"__"+tool)
	})
}

func (rs Rules) denials(subjects []string, forbids func(rule, subject string) bool) []Denial {
	var found []Denial
	for _, rule := range rs {
		denied := slices.DeleteFunc(slices.Clone(subjects), func(subject string) bool { return !forbids(rule.Text, subject) })
		if len(denied) > 0 {
			found = append(found, Denial{rule, denied})
		}
	}
	return found
}

// matchesCommand applies what stands inside Bash(). A final ":*" is the same as
// " *", which as the only wildcard also fits a command without arguments.
func matchesCommand(pattern, command string) bool {
	pattern = strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(pattern), `\(`, "("), `\)`, ")")
	if prefix, ok := strings.CutSuffix(pattern, ":*"); ok {
		pattern = prefix + " *"
	}
	return matches(pattern, command) || pattern == command+" *"
}

// matches reports whether all of text fits pattern, where * is any run of characters.
func matches(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, text, ok = strings.Cut(text, part)
		}
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}
