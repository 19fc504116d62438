package transport

import (
	"context"
	"time"
)

const (
	// MaxAttempts is how often one request is sent.
	MaxAttempts = 4

	// PatienceWindow is the time in which a client loses at most maxLost to failures
	// and waiting. An MCP host gives up on a call after about a minute.
	PatienceWindow = 2 * time.Minute
	maxLost        = 40 * time.Second
)

// Patience bounds the time that a client loses. The zero value is ready to use.
type Patience struct {
	window time.Time // when lost began to count
	lost   time.Duration
}

// Afford reports whether d more may be lost, and if so counts it.
func (p *Patience) Afford(d time.Duration) bool {
	if time.Since(p.window) > PatienceWindow {
		p.window = time.Now()
		p.lost = 0
	}
	if d < 0 || d > maxLost-p.lost { // negative after an overflow
		return false
	}
	p.lost += d
	return true
}

// Backoff is the pause after a read has failed for the given time, counted from 1.
func Backoff(attempt int) time.Duration { return time.Second << (attempt - 1) }

// Sleep waits for d, or until the context ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
