package change

import (
	"cmp"
	"context"
	"html"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// This file reads back what finecomb has posted on a pull request, for a run that is being opened.

// ownReviews are the earlier reviews that finecomb posted with the same user's token.
type ownReviews struct {
	feedback forge.Feedback
	// viewer is that user, if the forge tells.
	viewer  string
	digests []run.Digest
	// foreign counts the reviews whose record is somebody else's, or was edited.
	foreign int
}

// readOwnReviews picks our reviews out of a pull request's feedback.
func (rs *Reviews) readOwnReviews(ctx context.Context, pr *pullRequest) (ownReviews, error) {
	own := ownReviews{feedback: pr.feedback, viewer: pr.stored.Viewer}
	notes := onWhole(pr.feedback)
	if !hasReviewOfOurs(notes) {
		return own, nil
	}
	client, err := rs.connect(ctx, pr.stored.Address)
	if err == nil && own.viewer == "" {
		own.viewer, err = client.Viewer(ctx) // a self review has not asked yet
	}
	if err != nil {
		return own, err
	}
	for i, note := range notes {
		found := recordEnding().FindStringSubmatch(note.Body)
		if found == nil {
			continue
		}
		ours := isBy(note, own.viewer)
		if ours && i >= len(pr.feedback.Reviews) {
			// Workflows share one user, and another may echo a stranger's words in a comment.
			// That is no review, unless this forge posts reviews as comments.
			url, err := client.Published(ctx, marker(found[2]), own.viewer)
			if err != nil {
				return own, err
			}
			ours = url == note.URL
		}
		if !ours || !own.addDigest(found[1], note.URL) {
			own.foreign++
		}
	}
	// A forge may list a review apart from the others once it has a reply.
	postedAt := map[string]time.Time{}
	for _, note := range notes {
		postedAt[note.URL] = note.At
	}
	slices.SortStableFunc(own.digests, func(a, b run.Digest) int { return postedAt[a.URL].Compare(postedAt[b.URL]) })
	return own, nil
}

// addDigest reports whether a review's record could be read.
func (own *ownReviews) addDigest(packed, url string) bool {
	digest, err := unpack(packed)
	if err != nil {
		return false
	}
	digest.URL = url
	own.digests = append(own.digests, digest)
	return true
}

// bringTo ties a draft's findings to their threads, and returns what its run keeps of the conversation.
func (own *ownReviews) bringTo(d *run.Draft) conversation {
	for _, f := range d.Carried {
		own.tieToThread(d, f)
	}
	if own.foreign > 0 {
		d.Note("Reviews that count only as feedback, since the token's user did not post them or they were edited: %d.", own.foreign)
	}
	talk := conversation{Recorded: own.recordedIDs()}
	for _, f := range d.Fixed {
		talk.Fixed = append(talk.Fixed, f.String())
	}
	return talk
}

// recordedIDs returns the original ids of the findings that our records hold.
func (own *ownReviews) recordedIDs() []string {
	var ids []string
	for _, digest := range own.digests {
		for _, f := range findingsOf(digest) {
			ids = append(ids, f.OriginalID())
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// findingsOf returns the rows of a digest that can be read.
func findingsOf(digest run.Digest) []*finding.Finding {
	var list []*finding.Finding
	for _, row := range digest.Findings {
		if f, err := finding.Parse(string(row)); err == nil {
			list = append(list, f)
		}
	}
	return list
}

// tieToThread finds the thread that a posted finding began, so that a verdict on that is one on the finding.
func (own *ownReviews) tieToThread(d *run.Draft, f run.Carried) {
	// This clone may have posted it with another token.
	poster := own.viewer
	for _, note := range onWhole(own.feedback) {
		if note.URL == cmp.Or(f.PostedIn(), f.From.ResultURL) {
			poster = note.Author
		}
	}
	claim := lettersOf(f.Claim)
	for _, t := range threadsBy(own.feedback, poster) {
		sameFile := t.Path == f.File || d.File(f.File) != nil && d.File(f.File).OldPath == t.Path
		saysIt := t.findings == nil && sameFile && claim != "" && strings.Contains(lettersOf(t.Notes[0].Body), claim)
		if slices.Contains(t.findings, f.OriginalID()) || saysIt && (f.Thread() == "" || t.Line == f.Line) {
			f.SetThread(t.url())
		}
		// Where a review takes several requests, a comment may have arrived without its review.
		if slices.Contains(t.findings, f.OriginalID()) && f.PostedIn() == "" && d.Mode == op.ModeReview {
			f.MarkPosted(t.url())
		}
	}
}

// lettersOf returns a text's letters and digits, which are the same however it was escaped.
func lettersOf(text string) string {
	isOther := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(html.UnescapeString(text), isOther), "")
}
