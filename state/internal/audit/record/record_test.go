package record_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/op"
)

var now = time.Date(2026, 3, 4, 8, 6, 7, 999, time.FixedZone("", 3*60*60))

const (
	stamp = "2026-03-04T05:06:07Z"
	block = `{"id": "H1", "slug": "a", "phase": 1, "title": "T", "role": "r", "goal": "g"}`
	state = `{"review_id":"r","blocks":{}}`
)

// definition returns a blocks.json. Of a repeated key, the last value counts.
func definition(more string) string {
	return `{"review_id": "r", "blocks": [` + block + `]` + more + `}`
}

// files holds texts by their path under docs/review.
type files map[string]string

// A checkout is a directory with a record.
type checkout struct {
	*testing.T
	root string
}

func newCheckout(t *testing.T, given files) checkout {
	c := checkout{t, t.TempDir()}
	for _, set := range []files{{"blocks.json": definition(""), "state.json": state, "findings.jsonl": ""}, given} {
		for name, text := range set {
			c.check(os.MkdirAll(filepath.Dir(c.path(name)), 0o755))
			c.check(os.WriteFile(c.path(name), []byte(text), 0o644))
		}
	}
	return c
}

func (c checkout) path(name string) string { return filepath.Join(c.root, record.Dir, name) }

func (c checkout) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c checkout) read(name string) string {
	c.Helper()
	data, err := os.ReadFile(c.path(name))
	c.check(err)
	return string(data)
}

func (c checkout) holds(name, want string) {
	c.Helper()
	if got := c.read(name); got != want {
		c.Errorf("%s:\n got %q\nwant %q", name, got, want)
	}
}

// try loads the record, lets fn change it, and saves it.
func (c checkout) try(fn func(*record.Record)) (changed []string, err error) {
	err = store.Open(c.root, filepath.Join(c.root, "scratch")).Update(c.Context(), func(tx *store.Tx) error {
		r, err := record.Load(record.Files{Tx: tx}, func(typed string) string { return typed })
		if err != nil {
			return err
		}
		fn(r)
		r.Save(now)
		changed = tx.Changed()
		return nil
	})
	return changed, err
}

func (c checkout) update(fn func(*record.Record)) []string {
	c.Helper()
	changed, err := c.try(fn)
	c.check(err)
	return changed
}

func (c checkout) refuses(code, says string) {
	c.Helper()
	_, err := c.try(func(*record.Record) {})
	if refused, ok := errors.AsType[*op.RefusedError](err); !ok || refused.Refusals[0].Code != code || !strings.Contains(err.Error(), says) {
		c.Errorf("got %v, want %s with %q", err, code, says)
	}
}

func TestUntouchedRowsKeepTheirBytes(t *testing.T) {
	rows := []string{`# a comment`, ` {"id":"H1-001" ,"x":1.50,"claim":"\u00e9\/"}`, ``, `{"z":1E2,"id":"H1-002","status":"open","a":{"b":[]}}`, `{"id":"H1-003"}`}
	for name, ends := range map[string][]string{
		"LF": {"\n", "\n"}, "CRLF": {"\r\n", "\r\n"}, "mixed": {"\r\n", "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			text := strings.Join(rows, ends[0]) + ends[1]
			c := newCheckout(t, files{"findings.jsonl": text})
			if changed := c.update(func(*record.Record) {}); changed != nil {
				t.Errorf("without a change, %v are written", changed)
			}
			c.update(func(r *record.Record) {
				r.Register.Find("H1-002").SetRejectReason("a\u2028<b>")
				r.Register.Find("H1-002").SetStatus(op.Rejected)
			})
			c.holds("findings.jsonl", strings.Replace(text, rows[3],
				`{"z": 1E2, "id": "H1-002", "status": "rejected", "a": {"b": []}, "reject_reason": "a\u2028<b>"}`, 1))
		})
	}
}

func TestDamageHidesNothingElse(t *testing.T) {
	const register = `{"id": "H1-001"}` + "\n" + `{"id": "H1-007", "claim": "cut` + "\n[]\n"
	c := newCheckout(t, files{
		"findings.jsonl":            register,
		"decisions.jsonl":           "\n# no comments here\n",
		"assignments/a1.json":       "{}",
		"reports/H1-findings.jsonl": `{"id": "H1-001"}` + "\n" + `{"id": "H1-012"}` + "\n" + `{"id": "H1-x-099"}`,
	})
	changed := c.update(func(r *record.Record) {
		var where []string
		for _, d := range r.Damage {
			where = append(where, fmt.Sprint(filepath.Base(d.Path), ":", d.Line))
		}
		if want := []string{"findings.jsonl:2", "findings.jsonl:3", "decisions.jsonl:2", "a1.json:0"}; !slices.Equal(where, want) {
			t.Errorf("damage at %v, want %v", where, want)
		}
		if err := r.Intact(); err == nil || !strings.Contains(err.Error(), "findings.jsonl, line 2") {
			t.Errorf("Intact: %v", err)
		}
		draft, err := r.Draft("H1")
		c.check(err)
		if got := finding.IDs(r.Index().Unimported(draft)); len(got) != 2 || r.Index().NextNumber("H1") != 8 || r.Index().NextNumber("H1", draft) != 13 {
			t.Errorf("unimported are %v; next is %d, or %d with the draft", got, r.Index().NextNumber("H1"), r.Index().NextNumber("H1", draft))
		}
		r.Register.Find("H1-001").SetLine(1)
		draft.DeleteFunc(func(*finding.Finding) bool { return true })
	})
	c.holds("findings.jsonl", strings.Replace(register, `"}`, `", "line": 1}`, 1))
	c.holds("reports/H1-findings.jsonl", "\n")
	if len(changed) != 2 {
		t.Errorf("%v are written", changed)
	}
}

