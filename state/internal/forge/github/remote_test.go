package github

import (
	"strings"
	"testing"
)

func TestAPIRoots(t *testing.T) {
	for _, tt := range []struct{ host, override, rest, graphQL string }{
		{"github.com", "", "https://api.github.com", "https://api.github.com/graphql"},
		{"corp.ghe.com", "", "https://api.corp.ghe.com", "https://api.corp.ghe.com/graphql"},
		{"git.example:8443", "", "https://git.example:8443/api/v3", "https://git.example:8443/api/graphql"},
		{"localhost.example", "", "https://localhost.example/api/v3", "https://localhost.example/api/graphql"},
		{"127.0.0.1:3000", "", "http://127.0.0.1:3000/api/v3", "http://127.0.0.1:3000/api/graphql"},
		{"alias", "https://git.example/api/v3/", "https://git.example/api/v3", "https://git.example/api/graphql"},
		{"", "http://[::1]:3000", "http://[::1]:3000", "http://[::1]:3000/graphql"},
	} {
		root, err := apiRoot(tt.host, tt.override)
		if err != nil || root.String() != tt.rest || graphQLURL(root) != tt.graphQL {
			t.Errorf("%+v: got %v, %v", tt, root, err)
		}
	}
}

func TestNewRefusesWhatCouldExposeTheToken(t *testing.T) {
	remote := Remote{"git.example", "own", "name"}
	for _, tt := range []struct {
		remote Remote
		opts   Options
		want   string
	}{
		{remote, Options{APIURL: "http://git.example/api/v3"}, "unencrypted"},
		{remote, Options{APIURL: "https://user:secret@git.example"}, "no credentials"},
		{remote, Options{APIURL: "git.example"}, "must look like"},
		{remote, Options{Token: "secret\n"}, "set it again"},
		{Remote{"", "own", "name"}, Options{}, "not a host"},
		{Remote{"git.example", "own", "a/b"}, Options{}, "not the name"},
	} {
		_, err := New(tt.remote, tt.opts)
		if err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: got %v", tt, err)
		}
	}
}
