package change

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// This file writes and reads the HTML comments by which a later review, in any
// clone, knows what we have posted:
//
//	a review ends with   <!-- finecomb record DIGEST -->  <!-- finecomb run ID -->
//	a thread begins with <!-- finecomb finding ID... -->
//	a reply begins with  <!-- finecomb fixed -->
//
// Anybody can paste these, so they count only in what the token's user wrote and
// nobody else has edited. We post others' code as it is, and that may hold them
// too, so they count only at the very start or end, where no such code stands.

const (
	fixedMarker = "<!-- finecomb fixed -->"
	// maxPosted is the room for a body with its record. GitHub takes 65,536 characters.
	maxPosted = 65000
	// maxDigest bounds a record when it is unpacked.
	maxDigest = 4 << 20
)

var (
	runEnding      = pattern(`<!-- finecomb run \w+ -->\s*$`)
	recordEnding   = pattern(`<!-- finecomb record ([\w+/=]+) -->\s+<!-- finecomb run (\w+) -->\s*$`)
	findingOpening = pattern(`^<!-- finecomb finding ([^<>]+) -->`)
	anyHidden      = pattern(`<!-- finecomb (record [\w+/=]+|finding [^<>\n]+|fixed) -->\s*`)
	// unmarkedOpening is how a thread began before threads had a marker.
	unmarkedOpening = pattern(`^((Reopened|Disputed): \S+\s+)?\*\*(Block|Should Fix|Note|Borderline)\*\*[^\n]* · `)
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// marker tells this run's review from any other, when a reply was lost.
func marker(id string) string { return "<!-- finecomb run " + id + " -->" }

// withoutHidden spares reviewers the text that only we can read.
func withoutHidden(threads []op.Thread) []op.Thread {
	for _, t := range threads {
		for i, post := range t.Posts {
			t.Posts[i].Body = anyHidden().ReplaceAllString(post.Body, "")
		}
	}
	return threads
}

// isBy reports whether a note is that user's own words.
func isBy(note forge.Note, user string) bool {
	return user != "" && strings.EqualFold(note.Author, user) && !note.EditedByOther
}

// hasReviewOfOurs reports whether any note looks like a review that finecomb posted.
func hasReviewOfOurs(notes []forge.Note) bool {
	return slices.ContainsFunc(notes, func(n forge.Note) bool { return runEnding().MatchString(n.Body) })
}

// onWhole returns the notes among which a forge keeps the bodies of reviews.
func onWhole(feedback forge.Feedback) []forge.Note {
	notes := slices.Concat(feedback.Reviews, feedback.Comments)
	for _, t := range feedback.Threads {
		if t.Path == "" { // on GitLab, a reply turns a comment into a thread
			notes = append(notes, t.Notes[0])
		}
	}
	return notes
}

// An ownThread is one that we began, with a finding.
type ownThread struct {
	forge.Thread
	// findings holds the original ids of those that it tells of. An unmarked thread names none.
	findings []string
}

func (t ownThread) url() string { return t.Notes[0].URL }

// threadsBy returns the threads that finecomb began as that user.
func threadsBy(feedback forge.Feedback, user string) []ownThread {
	hasReviewed := hasReviewOfOurs(slices.DeleteFunc(onWhole(feedback), func(n forge.Note) bool { return !isBy(n, user) }))
	var own []ownThread
	for _, t := range feedback.Threads {
		first := t.Notes[0]
		named := findingOpening().FindStringSubmatch(first.Body)
		switch {
		case !isBy(first, user):
		case named != nil:
			own = append(own, ownThread{Thread: t, findings: strings.Fields(named[1])})
		case hasReviewed && unmarkedOpening().MatchString(first.Body):
			own = append(own, ownThread{Thread: t})
		}
	}
	return own
}

// threadMarker begins the comment that shows a finding, and names all that it shows as one with it.
func (r *review) threadMarker(id string) string {
	var ids []string
	for _, f := range r.groupOf(id) {
		ids = append(ids, f.OriginalID())
	}
	return "<!-- finecomb finding " + strings.Join(ids, " ") + " -->"
}

// groupOf returns the open findings that a result shows under this id.
func (r *review) groupOf(id string) []*finding.Finding {
	for _, group := range r.groups() {
		if finding.Find(group, id) != nil {
			return group
		}
	}
	return nil
}

// bodyWithRecord returns a payload's body as it is sent, with as much of the run's digest as fits.
// A digest that lacks an open finding is not Whole, so a later review reads everything again.
func (r *review) bodyWithRecord(p *payload) string {
	digest := r.Digest()
	digest.Outcome = outcomeOf(p.Event)
	for _, f := range r.rowsToRecord() {
		if f.Omitted() || slices.Contains(p.Omitted, f.ID) {
			digest.Whole = digest.Whole && !f.IsOpen()
			continue // hidden text is public all the same
		}
		digest.Findings = append(digest.Findings, json.RawMessage(f.ForPosting().String()))
	}
	shown := strings.TrimSuffix(p.Body, marker(r.ID))
	for {
		body := shown + "<!-- finecomb record " + pack(digest) + " -->\n" + marker(r.ID)
		switch {
		case len(body) <= maxPosted:
			return body
		case digest.Whole:
			digest.Whole = false
			digest.Unserved = nil
		case len(digest.Findings) > 0:
			digest.Findings = digest.Findings[:len(digest.Findings)*3/4]
		default:
			return p.Body
		}
	}
}

// rowsToRecord returns the open findings, worst first, and then the rulings on earlier ones.
// A dismissal is none of these: it counts where its file is, and may lapse.
func (r *review) rowsToRecord() []*finding.Finding {
	open := finding.Filter(r.Findings, (*finding.Finding).IsOpen)
	slices.SortStableFunc(open, finding.Compare)
	ruled := finding.Filter(r.Findings, func(f *finding.Finding) bool { return f.Carried() && !f.IsOpen() && f.DismissalID() == "" })
	return slices.Concat(open, finding.Filter(slices.Concat(ruled, r.fixedEarlier()), r.wasPosted))
}

// wasPosted reports whether the pull request has been told of a finding. One that was
// closed before that stays private: a self review may have quoted code that was never pushed.
func (r *review) wasPosted(f *finding.Finding) bool {
	return f.PostedIn() != "" || r.wasRecorded(f)
}

// wasRecorded reports whether a posted record held a finding when the run began.
func (r *review) wasRecorded(f *finding.Finding) bool {
	return slices.Contains(r.talk.Recorded, f.OriginalID())
}

func pack(digest run.Digest) string {
	// None of these can fail: the rows are JSON, and a buffer takes any write.
	data, _ := op.Marshal(digest)
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(data)
	_ = w.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

func unpack(text string) (digest run.Digest, err error) {
	r, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)))
	if err != nil {
		return digest, err
	}
	data, err := io.ReadAll(io.LimitReader(r, maxDigest+1))
	if err != nil {
		return digest, err
	}
	if len(data) > maxDigest {
		return digest, errors.New("the record is too large")
	}
	err = json.Unmarshal(data, &digest)
	return digest, err
}
