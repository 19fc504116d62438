package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/spf13/cobra"
)

// These tests change one thing in a small release, and see what the comparison says.

// wantBreaches compares as the real test does, with a release that was frozen as text.
func wantBreaches(t *testing.T, release, build contract, want string) {
	t.Helper()
	if got := strings.Join(breaches(parseContract(release.String()), build), "; "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestReleasedToolMayOnlyGrow(t *testing.T) {
	const released = `{"name":"t","description":"Old.",
		"inputSchema":{"type":"object","required":["id"],"properties":{
			"id":{"type":"string"},"line":{"type":"integer"},"side":{"type":"string","enum":["head","base"]}}},
		"outputSchema":{"type":"object","required":["total"],"properties":{
			"total":{"type":"integer"},"ids":{"type":"array","items":{"type":"string"}}}}}`
	contractOf := func(t *testing.T, text string) contract {
		var tool mcp.Tool
		if err := json.Unmarshal([]byte(text), &tool); err != nil {
			t.Fatal(err)
		}
		c := contract{}
		c.addTool(t, tool)
		return c
	}
	for _, tt := range []struct{ name, old, new, want string }{
		{"description", `Old.`, `New.`, ""},
		{"new argument", `"line":`, `"at":{"type":"object","required":["x"],"properties":{"x":{"type":"string"}}},"line":`, ""},
		{"new value", `"base"`, `"base","both"`, ""},
		{"values freed", `,"enum":["head","base"]`, ``, ""},
		{"made optional", `"required":["id"],`, ``, ""},
		{"new result", `"ids":`, `"more":{"type":"boolean"},"ids":`, ""},

		{"argument removed", `"line":{"type":"integer"},`, ``, "tool t argument line is gone"},
		{"argument retyped", `"line":{"type":"integer"}`, `"line":{"type":"boolean"}`, `tool t argument line has lost "integer"`},
		{"made required", `["id"]`, `["id","line"]`, "tool t argument line is newly required"},
		{"new and required", `["id"],"properties":{`, `["id","why"],"properties":{"why":{"type":"string"},`,
			"tool t argument why is newly required"},
		{"value removed", `,"base"`, ``, `tool t argument side has lost "accepts base"`},
		{"values limited", `"id":{`, `"id":{"enum":["a"],`, `tool t argument id has lost "accepts any value"`},
		{"result renamed", `"ids"`, `"names"`, "tool t result ids [] is gone; tool t result ids is gone"},
		{"item retyped", `"items":{"type":"string"}`, `"items":{"type":"integer"}`, `tool t result ids [] has lost "string"`},
		{"result made optional", `"required":["total"],`, ``, `tool t result total has lost "always present"`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if !strings.Contains(released, tt.old) {
				t.Fatalf("the tool lacks %s", tt.old)
			}
			wantBreaches(t, contractOf(t, released), contractOf(t, strings.Replace(released, tt.old, tt.new, 1)), tt.want)
		})
	}
}

func TestReleasedCommandMayOnlyGrow(t *testing.T) {
	contractOf := func(change func(*cobra.Command)) contract {
		cmd := &cobra.Command{Use: "c", Args: cobra.MaximumNArgs(1), Run: func(*cobra.Command, []string) {}}
		cmd.Flags().IntP("top", "n", 5, "")
		change(cmd)
		c := contract{}
		c.addCommand(cmd)
		return c
	}
	release := contractOf(func(*cobra.Command) {})
	for want, change := range map[string]func(*cobra.Command){
		``:                                       func(c *cobra.Command) { c.Flags().Bool("json", false, "") },
		`command c --top is gone`:                func(c *cobra.Command) { c.ResetFlags() },
		`command c --top has lost "shorthand n"`: func(c *cobra.Command) { c.Flag("top").Shorthand = "" },
		`command c --top has lost "default \"5\""`: func(c *cobra.Command) { c.Flag("top").DefValue = "6" },
		`command c --top is newly required`:        func(c *cobra.Command) { _ = c.MarkFlagRequired("top") },
		`command c has lost "operands 1"`:          func(c *cobra.Command) { c.Args = cobra.NoArgs },
		`command c --top has lost "int"`: func(c *cobra.Command) {
			c.ResetFlags()
			c.Flags().StringP("top", "n", "5", "")
		},
	} {
		wantBreaches(t, release, contractOf(change), want)
	}
}
