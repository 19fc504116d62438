package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/op"
)

// Dir holds the runs' records, under the common git directory. It stands apart
// from the caches, which may be deleted at any time.
const Dir = "finecomb-runs"

// format is the version of a run's files.
const format = 1

func headerPath(id string) string   { return Dir + "/" + id + ".json" }
func detailPath(id string) string   { return Dir + "/" + id + "/detail.json" }
func findingsPath(id string) string { return Dir + "/" + id + "/findings.jsonl" }
func memoryPath(id string) string   { return Dir + "/" + id + "/memory.json" }
func outlinePath(id string) string  { return Dir + "/" + id + "/outline.json" }
func workDir(id string) string      { return Dir + "/" + id + "/assignments" }
func workPath(id string) string     { return workDir(IDOf(id)) + "/" + id + ".json" }

// files reads and writes the runs' records in one transaction.
type files struct {
	*store.Tx
	repo *gitrepo.Repo
}

// decode reads a JSON file. The error wraps fs.ErrNotExist if there is none.
func (f files) decode(path string, into any) error {
	data, err := f.Read(path)
	if errors.Is(err, fs.ErrPermission) {
		return Damaged(path, err)
	}
	if err != nil {
		return err
	}
	if n := gjson.GetBytes(data, "format").Int(); n > format {
		return Damaged(path, fmt.Errorf("it has format %d, and this version knows format %d: %w", n, format, assignment.ErrNewerFormat))
	}
	if err := json.Unmarshal(data, into); err != nil {
		return Damaged(path, err)
	}
	return nil
}

func (f files) encode(path string, value any) { f.Write(path, []byte(ojson.Indented(value))) }

func (f files) header(id string) (Header, error) {
	var h Header
	err := fs.ErrNotExist
	if IDOf(id) == id && id != "" {
		err = f.decode(headerPath(id), &h)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return h, op.Refuse(op.CodeRunUnknown, op.Do(op.Status{}, "See which runs are open."), "there is no run %q", id)
	}
	if err == nil && h.ID != id {
		err = Damaged(headerPath(id), errors.New("it is not the header of that run"))
	}
	if h.CheckoutName == f.repo.WorktreeName() {
		h.Checkout = f.repo.Root // its folder may have been renamed
	}
	return h, err
}

// headers returns every run that can be read, oldest first. It is for lists,
// which a damaged run must not stop; asking for that run says what is wrong.
func (f files) headers() ([]Header, error) {
	all, _, err := f.headersAndDamage()
	return all, err
}

// headersAndDamage is headers for those who may not overlook a run.
func (f files) headersAndDamage() (all []Header, damaged []damagedRun, err error) {
	names, err := f.List(Dir)
	for _, name := range names {
		id, isJSON := strings.CutSuffix(name, ".json")
		if !isJSON || id == "" || IDOf(id) != id {
			continue
		}
		if h, cause := f.header(id); cause == nil {
			all = append(all, h)
		} else {
			damaged = append(damaged, damagedRun{id: id, cause: cause})
		}
	}
	slices.SortFunc(all, func(a, b Header) int { return a.Seq - b.Seq })
	return all, damaged, err
}

// findings reads a run's findings. If some are lost, it returns the rest with the refusal.
func (f files) findings(id string) ([]*finding.Finding, error) {
	data, err := f.Read(findingsPath(id))
	if err != nil {
		return nil, Damaged(findingsPath(id), err)
	}
	var list []*finding.Finding
	for line := range strings.Lines(string(data)) {
		row, err := finding.Parse(strings.TrimSuffix(line, "\n"))
		if err != nil {
			return nil, Damaged(findingsPath(id), fmt.Errorf("line %d: %s", len(list)+1, err.Cause))
		}
		list = append(list, row)
	}
	h, _ := f.header(id) // a damaged header has no count, and is refused by those who need it
	if len(list) < h.Filed {
		return list, Damaged(findingsPath(id), fmt.Errorf("it has %d of %s", len(list), plural.Count(h.Filed, "finding")))
	}
	return list, nil
}

func (f files) assignment(id string) (*assignment.Assignment, error) {
	if !assignment.ValidID(id) || !f.Exists(workPath(id)) {
		return nil, assignment.Unknown(id)
	}
	data, err := f.Read(workPath(id))
	if err != nil {
		return nil, err
	}
	work, err := assignment.Decode(id, string(data))
	if err != nil {
		return nil, Damaged(workPath(id), err)
	}
	return work, nil
}

