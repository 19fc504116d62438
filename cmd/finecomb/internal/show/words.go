package show

import (
	"cmp"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// maxAside bounds a text that is only mentioned in a list, in characters.
const maxAside = 300

func shortened(text string) string { return inert.Clip(inert.Line(text), maxAside) }

// depthOf names a review's depth. The oldest reviews have none, and were all by the panel.
func depthOf(depth op.Depth) string { return "depth " + string(cmp.Or(depth, op.DepthPanel)) }

// timeOf returns a timestamp of the record in the user's time zone.
func timeOf(stamp string) string {
	t, err := time.Parse(time.RFC3339, stamp)
	if err != nil {
		return stamp
	}
	return t.Local().Format("2006-01-02 15:04")
}
