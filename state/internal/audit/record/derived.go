package record

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/filename"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// anyLine stands for a line number that may have moved since it was written.
const anyLine = "\x00"

// FindingsMarkdown renders findings.md. old is the file that it replaces, and
// shown gives the line to display for a finding.
func (r *Record) FindingsMarkdown(old string, shown func(*finding.Finding) int) string {
	return r.findingsMarkdown(cmp.Or(r.Def.CLI, r.commandIn(old)), nil, func(f *finding.Finding) string { return strconv.Itoa(shown(f)) })
}

// FindingsFresh reports whether text is what FindingsMarkdown would write, but
// for the lines of findings that follow their region. Finetooth shows a path as
// it was typed, so that is fresh too.
func (r *Record) FindingsFresh(text string) bool {
	typed := r.Register.typedFiles()
	return r.findingsFresh(text, nil) || len(typed) > 0 && r.findingsFresh(text, typed)
}

func (r *Record) findingsFresh(text string, files map[*finding.Finding]string) bool {
	want := r.findingsMarkdown(cmp.Or(r.Def.CLI, r.commandIn(text)), files, func(f *finding.Finding) string {
		if f.RegionSHA != "" && f.Line >= 1 {
			return anyLine
		}
		return strconv.Itoa(f.Line)
	})
	for i, part := range strings.Split(want, anyLine) {
		if i > 0 {
			rest := strings.TrimLeft(text, "0123456789")
			if rest == text || text[0] == '0' {
				return false
			}
			text = rest
		}
		var ok bool
		text, ok = strings.CutPrefix(text, part)
		if !ok {
			return false
		}
	}
	return text == ""
}

// commandIn returns the command that an existing findings.md names. Without a
// cli key it depends on the machine that wrote the file, so any is accepted.
func (r *Record) commandIn(text string) string {
	w := wordsOf(r.Def.Lang)
	_, rest, _ := strings.Cut(text, w.byBefore)
	line, _, _ := strings.Cut(rest, "\n")
	if command, ok := strings.CutSuffix(line, w.byAfter); ok {
		return command
	}
	return "finecomb"
}

func (r *Record) findingsMarkdown(command string, files map[*finding.Finding]string, line func(*finding.Finding) string) string {
	w := wordsOf(r.Def.Lang)
	all := r.Register.Findings()
	slices.SortStableFunc(all, func(a, b *finding.Finding) int { return strings.Compare(a.ID, b.ID) })
	open := func(list []*finding.Finding) int { return len(finding.Filter(list, (*finding.Finding).IsOpen)) }
	oneLine := strings.NewReplacer("\n", " ", "\r", " ", anyLine, " ")

	var b strings.Builder
	b.Grow(len(all) * op.MaxClaim)
	write := func(parts ...string) {
		for _, part := range parts {
			b.WriteString(oneLine.Replace(part))
		}
	}
	fmt.Fprintf(&b, "%s\n\n%s\n%s\n\n", w.title, w.byBefore+command+w.byAfter, w.warning)
	fmt.Fprintf(&b, w.total+"\n\n", open(all), len(all))
	for _, severity := range op.High.Values() {
		list := finding.Filter(all, func(f *finding.Finding) bool { return string(f.Severity) == severity })
		if len(list) == 0 {
			continue
		}
		fmt.Fprintf(&b, w.section+"\n\n%s\n|---|---|---|---|---|\n", severity, open(list), len(list), w.columns)
		for _, f := range list {
			write("| ", f.ID, " | ", f.Block, " | ", string(f.Status), " | `", cmp.Or(files[f], f.File))
			if f.Line != 0 {
				b.WriteString(":" + line(f))
			}
			write("` | ", strings.ReplaceAll(f.Claim, "|", `\|`))
			b.WriteString(" |\n")
		}
		b.WriteByte('\n')
	}
	return b.String()
}

const coverageHeader = "file\tblocks"

// CoverageTable renders coverage.tsv from the sorted owners of each file. With
// a scope, inScope of all files that are not excluded lie within it.
func (d *Definition) CoverageTable(owners map[string][]string, inScope, all int) string {
	var b strings.Builder
	if d.Scope != nil {
		b.WriteString(inert.Line(fmt.Sprintf("# PARTIAL review of %s: %d of %d files. Reason: %s",
			strings.Join(d.Scope.Paths, ", "), inScope, all, d.Scope.Reason)) + "\n")
	}
	b.WriteString(coverageHeader + "\n")
	for _, path := range slices.Sorted(maps.Keys(owners)) {
		b.WriteString(inert.Name(filename.Raw(path)) + "\t" + strings.Join(owners[path], ",") + "\n")
	}
	return b.String()
}

// SameCoverage reports whether two coverage tables have the same set of rows.
func SameCoverage(a, b string) bool {
	rows := func(text string) map[string]bool {
		set := map[string]bool{}
		for line := range strings.SplitSeq(text, "\n") {
			// A path may begin with '#', but a comment has no tab.
			comment := strings.HasPrefix(line, "#") && !strings.Contains(line, "\t")
			if strings.TrimSpace(line) != "" && !comment && line != coverageHeader {
				set[line] = true
			}
		}
		return set
	}
	return a == b || maps.Equal(rows(a), rows(b))
}
