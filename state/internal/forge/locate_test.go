package forge_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/github"
	"github.com/finecomb/finecomb/state/internal/forge/gitlab"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
)

// The programs that Locate may run. gh is logged in to one Enterprise Server.
var programs = map[string]string{
	"ssh": `#!/bin/sh
[ "$1" = -G ] || exit 2
case $2 in
github-work | github.com-Jane) host=ssh.github.com ;;
lab-work) host=git.example ;;
known.example | github.com) host=10.0.0.1 ;;
*) host=$2 ;;
esac
printf 'user git\nhostname %s\nport 22\n' "$host"
`,
	"gh": "#!/bin/sh\n[ \"$4\" = known.example ] && echo stored\n",
}

// locate takes remotes as "name=url" or "name=url=default", and settings as "NAME=value". It has no token
// for any host that it would ask about a rename, so nothing is sent.
func locate(t *testing.T, typed, remotes, settings string) string {
	t.Helper()
	env := map[string]string{}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	getenv := func(name string) string { return env[name] }
	var list []gitrepo.Remote
	for remote := range strings.FieldsSeq(remotes) {
		fields := append(strings.Split(remote, "="), "")
		written, rewritten, isRewritten := strings.Cut(fields[1], ">")
		if !isRewritten {
			rewritten = written
		}
		list = append(list, gitrepo.Remote{Name: fields[0], URL: rewritten, WrittenURL: written, Default: fields[2]})
	}
	at, err := forge.Locate(t.Context(), []forge.Forge{github.Forge{Getenv: getenv}, gitlab.Forge{Getenv: getenv}}, typed, list)
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s %s#%d %s %s", at.Forge, at.Host, at.Repository(), at.Number, at.Remote, at.FetchURL))
}

func usePrograms(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the fake programs are shell scripts")
	}
	bin := t.TempDir()
	for name, script := range programs {
		if err := os.WriteFile(filepath.Join(bin, name), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin)
}

func TestLocateReadsARemote(t *testing.T) {
	usePrograms(t)
	const hub = "github github.com Own/na.me#42 origin"
	for _, tt := range []struct{ url, settings, want string }{
		{"https://github.com/Own/na.me", "", hub},
		{"https://user:secret@GitHub.com/Own/na.me.git", "", hub},
		{"https://www.github.com:443/Own/na.me.git/", "", hub},
		{"git@github.com:Own/na.me.git", "", hub},
		{"ssh://git@ssh.github.com:443/Own/na.me.git", "", hub},
		{"git@github-work:Own/na.me.git", "", hub},
		{"git@github.com-Jane:Own/na.me.git", "", hub},
		{"gh:Own/na.me>https://github.com/Own/na.me", "", hub},
		{"https://github.com/Own/na.me>https://mirror.example/Own/na.me", "", hub},
		{"git@known.example:o/n.git", "", "github known.example o/n#42 origin"},
		{"git://git.example/o/n", "", "github git.example o/n#42 origin"},
		{"ssh://git@git.example:2222/o/n.git", "", "github git.example o/n#42 origin"},
		{"git@git.example:o/n.git", "GH_HOST=git.example:8443", "github git.example:8443 o/n#42 origin"},
		{"http://[::1]:3000/o/n.git", "", "github [::1]:3000 o/n#42 origin"},
		{"https://corp.ghe.com/o/n", "", "github corp.ghe.com o/n#42 origin"},
		{"/srv/o/n.git", "GITHUB_API_URL=https://api.example", "github  o/n#42 origin"},

		{"git@gitlab.com:a/b/c.git", "", "gitlab gitlab.com a/b/c#42 origin"},
		{"ssh://git@altssh.gitlab.com:443/a/b.git", "GITHUB_API_URL=https://api.github.com", "gitlab gitlab.com a/b#42 origin"},
		{"https://gitlab.example/a/b", "", "gitlab gitlab.example a/b#42 origin"},
		{"https://git.example/a/b/c", "", "gitlab git.example a/b/c#42 origin"},
		{"https://git.example/a/b", "CI_SERVER_URL=https://git.example:443", "gitlab git.example a/b#42 origin"},
		{"https://git.example/lab/a/b.git", "GITLAB_HOST=https://git.example/lab/", "gitlab git.example a/b#42 origin"},
		{"git@lab-work:lab/b.git", "GITLAB_HOST=git.example:8443/lab", "gitlab git.example:8443 lab/b#42 origin"},
	} {
		if got := locate(t, "42", "origin="+tt.url, tt.settings); got != tt.want {
			t.Errorf("%s with %q: got %q, want %q", tt.url, tt.settings, got, tt.want)
		}
	}
	for _, url := range []string{
		"own/name", "/own/name", "../own/name.git", "file:///own/name", "file://host/own/name", `C:\own\name`, "C:/own/name",
		"https://github.com/own", "https://github.com/../name", "https://github.com/own/name?x", "https:///own/name",
		"-x:own/name", "a@b@git.example:own/name",
	} {
		if got := locate(t, "42", "origin="+url, ""); !strings.Contains(got, "no remote on a GitHub or GitLab host") {
			t.Errorf("%s: got %q", url, got)
		}
	}
}

