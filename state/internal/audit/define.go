package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/op"
)

// slicePhase is the phase of a block that names none: a vertical slice.
const slicePhase = 2

// DefineBlocks accepts a plan, then removes, adds and amends blocks and exclusions.
func (a *Audit) DefineBlocks(ctx context.Context, req op.DefineBlocks) (op.DefineResult, error) {
	var res op.DefineResult
	if req.Plan == "" && len(req.Blocks)+len(req.Exclusions)+len(req.Remove) == 0 {
		return res, op.Refuse(op.CodeArgumentMissing, op.Do(op.PlanBlocks{}, "Have blocks proposed."), "give plan, blocks, exclusions or remove")
	}
	if err := a.expandPlan(ctx, &req); err != nil {
		return res, err
	}
	if err := a.define(ctx, req); err != nil {
		return res, err
	}
	a.forgetPlan()
	for _, b := range req.Blocks {
		if a.Def.Block(b.ID) != nil && !slices.Contains(res.Defined, b.ID) {
			res.Defined = append(res.Defined, b.ID)
		}
	}
	own, err := a.Ownership(ctx)
	if err != nil {
		return res, err
	}
	res.Unowned = len(own.Unowned())
	res.Rest = new(op.Do(op.Coverage{}, "List all the blocks."))
	res.Progress, err = a.commit(ctx, nil)
	return res, err
}

// expandPlan puts the plan's blocks and exclusions before the request's own, so
// that those can amend them.
func (a *Audit) expandPlan(ctx context.Context, req *op.DefineBlocks) error {
	if req.Plan == "" {
		return nil
	}
	_, under, _ := strings.Cut(req.Plan, ":")
	id, proposal, err := a.propose(ctx, under)
	if err != nil {
		return err
	}
	if id != req.Plan {
		a.forgetPlan()
		return op.Refuse(op.CodePlanStale, op.Do(op.PlanBlocks{Under: under}, "Plan again."),
			"plan %q is not what would be proposed now: it was accepted already, or the files or the definition have changed", req.Plan)
	}
	var planned op.DefineBlocks
	for _, b := range proposal.Blocks {
		if !slices.Contains(req.Remove, b.ID) {
			planned.Blocks = append(planned.Blocks, op.BlockDefinition{ID: b.ID, Slug: b.Slug, Title: b.Title, Goal: b.Goal, Paths: b.Paths})
		}
		req.Remove = slices.DeleteFunc(slices.Clone(req.Remove), func(name string) bool { return name == b.ID })
	}
	for _, e := range proposal.Exclusions {
		if !slices.Contains(req.Remove, e.Pattern) {
			planned.Exclusions = append(planned.Exclusions, op.Exclusion{Pattern: e.Pattern, Reason: e.Reason})
		}
		req.Remove = slices.DeleteFunc(slices.Clone(req.Remove), func(name string) bool { return name == e.Pattern })
	}
	req.Blocks = append(planned.Blocks, req.Blocks...)
	req.Exclusions = append(planned.Exclusions, req.Exclusions...)
	return nil
}

// A keyedList is a list of objects in blocks.json, each known by one key.
type keyedList struct {
	key   string
	items []*ojson.Object
	index map[string]*ojson.Object
}

func readList(file *ojson.Object, name, key string) *keyedList {
	l := &keyedList{key: key, items: []*ojson.Object{}, index: map[string]*ojson.Object{}}
	for _, value := range file.Get(name).Array() {
		item := ojson.From(value)
		l.items = append(l.items, item)
		l.index[item.Text(key)] = item
	}
	return l
}

// ensure returns the item with this name, and whether it had to be added.
func (l *keyedList) ensure(name string) (*ojson.Object, bool) {
	if item := l.index[name]; item != nil {
		return item, false
	}
	item := new(ojson.Object)
	item.Set(l.key, name)
	l.items = append(l.items, item)
	l.index[name] = item
	return item, true
}

func (l *keyedList) remove(name string) bool {
	item := l.index[name]
	delete(l.index, name)
	l.items = slices.DeleteFunc(l.items, func(other *ojson.Object) bool { return other == item })
	return item != nil
}

