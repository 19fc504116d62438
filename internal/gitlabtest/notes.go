package gitlabtest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultPageSize = 20
	maxPageSize     = 100
)

// A Discussion is a thread, or a single note that nobody has replied to.
type Discussion struct {
	ID     string // set by the server
	Single bool
	// Position is nil unless the thread is on the diff. It follows the head while its line is there.
	Position *Position
	// Began is the position that it was given. It is set by the server.
	Began    Position
	Resolved bool
	Notes    []Note
}

// A Note is one thing that somebody wrote, or that the system recorded.
type Note struct {
	Author, Body     string
	System, Internal bool
	At               time.Time // now if zero
	URL              string    // set by the server
	// Head is the commit that the merge request was at. It is set by the server.
	Head string

	id int
}

// Add adds a discussion without checking it, and returns its URL. A position without commits is on the latest diff.
func (s *Server) Add(d Discussion) (url string) {
	s.t.Helper()
	s.With(func(*MergeRequest) {
		if d.Position != nil && d.Position.HeadSHA == "" {
			d.Position.moveTo(s.request.latest())
		}
		s.add(&d)
	})
	return d.Notes[0].URL
}

func (s *Server) add(d *Discussion) {
	if d.Position != nil {
		d.Began = *d.Position
	}
	notes := d.Notes
	d.Notes = nil
	for _, note := range notes {
		s.addNote(d, note)
	}
	d.ID = fmt.Sprintf("%040x", d.Notes[0].id)
	s.request.Discussions = append(s.request.Discussions, d)
}

func (s *Server) addNote(d *Discussion, note Note) {
	s.lastID++
	note.id = s.lastID
	note.URL = fmt.Sprintf("%s#note_%d", s.RequestURL(), note.id)
	note.Head = s.request.latest().head
	if note.At.IsZero() {
		note.At = time.Now()
	}
	d.Notes = append(d.Notes, note)
}

// quickAction matches a command on any line. GitLab spares code, but its versions disagree on what that is.
var quickAction = regexp.MustCompile(`(?im)^/(approve|assign|close|label|merge|rebase|title|unapprove)( .*)?$\n?`)

// runQuickActions returns the text as it is stored: without commands, carriage returns or space at its end.
func (s *Server) runQuickActions(text string) string {
	text = strings.ReplaceAll(text, "\r", "")
	s.request.QuickActions = append(s.request.QuickActions, quickAction.FindAllString(text, -1)...)
	return strings.TrimRight(quickAction.ReplaceAllString(text, ""), " \t\n")
}

// post saves the call's text in a discussion, which is new if it has no notes. show makes the reply.
func (s *Server) post(c call, d *Discussion, show func() object) reply {
	if strings.TrimSpace(c.in.Body) == "" {
		return refusal(http.StatusBadRequest, `Note {:note=>["can't be blank"]}`)
	}
	note := Note{Author: c.login, Body: s.runQuickActions(c.in.Body)}
	switch {
	case note.Body == "":
		return answer(http.StatusAccepted, object{"commands_changes": object{}})
	case len(d.Notes) == 0:
		d.Notes = []Note{note}
		s.add(d)
	default:
		d.Single = false
		s.addNote(d, note)
	}
	return answer(http.StatusCreated, show())
}

func (s *Server) createNote(c call) reply {
	d := &Discussion{Single: true}
	return s.post(c, d, d.lastNoteObject)
}

func (s *Server) startThread(c call) reply {
	d := &Discussion{Position: c.in.Position}
	if d.Position != nil {
		reason, err := s.checkPosition(d.Position)
		if err != nil {
			return s.broken(err)
		}
		if reason != "" {
			return refusal(http.StatusBadRequest, reason)
		}
	}
	return s.post(c, d, d.object)
}

func (s *Server) reply(c call) reply {
	d := s.discussion(c)
	if d == nil {
		return refusal(http.StatusNotFound, "Discussion")
	}
	return s.post(c, d, d.lastNoteObject)
}

func (s *Server) resolve(c call) reply {
	d := s.discussion(c)
	switch {
	case d == nil:
		return refusal(http.StatusNotFound, "Discussion")
	case c.in.Resolved == nil:
		return refusal(http.StatusBadRequest, "resolved is missing")
	case d.Single:
		return refusal(http.StatusForbidden, "")
	}
	d.Resolved = *c.in.Resolved
	return answer(http.StatusOK, d.object())
}

func (s *Server) discussion(c call) *Discussion {
	i := slices.IndexFunc(s.request.Discussions, func(d *Discussion) bool { return d.ID == c.PathValue("id") })
	if i < 0 {
		return nil
	}
	return s.request.Discussions[i]
}

func (s *Server) listDiscussions(c call) reply {
	size, _ := strconv.Atoi(c.URL.Query().Get("per_page"))
	if size < 1 {
		size = defaultPageSize
	}
	size = min(size, maxPageSize)
	page, _ := strconv.Atoi(c.URL.Query().Get("page"))
	page = max(page, 1)

	all := s.request.Discussions
	items := []object{}
	for _, d := range all[min((page-1)*size, len(all)):min(page*size, len(all))] {
		items = append(items, d.object())
	}
	out := reply{status: http.StatusOK, body: items, header: http.Header{}}
	if page*size < len(all) {
		out.header.Set("Link", fmt.Sprintf(`<http://%s%s?page=%d&per_page=%d>; rel="next"`, c.Host, c.URL.EscapedPath(), page+1, size))
		if !s.request.OnlyLinks {
			out.header.Set("X-Next-Page", strconv.Itoa(page+1))
		}
	}
	return out
}

func (d *Discussion) object() object {
	notes := make([]object, len(d.Notes))
	for i, note := range d.Notes {
		notes[i] = d.noteObject(note)
	}
	return object{"id": d.ID, "individual_note": d.Single, "notes": notes}
}

func (d *Discussion) lastNoteObject() object { return d.noteObject(d.Notes[len(d.Notes)-1]) }

func (d *Discussion) noteObject(n Note) object {
	resolvable := !d.Single && !n.System
	return object{
		"id": n.id, "body": n.Body, "author": user(n.Author), "created_at": n.At, "system": n.System, "internal": n.Internal,
		"resolvable": resolvable, "resolved": resolvable && d.Resolved, "position": d.Position,
	}
}
