package gitrepo

import (
	"crypto/sha256"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
)

// program describes the running executable. It is looked at on starting, since
// an upgrade may put another in its place later.
var program = func() string {
	name, _ := os.Executable() // without it, the build's own description must do
	info, err := os.Stat(name)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), stampOf(info))
}()

// thisBuild marks every cache. Another build of finecomb may derive something
// else from the same files, so it takes the cache for a miss.
var thisBuild = sync.OnceValue(func() []byte {
	info, _ := debug.ReadBuildInfo()
	sum := sha256.Sum256(fmt.Append(nil, program, info))
	return sum[:]
})
