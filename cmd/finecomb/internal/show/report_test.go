package show

import (
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

func TestWhatIsNotPostedComesLast(t *testing.T) {
	const said = "This review is not posted. To post it, run `a command`"
	if out := (Style{}).Report(op.ChangeReport{NotPosted: said}); !strings.HasSuffix(out, said+"\n") {
		t.Errorf("the report does not end with %q:\n%s", said, out)
	}
}