func (f files) saveAssignment(work *assignment.Assignment) {
	previous, _ := f.Read(workPath(work.ID)) // a new one has no keys to keep
	f.Write(workPath(work.ID), []byte(work.Encode(string(previous))))
}

func (f files) load(id string) (*Run, error) {
	h, err := f.header(id)
	if err != nil {
		return nil, err
	}
	r := &Run{Header: h}
	r.Findings, err = f.findings(id) // first, since their loss is the graver one to report
	if err != nil {
		return nil, err
	}
	r.Detail, err = f.detail(id)
	if err != nil {
		return nil, h.withOwnersWayOn(err)
	}
	return r, h.withOwnersWayOn(f.addAssignments(r))
}

func (f files) detail(id string) (Detail, error) {
	var d Detail
	err := f.decode(detailPath(id), &d)
	if errors.Is(err, fs.ErrNotExist) {
		return d, Damaged(detailPath(id), err)
	}
	return d, err
}

// assignmentIDs lists a run's assignments. It passes over other files, such as an editor's backups.
func (f files) assignmentIDs(run string) ([]string, error) {
	names, err := f.List(workDir(run))
	var ids []string
	for _, name := range names {
		id, isJSON := strings.CutSuffix(name, ".json")
		if isJSON && assignment.ValidID(id) && IDOf(id) == run {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// addAssignments loads those of a run's assignments that it lacks.
func (f files) addAssignments(r *Run) error {
	ids, err := f.assignmentIDs(r.ID)
	if err != nil {
		return err
	}
	if len(ids) < r.Assigned {
		// A lens whose reviewer is lost would pass for one that needed none.
		return Damaged(workDir(r.ID), fmt.Errorf("it has %d of %s", len(ids), plural.Count(r.Assigned, "assignment")))
	}
	for _, id := range ids {
		if slices.ContainsFunc(r.Assignments, func(w *assignment.Assignment) bool { return w.ID == id }) {
			continue
		}
		work, err := f.assignment(id)
		if err != nil {
			return err
		}
		r.Assignments = append(r.Assignments, work)
	}
	slices.SortFunc(r.Assignments, func(a, b *assignment.Assignment) int { return cmp.Or(a.Seq-b.Seq, a.Shard-b.Shard) })
	return nil
}

// recalledRuns bounds how far back earlier runs are looked for.
const recalledRuns = 30

// recent returns the latest finished runs that have no owner, oldest first.
func (f files) recent() ([]Header, error) {
	all, err := f.headers()
	all = slices.DeleteFunc(all, func(h Header) bool { return h.Owned() || !h.Finished() })
	return all[max(len(all)-recalledRuns, 0):], err
}

// save writes the whole run. The store leaves alone what has not changed.
func (f files) save(r *Run) {
	r.Format = format
	r.Assigned = len(r.Assignments)
	r.Fixing = slices.ContainsFunc(r.assignmentsWhere(isOpen), isFixer)
	r.Outlined = r.Phase == Open && !r.Fixing
	if r.Outlined {
		f.encode(outlinePath(r.ID), r.outline(nil))
	} else {
		f.Remove(outlinePath(r.ID))
	}
	f.encode(detailPath(r.ID), struct {
		Format int `json:"format"`
		Detail
	}{format, r.Detail})
	f.saveWork(r)
}

// saveWork writes a run's findings, the header that counts them, and the assignments that are loaded.
func (f files) saveWork(r *Run) {
	r.Filed = len(r.Findings)
	f.encode(headerPath(r.ID), r.Header)
	f.Write(findingsPath(r.ID), []byte(finding.Rows(r.Findings)))
	for _, work := range r.Assignments {
		f.saveAssignment(work)
	}
}

// WriteFile saves a JSON file of a workflow's own beside a run's record.
func (e *Engine) WriteFile(ctx context.Context, id, name string, value any) error {
	return e.update(ctx, func(f files) error {
		f.encode(Dir+"/"+id+"/"+name, value)
		return nil
	})
}

// ReadFile reads what WriteFile saved. The error wraps fs.ErrNotExist if there is no such file.
func (e *Engine) ReadFile(ctx context.Context, id, name string, into any) error {
	return e.view(ctx, func(f files) error { return f.decode(Dir+"/"+id+"/"+name, into) })
}
