package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A Pull is what a test can change about a pull request.
type Pull struct {
	Base, Head          string // branches
	Title, Body, Author string
	State               string // "open" or "closed"; only an open one follows its branch
	Draft, Merged       bool
	HeadRepo            string // "owner/name", which may be a fork's; "" for a deleted fork
}

type pull struct {
	Pull
	number           int
	url              string
	baseRef          string // the branch that baseSHA was taken from
	baseSHA, headSHA string
	reviews, posted  []Review
	threads          []Thread
	comments         []Note
	editors          map[string]string // who last edited a review or a note, by its URL
}

// A Note is one thing that somebody wrote.
type Note struct {
	Author  string // "" for a deleted account
	Body    string
	At      time.Time // now if zero
	URL     string    // set by the server
	Pending bool      // a draft, which only its author sees
}

// A Review is a review of a pull request.
type Review struct {
	Author   string
	Event    string // APPROVE, COMMENT or REQUEST_CHANGES; "" leaves it pending
	Body     string
	CommitID string // the head if empty
	Comments []Comment
	At       time.Time // now if zero
	URL      string    // set by the server
}

// A Comment is a review's remark on the diff. Each one starts a thread.
type Comment struct {
	Path      string `json:"path"`
	Line      int    `json:"line"`
	Side      string `json:"side"`
	StartLine int    `json:"start_line"`
	StartSide string `json:"start_side"`
	Body      string `json:"body"`
}

// A Thread is a discussion of a place in the diff.
type Thread struct {
	Path               string
	Line               int
	Resolved, Outdated bool
	Notes              []Note
}

// OpenPull opens a pull request between two branches that have been pushed, and
// returns its number. From then on refs/pull/N/head follows the head branch.
func (s *Server) OpenPull(base, head, title, body, author string) int {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &pull{number: len(s.pulls) + 1, Pull: Pull{
		Base: base, Head: head, Title: title, Body: body, Author: author, State: "open", HeadRepo: Owner + "/" + Name,
	}}
	p.editors = map[string]string{}
	p.url = fmt.Sprintf("%s%s/pull/%d", s.url, repositoryPath, p.number)
	s.pulls = append(s.pulls, p)
	s.must(s.followPushes())
	if p.headSHA == "" {
		s.t.Fatalf("githubtest: push %s and %s before opening a pull request", base, head)
	}
	return p.number
}

// EditPull changes a pull request. edit must not call the server.
func (s *Server) EditPull(number int, edit func(*Pull)) {
	s.t.Helper()
	s.with(number, func(p *pull) {
		s.must(s.followPushes())
		edit(&p.Pull)
		s.must(s.followPushes())
	})
}

// PullURL returns the address of a pull request's page.
func (s *Server) PullURL(number int) (url string) {
	s.t.Helper()
	s.with(number, func(p *pull) { url = p.url })
	return url
}

// AddReview adds a review without checking it, and returns its URL.
func (s *Server) AddReview(number int, r Review) (url string) {
	s.t.Helper()
	s.with(number, func(p *pull) { url = s.addReview(p, r).URL })
	return url
}

// AddThread adds a thread, which needs a note, and returns its URL.
func (s *Server) AddThread(number int, t Thread) (url string) {
	s.t.Helper()
	if len(t.Notes) == 0 {
		s.t.Fatal("githubtest: a thread needs a note")
	}
	s.with(number, func(p *pull) { url = s.addThread(p, t) })
	return url
}

// AddComment adds to the conversation, and returns the comment's URL.
func (s *Server) AddComment(number int, n Note) string {
	s.t.Helper()
	s.with(number, func(p *pull) {
		n.URL, n.At = s.stamp(p, "issuecomment-", n.At)
		p.comments = append(p.comments, n)
	})
	return n.URL
}

// Posted returns the reviews that were created through the API.
func (s *Server) Posted(number int) (reviews []Review) {
	s.t.Helper()
	s.with(number, func(p *pull) { reviews = slices.Clone(p.posted) })
	return reviews
}

// Threads returns a pull request's threads as they are now.
func (s *Server) Threads(number int) (threads []Thread) {
	s.t.Helper()
	s.with(number, func(p *pull) { threads = slices.Clone(p.threads) })
	return threads
}

// Edit replaces the body of the review, or of the thread's first note, that has this URL.
func (s *Server) Edit(number int, url, editor, body string) {
	s.t.Helper()
	s.with(number, func(p *pull) {
		p.editors[url] = editor
		for i, r := range p.reviews {
			if r.URL == url {
				p.reviews[i].Body = body
			}
		}
		for _, t := range p.threads {
			if t.Notes[0].URL == url {
				t.Notes[0].Body = body
			}
		}
	})
}

func (s *Server) addReview(p *pull, r Review) Review {
	r.CommitID = cmp.Or(r.CommitID, p.headSHA)
	r.URL, r.At = s.stamp(p, "pullrequestreview-", r.At)
	p.reviews = append(p.reviews, r)
	for _, c := range r.Comments {
		note := Note{Author: r.Author, Body: c.Body, At: r.At, Pending: r.Event == ""}
		s.addThread(p, Thread{Path: c.Path, Line: c.Line, Outdated: r.CommitID != p.headSHA, Notes: []Note{note}})
	}
	return r
}

func (s *Server) addThread(p *pull, t Thread) string {
	t.Notes = slices.Clone(t.Notes)
	for i := range t.Notes {
		n := &t.Notes[i]
		n.URL, n.At = s.stamp(p, "discussion_r", n.At)
	}
	p.threads = append(p.threads, t)
	return t.Notes[0].URL
}

// stamp gives something new its URL, and its time to the second.
func (s *Server) stamp(p *pull, kind string, at time.Time) (string, time.Time) {
	if at.IsZero() {
		at = time.Now()
	}
	s.lastID++
	return fmt.Sprintf("%s#%s%d", p.url, kind, s.lastID), at.UTC().Truncate(time.Second)
}

func (s *Server) find(number int) *pull {
	if number < 1 || number > len(s.pulls) {
		return nil
	}
	return s.pulls[number-1]
}

// with calls f under the lock, on a pull request that must exist.
func (s *Server) with(number int, f func(*pull)) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.find(number)
	if p == nil {
		s.t.Fatalf("githubtest: there is no pull request %d", number)
	}
	f(p)
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("githubtest: %v", err)
	}
}
