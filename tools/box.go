package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/finecomb/finecomb/resources/wire"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools/internal/args"
)

// maxEcho is the size of the largest argument that a refusal sends back.
const maxEcho = 200

// A Box runs tools for one role. It is safe for concurrent use.
type Box struct {
	Locator *state.Locator
	// Role limits the tools; empty means no limit. It, Only and PageBytes must
	// be those of the Locator's options.
	Role op.Role
	// Only limits the tools to those of some workflows.
	Only op.Workflows
	// PageBytes bounds a reply; 0 means op.DefaultPageBytes.
	PageBytes int
	// Log, if set, is told of panics.
	Log *slog.Logger
}

// An Outcome says how a call ended.
type Outcome int

// The outcomes. Their values are the exit codes of a command.
const (
	// Done is an ordinary result.
	Done Outcome = iota
	// Failed is a result that reports a failure, as check does on errors.
	Failed
	// Refused is a call that was turned down.
	Refused
)

// A Reply is one page of a result, or the refusals.
type Reply struct {
	Outcome Outcome
	Text    string
	// Structured says that Text is JSON under the tool's output schema.
	Structured bool
}

// Call runs a tool on arguments in JSON. Every error and panic comes back as
// a refusal.
func (b *Box) Call(ctx context.Context, name string, arguments []byte, roots state.Roots) Reply {
	pageBytes := cmp.Or(b.PageBytes, op.DefaultPageBytes)
	var reply Reply
	err := b.perform(ctx, name, arguments, roots, func(c *call, result any) (err error) {
		reply, err = c.reply(result, pageBytes)
		return err
	})
	if err != nil {
		return Reply{Outcome: Refused, Text: string(wire.Refusal(err, pageBytes))}
	}
	return reply
}

// Run takes a request through the same checks as Call, and returns the whole
// result with no list cut. Its error is always an *op.RefusedError.
func Run[Res any](ctx context.Context, b *Box, req op.Request) (Res, error) {
	var whole Res
	if t := Lookup(req.Tool()); t != nil && !t.result.AssignableTo(reflect.TypeFor[Res]()) {
		return whole, wire.Refused(fmt.Errorf("%s returns %v, not %T", t.Name, t.result, whole))
	}
	arguments, err := op.Marshal(req)
	if err != nil {
		return whole, wire.Refused(err)
	}
	err = b.perform(ctx, req.Tool(), arguments, nil, func(_ *call, result any) error {
		whole = result.(Res)
		return nil
	})
	return whole, err
}

// A call is a request that has passed the role check and the decoder.
type call struct {
	tool     *Tool
	request  op.Request
	repo     string
	byWorker bool
	// from is the entry at which the request's cursor points.
	from int
}

// perform runs a call and hands its result to deliver.
func (b *Box) perform(ctx context.Context, name string, arguments []byte, roots state.Roots, deliver func(*call, any) error) (err error) {
	var at state.Location
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s panicked: %v", name, cause)
			if b.Log != nil {
				b.Log.Error("panic", "tool", name, "cause", cause, "stack", string(debug.Stack()))
			}
		}
		if err != nil {
			err = wire.Bind(wire.Refused(err), at.Name)
		}
	}()

	t, err := b.find(name)
	if err != nil {
		return err
	}
	c, err := b.decode(t, arguments)
	if err != nil {
		return err
	}
	at, err = b.Locator.Locate(ctx, state.Target{
		Call:       c.request,
		Repo:       c.repo,
		Assignment: wire.Owner(c.request),
		Loop:       wire.Loop(c.request),
		Roots:      roots,
	})
	if err != nil {
		return err
	}
	result, err := t.run(at.Workspace, ctx, c.request)
	if err != nil {
		return err
	}
	return deliver(c, wire.Bind(result, at.Name))
}

