package forge

import (
	"net/url"
	"strings"
)

// Sites say where a forge is known to be, by its own nature or by the user's settings.
type Sites struct {
	// Roots are its web addresses, with or without a scheme: "github.com", "*.ghe.com",
	// or "https://example.com:8443/gitlab" for one below a path. Empty ones are ignored.
	Roots []string
	// Anywhere says that the user has named the API, which then serves any remote.
	Anywhere bool
}

// find returns the repository as its site names it, if it is on one of the sites.
func (s Sites) find(at place) (place, bool) {
	// A site's other doors, such as ssh.github.com and altssh.gitlab.com, are tried last.
	for _, door := range []string{"", "www.", "ssh.", "altssh."} {
		host := strings.TrimPrefix(at.host, door)
		for _, root := range s.Roots {
			siteHost, below := SplitRoot(root)
			domain, wild := strings.CutPrefix(siteHost, "*")
			switch {
			case siteHost == "" || host == "":
			case wild && strings.HasSuffix(host, domain):
				return place{host: host, path: at.path}, true
			case at.ssh && host == withoutPort(siteHost):
				return place{host: siteHost, path: at.path}, true
			case host == siteHost:
				return place{host: siteHost, path: strings.TrimPrefix(at.path, below+"/")}, true
			}
		}
	}
	return at, false
}

// SplitRoot returns the host of a web address, as an [Address] spells it, and its path without slashes at the ends.
func SplitRoot(root string) (host, path string) {
	root = strings.TrimSpace(root)
	if !strings.Contains(root, "://") {
		root = "https://" + root
	}
	u, err := url.Parse(root)
	if err != nil {
		return "", ""
	}
	usualPort := map[string]string{"https": ":443", "http": ":80"}[u.Scheme]
	return strings.TrimSuffix(strings.ToLower(u.Host), usualPort), strings.Trim(u.Path, "/")
}

func withoutPort(host string) string { return (&url.URL{Host: host}).Hostname() }
