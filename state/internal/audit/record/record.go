package record

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/internal/textfile"
	"github.com/finecomb/finecomb/state/op"
)

// Files reads and writes the record's files as text, in one transaction.
type Files struct {
	*store.Tx
	Memo *Memo
}

// Text returns a file's text, and whether the file exists. It refuses one that
// holds a merge conflict.
func (f Files) Text(path string) (string, bool, error) {
	file, ok, err := f.decode(path)
	if file.marked > 0 {
		return "", true, unmerged(path, file.marked)
	}
	return file.text, ok, err
}

// Unchecked is Text, conflict markers and all.
func (f Files) Unchecked(path string) (string, bool, error) {
	file, ok, err := f.decode(path)
	return file.text, ok, err
}

// decoded is a file's text, and the line of its first conflict marker or 0.
type decoded struct {
	text   string
	marked int
}

func (f Files) decode(path string) (file decoded, exists bool, err error) {
	data, err := f.ReadString(path)
	if errors.Is(err, fs.ErrNotExist) {
		return decoded{}, false, nil
	}
	if err != nil {
		return decoded{}, false, err
	}
	file, err = recall(f.memo().textSlot(path, len(data)), data, func() (decoded, error) {
		text, err := textfile.DecodeString(data)
		if err != nil {
			return decoded{}, Damage{Path: path, Cause: err.Error()}.Refusal()
		}
		return decoded{text, Marked(path, text)}, nil
	})
	return file, true, err
}

// SetText writes a file, unless it already reads the same.
func (f Files) SetText(path, text string) {
	if same, exists, err := f.Unchecked(path); exists && err == nil && same == text {
		return
	}
	old, _ := f.Read(path) // a new one has no line ends to keep
	if bytes.IndexByte(old, '\r') < 0 {
		f.WriteString(path, text)
		return
	}
	f.Write(path, textfile.Encode(text, old))
}

// appendText adds lines to a file, which begins with head if it is new.
func (f Files) appendText(path, head, lines string) error {
	text, _, err := f.Text(path)
	if err != nil {
		return err
	}
	text = cmp.Or(text, head)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	f.SetText(path, text+lines)
	return nil
}

// readObject returns what read makes of a file that is one JSON object, or nil
// if there is no such file. Calls share the result through slot.
func readObject[T any](f Files, path string, slot *atomic.Pointer[parsed[*T]], read func(*ojson.Object) (*T, error)) (*T, error) {
	text, ok, err := f.Text(path)
	if err != nil || !ok {
		return nil, err
	}
	return recall(slot, text, func() (*T, error) {
		o, syntax := ojson.Parse(text)
		if syntax != nil {
			return nil, Damage{path, syntax.Line, syntax.Cause}.Refusal()
		}
		value, err := read(o)
		if err != nil {
			return nil, misshapen(path, text, err)
		}
		return value, nil
	})
}

// Assignment reads one assignment.
func (f Files) Assignment(id string) (*assignment.Assignment, error) {
	if !assignment.ValidID(id) {
		return nil, assignment.Unknown(id)
	}
	raw, _ := f.ReadString(AssignmentPath(id)) // Text says what is wrong
	if a, ok := f.memo().endedAssignment(id, raw); ok {
		return a, nil
	}
	text, ok, err := f.Text(AssignmentPath(id))
	if err != nil {
		return nil, err
	}
	if !ok {
		return nil, assignment.Unknown(id)
	}
	a, err := assignment.Decode(id, text)
	if errors.Is(err, assignment.ErrNewerFormat) {
		return nil, op.Refuse(op.CodeFormat, op.Do(op.Check{}, "Upgrade finecomb, then check again.").By(op.Person),
			"%s: %v", AssignmentPath(id), err)
	}
	if err != nil {
		return nil, Damage{Path: AssignmentPath(id), Cause: decodingCause(text, err)}.Refusal()
	}
	f.memo().keepIfEnded(id, raw, a)
	return a, nil
}

// SaveAssignment writes one assignment.
func (f Files) SaveAssignment(a *assignment.Assignment) {
	// An earlier text that cannot be read has no keys to keep.
	previous, _, _ := f.Text(AssignmentPath(a.ID))
	f.SetText(AssignmentPath(a.ID), a.Encode(previous))
}

// A Record is an audit's files, read. Changes stay in memory until Save.
type Record struct {
	Files
	Def      *Definition
	State    *State
	Register *Rows
	// Assignments are ordered oldest first.
	Assignments []*assignment.Assignment
	Decisions   []op.Decision
	// Damage lists the rows and files that were left out, drafts aside.
	Damage []Damage

	name   func(string) string
	drafts map[string]*Rows
}

