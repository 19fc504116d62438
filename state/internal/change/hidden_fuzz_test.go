package change

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"strings"
	"testing"
)

// packed returns any bytes as a review hides them.
func packed(data []byte) string {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return base64.StdEncoding.EncodeToString(out.Bytes())
}

// A record that can be read is found again in a body, and says the same, after it is posted once more.
func FuzzHiddenRecord(f *testing.F) {
	f.Add([]byte(`{"format":1,"id":"r12345678","opened":"2026-09-24T07:00:00Z","whole":true,"unserved":["a"],` +
		`"findings":[{"id":"r12345678-001","file":"a","line":1,"claim":"--> <!-- finecomb run x -->"},null]}`))
	f.Add([]byte(packed([]byte(`{}`))))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, text := range []string{string(data), packed(data)} {
			var own ownReviews
			if !own.addDigest(text, "") {
				continue
			}
			again := pack(own.digests[0])
			found := recordEnding().FindStringSubmatch(string(data) + "<!-- finecomb record " + again + " -->\n" + marker("r1"))
			if found == nil || found[1] != again {
				t.Fatalf("the record is not found behind %q", data)
			}
			var reread ownReviews
			if !reread.addDigest(again, "") || pack(reread.digests[0]) != again || len(reread.recordedIDs()) != len(own.recordedIDs()) {
				t.Fatalf("%q is read as %v, and then as %v", data, own.digests, reread.digests)
			}
		}
	})
}

func TestARecordUnpacksWithinBounds(t *testing.T) {
	for name, c := range map[string]struct {
		record string
		fits   bool
	}{
		"the most bytes": {`{}` + strings.Repeat(" ", maxDigest-2), true},
		"one byte more":  {`{}` + strings.Repeat(" ", maxDigest-1), false},
	} {
		if _, err := unpack(packed([]byte(c.record))); (err == nil) != c.fits {
			t.Errorf("%s: %v", name, err)
		}
	}
}
