// Package startup keeps the collector from running while the other packages are
// initialized, which allocates just enough to start it. Go initializes the packages
// that are ready in the order of their paths, so this one must import nothing of ours.
package startup

import (
	"os"
	"runtime/debug"
)

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200) // until main sets its own pace
	}
}