// Load reads the record. A broken definition or state, a file that is not text
// and a merge conflict are errors; other damage is listed, and hides nothing. name
// returns the path that git would use for one that a person typed.
func Load(files Files, name func(string) string) (*Record, error) {
	r, err := LoadShared(files, name)
	if err != nil {
		return nil, err
	}
	r.Register.unshare()
	return r, nil
}

// LoadShared is Load for a call that leaves the register alone. That spares a
// copy of every finding: other calls share them, so none may be changed.
func LoadShared(files Files, name func(string) string) (*Record, error) {
	r := &Record{Files: files, name: name, drafts: map[string]*Rows{}}
	for _, load := range []func() error{r.loadDefinition, r.loadRegister, r.loadState, r.loadDecisions, r.loadAssignments, r.merged} {
		if err := load(); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// LoadBlocks reads only the definition and the state. The Record must not be saved.
func LoadBlocks(files Files) (*Record, error) {
	r := &Record{Files: files}
	if err := r.loadDefinition(); err != nil {
		return nil, err
	}
	return r, r.loadState()
}

func (r *Record) loadDefinition() error {
	var err error
	r.Def, err = readObject(r.Files, DefinitionPath, &r.memo().definition, readDefinition)
	if err == nil && r.Def == nil {
		return op.Refuse(op.CodeNoAudit, op.Do(op.Setup{}, "Create the audit's record."),
			"no audit is set up here: %s does not exist", DefinitionPath)
	}
	return err
}

func (r *Record) loadRegister() error {
	text, exists, err := r.Text(RegisterPath)
	r.Register = r.memo().register(text)
	r.Register.tidyPaths(r.name)
	r.Register.Exists = exists
	r.Damage = slices.Clone(r.Register.Damage)
	return err
}

func (r *Record) loadState() error {
	stored, err := readObject(r.Files, StatePath, &r.memo().state, readState)
	if stored == nil {
		r.State = newState(r.Def.ReviewID)
		return err
	}
	r.State = stored.clone()
	return nil
}

// AssignmentIDs lists the assignments that have a file.
func (f Files) AssignmentIDs() ([]string, error) {
	names, err := f.List(AssignmentsDir)
	var ids []string
	for _, name := range names {
		if id, ok := strings.CutSuffix(name, ".json"); ok && assignment.ValidID(id) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

func (r *Record) loadAssignments() error {
	ids, err := r.AssignmentIDs()
	if err != nil {
		return err
	}
	read := make([]*assignment.Assignment, len(ids))
	errs := make([]error, len(ids))
	inParallel(len(ids), func(i int) { read[i], errs[i] = r.Files.Assignment(ids[i]) })
	for i, id := range ids {
		a := read[i]
		err := errs[i]
		if d, ok := damageOf(AssignmentPath(id), err); ok {
			r.Damage = append(r.Damage, d)
			continue
		}
		if err != nil {
			return err
		}
		r.Assignments = append(r.Assignments, a)
	}
	slices.SortStableFunc(r.Assignments, func(a, b *assignment.Assignment) int {
		return cmp.Or(cmp.Compare(a.Seq, b.Seq), a.Opened.Compare(b.Opened), cmp.Compare(a.Shard, b.Shard))
	})
	return nil
}

// Assignment returns a loaded assignment, or says why there is none.
func (r *Record) Assignment(id string) (*assignment.Assignment, error) {
	if i := slices.IndexFunc(r.Assignments, func(a *assignment.Assignment) bool { return a.ID == id }); i >= 0 {
		return r.Assignments[i], nil
	}
	return r.Files.Assignment(id)
}

// EnsureEntries gives each block its entry in the state.
func (r *Record) EnsureEntries() {
	for _, b := range r.Def.Blocks {
		r.State.Ensure(b.ID)
	}
}

// Redefine replaces the definition with an amended file, if that is valid.
func (r *Record) Redefine(file *ojson.Object) error {
	def, err := readDefinition(file)
	if err != nil {
		return err
	}
	if ojson.Line(file) != ojson.Line(r.Def.file) {
		r.SetText(DefinitionPath, ojson.Indented(file))
	}
	r.Def = def
	return nil
}

// Save hands the changed state, register and drafts to the transaction.
func (r *Record) Save(now time.Time) {
	if text, changed := r.State.text(Stamp(now)); changed {
		r.SetText(StatePath, text)
	}
	if !r.Register.Exists {
		r.SetText(RegisterPath, "")
		r.Register.Exists = true
	}
	r.saveRows(r.Register, "")
	r.SaveDrafts()
}

// SaveDrafts hands only the changed drafts to the transaction.
func (r *Record) SaveDrafts() {
	for _, draft := range r.drafts {
		r.saveRows(draft, "\n")
	}
}

func (r *Record) saveRows(rows *Rows, empty string) {
	if text := rows.text(); text != rows.stored || rows.rewrite {
		r.SetText(rows.Path, cmp.Or(text, empty))
		rows.stored = text
		rows.Exists = true
		rows.rewrite = false
	}
}
