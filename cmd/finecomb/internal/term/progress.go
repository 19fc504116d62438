package term

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// Progress shows a label and the time spent on one line of a terminal, from the
// first second on. stop wipes the line, and returns once nothing more is written.
func Progress(w io.Writer, label string) (stop func()) {
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		start := time.Now()
		ticks := time.Tick(time.Second)
		width := 0
		for {
			select {
			case <-ticks:
				width, _ = fmt.Fprintf(w, "\r%s... %v", label, time.Since(start).Round(time.Second))
			case <-done:
				if width > 0 {
					fmt.Fprintf(w, "\r%s\r", strings.Repeat(" ", width+1))
				}
				return
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}