// find returns the named tool if the role may call it.
func (b *Box) find(name string) (*Tool, error) {
	t := Lookup(name)
	if t != nil && t.openTo(b.Role) && b.offers(t) {
		return t, nil
	}
	fix := op.Do(op.Status{}, "See what comes next.")
	if op.Known(b.Role) {
		fix = op.Do(op.Briefing{}, "Your brief says what your role does.", "assignment").By(op.Worker)
	}
	if t != nil && !t.openTo(b.Role) {
		return nil, op.Refuse(op.CodeRoleForbidden, fix, "the role %s may not call %s", b.Role, name)
	}
	if t != nil {
		return nil, op.Refuse(op.CodeToolUnknown, fix,
			"%s is for the workflows %v, and the server was started with --only %v", name, t.Workflows(), b.Only)
	}
	var names []string
	for _, t := range b.List() {
		names = append(names, t.Name)
	}
	if near := args.Nearest(name, names); near != "" {
		return nil, op.Refuse(op.CodeToolUnknown, fix, "there is no tool %q; did you mean %s?", name, near)
	}
	return nil, op.Refuse(op.CodeToolUnknown, fix, "there is no tool %q; the tools are %v", name, names)
}

func (b *Box) decode(t *Tool, arguments []byte) (*call, error) {
	v := reflect.New(reflect.TypeOf(t.request))
	repo, problems := args.Decode(arguments, v.Interface().(op.Request))
	c := &call{tool: t, request: v.Elem().Interface().(op.Request), repo: repo}
	assigned := wire.Assignment(c.request) != ""
	c.byWorker = op.Known(b.Role) || t.workersOnly() || assigned && t.forWorkers()

	reported := slices.ContainsFunc(problems, func(p args.Problem) bool { return p.Argument == "assignment" })
	if op.Known(b.Role) && !assigned && !reported {
		problems = append(problems, args.Problem{
			Code:     op.CodeArgumentMissing,
			Message:  fmt.Sprintf("assignment is required of the role %s", b.Role),
			Argument: "assignment",
		})
	}
	if err := c.readCursor(); err != nil && len(problems) == 0 {
		return nil, c.refuseCursor(err)
	}
	if len(problems) > 0 {
		return nil, c.refuse(problems)
	}
	return c, nil
}

// refuse turns down a call's arguments. Each refusal has the same fix, which
// mends them all.
func (c *call) refuse(problems []args.Problem) error {
	fix := c.again("Repeat the call with these arguments, and supply those in needs.")
	for _, p := range problems {
		if p.Argument != "" && !slices.Contains(fix.Needs, p.Argument) {
			fix.Needs = append(fix.Needs, p.Argument)
		}
	}
	fix = wire.Trim(fix, maxEcho)
	refused := &op.RefusedError{}
	for _, p := range problems {
		refused.Refusals = append(refused.Refusals, op.Refusal{Code: p.Code, Message: p.Message, Fix: fix})
	}
	return refused
}

// again returns the step that repeats the call.
func (c *call) again(why string) op.Step {
	step := op.Do(c.request, why)
	step.Repo = c.repo
	switch {
	case c.tool.Effect == Overrules:
		step.Actor = op.Person
	case c.byWorker:
		step.Actor = op.Worker
	}
	return step
}

func (c *call) reply(result any, pageBytes int) (Reply, error) {
	if text, ok := result.(op.Text); ok {
		// Cutting it here would hide lines for which a receipt has been written.
		return Reply{Text: string(text)}, nil
	}
	pager := wire.Pager{Room: pageBytes - wire.Envelope, Size: wire.AsBoth}
	if _, _, paged := splitCursor(c.request); paged {
		pager.More = func(end, _ int) (string, any) { return "next_cursor", c.cursorAt(end) }
	}
	page, err := pager.Page(result, c.from)
	if errors.Is(err, wire.ErrPastEnd) {
		return Reply{}, c.refuseCursor(err)
	}
	reply := Reply{Text: string(page.JSON), Structured: true}
	if c.tool.failed(result) {
		reply.Outcome = Failed
	}
	return reply, err
}
