package main

import (
	"context"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/checks"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/state"
)

// listChecks shows what --allow-exec lets the server run, and warns of what a proof still lacks.
func listChecks(ctx context.Context, w *state.Workspace, out, warnings *term.Page) {
	commands, err := checks.Read(ctx, w)
	if err != nil {
		return // connect has warned of it
	}
	var rows []term.Row
	add := func(name string, args []string) {
		if len(args) > 0 {
			rows = append(rows, term.Row{"  " + name, strings.Join(args, " ")})
		}
	}
	add("prepare", commands.Prepare)
	for _, name := range commands.Names() {
		add(name, commands.Checks[name])
		add(name+", focused", commands.Focused[name])
	}
	if len(rows) > 0 {
		out.Linef("The server may run these, from %s:", checks.Path)
		out.Table(rows)
	}
	for _, gap := range commands.Gaps(w.Root()) {
		warnings.Linef("warning: %s. %s", gap.Message, gap.Fix)
	}
}
