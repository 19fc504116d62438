package loop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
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
	dir    = ".finecomb/loops"
	format = 1
)

func folderOf(name string) string     { return dir + "/" + strings.ToLower(name) }
func headerPath(name string) string   { return folderOf(name) + "/loop.json" }
func findingsPath(name string) string { return folderOf(name) + "/findings.jsonl" }

// Holds reports whether a checkout has the record of a loop.
func Holds(root, name string) bool {
	name = strings.TrimSpace(name)
	_, err := os.Lstat(filepath.Join(root, headerPath(name)))
	return store.CheckName(name) == nil && err == nil
}

// Names lists a checkout's loops, in lower case.
func Names(root string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(root, dir)) // most checkouts have none
	for _, e := range entries {
		if Holds(root, e.Name()) {
			names = append(names, e.Name())
		}
	}
	return names
}

// generated returns the pathspecs of the loop's own files, which are no part of
// the code. They name each file, since the folder may hold others.
func (h *header) generated() []string {
	specs := []string{":(literal)" + headerPath(h.Name), ":(literal)" + findingsPath(h.Name), ":(literal)" + h.RecordDir + "/" + notesPage}
	for _, page := range []string{findingsPage("*"), triagePage, escalationsPage, fixesPage, receiptPage} {
		specs = append(specs, ":(glob)"+h.RecordDir+"/[0-9][0-9]*/"+page)
	}
	return specs
}

// Source is the record of a checkout's loops as a records.Source.
type Source struct{}

// Verdicts implements records.Source: the findings in this checkout that were ruled no defect.
func (Source) Verdicts(_ context.Context, in records.Checkout) []*finding.Finding {
	var retained []*finding.Finding
	for _, l := range readable(in) {
		i := slices.IndexFunc(l.Repos, func(r *repo) bool { return r.Path == "." })
		if i < 0 {
			continue
		}
		here := l.Repos[i].Name
		retained = append(retained, l.where(func(f *finding.Finding) bool { return f.Status == op.Rejected && f.Triage.Repo == here })...)
	}
	return retained
}

// Generated implements records.Source.
func (Source) Generated(in records.Checkout) []string {
	var specs []string
	for _, l := range readable(in) {
		specs = append(specs, l.generated()...)
	}
	return specs
}

// readable returns the checkout's loops that are not damaged.
func readable(in records.Checkout) []*loop {
	var loops []*loop
	for _, name := range Names(in.Repo.Root) {
		if l, err := (files{in.Tx}).load(name); err == nil {
			loops = append(loops, l)
		}
	}
	return loops
}

// checkRecordDir says why a folder cannot take a loop's pages.
func checkRecordDir(folder string) error {
	switch {
	case !fs.ValidPath(folder) || folder == ".":
		return errors.New("it must be a folder inside the repository")
	case strings.ContainsAny(folder, `*?[]{}\:`):
		return errors.New("it may hold no wildcard, bracket, backslash or colon")
	}
	return nil
}

// texts are a loop's two files.
type texts struct{ header, findings string }

// files reads and writes the record in one transaction.
type files struct{ *store.Tx }

func (f files) texts(name string) (t texts, err error) {
	t.header, err = recordfile.Read(f.Tx, headerPath(name))
	if err == nil {
		t.findings, err = recordfile.Read(f.Tx, findingsPath(name))
	}
	return t, err
}

// load returns a loop, which is blank if it has no record.
func (f files) load(name string) (*loop, error) {
	name = strings.TrimSpace(name)
	if err := store.CheckName(name); err != nil {
		return nil, op.Refuse(op.CodeArgumentInvalid,
			op.Do(op.StartLoop{}, "Choose a plain name, such as the feature's.", "name"), "%.80q cannot name a loop: %v", name, err)
	}
	l := &loop{header: header{Name: name}}
	var err error
	l.stored, err = f.texts(name)
	if err != nil || !f.Exists(headerPath(name)) && l.stored.findings == "" {
		return l, err
	}
	if err := recordfile.CheckFormat(headerPath(name), l.stored.header, format); err != nil {
		return nil, err
	}
	if err := l.readHeader(name); err != nil {
		return nil, recordfile.Damaged(headerPath(name), err)
	}
	l.findings, err = recordfile.Findings(findingsPath(name), l.stored.findings, func(row *finding.Finding) error {
		if row.ID == "" || !op.Known(row.Status) || row.Triage == nil {
			return fmt.Errorf("a finding needs an id, a triage and a status in %v", row.Status.Values())
		}
		return nil
	})
	return l, err
}

func (l *loop) readHeader(name string) error {
	if _, err := ojson.Parse(l.stored.header); err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(l.stored.header), &l.header); err != nil {
		return err
	}
	switch {
	case !strings.EqualFold(l.Name, name) || store.CheckName(l.Name) != nil:
		return fmt.Errorf("its loop %.80q is not its folder's name", l.Name)
	case len(l.Repos) == 0 || slices.ContainsFunc(l.Repos, func(r *repo) bool { return r == nil || store.CheckName(r.Name) != nil }):
		return errors.New("it needs repos, each with a plain name")
	case slices.ContainsFunc(l.Rounds, func(r *round) bool { return r == nil || slices.Contains(slices.Concat(r.Passes, r.Idle), nil) }) || len(l.ownRounds()) == 0:
		return errors.New("it needs rounds, from first_round on")
	case !op.Known(l.Preset):
		return fmt.Errorf("its preset must be one of %v", l.Preset.Values())
	}
	if err := checkRecordDir(l.RecordDir); err != nil {
		return fmt.Errorf("record_dir: %w", err)
	}
	return nil
}

// save writes a loop that was loaded in an earlier transaction, and returns its new texts.
func (f files) save(l *loop) (texts, error) {
	if now, err := f.texts(l.Name); err != nil {
		return now, err
	} else if now != l.stored {
		return now, op.Refuse(op.CodeBusy, op.Owner{Loop: l.Name}.Step(), "%s was edited during this call", folderOf(l.Name))
	}
	l.Format = format
	saved := texts{header: ojson.Indented(l.header)}
	if l.stored.header != "" {
		var old header
		_ = json.Unmarshal([]byte(l.stored.header), &old) // it was read once already
		saved.header = ojson.Rewrite(l.stored.header, old, l.header)
	}
	saved.findings = finding.Rows(l.findings)
	recordfile.Write(f.Tx, headerPath(l.Name), saved.header)
	recordfile.Write(f.Tx, findingsPath(l.Name), saved.findings)
	return saved, nil
}

// extend adds to a page. Nothing ever rewrites one.
func (f files) extend(file, text string) error {
	before, err := recordfile.Read(f.Tx, file)
	if before != "" {
		text = strings.TrimSuffix(before, "\n") + "\n\n" + text
	}
	recordfile.Write(f.Tx, file, text)
	return err
}

// freeNumber returns the number of a new round. It skips the folders that
// another tool or an earlier loop has left.
func (l *loop) freeNumber(root string) int {
	last := 0
	if l.exists() {
		last = l.current().Number
	}
	entries, _ := os.ReadDir(filepath.Join(root, l.RecordDir)) // there is none at first
	for _, e := range entries {
		var n int
		if _, err := fmt.Sscanf(e.Name(), "%d", &n); err == nil && e.Name() == path.Base(l.roundDir(n)) {
			last = max(last, n)
		}
	}
	return last + 1
}

func (l *loop) roundDir(number int) string { return fmt.Sprintf("%s/%02d", l.RecordDir, number) }
