package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

// BenchmarkSize reports what must not grow with a repository, or not faster
// than it: git processes, memory and time.
func BenchmarkSize(b *testing.B) {
	for name, load := range map[string]func() workload{"once": audited, "tenfold": tenfold} {
		b.Run(name, func(b *testing.B) {
			w := at(b, load, auditedTag)
			trace := filepath.Join(b.TempDir(), "trace")
			s := start(w.dir, finecomb(), "serve")
			defer s.close()
			a := auditor{w.dir, s.call}
			checkAnew := func() {
				_ = os.Remove(filepath.Join(w.dir, ".git/finecomb/check-cache"))
				s.call(op.Check{})
			}
			for _, call := range []struct {
				name  string
				turns int
				run   func()
			}{
				{"set_finding", 5, a.deferrer()},
				{"report_findings", 21, a.reporter()},
				{"status", 5, func() { s.call(op.Status{}) }},
				{"check", 3, checkAnew},
			} {
				var times []float64
				for range call.turns {
					times = append(times, milliseconds(call.run))
				}
				b.ReportMetric(median(times), call.name+"-ms")
			}
			b.ReportMetric(s.peakMB(), "peak-MB")
			b.ReportMetric(gitProcesses(w, trace, op.Check{}), "check-gits")
			b.ReportMetric(gitProcesses(w, trace, op.Status{}), "status-gits")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// gitProcesses counts those of one call in a new process, by a git that notes each start.
func gitProcesses(w workload, dir string, req op.Request) float64 {
	check(os.RemoveAll(dir))
	write(dir, "git", fmt.Sprintf("#!/bin/sh\necho >>%q\nPATH=%q exec git \"$@\"\n", filepath.Join(dir, "log"), os.Getenv("PATH")))
	check(os.Chmod(filepath.Join(dir, "git"), 0o755))
	cmd := command(w.dir, finecomb(), "call", req.Tool())
	cmd.Env = append(os.Environ(), "PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	output(cmd)
	return float64(len(read(dir, "log")))
}

// BenchmarkTraffic reports the lead's calls and bytes for a block in which nothing
// is found, and how much longer than the source read_source's pages are.
func BenchmarkTraffic(b *testing.B) {
	w := at(b, audited, bareTag)
	a := auditor{w.dir, inProcess(w.dir, 0)}
	blocks := a.plan(0)
	calls, bytes, served, raw := 0, 0, 0, 0
	lead := func(req op.Request) gjson.Result {
		text := a.call(req)
		calls, bytes = calls+1, bytes+len(must(op.Marshal(req)))+len(text)
		return gjson.Parse(text)
	}
	const sample = 10
	for _, block := range blocks[:sample] {
		planner := lead(op.PromptForRole{Role: op.RolePlan, Block: block}).Get("assignments.0.assignment").Str
		plan := manifest(block)
		plan.Assignment = planner
		a.call(plan)
		a.call(op.SubmitReport{Assignment: planner, Summary: words(100)})
		for _, role := range []op.Role{op.RoleHunter, op.RoleVerify} {
			for _, each := range lead(op.Advance{}).Get("assignments").Array() {
				if id := each.Get("assignment").Str; role == op.RoleHunter {
					pages := a.readAll(each)
					served, raw = served+len(pages), raw+sourceBytes(pages)
					a.call(op.ReportFindings{Assignment: id, Findings: []op.ReportedFinding{}})
				}
				a.submit(each.Get("assignment").Str, block)
			}
		}
		lead(op.Advance{Block: block, Judgement: words(200)})
	}
	b.ReportMetric(float64(calls)/sample, "lead-calls")
	b.ReportMetric(float64(bytes)/sample, "lead-bytes")
	b.ReportMetric(100*float64(served-raw)/float64(raw), "overhead-%")
	b.ReportMetric(0, "ns/op")
}

// sourceBytes counts what is left of pages without their headers and gutters.
func sourceBytes(pages string) (n int) {
	for line := range strings.Lines(pages) {
		if gutter, text, numbered := strings.Cut(line, "\t"); numbered && strings.Trim(gutter, "0123456789") == "" {
			n += len(text)
		}
	}
	return n
}
