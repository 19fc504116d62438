package githubtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A resolver is a field that takes arguments.
type resolver func(args object) (any, error)

var (
	errNotFound  = errors.New("could not resolve to a node")
	errForbidden = errors.New("forbidden")
)

// graphQL answers with just the fields that were selected, and reports errors
// with status 200.
func (s *Server) graphQL(c call) reply {
	var in struct {
		Query     string
		Variables object
	}
	if err := json.NewDecoder(c.Body).Decode(&in); err != nil {
		return refusal(http.StatusBadRequest, "Problems parsing JSON")
	}
	var data any
	selections, err := parseQuery(in.Query, in.Variables)
	root := s.root(c.login)
	if strings.HasPrefix(in.Query, "mutation") {
		root = s.mutations(c)
	}
	if err == nil {
		data, err = project(root, selections)
	}
	if err == nil {
		return success(object{"data": data})
	}
	problem := object{"message": err.Error()}
	if errors.Is(err, errNotFound) {
		problem["type"] = "NOT_FOUND"
	}
	if errors.Is(err, errForbidden) {
		problem = object{"type": "FORBIDDEN", "message": notForApps}
	}
	return success(object{"data": nil, "errors": []object{problem}})
}

func project(value any, selections []selection) (any, error) {
	switch value := value.(type) {
	case object:
		return projectObject(value, selections)
	case []object:
		items := []object{}
		for _, item := range value {
			projected, err := projectObject(item, selections)
			if err != nil {
				return nil, err
			}
			items = append(items, projected)
		}
		return items, nil
	}
	return value, nil
}

func projectObject(o object, selections []selection) (object, error) {
	out := object{}
	for _, s := range selections {
		var err error
		switch s.onType {
		case "":
			out[s.field], err = projectField(o, s)
		case o["__typename"]:
			var fields object
			fields, err = projectObject(o, s.inner)
			maps.Copy(out, fields)
		}
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

func projectField(o object, s selection) (any, error) {
	value, exists := o[s.field]
	if !exists {
		return nil, fmt.Errorf("field %q does not exist here", s.field)
	}
	if resolve, ok := value.(resolver); ok {
		var err error
		value, err = resolve(s.args)
		if err != nil {
			return nil, err
		}
	}
	return project(value, s.inner)
}

// root is the graph as viewer sees it.
func (s *Server) root(viewer string) object {
	pullRequest := func(args object) (any, error) {
		number, _ := args["number"].(float64)
		p := s.find(int(number))
		if p == nil {
			return nil, errNotFound
		}
		return object{"reviewThreads": connection(threadObjects(p, viewer)), "reviews": connection(reviewNodes(p, viewer))}, nil
	}
	repository := func(args object) (any, error) {
		if !isOurs(fmt.Sprint(args["owner"]), fmt.Sprint(args["name"])) {
			return nil, errNotFound
		}
		return object{"pullRequest": resolver(pullRequest)}, nil
	}
	node := func(args object) (any, error) {
		for _, p := range s.pulls {
			for _, thread := range threadObjects(p, viewer) {
				if thread["id"] == args["id"] {
					return thread, nil
				}
			}
		}
		return nil, errNotFound
	}
	return object{"repository": resolver(repository), "node": resolver(node), "viewer": object{"login": viewer}}
}

func threadObjects(p *pull, viewer string) []object {
	var threads []object
	for i, t := range p.threads {
		var comments []object
		for _, n := range t.Notes {
			if !n.Pending || n.Author == viewer {
				comments = append(comments, commentObject(p, n))
			}
		}
		if len(comments) == 0 {
			continue
		}
		threads = append(threads, object{
			"__typename":   "PullRequestReviewThread",
			"id":           threadID(p, i),
			"isResolved":   t.Resolved,
			"isOutdated":   t.Outdated,
			"path":         t.Path,
			"line":         nullIf(t.Outdated || t.Line == 0, t.Line),
			"originalLine": nullIf(t.Line == 0, t.Line),
			"comments":     connection(comments),
		})
	}
	return threads
}

func threadID(p *pull, index int) string { return fmt.Sprintf("PRRT_%d_%d", p.number, index) }

func reviewNodes(p *pull, viewer string) []object {
	var nodes []object
	for _, r := range p.reviews {
		if r.Event != "" || r.Author == viewer {
			node := commentObject(p, Note{Author: r.Author, Body: r.Body, At: r.At, URL: r.URL})
			node["state"] = reviewStates[r.Event]
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func commentObject(p *pull, n Note) object {
	state := "SUBMITTED"
	if n.Pending {
		state = "PENDING"
	}
	editor, edited := p.editors[n.URL]
	return object{
		"id": n.URL, "url": n.URL, "body": n.Body, "createdAt": n.At, "state": state, "author": actor(n.Author),
		"editor": actor(editor), "lastEditedAt": nullIf(!edited, n.At),
	}
}

func actor(login string) any {
	if name, isBot := strings.CutSuffix(login, "[bot]"); isBot {
		return object{"__typename": "Bot", "login": name}
	}
	return nullIf(login == "", object{"__typename": "User", "login": login})
}

// connection pages nodes, with their ids as the cursors.
func connection(nodes []object) resolver {
	return func(args object) (any, error) {
		first, _ := args["first"].(float64)
		if first < 1 || first > maxPageSize {
			return nil, fmt.Errorf("a connection needs `first`, from 1 to %d", maxPageSize)
		}
		start := 0
		if after := args["after"]; after != nil {
			start = 1 + slices.IndexFunc(nodes, func(n object) bool { return n["id"] == after })
			if start == 0 {
				return nil, fmt.Errorf("%q is not a valid cursor", after)
			}
		}
		end := min(start+int(first), len(nodes))
		pageInfo := object{"hasNextPage": end < len(nodes), "endCursor": nil}
		if end > start {
			pageInfo["endCursor"] = nodes[end-1]["id"]
		}
		return object{"nodes": nodes[start:end], "pageInfo": pageInfo}, nil
	}
}
