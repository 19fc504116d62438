package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/op"
)

// A Definition is blocks.json, read. It does not change: see Record.Redefine.
type Definition struct {
	ReviewID, Project, Lang, CLI string
	Gates                        []string
	Exclusions                   []op.Exclusion
	// Scope is nil for a whole audit.
	Scope   *op.Scope
	Ceiling int
	// FixGate is empty when the gate is off.
	FixGate    op.Severity
	NamedFiles bool
	Blocks     []*Block

	// Excluded and InScope are the compiled patterns; InScope may be nil.
	Excluded, InScope *pathspec.Set

	byID map[string]*Block
	file *ojson.Object
	// Fingerprint is the same for definitions that say the same.
	Fingerprint func() string
}

// A Block is one block of the definition.
type Block struct {
	op.BlockDefinition
	// Owns, Refers and Sweeps are Paths, RefPaths and Sweep, compiled.
	Owns, Refers, Sweeps *pathspec.Set
}

// Block returns the block with this id, or nil.
func (d *Definition) Block(id string) *Block { return d.byID[id] }

// IDs returns the blocks' ids in execution order.
func (d *Definition) IDs() []string {
	ids := make([]string, len(d.Blocks))
	for i, b := range d.Blocks {
		ids[i] = b.ID
	}
	return ids
}

// File returns a copy of the file to amend.
func (d *Definition) File() *ojson.Object { return d.file.Clone() }

// Readable reports whether the block is covered by reading its files.
func (b *Block) Readable() bool { return len(b.Paths) > 0 && b.Proof == op.ProofRead }

