package github

import "strings"

const (
	publicHost   = "github.com"
	hostedSuffix = ".ghe.com"
)

// A Remote names a repository. Host is in lower case, with the port of a web
// URL if it is unusual. GitHub ignores the case of Owner and Name.
type Remote struct{ Host, Owner, Name string }

// String returns "owner/name".
func (r Remote) String() string { return r.Owner + "/" + r.Name }

// isHosted reports whether GitHub itself runs host, as opposed to a customer.
func isHosted(host string) bool {
	return host == publicHost || strings.HasSuffix(host, hostedSuffix)
}
