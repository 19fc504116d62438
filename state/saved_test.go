package state_test

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

func savedUTF16(text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = binary.LittleEndian.AppendUint16(data, unit)
	}
	return string(data)
}

// savedForms are the ways in which editors and shells save a text.
func savedForms() map[string]func(string) string {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	return map[string]func(string) string{
		"BOM":                   func(text string) string { return "\ufeff" + text },
		"CRLF":                  crlf,
		"UTF-16":                func(text string) string { return savedUTF16(crlf(text)) },
		"no final newline":      func(text string) string { return strings.TrimRight(text, "\n") },
		"blank lines":           strings.NewReplacer("}\n", "}\n\n \n").Replace,
		"one-space indentation": strings.NewReplacer("\n      ", "\n   ", "\n    ", "\n  ", "\n  ", "\n ").Replace,
	}
}

// newSavedShop has a file of every kind: H1 is hunted through an assignment, and H2 by hand.
func newSavedShop(t *testing.T) *shop {
	t.Helper()
	s := newSharedShop(t)
	s.work("H1", "src/a.go")
	s.Write("docs/review/blocks/H2-lib.md", s.Read("docs/review/blocks/H1-src.md"))
	s.Write("docs/review/reports/H2-lib.hunter.md", "# Hunt\n\nRead lib/b.go.\n\n- H2.1 — refuted: amounts are unsigned\n\n## Coverage limits\nNothing was run.\n")
	s.ok(s.w.SetStatus(t.Context(), op.SetStatus{Block: "H2", Status: op.Hunted}))
	s.Write("docs/review/prompts/verify.md", "# Проверка {{BLOCK_ID}}.\n\n{{INVARIANTS}}\n")
	s.Write("docs/review/reports/H3-findings.jsonl", shopRow(7, "")+"\n"+shopRow(8, "")+"\n")
	s.Commit("record")
	return s
}

// reading is all that the record says, ten days on.
func (s *shop) reading() string {
	s.t.Helper()
	var text strings.Builder
	add := func(res any, err error) {
		s.t.Helper()
		s.ok(res, err)
		data, err := op.Marshal(res)
		s.ok(data, err)
		fmt.Fprintf(&text, "%s\n", data)
	}
	ctx := s.t.Context()
	w, err := state.Open(ctx, s.Dir, state.Options{
		Now: func() time.Time { return time.Date(2026, 10, 4, 18, 0, 0, 0, time.UTC) },
		Brief: func(b op.Brief) (string, error) {
			add([]any{strings.TrimSpace(b.Template), strings.TrimSpace(b.Invariants), b.Gates, b.Decisions}, nil)
			return "Review.", nil
		},
	})
	s.ok(w, err)
	add(w.Check(ctx, op.Check{}))
	add(w.Coverage(ctx, op.Coverage{}))
	add(w.ListFindings(ctx, op.ListFindings{}))
	add(w.ListFindings(ctx, op.ListFindings{File: "src/a.go"}))
	add(w.Hypotheses(ctx, op.Hypotheses{Block: "H2"}))
	add(w.ImportDraft(ctx, op.ImportDraft{Block: "H3", DryRun: true}))
	s.ok(w.PromptForRole(ctx, op.PromptForRole{Role: op.RoleVerify, Block: "H1", Preview: true}))
	return text.String()
}

func TestSavedFilesReadAsCleanOnes(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newSavedShop(t)
	want := s.reading()
	s.says(want, `"ok":true`, "Проверка", "refuted", "H3-002")
	for name, save := range savedForms() {
		for path := range strings.SplitSeq(s.Git("ls-files", "docs"), "\n") {
			// Finetooth compares this one character for character.
			if name != "no final newline" || path != "docs/review/findings.md" {
				s.Write(path, save(s.Read(path)))
			}
		}
		s.same(name, s.reading(), want)
		s.Git("checkout", "--", "docs")
	}
}

