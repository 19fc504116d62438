// Package gate holds the rules of an audit. A gate is a pure function of a
// snapshot, with a stable code, a level and the step that fixes it. check runs
// them all, and a write is refused by those that guard it.
package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// A Write is a set of kinds of change that gates can refuse.
type Write uint

// The kinds of change.
const (
	// Move is any change of a block's entry; Start, Advance and Close are moves
	// to running, to hunted or beyond, and to closed.
	Move Write = 1 << iota
	Start
	Advance
	Close
	// Assign hands a block to any role but plan.
	Assign
	Manifest
	Define
	// File adds a finding; Edit changes one.
	File
	Edit
)

// A Gate is one rule.
type Gate struct {
	Code  string
	Level op.Level
	// Doc says when it fires.
	Doc string
	// Guards are the writes that it refuses.
	Guards Write
	Run    func(*Pass)
}

// All returns every gate of check, in the order of evaluation.
func All() []Gate {
	return slices.Concat(recordGates(), stateGates(), manifestGates(), reportGates(), rowGates(), outcomeGates(),
		anchorGates(), definitionGates(), ownershipGates(), extentGates(), printGates(), classGates(), workGates(), upkeepGates())
}

// A Problem is a gate's report, and what it is about.
type Problem struct {
	op.Problem
	// Block is empty for a problem of the whole audit.
	Block   string
	Finding *finding.Finding
	// Detail is the message without its subject.
	Detail string
}

// Problems are in the order of their gates.
type Problems []Problem

// A Pass is one gate looking at one snapshot.
type Pass struct {
	*snapshot.Snapshot
	gate     *Gate
	block    string
	finding  *finding.Finding
	problems Problems
	// until is the first moment at which the clock alone could change a problem.
	until time.Time
}

// Check runs every gate.
func Check(s *snapshot.Snapshot) Problems { return run(s, All()).problems }

// CheckUntil is Check, and also says until when the same snapshot has the same problems.
func CheckUntil(s *snapshot.Snapshot) (Problems, time.Time) {
	p := run(s, All())
	return p.problems, p.until
}

// Guard runs the gates that guard any of the writes, and returns their errors.
func Guard(s *snapshot.Snapshot, w Write) Problems {
	gates := slices.DeleteFunc(append(All(), fixGate()), func(g Gate) bool { return g.Guards&w == 0 })
	return run(s, gates).problems.Errors()
}

func run(s *snapshot.Snapshot, gates []Gate) *Pass {
	p := &Pass{Snapshot: s, until: s.Now.Add(day)}
	for i := range gates {
		p.gate = &gates[i]
		p.block = ""
		p.finding = nil
		gates[i].Run(p)
	}
	return p
}

// age returns the time since a moment. It is a gate's only way to the clock,
// and a gate may compare it with whole days only.
func (p *Pass) age(since time.Time) time.Duration {
	age := p.Now.Sub(since)
	if turn := p.Now.Add((day - age%day) % day); turn.Before(p.until) {
		p.until = turn
	}
	return age
}

// Report notes a problem at the gate's level.
func (p *Pass) Report(fix op.Step, format string, args ...any) {
	p.ReportIf(true, fix, format, args...)
}

// ReportIf notes a problem at the gate's level if strict, and else as a warning.
func (p *Pass) ReportIf(strict bool, fix op.Step, format string, args ...any) {
	level := p.gate.Level
	if !strict {
		level = op.LevelWarning
	}
	detail := fmt.Sprintf(format, args...)
	message := detail
	if p.finding != nil {
		message = "finding " + name(p.finding) + ": " + message
	} else if p.block != "" {
		message = "block " + p.block + ": " + message
	}
	p.problems = append(p.problems,
		Problem{op.Problem{Code: p.gate.Code, Level: level, Message: message, Fix: fix}, p.block, p.finding, detail})
}

func name(f *finding.Finding) string {
	if f.ID != "" {
		return inert.Name(f.ID)
	}
	return fmt.Sprintf("without an id (%q)", inert.Clip(f.Claim, 40))
}

// Filter returns the problems that keep accepts.
func (ps Problems) Filter(keep func(Problem) bool) Problems {
	return slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool { return !keep(p) })
}

// Errors returns the problems that are not warnings.
func (ps Problems) Errors() Problems {
	return ps.Filter(func(p Problem) bool { return p.Level == op.LevelError })
}

// Since returns the problems that were not there before: a write is not
// refused for what it leaves as it found it.
func (ps Problems) Since(before Problems) Problems {
	type key struct{ code, message string }
	old := map[key]bool{}
	for _, p := range before {
		old[key{p.Code, p.Message}] = true
	}
	return ps.Filter(func(p Problem) bool { return !old[key{p.Code, p.Message}] })
}

// Refuse returns the problems as a refusal, or nil if there are none.
func (ps Problems) Refuse() error {
	if len(ps) == 0 {
		return nil
	}
	refused := new(op.RefusedError)
	for _, p := range ps {
		refused.Refusals = append(refused.Refusals, op.Refusal{Code: p.Code, Message: p.Message, Fix: p.Fix})
	}
	return refused
}

// WithFix returns the problems with another fix: for a refused write, the way
// out is to send it again, corrected.
func (ps Problems) WithFix(fix func(Problem) op.Step) Problems {
	ps = slices.Clone(ps)
	for i := range ps {
		ps[i].Fix = fix(ps[i])
	}
	return ps
}

// blocks runs a rule on each block whose status applies accepts.
func blocks(applies func(op.BlockStatus) bool, rule func(*Pass, *snapshot.Block)) func(*Pass) {
	return func(p *Pass) {
		for _, b := range p.Blocks {
			if applies(b.Status) {
				p.block = b.ID
				rule(p, b)
			}
		}
	}
}

// findings runs a rule on each finding whose status applies accepts.
func findings(applies func(op.FindingStatus) bool, rule func(*Pass, *finding.Finding)) func(*Pass) {
	return func(p *Pass) {
		for _, f := range p.Findings {
			if applies(f.Status) {
				p.block = f.Block
				p.finding = f
				rule(p, f)
			}
		}
	}
}

// whole runs a rule if the snapshot is of the whole audit.
func whole(rule func(*Pass, *snapshot.Whole)) func(*Pass) {
	return func(p *Pass) {
		if p.Whole != nil {
			rule(p, p.Whole)
		}
	}
}

func always[S any](S) bool { return true }

func is[S comparable](statuses ...S) func(S) bool {
	return func(s S) bool { return slices.Contains(statuses, s) }
}

func not[S comparable](statuses ...S) func(S) bool {
	return func(s S) bool { return !slices.Contains(statuses, s) }
}
