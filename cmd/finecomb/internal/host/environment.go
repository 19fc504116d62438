package host

import (
	"os"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/conf"
	"github.com/finecomb/finecomb/state"
)

// gitVariables are what git, gh and glab need in order to find their settings and to log in.
var gitVariables = []string{
	"SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT", "GIT_PROXY_COMMAND",
	"GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
	"GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_SSL_CERT", "GIT_SSL_KEY", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"XDG_CONFIG_HOME", "GH_CONFIG_DIR", "GLAB_CONFIG_DIR",
	// These lead to the keyring and to git's credential cache.
	"DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME",
	"NO_PROXY", "no_proxy",
}

var proxyVariables = []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"}

// GitVariables names what a server needs to run git as the user would.
func GitVariables() []string { return slices.Concat(gitVariables, proxyVariables) }

// neededVariables are all that the server should get, if the user has them.
func neededVariables() []string { return append(state.ForgeVariables(), GitVariables()...) }

// environment returns the part of this process's environment that the host would
// give the server, and the names of the needed variables that it would hold back.
//
// The values that the entry sets are not in it. The repository chose those, and
// with PATH or LD_PRELOAD it would choose what runs.
func (h Host) environment(d *conf.Doc) (given, lost []string) {
	given = []string{} // to exec.Cmd, nil means everything
	needed := neededVariables()
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		switch {
		case h.passes == nil || h.passes(d, h.entry(), name, value):
			given = append(given, variable)
		case value != "" && slices.Contains(needed, name) && d.Get(h.entry().To("env", name)) == nil:
			lost = append(lost, name)
		}
	}
	slices.Sort(lost)
	return given, lost
}

// ownValues returns the names of the variables to which the entry gives a value of its own.
func (h Host) ownValues(d *conf.Doc) []string {
	var names []string
	values, _ := d.Get(h.entry().To("env")).(map[string]any)
	for name, value := range values {
		if value != "$"+name && value != "${"+name+"}" && value != "${env:"+name+"}" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
