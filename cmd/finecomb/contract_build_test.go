package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// This file reads the contract of the present build.

// addServer adds what an MCP client is shown: tools, resource templates and prompts.
func (c contract) addServer(t *testing.T) {
	client := connectAs(t, "")
	for _, tool := range toolsOf(t, client) {
		c.addTool(t, tool)
	}
	for _, role := range tools.Roles() {
		for _, tool := range toolsOf(t, connectAs(t, role)) {
			c.add("tool "+tool.Name, "role "+string(role))
		}
	}

	templates, err := client.ListResourceTemplates(t.Context(), mcp.ListResourceTemplatesRequest{})
	if err != nil {
		t.Fatal(err)
	}
	for _, template := range templates.ResourceTemplates {
		c.addResource(template.URITemplate.Raw(), template.MIMEType)
	}

	prompts, err := client.ListPrompts(t.Context(), mcp.ListPromptsRequest{})
	if err != nil {
		t.Fatal(err)
	}
	for _, prompt := range prompts.Prompts {
		c.addPrompt(prompt)
	}
}

func connectAs(t *testing.T, role op.Role) *server.Client {
	s, err := server.New(server.Options{Role: role, AllowExec: true})
	if err != nil {
		t.Fatal(err)
	}
	client, err := s.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client
}

func toolsOf(t *testing.T, client *server.Client) []mcp.Tool {
	listed, err := client.ListTools(t.Context(), mcp.ListToolsRequest{})
	if err != nil {
		t.Fatal(err)
	}
	return listed.Tools
}

// A jsonSchema is the part of JSON Schema that the tools use.
type jsonSchema struct {
	Type       string
	Enum       []string
	Items      *jsonSchema
	Properties map[string]*jsonSchema
	Required   []string
}

func (c contract) addTool(t *testing.T, tool mcp.Tool) {
	data, err := json.Marshal(tool)
	if err != nil {
		t.Fatal(err)
	}
	var schemas struct{ InputSchema, OutputSchema *jsonSchema }
	if err := json.Unmarshal(data, &schemas); err != nil {
		t.Fatal(err)
	}
	name := "tool " + tool.Name
	c.add(name)
	c.addArgument(name+" argument", schemas.InputSchema)
	if schemas.OutputSchema == nil {
		c.add(name+" result", "plain text")
	} else {
		c.addResult(name+" result", schemas.OutputSchema)
	}
}

func (c contract) addArgument(name string, schema *jsonSchema) {
	c.add(name, schema.Type)
	for _, value := range schema.Enum {
		c.add(name, accepts+value)
	}
	if schema.Type == "string" && schema.Enum == nil {
		c.add(name, acceptsAny)
	}
	if schema.Items != nil {
		c.addArgument(name+" []", schema.Items)
	}
	for key, property := range schema.Properties {
		c.addArgument(name+" "+key, property)
	}
	for _, key := range schema.Required {
		c.add(name+" "+key, required)
	}
}

func (c contract) addResult(name string, schema *jsonSchema) {
	c.add(name, schema.Type)
	if schema.Items != nil {
		c.addResult(name+" []", schema.Items)
	}
	for key, property := range schema.Properties {
		c.addResult(name+" "+key, property)
	}
	for _, key := range schema.Required {
		c.add(name+" "+key, "always present")
	}
}

var (
	templateQuery = regexp.MustCompile(`\{\?.*\}$`)
	queryName     = regexp.MustCompile(`\w+`)
)

// addResource lists a template's query parameters apart, so that it may gain some.
func (c contract) addResource(template, mimeType string) {
	name := "resource " + templateQuery.ReplaceAllString(template, "")
	c.add(name, "type "+mimeType)
	for _, parameter := range queryName.FindAllString(templateQuery.FindString(template), -1) {
		c.add(name, "query "+parameter)
	}
}

// addPrompt keeps the arguments' order, since a slash command gives them by position.
func (c contract) addPrompt(prompt mcp.Prompt) {
	c.add("prompt " + prompt.Name)
	for i, argument := range prompt.Arguments {
		name := "prompt " + prompt.Name + " " + argument.Name
		c.add(name, fmt.Sprint("position ", i+1))
		if argument.Required {
			c.add(name, required)
		}
	}
}

var (
	codeConstant = regexp.MustCompile(`(?m)^(?:const)?\s+Code\w+\s+= "(.+?)"`)
	codeInTable  = regexp.MustCompile("(?m)^\\| `([a-z-]+/[a-z0-9-]+)` \\|")
)

// addRefusalCodes adds the constants of package op, and the gates. The gates are
// internal, so they are read from their page, which is generated from them.
func (c contract) addRefusalCodes(t *testing.T) {
	sources, err := filepath.Glob("../../state/op/*.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range sources {
		for _, match := range codeConstant.FindAllStringSubmatch(fileText(t, source), -1) {
			c.add("code " + match[1])
		}
	}
	for _, match := range codeInTable.FindAllStringSubmatch(fileText(t, "../../docs/gates.md"), -1) {
		c.add("code " + match[1])
	}
}

// addCommand adds a command, its flags and the commands under it.
func (c contract) addCommand(cmd *cobra.Command) {
	// Cobra would add these only when it runs.
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if !cmd.HasParent() {
		cmd.InitDefaultHelpCmd()
		cmd.InitDefaultCompletionCmd()
	}

	name := "command " + cmd.CommandPath()
	c.add(name)
	for _, alias := range cmd.Aliases {
		c.add(name, "alias "+alias)
	}
	operand := "x"
	for _, value := range cmd.ValidArgs {
		c.add(name, accepts+value)
		operand = value
	}
	for count := range 4 {
		if cmd.Runnable() && cmd.ValidateArgs(slices.Repeat([]string{operand}, count)) == nil {
			c.add(name, fmt.Sprint("operands ", count))
		}
	}

	addFlag := func(f *pflag.Flag) { c.addFlag(name+" --"+f.Name, f) }
	cmd.LocalFlags().VisitAll(addFlag)
	cmd.InheritedFlags().VisitAll(addFlag)
	for _, child := range cmd.Commands() {
		c.addCommand(child)
	}
}

func (c contract) addFlag(name string, f *pflag.Flag) {
	c.add(name, f.Value.Type(), fmt.Sprintf("default %q", f.DefValue))
	if f.Shorthand != "" {
		c.add(name, "shorthand "+f.Shorthand)
	}
	if f.NoOptDefVal != "" {
		c.add(name, "alone means "+f.NoOptDefVal)
	}
	if f.Annotations[cobra.BashCompOneRequiredFlag] != nil {
		c.add(name, required)
	}
}
