package main

import (
	"strings"
	"testing"
)

func TestConnectProposesChecks(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	const config = ".finecomb/config.json"
	enterRepo(t)
	write(t, "go.mod", "module m\n")
	write(t, "package.json", `{"scripts": {"test": "node --test"}, "dependencies": {"a": "1"}}`)

	// What the file holds is kept, with its mark and its line ends.
	const theirs = "\ufeff{\r\n  \"depth\": \"deep\",\r\n  \"checks\": {}\r\n}\r\n"
	plant(t, config, theirs)
	spawn(t, 0, "connect", "gemini")
	if read(t, config) != theirs {
		t.Errorf("without --allow-exec it wrote %q", read(t, config))
	}
	says(t, spawn(t, 0, "doctor"), "--allow-exec turns them on")
	out := spawn(t, 0, "connect", "gemini", "--allow-exec")
	for _, want := range []string{"wrote " + config, "go test -run {pattern} {dirs}", "test-npm", "npm install"} {
		says(t, out, want)
	}
	written := read(t, config)
	if !strings.HasPrefix(written, "\ufeff{\r\n  \"depth\": \"deep\",\r\n") || strings.Count(written, "\n") != strings.Count(written, "\r\n") {
		t.Errorf("it wrote %q", written)
	}

	// Checks that a person chose are left alone, and so is a file that cannot be read.
	for text, want := range map[string]string{
		`{"checks": `: "no checks were added",
		`{"checks": {"build": ["git", "status"]}}`:                  "no check runs the project's tests",
		`{"checks": {"test": ["npm", "test"]}}`:                     "lacks node_modules",
		`{"checks": {"test": ["env", "A=1", "./no/such/program"]}}`: `"./no/such/program" cannot be found`,
	} {
		write(t, config, text)
		says(t, spawn(t, 0, "connect", "gemini", "--allow-exec"), want)
		if read(t, config) != text {
			t.Errorf("%s became %s", text, read(t, config))
		}
	}

	write(t, config, `{"checks": {"test": ["git", "status"]}}`)
	says(t, spawn(t, 0, "doctor"), "by the checks test")
	spawn(t, 0, "connect", "gemini", "--remove")
	says(t, spawn(t, 0, "doctor"), "no host of this project starts the server with --allow-exec")
}
