package forge

import (
	"net/url"
	"testing"
)

// A remote's place, put in a URL, is that host and that path and nothing more.
func FuzzRemote(f *testing.F) {
	f.Add("git@forge.test:owner/name.git")
	f.Add("https://user:secret@Forge.test:8443/group/sub/name/")
	f.Add("ssh://git@[::1]:22/owner/name")
	f.Fuzz(func(t *testing.T, remote string) {
		at, ok := parseRemote(remote)
		if !ok {
			return
		}
		u, err := url.Parse("https://" + at.String())
		if err != nil || u.Host != at.host || u.Path != "/"+at.path || u.User != nil || at.writtenHost[0] == '-' {
			t.Fatalf("%+v makes the URL %v: %v", at, u, err)
		}
	})
}

// A pull request that is spelt in full is read as the same one.
func FuzzPullName(f *testing.F) {
	f.Add("owner/name#42")
	f.Add("group/sub/name!7")
	f.Add("https://user:secret@forge.test/owner/name/pull/42/files?w=1#top")
	f.Add("forge.test:8443/group/name/-/merge_requests/7/diffs")
	f.Fuzz(func(t *testing.T, typed string) {
		name, err := parsePull(typed)
		if err != nil {
			return
		}
		if name.number < 1 || name.path != "" && !ValidRepository(name.path) {
			t.Fatalf("read as %+v", name)
		}
		if name.inFull() == "" {
			return
		}
		again, err := parsePull(name.inFull())
		if err != nil || again.inFull() != name.inFull() {
			t.Fatalf("%s is read as %s: %v", name.inFull(), again.inFull(), err)
		}
	})
}
