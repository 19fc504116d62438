package gitlabtest

import (
	"net/http"
)

// A MergeRequest is all that a test can see and change of the merge request.
type MergeRequest struct {
	Target, Source             string // branches
	Title, Description, Author string
	State                      string // "opened", "closed" or "merged"; only an open one follows its branch
	Draft, FromFork            bool
	// Preparing says that its diff is not worked out yet, as for some seconds after it is opened.
	Preparing bool
	// AuthorMayApprove is a setting of the project.
	AuthorMayApprove bool
	// OnlyLinks leaves the header X-Next-Page out of lists.
	OnlyLinks bool

	Discussions []*Discussion
	// Approvals has the commit that each user approved.
	Approvals map[string]string
	// Drafts are the unpublished notes of Login.
	Drafts []string
	// QuickActions are the commands that notes have run.
	QuickActions []string
}

type request struct {
	MergeRequest
	// versions are those of the diff, oldest first.
	versions []version
}

// A version is the diff between a merge base and a head. start is the target's tip at the time.
type version struct{ base, start, head, target string }

func (r *request) latest() version { return r.versions[len(r.versions)-1] }

const headRef = "refs/merge-requests/1/head"

// Open opens the merge request, whose number is 1, between two branches that have been pushed.
func (s *Server) Open(target, source, title, author string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.request = &request{MergeRequest: MergeRequest{
		Target: target, Source: source, Title: title, Author: author, State: "opened", Approvals: map[string]string{},
	}}
	if err := s.followPushes(); err != nil || len(s.request.versions) == 0 {
		s.t.Fatalf("gitlabtest: push %s and %s before opening a merge request: %v", target, source, err)
	}
}

// With lets f read or change the merge request. f must not call the server.
func (s *Server) With(f func(*MergeRequest)) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.followPushes(); err != nil {
		s.t.Fatal(err)
	}
	f(&s.request.MergeRequest)
}

// RequestURL returns the address of the merge request's page.
func (s *Server) RequestURL() string { return s.URL + "/" + Project + "/-/merge_requests/1" }

// followPushes makes a new version if the source branch has moved, or the target is another.
func (s *Server) followPushes() error {
	r := s.request
	if r == nil || r.State != "opened" {
		return nil
	}
	tips, err := s.repo.Branches()
	next := version{start: tips[r.Target], head: tips[r.Source], target: r.Target}
	unchanged := len(r.versions) > 0 && r.latest().head == next.head && r.latest().target == next.target
	if err != nil || unchanged || next.start == "" || next.head == "" {
		return err
	}
	next.base, err = s.repo.Git("merge-base", next.start, next.head)
	if err != nil {
		return err
	}
	if _, err := s.repo.Git("update-ref", headRef, next.head); err != nil {
		return err
	}
	r.versions = append(r.versions, next)
	return s.tracePositions()
}

func (s *Server) getRequest(call) reply {
	r := s.request
	v := r.latest()
	out := object{
		"id": 4711, "iid": 1, "project_id": projectID, "source_project_id": projectID, "target_project_id": projectID,
		"web_url": s.RequestURL(), "references": object{"short": "!1", "full": Project + "!1"},
		"title": r.Title, "description": r.Description, "author": user(r.Author), "state": r.State, "draft": r.Draft,
		"target_branch": r.Target, "source_branch": r.Source, "sha": v.head, "labels": []string{},
		"diff_refs": object{"base_sha": v.base, "start_sha": v.start, "head_sha": v.head},
	}
	if r.FromFork {
		out["source_project_id"] = projectID + 1
	}
	if r.Preparing {
		out["diff_refs"] = nil
	}
	return answer(http.StatusOK, out)
}

// approve refuses with 401 whoever may not approve, or has done so already.
func (s *Server) approve(c call) reply {
	r := s.request
	head := r.latest().head
	if c.in.SHA != "" && c.in.SHA != head {
		return answer(http.StatusConflict, object{"message": "SHA does not match HEAD of source branch: " + head})
	}
	if c.in.PublishReview {
		s.publishDrafts(c)
	}
	if r.Approvals[c.login] != "" || r.State == "merged" || c.login == r.Author && !r.AuthorMayApprove {
		return refusal(http.StatusUnauthorized, "")
	}
	r.Approvals[c.login] = head
	s.add(&Discussion{Single: true, Notes: []Note{{Author: c.login, Body: "approved this merge request", System: true}}})
	return answer(http.StatusCreated, s.approvals())
}

// unapprove refuses with 404 whoever has not approved.
func (s *Server) unapprove(c call) reply {
	if s.request.Approvals[c.login] == "" {
		return refusal(http.StatusNotFound, "")
	}
	delete(s.request.Approvals, c.login)
	return answer(http.StatusCreated, s.approvals())
}

func (s *Server) approvals() object {
	by := []object{}
	for login := range s.request.Approvals {
		by = append(by, object{"user": user(login)})
	}
	return object{"approved_by": by}
}

// publishDrafts publishes all of the user's drafts, whoever or whatever wrote them.
func (s *Server) publishDrafts(c call) reply {
	if c.login == Login {
		for _, body := range s.request.Drafts {
			s.add(&Discussion{Notes: []Note{{Author: Login, Body: s.runQuickActions(body)}}})
		}
		s.request.Drafts = nil
	}
	return reply{status: http.StatusNoContent}
}
