package gitrepo

import (
	"path/filepath"
	"testing"
)

// It is not parallel, since it plays another build.
func TestAnotherBuildsCacheIsAMiss(t *testing.T) {
	file := filepath.Join(t.TempDir(), "some-cache")
	writeCache(file, []byte("derived"))
	if got := string(readCache(file)); got != "derived" {
		t.Fatalf("the build that wrote the cache reads %q", got)
	}
	own := thisBuild
	defer func() { thisBuild = own }()
	thisBuild = func() []byte { return []byte("another build") }
	if got := readCache(file); got != nil {
		t.Errorf("another build reads %q", got)
	}
}