func TestSavedValuesReadAsCleanOnes(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newSavedShop(t)
	s.replace(shopBlocks, `"gates": []`, `"gates": ["go test"]`)
	s.Commit("gates")
	want := s.reading()
	const draft = "docs/review/reports/H3-findings.jsonl"
	for _, edit := range [][3]string{
		{draft, `"high"`, `" High "`},
		{draft, `"line": 7`, `"line": "7"`},
		{draft, `src/a.go`, `.\\src\\a.go`},
		{draft, "}\n", "}\n\ufeff"},
		{shopRegister, `"high"`, `" High "`},
		{shopRegister, `src/a.go`, `./src/a.go`},
		{shopRegister, `src/a.go`, `src\\a.go`},
		{shopRegister, `Z", "region_sha": "` + s.column(shopRegister, "region_sha")[2], `.000+00:00", "region_sha": "` + s.column(shopRegister, "region_sha")[2]},
		{shopBlocks, `"lib"` + "\n", `".\\lib"` + "\n"},
		{shopBlocks, `"lib"` + "\n", `"lib\\"` + "\n"},
		{shopBlocks, `["go test"]`, `"go test"`},
		{shopState, `"hunted"`, `"Hunted "`},
		{shopState, `docs/review/reports/H1`, `.\\docs\\review\\reports\\H1`},
		{"docs/review/decisions.jsonl", `"round": 0`, `"round": "0"`},
	} {
		s.replace(edit[0], edit[1], edit[2])
		s.same(edit[2], s.reading(), want)
		s.Git("checkout", "--", "docs")
	}
}

func TestSavedPathSurvivesUntilItsRowChanges(t *testing.T) {
	t.Parallel()
	s := newSharedShop(t)
	s.replace(shopRegister, `src/a.go`, `./src/a.go`)
	s.replace("docs/review/findings.md", `src/a.go`, `./src/a.go`) // as Finetooth renders it
	s.consistent()
	s.set(op.SetFinding{Severity: op.Low}, "H2-001")
	s.same("files", s.column(shopRegister, "file"), "[./src/a.go lib/b.go]")
	s.set(op.SetFinding{Severity: op.Low}, "H1-001")
	s.same("files", s.column(shopRegister, "file"), "[src/a.go lib/b.go]")
}

func TestSavedBackslashMayBePartOfAName(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("no name holds a backslash here")
	}
	s := newShop(t)
	s.Write(`src/a\b.go`, "one\n")
	s.Commit("odd name")
	s.imports(op.ImportDraft{Text: strings.Replace(shopRow(1, ""), "a.go", `a\\b.go`, 1)}, "H1-001")
	s.same("file", s.column(shopRegister, "file"), `[src/a\b.go]`)
	s.consistent()
}

func TestSavedFaultsNameFileLineAndCause(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newSavedShop(t)
	assignment := s.Git("ls-files", "docs/review/assignments")
	for _, c := range []struct{ path, from, to, cause string }{
		{shopBlocks, `"title": "The lib"`, `"title": 7`, `blocks[1] (id "H2"): title must be a string`},
		{shopBlocks, `"id": "H3"`, `"id": "H1"`, `blocks[2] (id "H1"): its id is used twice`},
		{shopBlocks, "{\n      \"id\": \"H2\"", `{"ID": "H2"`, `blocks[1] (id ""): id must be a string`},
		{shopBlocks, `"fix_gate": "none"`, `"fix_gate": "hgh"`, `fix_gate is "hgh"`},
		{shopBlocks, `"pattern": "docs/review/**"`, `"pattern": ""`, "exclusions[0]: pattern must be"},
		{shopState, `"H2": {`, `"H.2": 1, "H2": {`, `the entry of block "H.2" must be an object`},
		{shopState, `"note": ""`, `"note": "" ""`, "invalid JSON"},
		{shopRegister, `"lib/b.go"`, "\"lib/\xe9.go\"", "is not UTF-8"},
		{shopRegister, `"lib/b.go"`, "\"\x00l\x00", "it holds NUL bytes"},
		{shopRegister, s.Read(shopRegister), "[\n" + shopRow(1, "") + ",\n" + shopRow(2, "") + "\n]", "this file holds one JSON object to a line"},
		{"docs/review/decisions.jsonl", `"round": 0`, `"round": "two"`, `round is "two"`},
		{assignment, `"seq": 1`, `"seq": "1"`, "seq cannot be this string"},
		{assignment, `"ended": "2026-09-24T`, `"ended": "24.09.2026 `, "is not a time"},
	} {
		before, _, _ := strings.Cut(s.Read(c.path), c.from)
		s.replace(c.path, c.from, c.to)
		s.refused(s.syncing, c.path, fmt.Sprint("line ", 1+strings.Count(before, "\n")), c.cause)
		s.Git("checkout", "--", "docs")
	}
}
