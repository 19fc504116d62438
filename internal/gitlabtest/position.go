package gitlabtest

import (
	"crypto/sha1" //nolint:gosec // GitLab names a line by it
	"fmt"
	"slices"
	"strings"
)

const (
	noLineCode = `Note {:line_code=>["can't be blank", "must be a valid line code"]}`
	incomplete = `Note {:position=>["is incomplete"]}`
)

// A Position is a place in one version of the diff. A line has a number only on the sides that have it.
type Position struct {
	Type     string `json:"position_type"`
	BaseSHA  string `json:"base_sha"`
	StartSHA string `json:"start_sha"`
	HeadSHA  string `json:"head_sha"`
	OldPath  string `json:"old_path"`
	NewPath  string `json:"new_path"`
	OldLine  int    `json:"old_line,omitzero"`
	NewLine  int    `json:"new_line,omitzero"`
	// Range is set for a comment on several lines.
	Range *struct {
		Start RangeEnd `json:"start"`
		End   RangeEnd `json:"end"`
	} `json:"line_range"`
}

// A RangeEnd is the first or the last line of a comment.
type RangeEnd struct {
	LineCode string `json:"line_code"`
	Type     string `json:"type"`
	OldLine  int    `json:"old_line,omitzero"`
	NewLine  int    `json:"new_line,omitzero"`
}

func (p *Position) moveTo(v version) {
	p.BaseSHA = v.base
	p.StartSHA = v.start
	p.HeadSHA = v.head
}

// checkPosition returns the reason to reject a position, or "".
func (s *Server) checkPosition(p *Position) (string, error) {
	isVersion := func(v version) bool { return v.base == p.BaseSHA && v.start == p.StartSHA && v.head == p.HeadSHA }
	if p.Type != "text" || s.request.Preparing || !slices.ContainsFunc(s.request.versions, isVersion) {
		return incomplete, nil
	}
	lines, err := s.diffLines(p.BaseSHA, p.HeadSHA, p.OldPath, p.NewPath)
	last := slices.IndexFunc(lines, func(l RangeEnd) bool { return l.OldLine == p.OldLine && l.NewLine == p.NewLine })
	if last < 0 {
		return noLineCode, err
	}
	if p.Range == nil {
		return "", nil
	}
	if first := slices.Index(lines, p.Range.Start); first < 0 || first > last || p.Range.End != lines[last] {
		return `Note {:position=>["has an invalid line_range"]}`, nil
	}
	return "", nil
}

// diffLines returns every line of a file's diff, unfolded. There are none unless it has changed, and has these two names.
func (s *Server) diffLines(base, head, oldPath, newPath string) ([]RangeEnd, error) {
	names, err := s.repo.Git("diff", "--name-status", "-z", "--find-renames", base, head, "--")
	if err != nil || !hasFile(strings.Split(names, "\x00"), oldPath, newPath) {
		return nil, err
	}
	patch, err := s.repo.Git("--literal-pathspecs", "diff", "--unified=1000000", "--find-renames", base, head, "--", oldPath, newPath)
	_, hunk, _ := strings.Cut(patch, "\n@@ ")
	header, body, _ := strings.Cut(hunk, "\n")
	// The numbers of the next line on each side. They are 0 on a side that has no file.
	oldLine := 1
	if strings.HasPrefix(header, "-0,0 ") {
		oldLine = 0
	}
	newLine := 1
	if strings.Contains(header, " +0,0 ") {
		newLine = 0
	}
	var lines []RangeEnd
	for text := range strings.Lines(body) {
		if text[0] == '\\' {
			continue
		}
		line := RangeEnd{LineCode: fmt.Sprintf("%x_%d_%d", sha1.Sum([]byte(newPath)), oldLine, newLine), Type: "new"} //nolint:gosec // as above
		if text[0] != '+' {
			line.Type = "old"
			line.OldLine = oldLine
			oldLine++
		}
		if text[0] != '-' {
			line.NewLine = newLine
			newLine++
		}
		lines = append(lines, line)
	}
	return lines, err
}

// hasFile reads the fields of git diff --name-status.
func hasFile(fields []string, oldPath, newPath string) bool {
	for len(fields) > 1 {
		names := fields[1:2]
		if strings.HasPrefix(fields[0], "R") {
			names = fields[1:3]
		}
		if names[0] == oldPath && names[len(names)-1] == newPath {
			return true
		}
		fields = fields[1+len(names):]
	}
	return false
}

// tracePositions moves each thread to the latest version, unless its line has changed, which makes it outdated.
func (s *Server) tracePositions() error {
	latest := s.request.latest()
	for _, d := range s.request.Discussions {
		p := d.Position
		if p == nil {
			continue
		}
		lines, err := s.diffLines(p.HeadSHA, latest.head, p.NewPath, p.NewPath)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(lines, func(l RangeEnd) bool { return l.OldLine == p.NewLine })
		switch {
		case len(lines) == 0 || p.NewLine == 0:
			p.moveTo(latest)
		case i >= 0 && lines[i].NewLine != 0:
			p.moveTo(latest)
			p.NewLine = lines[i].NewLine
		default:
			s.addNote(d, Note{Author: s.request.Author, Body: "changed this line in a later version of the diff", System: true})
		}
	}
	return nil
}
