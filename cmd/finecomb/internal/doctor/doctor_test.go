package doctor

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/host"
)

// Windows always looks in the current directory, and Unix does if PATH has "." or an empty entry.
func TestAProgramInTheCurrentDirectoryIsNotAnInstalledOne(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "finecomb")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	if err := os.WriteFile(program, nil, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	launch := host.Launch{Program: program, Args: []string{"serve"}}
	for path, want := range map[string]bool{dir: true, ".": false, t.TempDir() + string(os.PathListSeparator): false} {
		t.Setenv("PATH", path)
		if got := mayStart(launch, os.Args[0]); got != want {
			t.Errorf("with the PATH %q, mayStart is %t, want %t", path, got, want)
		}
	}
}
