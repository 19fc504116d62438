package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestDemoProvesItsFix(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and tests the sample")
	}
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "shop")
	out := output(t, 0, "demo", "--keep", dir)
	says(t, out, "HIGH cart/coupon.go:9, reproduced by a test")
	says(t, out, "left to pay: -200, want 0") // the sample's own test wrote this
	says(t, out, "1 of 1 finding fixed, 1 proven, checks passed: test")

	// The closing words say how to see the review again.
	if out, err := exec.CommandContext(t.Context(), "git", "-C", dir, "switch", "coupons").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	says(t, output(t, 0, "show", "--repo", dir), "cart/coupon.go:9")
}

func TestDemoTellsItsStoryWithOnlyGit(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	t.Parallel()
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	if err := os.Symlink(git, filepath.Join(bin, filepath.Base(git))); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "finecomb", "demo")
	cmd.Env = append(os.Environ(), "PATH="+bin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, want := range []string{
		"a script, not a model",
		"Go is not on the PATH",
		"HIGH cart/coupon.go:9, confirmed",
		"1 of 1 finding fixed, 0 proven",
		"REFUSED report/lines-undelivered",
		"REFUSED snippet/not-found",
		"B1-002 said line 19; its snippet stands at line 16",
		"B1 is closed",
		"check says complete",
		"B1-004  high     rejected",
	} {
		says(t, string(out), want)
	}
}
