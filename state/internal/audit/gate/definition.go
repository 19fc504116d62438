package gate

import (
	"slices"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/op"
)

// The codes that the order of work depends on.
const (
	// CodeUnowned is a file that no block owns.
	CodeUnowned = "coverage/unowned-files"
	// CodeTooBig is a block above the ceiling that has not been read in parts.
	CodeTooBig = "blocks/too-big-to-read"
)

// definitionGates look at blocks.json against the tree.
func definitionGates() []Gate {
	return []Gate{{
		Code: "blocks/phase-order", Level: op.LevelError, Guards: Define,
		Doc: "A block's phase is lower than that of the block before it.",
		Run: whole(func(p *Pass, _ *snapshot.Whole) {
			for i, b := range p.Def.Blocks {
				if before := p.Def.Blocks[max(i-1, 0)]; *b.Phase < *before.Phase {
					p.Report(amend(op.BlockDefinition{ID: b.ID, Phase: b.Phase}, "Put the block in its phase's place."),
						"block %s of phase %d comes after block %s of phase %d", b.ID, *b.Phase, before.ID, *before.Phase)
				}
			}
		}),
	}, {
		Code: "blocks/proof-unknown", Level: op.LevelError, Guards: Define | Assign,
		Doc: "A block's proof is neither read nor measured.",
		Run: blocks(always, func(p *Pass, b *snapshot.Block) {
			if len(b.Paths) > 0 && !op.Known(b.Proof) {
				p.Report(amend(op.BlockDefinition{ID: b.ID, Proof: op.ProofRead},
					"Choose read, or measured if artifacts are its proof."), "its proof %q is unknown", b.Proof)
			}
		}),
	}, {
		Code: "paths/only-untracked", Level: op.LevelError, Guards: Define,
		Doc: "A pattern of a block matches only untracked files.",
		Run: blocks(always, func(p *Pass, b *snapshot.Block) {
			for _, dead := range b.DeadPatterns {
				if dead.Untracked != "" {
					p.Report(op.Do(op.Sync{}, "Add the files with git add; then sync."),
						"%s pattern %q matches only untracked files, such as %q", dead.Key, dead.Pattern, dead.Untracked)
				}
			}
		}),
	}, {
		Code: "paths/matches-nothing", Level: op.LevelError, Guards: Define,
		Doc: "A pattern of a block matches no file.",
		Run: blocks(always, func(p *Pass, b *snapshot.Block) {
			for _, dead := range b.DeadPatterns {
				if dead.Untracked == "" {
					p.Report(dropDead(b, dead.Key), "%s pattern %q matches no file", dead.Key, dead.Pattern)
				}
			}
		}),
	}}
}

// ownershipGates look at whether each file that needs a block has one.
func ownershipGates() []Gate {
	return []Gate{{
		Code: "scope/no-reason", Level: op.LevelError, Guards: Define,
		Doc: "A partial audit does not say why it is partial.",
		Run: whole(func(p *Pass, _ *snapshot.Whole) {
			if p.Def.Scope != nil && p.Def.Scope.Reason == "" {
				p.Report(op.Do(op.Setup{}, "Give the scope with its reason.", "scope"), "the scope has no reason")
			}
		}),
	}, {
		Code: "scope/matches-nothing", Level: op.LevelError, Guards: Define,
		Doc: "A pattern of the scope matches no tracked file.",
		Run: whole(deadScope),
	}, {
		Code: CodeUnowned, Level: op.LevelError,
		Doc: "A file that is in scope and not excluded has no block.",
		Run: whole(func(p *Pass, w *snapshot.Whole) {
			if unowned := w.Unowned(); len(unowned) > 0 {
				p.Report(op.Do(op.PlanBlocks{}, "Have blocks proposed for the files that have none."),
					"%s no block: %s", plural.Of(len(unowned), "file has", "files have"), inert.Some(unowned))
			}
		}),
	}, {
		Code: "coverage/multiple-owners", Level: op.LevelWarning,
		Doc: "A file has several blocks.",
		Run: whole(func(p *Pass, w *snapshot.Whole) {
			shared := slices.DeleteFunc(slices.Clone(w.Included), func(path string) bool { return len(w.Owners()[path]) < 2 })
			if len(shared) > 0 {
				p.Report(redefine("Give each file one owner, and name it in the other blocks' ref_paths."),
					"%s several blocks: %s", plural.Of(len(shared), "file has", "files have"), inert.Some(shared))
			}
		}),
	}}
}