func readDefinition(file *ojson.Object) (*Definition, error) {
	d := &Definition{
		file: file, byID: map[string]*Block{},
		Project: file.Text("project"), CLI: strings.TrimSpace(file.Text("cli")), Gates: file.Texts("gates"),
		Lang: "en", Ceiling: assignment.DefaultCeiling,
		NamedFiles: !file.Has("named_files") || file.Get("named_files").Bool(),
	}
	d.Fingerprint = sync.OnceValue(func() string {
		text, _ := file.MarshalJSON() // it cannot fail
		return string(text)
	})
	if gate := file.Text("gates"); strings.TrimSpace(gate) != "" {
		d.Gates = []string{gate}
	}
	if finding.Word(file.Text("lang")) == "ru" {
		d.Lang = "ru"
	}
	if n, ok := finding.Integer(file.Get("readable_lines")); ok && n > 0 {
		d.Ceiling = n
	}
	var err error
	d.ReviewID, err = required(file, "review_id")
	if err != nil {
		return nil, err
	}
	for _, read := range []func() error{d.readFixGate, d.readExclusions, d.readScope, d.readBlocks} {
		if err := read(); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *Definition) readFixGate() error {
	v := d.file.Get("fix_gate")
	switch word := finding.Word(v.Str); {
	case !v.Exists():
		d.FixGate = op.High
	case v.Type == gjson.Null, v.Type == gjson.False, word == "none", word == "off":
	case op.Known(op.Severity(word)):
		d.FixGate = op.Severity(word)
	default:
		return at("fix_gate", fmt.Errorf("fix_gate is %s, but must be a severity or \"none\"", v.Raw))
	}
	return nil
}

func (d *Definition) readExclusions() error {
	list := d.file.Get("exclusions")
	if list.Type != gjson.Null && !list.IsArray() {
		return at("exclusions", errors.New("exclusions must be a list of {pattern, reason}"))
	}
	var patterns []string
	for i, item := range list.Array() {
		e := ojson.From(item)
		pattern, err := required(e, "pattern")
		if err != nil {
			return at("exclusions", at(i, fmt.Errorf("exclusions[%d]: %w", i, err)))
		}
		patterns = append(patterns, slashed(pattern))
		d.Exclusions = append(d.Exclusions, op.Exclusion{Pattern: pattern, Reason: e.Text("reason")})
	}
	var err error
	d.Excluded, err = pathspec.Compile(patterns)
	if err != nil {
		return at("exclusions", fmt.Errorf("exclusions: %w", err))
	}
	return nil
}

func (d *Definition) readScope() error {
	if !d.file.Has("scope") {
		return nil
	}
	scope := ojson.From(d.file.Get("scope"))
	paths, set, err := patterns(scope, "paths")
	if err != nil {
		return at("scope", fmt.Errorf("scope: %w", err))
	}
	if len(paths) == 0 {
		return at("scope", errors.New("scope must be {paths, reason} with at least one path; leave it out for a whole audit"))
	}
	d.Scope = &op.Scope{Paths: paths, Reason: strings.TrimSpace(scope.Text("reason"))}
	d.InScope = set
	return nil
}

func (d *Definition) readBlocks() error {
	list := d.file.Get("blocks")
	if !list.IsArray() {
		return at("blocks", errors.New("blocks must be a list"))
	}
	items := list.Array()
	if len(items) > op.MaxBlocks {
		return at("blocks", fmt.Errorf("there are %d blocks, and the limit is %d", len(items), op.MaxBlocks))
	}
	for i, item := range items {
		b, err := readBlock(ojson.From(item))
		if err == nil && d.byID[b.ID] != nil {
			err = at("id", errors.New("its id is used twice"))
		}
		if err != nil {
			return at("blocks", at(i, fmt.Errorf("blocks[%d] (id %q): %w", i, item.Get("id").String(), err)))
		}
		d.Blocks = append(d.Blocks, b)
		d.byID[b.ID] = b
	}
	return nil
}

func readBlock(o *ojson.Object) (*Block, error) {
	b := new(Block)
	var errs [8]error
	b.ID, errs[0] = fileName(o, "id")
	b.Slug, errs[1] = fileName(o, "slug")
	b.Title, errs[2] = required(o, "title")
	b.Role, errs[3] = required(o, "role")
	b.Goal, errs[4] = required(o, "goal")
	b.Paths, b.Owns, errs[5] = patterns(o, "paths")
	b.RefPaths, b.Refers, errs[6] = patterns(o, "ref_paths")
	b.Sweep, b.Sweeps, errs[7] = patterns(o, "sweep")
	if i := slices.IndexFunc(errs[:], func(err error) bool { return err != nil }); i >= 0 {
		return nil, errs[i]
	}
	phase, ok := finding.Integer(o.Get("phase"))
	if !ok {
		return nil, at("phase", errors.New("phase must be a whole number"))
	}
	b.Phase = &phase
	b.Proof = op.ProofRead
	b.Risk = op.Severity(finding.Word(o.Get("risk").String()))
	if proof := o.Get("proof"); proof.Type != gjson.Null {
		b.Proof = op.Proof(finding.Word(proof.String()))
	}
	return b, nil
}

func required(o *ojson.Object, key string) (string, error) {
	if s := o.Text(key); strings.TrimSpace(s) != "" {
		return s, nil
	}
	return "", at(key, fmt.Errorf("%s must be a string that is not blank", key))
}

func fileName(o *ojson.Object, key string) (string, error) {
	s, err := required(o, key)
	if err == nil && (strings.ContainsAny(s, "/\\\x00\n\r\t") || s == "." || s == "..") {
		err = at(key, fmt.Errorf("%s %q cannot be part of a file name", key, s))
	}
	return s, err
}

func patterns(o *ojson.Object, key string) ([]string, *pathspec.Set, error) {
	v := o.Get(key)
	list := o.Texts(key)
	blank := slices.ContainsFunc(list, func(s string) bool { return strings.TrimSpace(s) == "" })
	if v.Type != gjson.Null && (!v.IsArray() || len(list) != len(v.Array()) || blank) {
		return nil, nil, at(key, fmt.Errorf("%s must be a list of strings that are not blank", key))
	}
	for i := range list {
		list[i] = slashed(list[i])
	}
	set, err := pathspec.Compile(list)
	if err != nil {
		return nil, nil, at(key, fmt.Errorf("%s: %w", key, err))
	}
	return list, set, nil
}

// slashed reads a Windows path in a pattern. A backslash escapes wildcards, so
// it is a separator only in a pattern that has one before an ordinary name, or
// at its end.
func slashed(pattern string) string {
	if !strings.HasPrefix(pattern, ":") {
		for i := range len(pattern) {
			if pattern[i] == '\\' && (i == 0 || pattern[i-1] != '\\') && strings.IndexAny(pattern[i+1:], `*?[]\{}`) != 0 {
				return strings.ReplaceAll(pattern, `\`, "/")
			}
		}
	}
	return pattern
}
