package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var freeze = flag.Bool("freeze", false, "at a release, make this build's contract the frozen one")

const frozenContract = "../../testdata/release/contract.txt"

// A contract lists what programs may rely on. Each key names one thing by its
// path, such as "tool status argument run", and has the facts that are true of
// it, such as its type. Descriptions are no part of it.
type contract map[string][]string

// A later build must keep every fact of the release, with these exceptions.
const (
	// required marks what a caller must give. It may be dropped, and never added.
	required = "required"
	// accepts begins a fact that names one value of a fixed set.
	accepts = "accepts "
	// acceptsAny says that there is no such set, so it keeps every such fact.
	acceptsAny = accepts + "any value"
)

func (c contract) add(name string, facts ...string) {
	c[name] = append(c[name], facts...)
}

// breaches lists the ways in which a build breaks the release's contract.
func breaches(release, build contract) []string {
	var found []string
	for name, facts := range release {
		now, exists := build[name]
		if !exists {
			found = append(found, name+" is gone")
			continue
		}
		for _, fact := range facts {
			loosened := fact == required || strings.HasPrefix(fact, accepts) && slices.Contains(now, acceptsAny)
			if !loosened && !slices.Contains(now, fact) {
				found = append(found, fmt.Sprintf("%s has lost %q", name, fact))
			}
		}
	}
	for name, facts := range build {
		if !slices.Contains(facts, required) || slices.Contains(release[name], required) {
			continue
		}
		// A new tool or a new object may require what it likes: no old program sends it.
		if _, released := release[name[:strings.LastIndex(name, " ")]]; released {
			found = append(found, name+" is newly required")
		}
	}
	slices.Sort(found)
	return found
}

func (c contract) String() string {
	var text strings.Builder
	text.WriteString("# What the release promised. Never edit it; see docs/compatibility.md.\n")
	for _, name := range slices.Sorted(maps.Keys(c)) {
		text.WriteString(strings.Join(append([]string{name}, c[name]...), "\t") + "\n")
	}
	return text.String()
}

func parseContract(text string) contract {
	c := contract{}
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "#") {
			fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
			c.add(fields[0], fields[1:]...)
		}
	}
	return c
}

func TestReleasedContractHolds(t *testing.T) {
	build := contract{}
	build.addServer(t)
	build.addRefusalCodes(t)
	build.addCommand(rootCommand())

	release := parseContract(fileText(t, frozenContract))
	if len(release) == 0 && !*freeze {
		t.Fatalf("%s is empty", frozenContract)
	}
	for _, breach := range breaches(release, build) {
		t.Error(breach)
	}
	if *freeze && !t.Failed() {
		if err := os.WriteFile(frozenContract, []byte(build.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
