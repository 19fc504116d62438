package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

func (w workload) status(weight float64) baseline { return baseline{"status", weight, w.git("status")} }

func (w workload) grep(weight float64) baseline {
	return baseline{"grep", weight, w.git("grep", "-c", "")}
}

func (w workload) fiveSyncs() baseline { return baseline{"sync", 5, w.sync} }

func BenchmarkSpawn(b *testing.B) {
	w := at(b, audited, auditedTag)
	var open []*session
	list := func(program string, args ...string) func() {
		return func() {
			s := start(w.dir, program, args...)
			s.ask("tools/list", "{}")
			open = append(open, s)
		}
	}
	closeAll := func() {
		for _, s := range open {
			s.close()
		}
		open = nil
	}
	defer closeAll()
	contest{closeAll, list(finecomb(), "serve"), []baseline{{"empty", 2, list(emptyServer())}}}.run(b)
}

// BenchmarkNewProcess times commands when nothing has changed since the last,
// and a check that has no result to recall.
func BenchmarkNewProcess(b *testing.B) {
	w := at(b, audited, auditedTag)
	for _, req := range []op.Request{op.Check{}, op.Status{}, op.Coverage{}} {
		b.Run(req.Tool(), contest{nil, func() { w.shell(req) }, []baseline{w.status(2.5)}}.run)
	}
	forget := func() { _ = os.Remove(filepath.Join(w.dir, ".git/finecomb/check-cache")) }
	b.Run("check_anew", contest{forget, func() { w.shell(op.Check{}) }, []baseline{w.status(2.5)}}.run)
}

func BenchmarkNoCache(b *testing.B) {
	w := at(b, audited, auditedTag)
	b.Run("check", contest{w.dropCaches, func() { w.shell(op.Check{}) }, []baseline{w.grep(2)}}.run)

	w = at(b, audited, bareTag)
	w.shell(op.Setup{})
	b.Run("plan_blocks", contest{w.dropCaches, func() { w.shell(op.PlanBlocks{}) }, []baseline{w.grep(3)}}.run)
}

// BenchmarkServer times the calls that agents make most, in a running server.
func BenchmarkServer(b *testing.B) {
	w := at(b, audited, auditedTag)
	s := serve(w.dir)
	defer s.close()
	a := auditor{w.dir, s.call}
	hunter := a.hunter()
	id, pages := hunter.Get("assignment").Str, int(hunter.Get("pages").Int())

	// A page that has been delivered needs no receipt, so the assignment is put back.
	file := "docs/review/assignments/" + id + ".json"
	unread, turn := read(w.dir, file), 0
	b.Run("read_source", contest{
		func() { write(w.dir, file, unread); turn++ },
		func() { a.call(op.ReadSource{Assignment: id, Page: 1 + turn%pages}) },
		[]baseline{w.status(0.5), w.fiveSyncs()},
	}.run)

	b.Run("report_findings", contest{nil, a.reporter(), []baseline{w.status(0.5), w.fiveSyncs()}}.run)
	b.Run("set_finding", contest{nil, a.deferrer(), []baseline{w.status(1), w.fiveSyncs()}}.run)
}

// hunter returns the assignment of a hunter on a block that is not yet verified.
func (a auditor) hunter() gjson.Result {
	block := a.call.json(op.Coverage{}).Get("blocks.1.id").Str
	a.call(manifest(block))
	return a.assign(op.RoleHunter, block)[0]
}

// reporter returns a function that files one new finding.
func (a auditor) reporter() func() {
	hunter := a.hunter()
	found, turn := defects(a.readAll(hunter), 100), 0
	return func() {
		turn++
		f := found[turn%len(found)]
		f.Claim = fmt.Sprint(turn, f.Claim)
		res := a.call.json(op.ReportFindings{Assignment: hunter.Get("assignment").Str, Findings: []op.ReportedFinding{f}})
		if !res.Get("accepted.0.id").Exists() {
			panic(res.Raw)
		}
	}
}

// deferrer returns a function that changes one finding of the register.
func (a auditor) deferrer() func() {
	ids, turn := texts(a.call.json(op.ListFindings{Status: op.Open}).Get("findings.#.id")), 0
	return func() {
		turn++
		a.call(op.SetFinding{IDs: []string{ids[turn%len(ids)]}, Status: op.Deferred, Reason: fmt.Sprint("Accepted, ", turn)})
	}
}

func BenchmarkHistory(b *testing.B) {
	w := at(b, audited, auditedTag)
	log := baseline{"log", 1.5, w.git("log", "--first-parent", "--diff-merges=first-parent", "--name-status", "--find-renames", "-l1000", "--format=%ct %H")}
	forget := func() { _ = os.Remove(filepath.Join(w.dir, ".git/finecomb/log-cache")) }
	for _, req := range []op.Request{op.Coupling{}, op.BlockOrder{}} {
		call := func() { w.shell(req) }
		b.Run(req.Tool(), contest{forget, call, []baseline{log}}.run)
		call()
		b.Run(req.Tool()+"_repeated", contest{nil, call, []baseline{w.status(2.5)}}.run)
	}
}
