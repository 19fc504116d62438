package run

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// This file takes in the reviews that another clone has posted. Each becomes a
// closed run of this clone, so that the ledger (ledger.go) and the comparison
// with the last run (memory.go) treat it as they treat any other.

// A Digest is as much of a posted run as a later one needs.
type Digest struct {
	Format  int        `json:"format"`
	ID      string     `json:"id"`
	Opened  time.Time  `json:"opened"`
	Subject op.Subject `json:"subject"`
	Outcome op.Outcome `json:"outcome"`
	// Whole is as in a Header, and also says that the digest lacks no open finding.
	Whole bool `json:"whole,omitzero"`
	// Unserved lists the changed files that no reviewer was given.
	Unserved []string `json:"unserved,omitempty"`
	// Findings are rows: the open ones, and the rulings on earlier ones.
	Findings []json.RawMessage `json:"findings,omitempty"`
	// URL is that of the review in which the digest was found.
	URL string `json:"-"`
}

// Digest returns a run's digest, without any findings.
func (r *Run) Digest() Digest {
	d := Digest{Format: format, ID: r.ID, Opened: r.Opened, Subject: r.Subject, Outcome: r.Outcome, Whole: r.Whole}
	for _, f := range r.Files {
		if f.Unserved != "" {
			d.Unserved = append(d.Unserved, f.Path)
		}
	}
	return d
}

// Posted holds the earlier reviews of a pull request. Its maker vouches that they are our own.
type Posted struct {
	// Remote may have their commits, also after a force push.
	Remote string
	// Digests are ordered oldest first.
	Digests []Digest
}

// adoptPosted puts on record each posted review that this clone does not know.
func (d *Draft) adoptPosted(ctx context.Context) error {
	var unknown []Digest
	for _, digest := range d.spec.Posted.Digests {
		if digest.readable() && !d.engine.Holds(digest.ID) {
			unknown = append(unknown, digest)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	d.fetchLostHeads(ctx, unknown)
	last := unknown[len(unknown)-1]
	seen, err := d.memoryOf(ctx, last)
	if err != nil {
		d.Note("The commits of the last posted review (%s) cannot be had, so its lines do not count as reviewed.", last.URL)
	}
	d.Note("Posted reviews that were read back from the pull request: %d.", len(unknown))
	return d.engine.update(ctx, func(f files) error {
		for _, digest := range unknown {
			if f.Exists(headerPath(digest.ID)) {
				continue // another call has just taken it in
			}
			r := d.runOf(digest)
			earlier, err := f.headers()
			if err != nil {
				return err
			}
			r.Seq = nextSeq(earlier)
			f.save(r)
			if digest.ID == last.ID && seen != nil {
				f.encode(memoryPath(r.ID), seen)
			}
		}
		return nil
	})
}

// readable reports whether this version knows the digest's format, and its names are fit for paths and for git.
func (digest Digest) readable() bool {
	isCommit := func(id string) bool { return len(id) >= 40 && strings.Trim(id, "0123456789abcdef") == "" }
	return digest.Format == format && digest.ID != "" && IDOf(digest.ID) == digest.ID &&
		isCommit(digest.Subject.HeadSHA) && isCommit(digest.Subject.BaseSHA)
}

// runOf returns a digest as a closed run of the draft's pull request.
func (d *Draft) runOf(digest Digest) *Run {
	r := &Run{Header: Header{
		ID:        digest.ID,
		Phase:     Closed,
		Opened:    digest.Opened,
		Checkout:  d.Checkout,
		Subject:   digest.Subject,
		Outcome:   digest.Outcome,
		ResultURL: digest.URL,
		Whole:     digest.Whole,
		ReadBack:  true,
	}}
	// The repository may have been renamed since.
	r.PR = d.PR
	r.Repo = d.Repo
	for _, row := range digest.Findings {
		f, err := finding.Parse(string(row))
		if err != nil {
			r.Whole = false
			continue
		}
		r.Findings = append(r.Findings, f)
	}
	return r
}

// fetchLostHeads fetches the reviewed commits that a force push has left behind.
// A forge need not keep them, and all that reads them can do without.
func (d *Draft) fetchLostHeads(ctx context.Context, digests []Digest) {
	repo := d.engine.Repo
	for _, digest := range digests {
		head := digest.Subject.HeadSHA
		if have, _ := repo.Resolve(ctx, head); have != "" {
			continue
		}
		if repo.Fetch(ctx, d.spec.Posted.Remote, map[string]string{head: headRef(digest.ID)}) == nil {
			d.Notes = append(d.Notes, d.engine.Release(ctx, digest.ID)...)
		}
	}
}

// memoryOf works out from a digest's commits which lines its run has seen.
func (d *Draft) memoryOf(ctx context.Context, digest Digest) (*memory, error) {
	then := digest.Subject
	diff, err := d.engine.compare(ctx, d.baseTip, then.BaseSHA, then.HeadSHA, then.Paths, nil)
	if err != nil {
		return nil, err
	}
	earlier := &Draft{Run: &Run{}, diff: diff}
	for _, p := range diff.patches {
		file := File{}
		if !diff.isText(p) || slices.Contains(digest.Unserved, p.Path) {
			file.Unserved = unservedNoLines // memory asks only whether it was served
		}
		earlier.Files = append(earlier.Files, file)
	}
	return new(earlier.memory()), nil
}

// nextSeq returns the Seq of a run that is saved after these.
func nextSeq(earlier []Header) int {
	if len(earlier) == 0 {
		return 1
	}
	return earlier[len(earlier)-1].Seq + 1
}
