package gitrepo

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Witness notes what an answer is worked out from, so that it can be kept:
// every question that is put to git, and the files that are looked at.
type Witness struct {
	repo    *Repo
	started time.Time

	mu        sync.Mutex
	questions []question
	// blind says that the answer rests on something that cannot be looked at again.
	blind bool
}

// A question is a git command that only reads, and how it ended.
type question struct {
	Options, Args []string
	Stdin         string
	Reply         reply
}

// A reply is the digest of what git printed, and its failure if there was one.
type reply struct {
	Digest  [sha256.Size]byte
	Failure string
}

type witnessKey struct{}

// Witness returns a witness of all the git commands that run under the returned context.
// Those must only read, since [Repo.Recall] runs them again.
func (r *Repo) Witness(ctx context.Context) (context.Context, *Witness) {
	w := &Witness{repo: r, started: time.Now()}
	return context.WithValue(ctx, witnessKey{}, w), w
}

// Name is [Repo.Name]. An answer for which that had to ask the disk is not kept.
func (w *Witness) Name(typed string) string {
	if filepath.IsAbs(strings.TrimSpace(typed)) || needsDisk(typed) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.blind = true
	}
	return w.repo.Name(typed)
}

// hear is [command.stream], and notes the command.
func (w *Witness) hear(ctx context.Context, c command, consume func(io.Reader) error) error {
	ctx = context.WithValue(ctx, witnessKey{}, nil)
	if slices.Equal(c.args, []string{"ls-files", "-z", "--stage"}) {
		return c.stream(ctx, consume) // the stamp of the index vouches for it
	}
	got, err := c.ask(ctx, consume)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.questions = append(w.questions, question{Options: c.options, Args: c.args, Stdin: c.stdin, Reply: got})
	w.blind = w.blind || c.repo != w.repo || len(c.env) > 0 || c.prepare != nil
	return err
}

// ask is [command.stream], and also returns the reply.
func (c command) ask(ctx context.Context, consume func(io.Reader) error) (reply, error) {
	digest := sha256.New()
	err := c.stream(ctx, func(stdout io.Reader) error {
		consumed := consume(io.TeeReader(stdout, digest))
		_, _ = io.Copy(digest, stdout) // a short read gives another digest, which is only a miss
		return consumed
	})
	got := reply{Digest: [sha256.Size]byte(digest.Sum(nil))}
	if failure, ok := errors.AsType[*commandError](err); ok {
		got.Failure = failure.err.Error() + failure.stderr
	}
	return got, err
}

// errChanged says that a kept answer rests on something that is different now.
var errChanged = errors.New("changed since the answer was kept")

// askAgain fails unless git gives the same reply as before.
func (r *Repo) askAgain(ctx context.Context, q question) error {
	c := r.git(q.Args...)
	c.options = q.Options
	c.stdin = q.Stdin
	got, err := c.ask(ctx, func(io.Reader) error { return nil })
	if got != q.Reply || err != nil && got.Failure == "" {
		return errChanged
	}
	return nil
}
