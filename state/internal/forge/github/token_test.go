package github_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/finecomb/finecomb/state/internal/forge/github"
)

// fakeGH prefers the environment to its stored logins, as gh does.
const fakeGH = `#!/bin/sh
[ "$1 $2 $3" = "auth token --hostname" ] || exit 2
[ -n "$GH_ENTERPRISE_TOKEN" ] && echo "$GH_ENTERPRISE_TOKEN" && exit
case $4 in "" | github.com | known.example) echo stored ;; *) exit 1 ;; esac
`

func TestTokenGoesOnlyWhereTheUserMeant(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the fake gh is a shell script")
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "gh"), []byte(fakeGH), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	t.Setenv("GH_ENTERPRISE_TOKEN", "inherited")

	type env = map[string]string
	for _, tt := range []struct {
		host string
		env  env
		want string
	}{
		{"github.com", env{"GH_TOKEN": "a\n", "GITHUB_TOKEN": "b", "GH_ENTERPRISE_TOKEN": "e"}, "a"},
		{"corp.ghe.com", env{"GITHUB_TOKEN": "b"}, "b"},
		{"github.com", nil, "stored"},
		{"known.example", env{"GH_TOKEN": "a"}, "stored"},
		{"git.example", env{"GH_TOKEN": "a", "GH_ENTERPRISE_TOKEN": "e"}, ""},
		{"git.example", env{"GH_TOKEN": "a", "GH_HOST": "other.example"}, ""},
		{"git.example", env{"GH_TOKEN": "a", "GH_HOST": "Git.example"}, "a"},
		{"git.example", env{"GH_TOKEN": "a", "GH_ENTERPRISE_TOKEN": "e", "GH_HOST": "git.example"}, "e"},
		{"git.example", env{"GH_ENTERPRISE_TOKEN": "e", "GITHUB_API_URL": "https://git.example/api/v3"}, "e"},
		{"alias", env{"GH_TOKEN": "a", "GH_ENTERPRISE_TOKEN": "e", "GITHUB_API_URL": "https://other.example"}, "a"},
		{"", nil, ""},
	} {
		if got := github.Token(t.Context(), func(name string) string { return tt.env[name] }, tt.host); got != tt.want {
			t.Errorf("%+v: got %q", tt, got)
		}
	}
}
