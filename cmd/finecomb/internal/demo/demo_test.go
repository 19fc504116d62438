package demo

import (
	"os/exec"
	"strings"
	"testing"
)

// The audit's script only says that it ran the code, so this runs it.
func TestTheDefectsAndFixesAreReal(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and tests the sample twice")
	}
	t.Parallel()
	repo, err := newSample(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	in := func(args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir = repo.dir
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	for _, name := range []string{"access", "cart", "list"} {
		if _, err := repo.commit("fix/"+name+"/", name); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := in("go", "test", "./..."); err != nil {
		t.Fatalf("with the fixes: %v\n%s", err, out)
	}
	if _, err := repo.commit("base/", "Take the fixes out, and keep their tests"); err != nil {
		t.Fatal(err)
	}
	if out, _ := in("go", "test", "./..."); strings.Count(out, "--- FAIL") != 3 {
		t.Errorf("without the fixes, three tests should fail:\n%s", out)
	}
}