// extentGates look at whether a block's ground can be covered, by a sweep or by reading.
func extentGates() []Gate {
	return []Gate{{
		Code: "sweep/undeclared", Level: op.LevelError,
		Doc: "The acceptance criterion asks for every place of some kind, and the block declares no sweep.",
		Run: blocks(always, func(p *Pass, b *snapshot.Block) {
			if b.Manifest.Enumerates && len(b.Sweep) == 0 {
				p.Report(amend(op.BlockDefinition{ID: b.ID, Sweep: SweepArea(b.Paths)},
					"Declare the area to enumerate; widen it if the criterion reaches beyond the block."),
					"its acceptance criterion asks for every place of some kind, but it declares no sweep")
			}
		}),
	}, {
		Code: codeNoSweep, Level: op.LevelError,
		Doc: "A block that declares a sweep is past hunting, and has no script.",
		Run: blocks(not(op.Todo, op.Running), func(p *Pass, b *snapshot.Block) {
			if len(b.Sweep) > 0 && b.SweepScript == "" {
				fix := Verify(b)
				if !b.Status.IsHunted() {
					fix = Hunt(b)
				}
				p.Report(fix, "it declares a sweep, but no script enumerates it")
			}
		}),
	}, {
		Code: "blocks/grew-past-ceiling", Level: op.LevelWarning,
		Doc: "A block was within the ceiling when it was read, and is above it now.",
		Run: blocks(always, func(p *Pass, b *snapshot.Block) {
			if overCeiling(p.Def.Ceiling, b) && readWithin(p.Def.Ceiling, b) {
				p.Report(redefine("Split it before it is hunted again."), "it has grown to %d lines, past the ceiling of %d", b.Size, p.Def.Ceiling)
			}
		}),
	}, {
		Code: CodeTooBig, Level: op.LevelError, Guards: Advance,
		Doc: "A block of several files is above the ceiling, and was not read in parts.",
		Run: blocks(always, func(p *Pass, b *snapshot.Block) {
			if TooBig(p.Def.Ceiling, b) {
				fix := Hunt(b)
				fix.Why = "Split the block with define_blocks, or let several hunters share it. " + fix.Why
				p.Report(fix, "its %d lines are more than one agent reads well; the ceiling is %d", b.Size, p.Def.Ceiling)
			}
		}),
	}}
}

// SweepArea is the sweep that a block gets when none is given.
func SweepArea(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}

// TooBig reports whether a block is above the ceiling with nothing to excuse it.
func TooBig(ceiling int, b *snapshot.Block) bool {
	return overCeiling(ceiling, b) && !readWithin(ceiling, b)
}

// overCeiling reports whether the size gates apply to a block. They spare one
// that cannot be split, and one that was read in several lists.
func overCeiling(ceiling int, b *snapshot.Block) bool {
	return b.Readable() && b.Size > ceiling && len(b.Files) > 1 && !b.Sharded()
}

// readWithin reports whether the block was small enough when it was read. An
// assignment's list always is, so receipts for every line show it too.
func readWithin(ceiling int, b *snapshot.Block) bool {
	then, ok := b.Entry.ReadLines()
	return b.Assigned() || b.Status.IsHunted() && (ok && then <= ceiling || b.Read == b.Lines)
}

// living returns the patterns that are not dead. It returns none if only
// exclusions would be left, since those alone match everything else.
func living(patterns, dead []string) []string {
	rest := slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return slices.Contains(dead, p) })
	if !slices.ContainsFunc(rest, func(p string) bool { return !pathspec.Excludes(p) }) {
		return []string{}
	}
	return rest
}

const dropAdvice = "Drop the patterns that match nothing, or correct them."

// dropDead is one fix for all the dead patterns of a list: a fix for each would
// put the others back.
func dropDead(b *snapshot.Block, key string) op.Step {
	var dead []string
	for _, d := range b.DeadPatterns {
		if d.Untracked == "" {
			dead = append(dead, d.Pattern)
		}
	}
	if key == "ref_paths" {
		return amend(op.BlockDefinition{ID: b.ID, RefPaths: living(b.RefPaths, dead)}, dropAdvice)
	}
	// With no paths the block would stand for a live system.
	if rest := living(b.Paths, dead); len(rest) > 0 {
		return amend(op.BlockDefinition{ID: b.ID, Paths: rest}, dropAdvice)
	}
	return redefine("Point the block at where its files are now, or remove it. If they are gone and it has findings, give it empty paths.")
}

func deadScope(p *Pass, _ *snapshot.Whole) {
	scope := p.Def.Scope
	if scope == nil {
		return
	}
	dead := slices.DeleteFunc(slices.Clone(scope.Paths), func(pattern string) bool {
		set, err := pathspec.Compile([]string{pattern})
		return err != nil || len(set.Select(p.Tree.Paths())) > 0
	})
	fix := op.Do(op.Setup{}, "Correct the scope.", "scope")
	if rest := living(scope.Paths, dead); len(rest) > 0 {
		fix = op.Do(op.Setup{Scope: &op.Scope{Paths: rest, Reason: scope.Reason}}, dropAdvice)
	}
	for _, pattern := range dead {
		p.Report(fix, "scope pattern %q matches no tracked file", pattern)
	}
}
