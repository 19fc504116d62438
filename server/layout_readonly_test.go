//go:build unix

package server_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

// withoutPrivileges reports whether the test can go on in this process. No mode
// stops root from writing, so root runs the test again in a child that gives up its rights.
func withoutPrivileges(t *testing.T) bool {
	t.Helper()
	const nobody = 65534
	switch {
	case os.Geteuid() != 0:
		return true
	case os.Getenv(dropRoot) != "":
		if err := syscall.Setuid(nobody); err != nil {
			t.Skipf("root cannot become another user here: %v", err)
		}
		return true
	}
	child := exec.CommandContext(t.Context(), must(os.Executable()), "-test.v", "-test.run=^"+t.Name()+"$")
	child.Dir, child.Env = "/", append(os.Environ(), dropRoot+"=1", "HOME=/nonexistent", "XDG_CONFIG_HOME=", "TMPDIR=/tmp")
	out, err := child.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Error(err)
	}
	return false
}

// freeze takes the write permission from all below dir, until the test ends.
func freeze(t *testing.T, dir string) {
	t.Helper()
	chmod := func(mode fs.FileMode) {
		if err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chmod(path, mode) }); err != nil {
			t.Fatal(err)
		}
	}
	chmod(0o555)
	t.Cleanup(func() { chmod(0o755) })
	if os.WriteFile(filepath.Join(dir, "probe"), nil, 0o644) == nil {
		t.Fatalf("%s is still writable", dir)
	}
}

func TestAReadOnlyCheckout(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	if !withoutPrivileges(t) {
		return
	}
	used, finding := hunted(t)
	verifier := used.assign(op.RoleVerify, "A")
	used.commitAll()
	// One has locks and caches from earlier calls, and one has none.
	for _, c := range []checkout{used, serveCheckout(t, cloneOf(t, used.dir, "--config=core.fileMode=false"))} {
		c.replace("calc.txt", "35", "edited")
		ask := func() (said []string) {
			for _, req := range []op.Request{
				op.Status{}, op.Check{}, op.Coverage{Block: "A"}, op.Inventory{}, op.ListFindings{}, op.Coupling{}, op.PlanBlocks{},
				op.PromptForRole{Role: op.RoleHunter, Block: "A", Preview: true},
			} {
				said = append(said, c.do(req).Raw)
			}
			return said
		}
		writable := ask()
		if c.dir != used.dir {
			must(0, os.RemoveAll(filepath.Join(c.dir, ".git", "finecomb")))
		}
		freeze(t, c.dir)
		sameAnswers(t, ask(), writable)
		for _, req := range []op.Request{
			op.SetFinding{IDs: []string{finding}, Severity: op.High}, op.ReadSource{Assignment: verifier},
			op.Export{Format: op.FormatSARIF}, op.OpenChange{},
		} {
			c.refusal(req.Tool(), req, op.CodePermission, "read-only")
		}
	}
}
