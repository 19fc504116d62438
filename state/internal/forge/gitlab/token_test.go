package gitlab

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/forge"
)

// fakeGlab prefers the environment, and has a global token for any host, as glab may.
const fakeGlab = `#!/bin/sh
[ "$1 $2 $3 $4" = "config get token --host" ] || exit 2
[ "$5" = ci.example ] || echo "${GITLAB_TOKEN:-stored}"
`

func TestTokenGoesOnlyWhereTheUserMeant(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the fake glab is a shell script")
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "glab"), []byte(fakeGlab), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	t.Setenv("GITLAB_TOKEN", "inherited")

	for _, tt := range []struct{ host, settings, want string }{
		{"gitlab.com", "GITLAB_TOKEN=a GITLAB_ACCESS_TOKEN=b", "a to https://gitlab.com/api/v4/"},
		{"gitlab.com", "GITLAB_ACCESS_TOKEN=b", "b to https://gitlab.com/api/v4/"},
		{"gitlab.com", "", "stored to https://gitlab.com/api/v4/"},
		{"gitlab.com", "GITLAB_TOKEN=a GITLAB_HOST=git.example", "stored to https://gitlab.com/api/v4/"},
		{"git.example", "GITLAB_TOKEN=a GITLAB_HOST=Git.example/lab/", "a to https://Git.example/lab/api/v4/"},
		{"git.example", "GITLAB_HOST=git.example", "stored to https://git.example/api/v4/"},
		{"ci.example", "GITLAB_TOKEN=a CI_SERVER_URL=https://ci.example", "a to https://ci.example/api/v4/"},
		{"alias", "GITLAB_TOKEN=a GITLAB_API_URL=https://git.example/api/v4", "a to https://git.example/api/v4/"},
		{"git.example", "GITLAB_TOKEN=a", "no GitLab token for git.example: GITLAB_TOKEN goes only to"},
		{"gitlab.com.example", "GITLAB_TOKEN=a GITLAB_HOST=git.example", "no GitLab token"},
		{"git.example", "GITLAB_TOKEN=a GITLAB_HOST=http://git.example", "GITLAB_HOST must use https"},
		{"git.example", "GITLAB_TOKEN=a GITLAB_HOST=https://me:secret@git.example", "with no credentials"},
		{"gitlab.com", "GITLAB_TOKEN=sécret", "set it again"},
		{"ci.example", "CI_JOB_TOKEN=j CI_SERVER_URL=https://ci.example", "a CI job token can neither"},
		{"gitlab.com", "GITLAB_TOKEN=j CI_JOB_TOKEN=j", "a CI job token can neither"},
		{"gitlab.com", "GITLAB_TOKEN=glcbt-j", "a CI job token can neither"},
	} {
		env := map[string]string{}
		for setting := range strings.FieldsSeq(tt.settings) {
			name, value, _ := strings.Cut(setting, "=")
			env[name] = value
		}
		lab := Forge{Getenv: func(name string) string { return env[name] }}
		connected, err := lab.Connect(t.Context(), forge.Address{Host: tt.host}.In("a/b"))
		if c, ok := connected.(*client); ok {
			if got := c.token + " to " + c.api.BaseURL().String(); got != tt.want {
				t.Errorf("%+v: got %s", tt, got)
			}
		} else if !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "cret") {
			t.Errorf("%+v: got %v", tt, err)
		}
	}
}
