package forge

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

// The names of the forges.
const (
	GitHub = "github"
	GitLab = "gitlab"
)

// A place is a repository as a URL names it.
type place struct {
	// host is in lower case, with the port of a web URL if it is unusual. It is "" for a local path.
	host string
	// path is like "owner/name". Forges ignore its case.
	path string
	// ssh says that host may be an alias, and that its web port is not known.
	ssh bool
	// writtenHost keeps the case of its letters, by which ssh tells aliases apart.
	writtenHost string
}

// parseRemote reads a git remote's URL, dropping any credentials. It reports
// false for a local path, and for a URL whose path is no repository's.
func parseRemote(remote string) (place, bool) {
	endpoint, err := transport.NewEndpoint(strings.TrimSpace(remote))
	// A host of one letter is a Windows drive.
	if err != nil || endpoint.Protocol == "file" || len(endpoint.Host) == 1 {
		return place{}, false
	}
	at := place{
		host: strings.ToLower(endpoint.Host),
		path: strings.TrimSuffix(strings.Trim(endpoint.Path, "/"), ".git"),
		ssh:  strings.Contains(endpoint.Protocol, "ssh"),

		writtenHost: endpoint.Host,
	}
	usual := map[string]int{"https": 443, "http": 80}[endpoint.Protocol]
	if usual != 0 && endpoint.Port != 0 && endpoint.Port != usual {
		at.host += ":" + strconv.Itoa(endpoint.Port)
	}
	if !ValidHost(at.host) || !ValidRepository(at.path) {
		return place{}, false
	}
	return at, true
}

func (p place) String() string { return path.Join(p.host, p.path) }

// ValidHost reports whether host, put in a URL or on a command line, is only a host.
func ValidHost(host string) bool {
	u, err := url.Parse("//" + host)
	return err == nil && u.Host == host && u.Hostname() != "" && host[0] != '-'
}

// ValidRepository reports whether a path has an owner and a name, and nothing that
// would change the meaning of a request's path.
func ValidRepository(path string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	parts := strings.Split(path, "/")
	invalid := func(part string) bool {
		return part == "" || part == "." || part == ".." || strings.Trim(part, allowed) != ""
	}
	return len(parts) > 1 && !slices.ContainsFunc(parts, invalid)
}

// A pullName is a pull request as a person named it.
type pullName struct {
	// place is zero when only a number was given, and has a host only when a URL was.
	place
	number int
	// forge is the one whose way of writing was used, or "" if that is common to all.
	forge string
}

// inFull spells a name that tells its host or its forge. It returns "" for any other.
func (n pullName) inFull() string {
	switch {
	case n.forge == GitHub:
		return fmt.Sprintf("https://%s/pull/%d", n.place, n.number)
	case n.host != "":
		return fmt.Sprintf("https://%s/-/merge_requests/%d", n.place, n.number)
	case n.forge == GitLab:
		return fmt.Sprintf("%s!%d", n.path, n.number)
	}
	return ""
}

// parsePull reads "42", "#42", "!42", "owner/name#42", "group/name!42", or the URL of
// any page of a pull request. Its error does not repeat typed, which may hold credentials.
func parsePull(typed string) (pullName, error) {
	typed = strings.TrimSpace(typed)
	name, digits, ok := splitPullURL(typed)
	if !ok {
		name, digits, ok = splitReference(typed)
	}
	number, err := strconv.ParseUint(digits, 10, 31) // GraphQL's integers have 32 bits
	if !ok || err != nil || number == 0 {
		return pullName{}, errors.New("not a pull request: give its number, owner/name#number, " +
			"https://host/owner/name/pull/number or https://host/group/name/-/merge_requests/number")
	}
	name.number = int(number)
	return name, nil
}

func splitReference(typed string) (name pullName, number string, ok bool) {
	sign := strings.IndexAny(typed, "#!")
	if sign < 0 {
		return pullName{}, typed, true
	}
	name.path = typed[:sign]
	if typed[sign] == '!' {
		name.forge = GitLab
	}
	return name, typed[sign+1:], name.path == "" || ValidRepository(name.path)
}

func splitPullURL(typed string) (name pullName, number string, ok bool) {
	if !strings.Contains(typed, "://") {
		typed = "https://" + typed
	}
	u, err := url.Parse(typed)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return pullName{}, "", false
	}
	name.forge = GitLab
	repository, rest, found := strings.Cut(u.Path, "/-/merge_requests/")
	if parts := strings.SplitN(u.Path, "/", 5); !found && len(parts) == 5 && parts[3] == "pull" {
		name.forge = GitHub
		repository = parts[1] + "/" + parts[2]
		rest = parts[4]
	}
	number, _, _ = strings.Cut(rest, "/")
	name.place, ok = parseRemote((&url.URL{Scheme: u.Scheme, Host: u.Host, Path: repository}).String())
	return name, number, ok && number != ""
}
