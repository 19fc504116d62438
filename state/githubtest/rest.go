package githubtest

import (
	"fmt"
	"net/http"
	"strconv"
)

const (
	defaultPageSize = 30
	maxPageSize     = 100
)

func getUser(c call) reply {
	if c.login == AppLogin {
		return refusal(http.StatusForbidden, notForApps)
	}
	return success(user(c.login))
}

// onPull finds the pull request that a call's path names.
func (s *Server) onPull(serve func(call, *pull) reply) func(call) reply {
	return func(c call) reply {
		number, _ := strconv.Atoi(c.PathValue("number"))
		p := s.find(number)
		if p == nil || !isOurs(c.PathValue("owner"), c.PathValue("name")) {
			return refusal(http.StatusNotFound, "Not Found")
		}
		if err := s.followPushes(); err != nil {
			return s.broken(err)
		}
		return serve(c, p)
	}
}

func (s *Server) getPull(_ call, p *pull) reply {
	files, err := s.changedFiles(p, p.headSHA)
	if err != nil {
		return s.broken(err)
	}
	return success(object{
		"number":        p.number,
		"html_url":      p.url,
		"title":         p.Title,
		"body":          nullIf(p.Body == "", p.Body),
		"user":          user(p.Author),
		"state":         p.State,
		"draft":         p.Draft,
		"merged":        p.Merged,
		"base":          object{"ref": p.Base, "sha": p.baseSHA, "repo": object{"full_name": Owner + "/" + Name}},
		"head":          object{"ref": p.Head, "sha": p.headSHA, "repo": nullIf(p.HeadRepo == "", object{"full_name": p.HeadRepo})},
		"changed_files": len(files),
	})
}

func listReviews(c call, p *pull) reply {
	var items []object
	for _, r := range p.reviews {
		if r.Event != "" || r.Author == c.login {
			items = append(items, reviewObject(r))
		}
	}
	return page(c, items)
}

func listComments(c call, p *pull) reply {
	var items []object
	for _, n := range p.comments {
		items = append(items, object{"html_url": n.URL, "user": user(n.Author), "body": n.Body, "created_at": n.At})
	}
	return page(c, items)
}

// reviewStates has the state that each event leaves a review in.
var reviewStates = map[string]string{
	"": "PENDING", "APPROVE": "APPROVED", "COMMENT": "COMMENTED", "REQUEST_CHANGES": "CHANGES_REQUESTED",
}

func reviewObject(r Review) object {
	o := object{"html_url": r.URL, "user": user(r.Author), "body": r.Body, "state": reviewStates[r.Event], "commit_id": r.CommitID}
	if r.Event != "" {
		o["submitted_at"] = r.At
	}
	return o
}

func user(login string) any { return nullIf(login == "", object{"login": login}) }

func nullIf(null bool, value any) any {
	if null {
		return nil
	}
	return value
}

func page(c call, items []object) reply {
	param := func(name string, otherwise int) int {
		if n, err := strconv.Atoi(c.URL.Query().Get(name)); err == nil && n > 0 {
			return n
		}
		return otherwise
	}
	size := min(param("per_page", defaultPageSize), maxPageSize)
	last := (len(items) + size - 1) / size
	number := min(param("page", 1), last+1)
	out := success(append([]object{}, items[min((number-1)*size, len(items)):min(number*size, len(items))]...))
	if number < last {
		url := fmt.Sprintf("http://%s%s?per_page=%d&page=", c.Host, c.URL.Path, size)
		out.header = http.Header{"Link": {fmt.Sprintf(`<%s%d>; rel="next", <%[1]s%[3]d>; rel="last"`, url, number+1, last)}}
	}
	return out
}
