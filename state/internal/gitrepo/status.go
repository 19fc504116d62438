package gitrepo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Untracked returns the sorted files that are neither tracked nor ignored.
func (r *Repo) Untracked(ctx context.Context) ([]string, error) {
	out, err := r.git("ls-files", "-z", "--others", "--exclude-standard").output(ctx)
	if err != nil {
		return nil, err
	}
	nestedRepository := func(path string) bool { return strings.HasSuffix(path, "/") }
	return slices.DeleteFunc(sortedSet(split(out, "\x00")), nestedRepository), nil
}

// Dirty returns the sorted tracked paths that differ from HEAD, in the index or
// on disk.
func (r *Repo) Dirty(ctx context.Context) ([]string, error) {
	out, err := r.git("status", "--porcelain=v2", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=dirty").output(ctx)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, record := range split(out, "\x00") {
		var fields []string
		switch kind, _, _ := strings.Cut(record, " "); kind {
		case "1": // changed
			fields = strings.SplitN(record, " ", 9)
		case "u": // unmerged
			fields = strings.SplitN(record, " ", 11)
		}
		if len(fields) > 2 && fields[2] == "N..." { // not a submodule
			paths = append(paths, fields[len(fields)-1])
		}
	}
	return sortedSet(paths), nil
}

// A Lag says how far the checkout trails the project's main line.
type Lag struct {
	Ref    string        // the main line, such as "origin/main"; "" when no remote has a HEAD
	Behind time.Duration // never negative
}

// Lag measures, in committer time, from the commit where HEAD left the main
// line (HEAD itself if they share none) to the main line's tip. The main line is
// the HEAD of origin, or else of the first remote that has one, as last fetched.
func (r *Repo) Lag(ctx context.Context) (Lag, error) {
	ref, err := r.mainLine(ctx)
	if err != nil || ref == "" {
		return Lag{}, err
	}
	ids, err := r.resolve(ctx, "commit", "HEAD", ref)
	if err != nil {
		return Lag{}, err
	}
	lag := Lag{Ref: strings.TrimPrefix(ref, "refs/remotes/")}
	head := ids["HEAD"]
	tip := ids[ref]
	if head == "" || tip == "" || head == tip {
		return lag, nil
	}
	fork, err := r.commonAncestor(ctx, head, tip)
	if err != nil {
		return Lag{}, err
	}
	fork = cmp.Or(fork, head)
	times, err := r.commitTimes(ctx, fork, tip)
	if err != nil {
		return Lag{}, err
	}
	lag.Behind = max(0, times[tip].Sub(times[fork]))
	return lag, nil
}

// mainLine returns the full name of the main line's ref, or "".
func (r *Repo) mainLine(ctx context.Context) (string, error) {
	out, err := r.git("for-each-ref", "--format=%(refname) %(symref)", "refs/remotes/**/HEAD").output(ctx)
	if err != nil {
		return "", err
	}
	first := ""
	for _, line := range split(out, "\n") {
		name, target, _ := strings.Cut(line, " ")
		if name == "refs/remotes/origin/HEAD" && target != "" {
			return target, nil
		}
		first = cmp.Or(first, target)
	}
	return first, nil
}

func (r *Repo) commitTimes(ctx context.Context, ids ...string) (map[string]time.Time, error) {
	out, err := r.git("rev-list", "--no-walk", "--timestamp", "--stdin").reading(ids).output(ctx)
	if err != nil {
		return nil, err
	}
	times := make(map[string]time.Time, len(ids))
	for _, line := range split(out, "\n") {
		var seconds int64
		var id string
		if _, err := fmt.Sscan(line, &seconds, &id); err != nil {
			return nil, fmt.Errorf("git rev-list: unexpected line %q: %w", line, err)
		}
		times[id] = time.Unix(seconds, 0)
	}
	return times, nil
}
