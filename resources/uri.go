package resources

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

// Scheme starts every resource's URI.
const Scheme = "review://"

// An address is a parsed URI.
type address struct {
	view *view
	vars vars
	repo string
	page int // from 1; 0 means the first as well
}

// parse reads a URI. Clients differ in what they escape, so ids and paths may
// also be written as they are, with spaces, slashes in repo, and any letters.
func parse(uri string) (address, error) {
	rest, ok := strings.CutPrefix(uri, Scheme)
	path, query, _ := strings.Cut(rest, "?")
	var a address
	for _, v := range views {
		if vars, matches := v.match(path); ok && matches {
			a.view = v
			a.vars = vars
		}
	}
	if a.view == nil {
		return a, notFound("there is no resource %q; %s is followed by one of %s",
			uri, Scheme, strings.Join(collect(views, func(v *view) string { return v.path }), ", "))
	}
	for pair := range strings.SplitSeq(query, "&") {
		switch key, value, _ := strings.Cut(pair, "="); {
		case key == "repo":
			a.repo = unescape(value)
		case key == "page" && value != "":
			page, err := strconv.Atoi(value)
			if err != nil || page < 1 {
				return a, badQuery("page must be a whole number from 1, not %q", value)
			}
			a.page = page
		case key != "page" && key != "":
			return a, badQuery("unknown parameter %q; the known ones are repo and page", key)
		}
	}
	return a, nil
}

func (v *view) match(path string) (vars, bool) {
	want := strings.Split(v.path, "/")
	got := strings.Split(strings.TrimSuffix(path, "/"), "/")
	if len(want) != len(got) {
		return nil, false
	}
	found := vars{}
	for i, segment := range want {
		if name, ok := variable(segment); ok && got[i] != "" {
			found[name] = unescape(got[i])
		} else if segment != got[i] {
			return nil, false
		}
	}
	return found, true
}

// String returns the URI, escaped as a URI template would expand it.
func (a address) String() string {
	segments := strings.Split(a.view.path, "/")
	for i, segment := range segments {
		if name, ok := variable(segment); ok {
			segments[i] = escape(a.vars[name])
		}
	}
	var query []string
	if a.repo != "" {
		query = append(query, "repo="+escape(a.repo))
	}
	if a.page > 1 {
		query = append(query, "page="+strconv.Itoa(a.page))
	}
	return strings.TrimSuffix(Scheme+strings.Join(segments, "/")+"?"+strings.Join(query, "&"), "?")
}

// at returns the URI of another page.
func (a address) at(page int) string {
	a.page = page
	return a.String()
}

func (v *view) template() string {
	if v.builtIn {
		return Scheme + v.path + "{?page}"
	}
	return Scheme + v.path + "{?repo,page}"
}

func variable(segment string) (name string, ok bool) {
	return strings.Trim(segment, "{}"), strings.HasPrefix(segment, "{")
}

func escape(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

func notFound(format string, args ...any) error {
	return op.Refuse(op.CodeNotFound, op.Do(op.Status{}, "See what the record holds."), format, args...)
}

func badQuery(format string, args ...any) error {
	return op.Refuse(op.CodeArgumentInvalid, op.Do(op.Status{}, "Mend the URI, or use the tools instead."), format, args...)
}
