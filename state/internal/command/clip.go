package command

import (
	"fmt"
	"strings"
)

// A clip is a writer that keeps limit bytes: half from the start of what it is
// given, half from the end.
type clip struct {
	limit      int
	total      int64
	head, tail []byte
}

func (c *clip) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	n := min(len(p), c.limit/2-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[n:]...)
	c.tail = c.tail[max(0, len(c.tail)-(c.limit-c.limit/2)):]
	return len(p), nil
}

// cut is how many bytes were dropped.
func (c *clip) cut() int64 { return max(0, c.total-int64(c.limit)) }

func (c *clip) String() string {
	gap := ""
	if c.cut() > 0 {
		gap = fmt.Sprintf("\n[%d bytes cut]\n", c.cut())
	}
	return strings.ToValidUTF8(string(c.head)+gap+string(c.tail), "?")
}
