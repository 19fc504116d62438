package githubtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxBody        = 65536 // characters
	unresolvedLine = "Line could not be resolved"
)

// createReview takes all of a review or none of it.
func (s *Server) createReview(c call, p *pull) reply {
	if !c.mayWrite {
		return refusal(http.StatusForbidden, notForApps)
	}
	var in struct {
		CommitID    string `json:"commit_id"`
		Event, Body string
		Comments    []Comment
	}
	if err := json.NewDecoder(c.Body).Decode(&in); err != nil {
		return refusal(http.StatusBadRequest, "Problems parsing JSON")
	}
	r := Review{Author: c.login, Event: in.Event, Body: in.Body, CommitID: cmp.Or(in.CommitID, p.headSHA), Comments: in.Comments}
	if reason := cmp.Or(checkEvent(p, r), checkText(r), s.checkDiff(p, r)); reason != "" {
		return refusal(http.StatusUnprocessableEntity, "Unprocessable Entity", reason)
	}
	r = s.addReview(p, r)
	p.posted = append(p.posted, r)
	return success(reviewObject(r))
}

// checkEvent, like the other checks, returns the reason to reject r, or "".
func checkEvent(p *pull, r Review) string {
	own := strings.EqualFold(r.Author, p.Author)
	switch {
	case reviewStates[r.Event] == "":
		return "Variable $event of type PullRequestReviewEvent was provided invalid value"
	case own && r.Event == "APPROVE":
		return "Can not approve your own pull request"
	case own && r.Event == "REQUEST_CHANGES":
		return "Can not request changes on your own pull request"
	case slices.ContainsFunc(p.reviews, func(old Review) bool { return old.Event == "" && old.Author == r.Author }):
		return "User can only have one pending review per pull request"
	}
	return ""
}

func checkText(r Review) string {
	bodies := []string{r.Body}
	for _, c := range r.Comments {
		bodies = append(bodies, c.Body)
	}
	for i, body := range bodies {
		required := i > 0 || r.Event == "COMMENT" || r.Event == "REQUEST_CHANGES"
		if required && strings.TrimSpace(body) == "" {
			return "Body can't be blank"
		}
		if utf8.RuneCountInString(body) > maxBody {
			return "Body is too long (maximum is 65536 characters)"
		}
	}
	return ""
}

// checkDiff holds the comments against the diff as of the review's commit,
// which need not be the newest. Like GitHub, it does not name the one at fault.
func (s *Server) checkDiff(p *pull, r Review) string {
	const unknownCommit = "The commitOID is not part of the pull request"
	if len(r.CommitID) != len(p.headSHA) || strings.Trim(r.CommitID, "0123456789abcdef") != "" {
		return unknownCommit
	}
	hunks, err := s.hunks(p, r.CommitID)
	if err != nil {
		return unknownCommit
	}
	for _, c := range r.Comments {
		file, changed := hunks[c.Path]
		last := findHunk(file, c.Side, c.Line)
		switch {
		case !changed:
			return "Path could not be resolved"
		case last < 0:
			return unresolvedLine
		case (c.StartLine == 0) != (c.StartSide == ""):
			return "start_line and start_side are required together"
		case c.StartLine >= c.Line:
			return "Pull request review thread start line must precede the end line"
		case c.StartLine != 0 && findHunk(file, c.StartSide, c.StartLine) != last:
			return "Pull request review thread start line must be part of the same hunk as the line"
		}
	}
	return ""
}

func findHunk(hunks []hunk, side string, line int) int {
	i := slices.Index([]string{"LEFT", "RIGHT"}, cmp.Or(side, "RIGHT"))
	return slices.IndexFunc(hunks, func(h hunk) bool {
		return i >= 0 && h[i].start <= line && line < h[i].start+h[i].count
	})
}
