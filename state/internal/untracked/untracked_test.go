package untracked_test

import (
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/internal/untracked"
)

func TestWhatIsLeftOut(t *testing.T) {
	repo, err := gitrepo.Open(t.Context(), gittest.New(t).Dir)
	if err != nil {
		t.Fatal(err)
	}
	const (
		small, large = 100, 1<<20 + 1
		keyHeader    = "-----BEGIN OPENSSH " + "PRIVATE KEY-----"
	)
	inUTF16 := func(ascii string) string { return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }
	for _, c := range []struct {
		paths, head string
		size        int64
		reason      string
	}{
		{".env api/.ENV.local prod.env id_rsa tls.key gcp-service-account.json", "x", small, "named like a secret"},
		{".env.example example.env .env.d.ts id_rsa.pub secrets.py env.go key.txt", "x", small, ""},
		{"deploy", keyHeader + "\r\n", small, "a private key"},
		{"deploy", "\ufeff\n" + keyHeader, small, "a private key"},
		{"deploy", inUTF16(keyHeader), small, "a private key"},
		{"deploy", "-----BEGIN PUBLIC KEY-----", small, ""},
		{"parse.go", "const header = `" + keyHeader, small, ""},
		{"rows.CSV events.jsonl build.log", "a,b\n", large, "data over 1 MiB"},
		{"rows.csv", "a,b\n", large - 1, ""},
		{"dev.sqlite model", "SQLite format 3\x00\x00\x00\x00", large, "data over 1 MiB"},
		{"clip.mp4", "\x00\x18ftypisom", large, "data over 1 MiB"},
		{"schema.sql table.zig package-lock.json", "x", large, ""},
		{"auth.ts auth_test.go", "a\x00b", large, ""},
		{"deploy.ps1", inUTF16("Remove-Item"), large, ""},
	} {
		for path := range strings.FieldsSeq(c.paths) {
			filter, err := untracked.NewFilter(repo, nil)
			if err != nil {
				t.Fatal(err)
			}
			reason := ""
			if !filter.Takes(gitrepo.UntrackedFile{Path: path, Size: c.size, Head: []byte(c.head)}) {
				reason = filter.LeftOut()[0].Reason
			}
			if reason != c.reason {
				t.Errorf("%s of %d bytes, starting %q: reason %q, want %q", path, c.size, c.head, reason, c.reason)
			}
		}
	}
}