func (a *Audit) define(ctx context.Context, req op.DefineBlocks) error {
	file := a.Def.File()
	blocks := readList(file, "blocks", "id")
	exclusions := readList(file, "exclusions", "pattern")
	for _, name := range req.Remove {
		if blocks.remove(name) {
			if err := a.release(name); err != nil {
				return err
			}
		} else if !exclusions.remove(name) {
			return invalid(op.DefineBlocks{}, "remove", "remove: %q is neither a block's id nor an exclusion's pattern", name)
		}
	}
	for _, e := range req.Exclusions {
		item, _ := exclusions.ensure(a.Repo.Relative(e.Pattern))
		item.Set("reason", e.Reason)
	}
	for _, b := range req.Blocks {
		if err := a.defineBlock(blocks, b); err != nil {
			return err
		}
	}
	if len(blocks.items) > op.MaxBlocks {
		return op.Refuse(op.CodeLimit, op.Do(op.Setup{}, "Audit a part of the repository.", "scope"),
			"that makes %d blocks, and the limit is %d", len(blocks.items), op.MaxBlocks)
	}
	phase := func(b *ojson.Object) int {
		n, _ := finding.Integer(b.Get("phase"))
		return n
	}
	slices.SortStableFunc(blocks.items, func(x, y *ojson.Object) int { return phase(x) - phase(y) })
	if len(exclusions.items) > 0 || file.Has("exclusions") {
		file.Set("exclusions", exclusions.items)
	}
	file.Set("blocks", blocks.items)
	return a.redefine(ctx, file, op.Do(op.DefineBlocks{}, "Call again with the blocks or exclusions corrected.", "blocks"))
}

// release drops a block's entry, unless that would orphan work.
func (a *Audit) release(id string) error {
	b, err := a.outline(id)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(a.open(), func(w *assignment.Assignment) bool { return w.Covers(id) }); i >= 0 {
		work := a.open()[i]
		return op.Refuse(op.CodeBlockInUse, op.Do(op.Abandon{Assignment: work.ID}, "End its assignment first.", "reason"),
			"block %s has the open assignment %s", id, work.ID)
	}
	if n := len(b.Findings) + len(b.Unimported); n > 0 {
		return op.Refuse(op.CodeBlockInUse, op.Do(op.DefineBlocks{}, "Keep the block, and amend its paths instead.", "blocks"),
			"block %s has %s, which would be left without a block", id, plural.Count(n, "finding"))
	}
	a.State.Remove(id)
	return nil
}

func (a *Audit) defineBlock(blocks *keyedList, b op.BlockDefinition) error {
	item, added := blocks.ensure(b.ID)
	if added {
		b.Slug = cmp.Or(b.Slug, slugOf(b.Title))
		b.Role = cmp.Or(b.Role, "reviewer")
		b.Phase = cmp.Or(b.Phase, new(slicePhase))
		if !plainName(b.ID) {
			return invalid(op.DefineBlocks{}, "blocks", "block id %q must be 1 to 64 letters, digits, dots, hyphens or underscores", b.ID)
		}
	}
	if b.Slug != "" && b.Slug != item.Text("slug") {
		if !plainName(b.Slug) {
			return invalid(op.DefineBlocks{}, "blocks",
				"block %s: slug %q must be 1 to 64 letters, digits, dots, hyphens or underscores", b.ID, b.Slug)
		}
		if old, err := a.outline(b.ID); !added && err == nil && (old.HasManifest || len(old.Reports) > 0) {
			return invalid(op.DefineBlocks{}, "blocks", "block %s: its slug is in the names of its manifest and reports, and cannot change", b.ID)
		}
	}
	b.Paths = a.Repo.RelativeAll(b.Paths)
	b.RefPaths = a.Repo.RelativeAll(b.RefPaths)
	b.Sweep = a.Repo.RelativeAll(b.Sweep)
	for key, value := range ojson.From(ojson.Raw(ojson.Line(b))).All {
		item.Set(key, value)
	}
	if b.Sweep != nil && len(b.Sweep) == 0 {
		item.Delete("sweep")
	}
	return nil
}

// plainName reports whether a name is safe in file names, tables and ids.
func plainName(name string) bool {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	return name != "" && len(name) <= 64 && name[0] != '.' && !strings.ContainsFunc(name, odd)
}

// slugOf returns the first words of a text in kebab-case.
func slugOf(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slug := []rune(strings.Join(words[:min(len(words), 4)], "-"))
	return cmp.Or(strings.TrimRight(string(slug[:min(len(slug), 21)]), "-"), "block")
}
