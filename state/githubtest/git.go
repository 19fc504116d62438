package githubtest

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

func (s *Server) gitHandler() http.HandlerFunc {
	s.t.Helper()
	return s.repo.Handler(repositoryPath+".git", "refs/pull", func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.followPushes()
	})
}

// followPushes moves each open pull request to the tip of its branch. It runs
// before anything looks at one, so it does not matter how the branch was moved.
func (s *Server) followPushes() error {
	if len(s.pulls) == 0 {
		return nil
	}
	tips, err := s.repo.Branches()
	if err != nil {
		return err
	}
	for _, p := range s.pulls {
		if err := s.follow(p, tips); err != nil {
			return err
		}
	}
	return nil
}

// follow leaves the base where it was until the head moves, as GitHub does.
func (s *Server) follow(p *pull, tips map[string]string) error {
	base := tips[p.Base]
	head := tips[p.Head]
	if p.State != "open" || base == "" || head == "" || head == p.headSHA && p.Base == p.baseRef {
		return nil
	}
	p.baseRef = p.Base
	p.baseSHA = base
	p.headSHA = head
	_, err := s.repo.Git("update-ref", fmt.Sprintf("refs/pull/%d/head", p.number), head)
	return err
}

// changedFiles compares commit with its merge base. A renamed file goes by its new path.
func (s *Server) changedFiles(p *pull, commit string) ([]string, error) {
	out, err := s.repo.Git("diff", "--name-only", "-z", "--find-renames", p.baseSHA+"..."+commit, "--")
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// A hunk has a range of lines on the left side, and one on the right.
type hunk [2]struct{ start, count int }

// hunks returns the hunks of each changed file, with three lines of context.
func (s *Server) hunks(p *pull, commit string) (map[string][]hunk, error) {
	files, err := s.changedFiles(p, commit)
	if err != nil {
		return nil, err
	}
	patch, err := s.repo.Git("diff", "--unified=3", "--find-renames", p.baseSHA+"..."+commit, "--")
	hunks := map[string][]hunk{}
	for _, path := range files {
		hunks[path] = nil
	}
	// The patch has the files in the same order, which spares unquoting their
	// names. One that changed its type comes twice, under the same header.
	index := -1
	header := ""
	for line := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(line, "diff --git ") && line != header:
			index++
			header = line
		case strings.HasPrefix(line, "@@ "):
			hunks[files[index]] = append(hunks[files[index]], parseHunk(line))
		}
	}
	return hunks, err
}

// parseHunk reads git's "@@ -1,4 +1 @@".
func parseHunk(header string) hunk {
	var h hunk
	for side, field := range strings.Fields(header)[1:3] {
		start, count, hasCount := strings.Cut(field[1:], ",")
		if !hasCount {
			count = "1"
		}
		h[side].start, _ = strconv.Atoi(start)
		h[side].count, _ = strconv.Atoi(count)
	}
	return h
}