func TestLocateChoosesAmongRemotes(t *testing.T) {
	usePrograms(t)
	const (
		fork   = "upstream=https://github.com/acme/shop origin=git@github.com:me/shop.git"
		both   = "origin=https://gitlab.com/acme/team/shop github=https://github.com/acme/shop"
		parent = "github github.com acme/shop#42 upstream"
		onLab  = "gitlab gitlab.com acme/team/shop#42 origin"
	)
	for _, tt := range []struct{ typed, remotes, want string }{
		{"\t#42\n", fork, parent},
		{"Me/Shop#42", fork, "github github.com me/shop#42 origin"},
		{"github.com/acme/shop/pull/42/", fork, parent},
		{"https://www.github.com/acme/shop/pull/42/files?w=1#r7", fork, parent},
		{"42", "upstream=https://unknown.example/a/b origin=https://github.com/me/shop", "github github.com me/shop#42 origin"},
		{"42", "origin=https://known.example/a/b public=https://github.com/me/shop", "github known.example a/b#42 origin"},
		{"42", "origin=https://known.example/a/b github=https://github.com/me/shop", "github github.com me/shop#42 github"},
		{"42", "origin=git@github-work:me/shop.git=acme/shop", "github github.com acme/shop#42 acme:shop git@github-work:acme/shop.git"},
		{"42", both, onLab},
		{"!42", both, onLab},
		{"acme/team/shop!42", both, onLab},
		{"acme/team/shop#42", both, onLab},
		{"https://gitlab.com/acme/team/shop/-/merge_requests/42/diffs#note_7", both, onLab},
		{"https://github.com/acme/shop/pull/42", both, "github github.com acme/shop#42 github"},
		{"https://git.example/a/b/-/merge_requests/42", "origin=git@git.example:a/b", "gitlab git.example a/b#42 origin"},
		{"!42", fork, "that pull request is on GitLab, and this repository's remotes are github.com/acme/shop, github.com/me/shop"},
		{"https://other.example/acme/shop/pull/42", fork,
			"that pull request is in other.example/acme/shop, and this repository's remotes are github.com/acme/shop, github.com/me/shop"},
	} {
		if got := locate(t, tt.typed, tt.remotes, ""); got != tt.want {
			t.Errorf("%q among %s:\ngot  %s\nwant %s", tt.typed, tt.remotes, got, tt.want)
		}
	}
	for _, typed := range []string{
		"", "#", "!", "0", "-1", "+1", "4 2", "99999999999", "name#42", "own/name", "own/name#", "ftp://github.com/own/name/pull/42",
		"https://github.com/own/name/issues/42", "https://user:secret@github.com/own/name/pull/x", "https://gitlab.com/a/b/-/merge_requests/",
	} {
		if got := locate(t, typed, fork, ""); !strings.HasPrefix(got, "pr: not a pull request") || strings.Contains(got, "secret") {
			t.Errorf("%q: got %q", typed, got)
		}
	}
}
