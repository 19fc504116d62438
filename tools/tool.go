// Package tools declares each of finecomb's tools once. The MCP server, the
// command line and the reference page all derive from those declarations, and
// every call takes one path: check the role, decode, locate the repository,
// run, bind the steps, page and encode. It knows nothing of any transport.
package tools

//go:generate go run ./internal/generate

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools/internal/schema"
)

// An Effect is what a tool may do to the record. Hosts decide by it whether to
// ask before a call.
type Effect int

// The effects, mildest first.
const (
	// Reads changes nothing.
	Reads Effect = iota
	// Settles writes, but a repeat of the call adds nothing.
	Settles
	// Writes adds to the record or amends it.
	Writes
	// Removes can take entries out of the record.
	Removes
	// Overrules lifts a gate on a person's word, so a person must approve it.
	Overrules
	// Publishes shows something to others, which cannot be taken back.
	Publishes
	// Executes runs the project's own programs, which may do anything.
	Executes
)

// A Tool is one operation as clients see it.
type Tool struct {
	Name        string
	Title       string
	Description string
	Effect      Effect
	// Remote says that it may reach beyond this machine, as to a forge.
	Remote bool

	request op.Request // the zero request
	result  reflect.Type
	run     func(*state.Workspace, context.Context, op.Request) (any, error)
	failed  func(result any) bool
}

// A declaration ties a tool's public face to the method that does its work.
type declaration[Req op.Request, Res any] struct {
	title  string
	doc    string
	effect Effect
	remote bool
	run    func(*state.Workspace, context.Context, Req) (Res, error)
	// failed, if set, picks the results on which a command should exit with 1.
	failed func(Res) bool
}

func (d declaration[Req, Res]) tool() *Tool {
	var request Req
	return &Tool{
		Name:        request.Tool(),
		Title:       d.title,
		Description: d.doc,
		Effect:      d.effect,
		Remote:      d.remote,
		request:     request,
		result:      reflect.TypeFor[Res](),
		run: func(w *state.Workspace, ctx context.Context, req op.Request) (any, error) {
			return d.run(w, ctx, req.(Req))
		},
		failed: func(result any) bool { return d.failed != nil && d.failed(result.(Res)) },
	}
}

// For returns the tools that a role may call. The empty role may call all.
func For(role op.Role) []*Tool {
	return slices.DeleteFunc(slices.Clone(all), func(t *Tool) bool { return !t.openTo(role) })
}

// Lookup returns the tool of that name, or nil.
func Lookup(name string) *Tool {
	if i := slices.IndexFunc(all, func(t *Tool) bool { return t.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// Roles lists the roles that a server or a call can be limited to.
func Roles() []op.Role {
	roles := []op.Role{op.RoleLead, op.RoleObserver}
	for _, worker := range op.Role("").Values() {
		roles = append(roles, op.Role(worker))
	}
	return roles
}

// InputSchema returns the JSON schema of the tool's arguments.
func (t *Tool) InputSchema() json.RawMessage {
	return json.RawMessage(generated[t.Name].input)
}

// OutputSchema returns the JSON schema of the tool's result, or nil if that is
// plain text.
func (t *Tool) OutputSchema() json.RawMessage {
	if t.plainText() {
		return nil
	}
	return json.RawMessage(generated[t.Name].output)
}

func (t *Tool) openTo(role op.Role) bool {
	switch role {
	case "":
		return true
	case op.RoleLead:
		return !t.workersOnly()
	case op.RoleObserver:
		return t.Effect == Reads
	}
	return role.May(t.request)
}

func (t *Tool) workersOnly() bool {
	return slices.ContainsFunc(schema.Fields(reflect.TypeOf(t.request)), func(f schema.Field) bool {
		return f.Name == "assignment" && f.Required
	})
}

func (t *Tool) plainText() bool { return t.result == reflect.TypeFor[op.Text]() }

func (t *Tool) forWorkers() bool {
	return slices.ContainsFunc(Roles(), func(role op.Role) bool { return role.May(t.request) })
}
