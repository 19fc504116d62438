package tools

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/tools/internal/schema"
)

// DeriveSchemas works out the schemas from the tool's Go types, which is too
// slow for start-up. InputSchema and OutputSchema return a generated copy.
func (t *Tool) DeriveSchemas() (input, output *schema.Schema) {
	input = schema.Input(reflect.TypeOf(t.request))
	if !t.workersOnly() {
		input.Add("repo", &schema.Schema{Type: "string", Description: "path, if several are served"}, false)
	}
	if !t.plainText() {
		output = schema.Output(t.result)
		output.Add("clipped", &schema.Schema{Type: "boolean"}, false)
	}
	return input, output
}

// Reference describes the tool, its arguments and its result, in Markdown.
func (t *Tool) Reference() string {
	input, output := t.DeriveSchemas()
	var roles []string
	for _, role := range Roles() {
		if t.openTo(role) {
			roles = append(roles, string(role))
		}
	}

	var b strings.Builder
	fmt.Fprintf(&b, "## %s\n\n%s\n\n", t.Name, t.Description)
	fmt.Fprintf(&b, "Effect: %s. Roles: %s.\n\n", t.Effect, strings.Join(roles, ", "))
	b.WriteString("| Argument | Type | Meaning |\n|---|---|---|\n")
	writeArguments(&b, "", input)
	if output == nil {
		b.WriteString("\nResult: plain text.\n")
	} else {
		fmt.Fprintf(&b, "\nResult: `%s`\n", shape(output))
	}
	return b.String()
}

// String names the effect as the reference does.
func (e Effect) String() string {
	return [...]string{
		Reads:     "reads only",
		Settles:   "writes, safe to repeat",
		Writes:    "writes",
		Removes:   "can remove entries",
		Overrules: "needs a person's approval",
		Publishes: "posts to GitHub or GitLab, and needs a person's approval",
		Executes:  "runs the project's programs, and needs a person's approval",
	}[e]
}

func writeArguments(b *strings.Builder, prefix string, object *schema.Schema) {
	for _, p := range object.Properties {
		kind := p.Item().Type
		name := prefix + p.Name
		if enum := p.Item().Enum; enum != nil {
			kind = "`" + strings.Join(enum, "`, `") + "`"
		}
		inner := name + "."
		if p.Items != nil {
			kind = "list of " + kind + "s"
			inner = name + "[]."
		}
		if slices.Contains(object.Required, p.Name) {
			kind += " (required)"
		}
		fmt.Fprintf(b, "| `%s` | %s | %s |\n", name, kind, p.Description)
		writeArguments(b, inner, p.Item())
	}
}

// shape sketches a result as {name, list[{name}], optional?}.
func shape(s *schema.Schema) string {
	switch {
	case s.Items != nil:
		return "[" + shape(s.Items) + "]"
	case s.Properties == nil:
		return ""
	case slices.Contains(s.Required, "actor"):
		return "{step}"
	}
	members := make([]string, len(s.Properties))
	for i, p := range s.Properties {
		members[i] = p.Name
		if !slices.Contains(s.Required, p.Name) {
			members[i] += "?"
		}
		members[i] += shape(p.Schema)
	}
	return "{" + strings.Join(members, ", ") + "}"
}
