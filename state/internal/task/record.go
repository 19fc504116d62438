package task

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/internal/recordfile"
	"github.com/finecomb/finecomb/state/internal/records"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/op"
)

const (
	dir    = ".finecomb/tasks"
	format = 1
)

// A task's files are named by its id and one of these.
const (
	headerFile    = ".json"
	reviewsFile   = ".reviews.jsonl"
	findingsFile  = ".findings.jsonl"
	decisionsFile = ".decisions.jsonl"
)

// Source is the record of a checkout's tasks as a records.Source.
type Source struct{}

// Generated implements records.Source.
func (Source) Generated(records.Checkout) []string {
	var paths []string
	for _, file := range []string{headerFile, reviewsFile, findingsFile, decisionsFile} {
		paths = append(paths, ":(glob)"+dir+"/*"+file)
	}
	return paths
}

func pathOf(id, file string) string { return dir + "/" + strings.ToLower(id) + file }

// A log is a file of rows that only grows. The text of the old ones is kept as it is.
type log[Row any] struct {
	rows []Row
	text string
}

func (l *log[Row]) add(row Row) {
	if l.text != "" && !strings.HasSuffix(l.text, "\n") {
		l.text += "\n"
	}
	l.rows = append(l.rows, row)
	l.text = l.text + ojson.Line(row) + "\n"
}

// read takes the rows of a file, each of which must pass check.
func (l *log[Row]) read(f files, path string, check func(Row) error) (err error) {
	l.text, err = recordfile.Read(f.Tx, path)
	if err != nil {
		return err
	}
	return recordfile.EachRow(path, l.text, func(line string) error {
		var row Row
		if err := decode(line, &row); err != nil {
			return err
		}
		l.rows = append(l.rows, row)
		return check(row)
	})
}

func decode(text string, into any) error {
	if _, err := ojson.Parse(text); err != nil {
		return errors.New(err.Cause)
	}
	return json.Unmarshal([]byte(text), into)
}

// files reads and writes the record in one transaction.
type files struct{ *store.Tx }

// ids lists the tasks, in lower case. One that has reviews counts even if its header is lost.
func (f files) ids() ([]string, error) {
	names, err := f.List(dir)
	var ids []string
	for _, name := range names {
		for _, file := range []string{headerFile, reviewsFile} {
			if id, ok := strings.CutSuffix(name, file); ok && store.CheckName(id) == nil && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids, err
}

// load refuses a record that it cannot read whole: a row left out could be the one that blocks.
func (f files) load(id string) (*task, error) {
	id = strings.TrimSpace(id)
	if err := store.CheckName(id); err != nil {
		return nil, op.Refuse(op.CodeArgumentInvalid,
			op.Do(op.RequireReviews{}, "Choose a plain id, such as 42 or PAY-7.", "task"), "task %.80q cannot be an id: %v", id, err)
	}
	t := &task{header: header{ID: id}}
	if err := f.loadHeader(t); err != nil {
		return nil, err
	}
	var err error
	t.findings, err = f.findings(id)
	if err != nil {
		return nil, err
	}
	recorded := setOf(finding.IDs(t.findings))
	return t, cmp.Or(
		t.reviews.read(f, pathOf(id, reviewsFile), func(r review) error { return checkReview(r, recorded) }),
		t.decisions.read(f, pathOf(id, decisionsFile), func(op.TaskDecision) error { return nil }),
	)
}

func (f files) loadHeader(t *task) error {
	id := t.ID
	path := pathOf(t.ID, headerFile)
	text, err := recordfile.Read(f.Tx, path)
	if err != nil || !f.Exists(path) && !f.Exists(pathOf(id, reviewsFile)) {
		return err
	}
	if !f.Exists(path) {
		return recordfile.Damaged(path, errors.New("it is missing, though the task has reviews"))
	}
	stored, syntax := ojson.Parse(text)
	if syntax != nil {
		return recordfile.Damaged(path, syntax)
	}
	if err := recordfile.CheckFormat(path, text, format); err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), &t.header); err != nil {
		return recordfile.Damaged(path, err)
	}
	if !strings.EqualFold(t.ID, id) || store.CheckName(t.ID) != nil {
		return recordfile.Damaged(path, fmt.Errorf("its task %.80q is not its file name", t.ID))
	}
	t.stored = stored
	return nil
}

func checkReview(r review, recorded map[string]bool) error {
	if r.Type == "" || r.Round < 1 || !op.Known(r.Severity) {
		return fmt.Errorf("a review needs a review_type, a round from 1 and a severity in %v", r.Severity.Values())
	}
	if i := slices.IndexFunc(r.Findings, func(id string) bool { return !recorded[id] }); i >= 0 {
		return fmt.Errorf("its finding %.80q is not among the task's findings", r.Findings[i])
	}
	return nil
}

func (f files) findings(id string) (list []*finding.Finding, err error) {
	text, err := recordfile.Read(f.Tx, pathOf(id, findingsFile))
	if err != nil {
		return nil, err
	}
	return recordfile.Findings(pathOf(id, findingsFile), text, func(row *finding.Finding) error {
		if row.ID == "" || !op.Known(row.Status) || !op.Known(row.Severity) || len(row.Reviewers) == 0 {
			return fmt.Errorf("a finding needs an id, reviewers, a status in %v and a severity in %v", row.Status.Values(), row.Severity.Values())
		}
		return nil
	})
}

func (f files) save(t *task) {
	f.saveHeader(t)
	recordfile.Write(f.Tx, pathOf(t.ID, reviewsFile), t.reviews.text)
	recordfile.Write(f.Tx, pathOf(t.ID, decisionsFile), t.decisions.text)
	recordfile.Write(f.Tx, pathOf(t.ID, findingsFile), finding.Rows(t.findings))
}

// saveHeader keeps the keys that this version does not know, and the order of all.
func (f files) saveHeader(t *task) {
	t.Format = format
	t.stored = cmp.Or(t.stored, new(ojson.Object))
	var before header
	_ = json.Unmarshal([]byte(ojson.Line(t.stored)), &before) // it was read once already
	was := ojson.From(ojson.Raw(ojson.Line(before)))
	now := ojson.From(ojson.Raw(ojson.Line(t.header)))
	if ojson.Line(was) == ojson.Line(now) {
		return
	}
	for key := range was.All {
		if !now.Has(key) {
			t.stored.Delete(key)
		}
	}
	for key, value := range now.All {
		t.stored.Set(key, value)
	}
	recordfile.Write(f.Tx, pathOf(t.ID, headerFile), ojson.Indented(t.stored))
}

// Verdicts implements records.Source: the findings that were ruled no defect, or were put off.
func (Source) Verdicts(_ context.Context, in records.Checkout) []*finding.Finding {
	ids, _ := files{in.Tx}.ids()
	var list []*finding.Finding
	for _, id := range ids {
		rows, _ := files{in.Tx}.findings(id)
		list = append(list, finding.Filter(rows, func(f *finding.Finding) bool { return f.Status == op.Rejected || f.Status == op.Deferred })...)
	}
	return list
}
