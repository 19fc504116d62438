package main

import (
	"strings"
	"testing"
)

// Input is refused, or each of its lines that is not about notes gives a ref with two object ids.
func FuzzPushedRefs(f *testing.F) {
	id := strings.Repeat("a1", 20)
	f.Add("main@{2 days ago} " + id + " refs/heads/main " + id + "\r\n\n(delete) " + id + " refs/notes/commits " + id)
	f.Add("HEAD " + id + " refs/heads/main --all\n")
	f.Setenv("PRE_COMMIT", "")
	f.Fuzz(func(t *testing.T, input string) {
		refs, err := readPush(strings.NewReader(input))
		if err != nil {
			return
		}
		want := 0
		for line := range strings.Lines(input) {
			if strings.TrimSpace(line) != "" && !strings.Contains(line, "refs/notes/") {
				want++
			}
		}
		if len(refs) < want {
			t.Fatalf("%d lines give only %+v", want, refs)
		}
		for _, ref := range refs {
			if !objectID.MatchString(ref.New) || !objectID.MatchString(ref.Old) {
				t.Fatalf("read as %+v", ref)
			}
		}
	})
}
