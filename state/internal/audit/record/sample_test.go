package record_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/ojson"
)

// sample returns a copy of a record that Finetooth wrote.
func sample(t *testing.T, name string) checkout {
	samples := os.Getenv("FINECOMB_SAMPLES")
	if samples == "" {
		t.Skip("FINECOMB_SAMPLES is not set")
	}
	c := checkout{t, t.TempDir()}
	c.check(os.CopyFS(c.root, os.DirFS(filepath.Join(samples, name))))
	if name == "finetooth-toy" {
		// It comes without a register, whose rows are those of its draft.
		c.check(os.WriteFile(c.path("findings.jsonl"), []byte(c.read("reports/H1-findings.jsonl")), 0o644))
	}
	return c
}

func TestSamplesAreRewrittenExactly(t *testing.T) {
	for _, name := range []string{"finetooth-toy", "finetooth-self"} {
		t.Run(name, func(t *testing.T) {
			c := sample(t, name)
			for _, file := range []string{"blocks.json", "state.json"} {
				c.holds(file, ojson.Indented(ojson.From(ojson.Raw(c.read(file)))))
			}
			changed := c.update(func(r *record.Record) {
				c.check(r.Intact())
				c.check(r.Redefine(r.Def.File()))
				_, err := r.Draft("H1")
				c.check(err)
				if entries, err := r.Journal(); err != nil || len(entries) != strings.Count(c.read("journal.md"), "\n- **") {
					t.Errorf("%d journal entries, %v", len(entries), err)
				}
				// Setting a key to its own value makes every row be written anew.
				for _, f := range r.Register.Findings() {
					f.SetFile(f.File)
				}
			})
			if changed != nil {
				t.Errorf("without a change, %v are written", changed)
			}

			rows := strings.Split(c.read("findings.jsonl"), "\n")
			rows[1] = strings.TrimSuffix(rows[1], "}") + `, "needs_person": true}`
			changed = c.update(func(r *record.Record) { r.Register.Findings()[1].SetNeedsPerson(true) })
			if c.holds("findings.jsonl", strings.Join(rows, "\n")); !slices.Equal(changed, []string{record.RegisterPath}) {
				t.Errorf("for one finding, %v are written", changed)
			}
		})
	}
}

func TestSampleDerivedFiles(t *testing.T) {
	c := sample(t, "finetooth-toy")
	c.update(func(r *record.Record) {
		old := c.read("findings.md")
		if c.holds("findings.md", r.FindingsMarkdown(old, recordedLine)); !r.FindingsFresh(old) {
			t.Error("findings.md is taken for stale")
		}
		c.holds("coverage.tsv", r.Def.CoverageTable(map[string][]string{
			"src/auth/guard.ts": {"H1"}, "src/auth/session.ts": {"H1"}, "src/billing/quota.ts": {"V1"}, "tests/guard.test.ts": {"H1"},
		}, 4, 4))
	})
}