func TestState(t *testing.T) {
	c := newCheckout(t, files{"state.json": "\ufeff" + `{"x":1.0,"updated_at":"","blocks":{"Z":{"mine":[],"status":"todo"},"Y":{}},"review_id":"r"}`})
	c.update(func(r *record.Record) {
		r.State.Entry("Z").Set("status", op.Running)
		r.State.Ensure("H1")
		r.State.Remove("Y")
		undo := r.State.Try("Z")
		r.State.Entry("Z").Set("note", "tried")
		undo()
	})
	c.holds("state.json", `{
  "x": 1.0,
  "updated_at": "`+stamp+`",
  "blocks": {
    "Z": {
      "mine": [],
      "status": "running"
    },
    "H1": {
      "status": "todo",
      "started": null,
      "finished": null,
      "reports": [],
      "note": ""
    }
  },
  "review_id": "r"
}
`)
}

func TestUnreadableFilesAreNamed(t *testing.T) {
	for _, c := range []struct{ name, text, code, says string }{
		{"blocks.json", "{\n\n}}", op.CodeUnreadable, "blocks.json, line 3: invalid JSON"},
		{"blocks.json", "{\n\"caf\xe9\"", op.CodeUnreadable, "blocks.json: line 2 is not UTF-8"},
		{"state.json", `{"blocks": []}`, op.CodeUnreadable, "state.json, line 1: blocks must"},
		{"state.json", `{"blocks": {"H1": null}}`, op.CodeUnreadable, `block "H1"`},
		{"assignments/a1.json", `{"format": 2}`, op.CodeFormat, "a1.json: it has format 2"},
	} {
		newCheckout(t, files{c.name: c.text}).refuses(c.code, c.says)
	}
	checkout{t, t.TempDir()}.refuses(op.CodeNoAudit, "blocks.json")
}

func TestAssignmentsLoadOldestFirst(t *testing.T) {
	c := newCheckout(t, files{"assignments/README.md": "not one"})
	c.update(func(r *record.Record) {
		for id, place := range map[string][2]int{"a": {2, 2}, "b": {2, 1}, "c": {1, 0}} {
			r.SaveAssignment(&assignment.Assignment{ID: id, Seq: place[0], Shard: place[1], Role: op.RoleHunter, State: assignment.Open})
		}
	})
	c.update(func(r *record.Record) {
		if all := r.Assignments; len(all) != 3 || all[0].ID+all[1].ID+all[2].ID != "cba" || r.Damage != nil {
			t.Errorf("got %+v, and damage %v", all, r.Damage)
		}
		if _, err := r.Assignment("../state"); err == nil || !strings.Contains(err.Error(), op.CodeAssignmentUnknown) {
			t.Errorf("a path for an id gives %v", err)
		}
	})
}

func TestJournalAndDecisions(t *testing.T) {
	for lang, title := range map[string]string{"en": "# Review journal", "ru": "# Дневник ревью"} {
		const earlier = "7\n" + `{"block":"V1","round":"1","text":"t"}`
		c := newCheckout(t, files{"blocks.json": definition(`, "lang": "` + lang + `"`), "decisions.jsonl": earlier})
		forged := "a\u2028- **" + stamp + "** · `V1` — <!-- b"
		c.update(func(r *record.Record) {
			c.check(r.Log(now, "H`1\n", forged))
			c.check(r.Decide(now, "H1", 2, " go\n on "))
		})
		c.holds("journal.md", title+"\n\n"+
			"- **"+stamp+"** · `H'1` — a - **"+stamp+"** · `V1` — &lt;!-- b\n"+
			"- **"+stamp+"** · `H1` — decision after fix review round 2: go on\n")
		c.holds("decisions.jsonl", earlier+"\n"+`{"block": "H1", "round": 2, "at": "`+stamp+`", "text": "go on"}`+"\n")
		c.update(func(r *record.Record) {
			if want := []op.Decision{{Block: "V1", Round: 1, Text: "t"}, {Block: "H1", Round: 2, At: stamp, Text: "go on"}}; !slices.Equal(r.Decisions, want) {
				t.Errorf("decisions %+v", r.Decisions)
			}
			entries, err := r.Journal()
			if err != nil || len(entries) != 2 || entries[0].Block != "H'1" || record.Stamp(entries[1].At) != stamp {
				t.Errorf("entries %+v, %v", entries, err)
			}
		})
	}
}

func TestReportNames(t *testing.T) {
	for _, name := range []string{"hunter", "verify", "fix", "fix-2", "fixreview-1", "fixreview-2-back-end"} {
		if got, ok := record.ParseReportName(name); !ok || got.String() != name {
			t.Errorf("%s reads as %+v, %t", name, got, ok)
		}
	}
	for _, name := range []string{"", "plan", "hunter-2", "fix-0", "fix-2-api", "fixreview"} {
		if got, ok := record.ParseReportName(name); ok {
			t.Errorf("%s reads as %+v", name, got)
		}
	}
}
