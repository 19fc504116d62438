package plan_test

import (
	"testing"

	"github.com/finecomb/finecomb/state/internal/audit/plan"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
)

// A plan's id is its digest, and accepting a plan makes it again and compares
// the two. So a plan that one version proposes can be accepted by the next
// only if the same files still give the same plan.
func TestPlanIDsStayAsReleased(t *testing.T) {
	const released = "69a63084bf5ce258"

	binaries := sources(0, "web/bun.lockb web/logo.png web/icon.png")
	for i := range binaries {
		binaries[i].Binary = true
	}
	marked := sources(5, "api/kind_string.go")
	marked[0].Head = []byte(marker)
	text := sources(40, `
		README.md notes.txt requirements.txt docs/conf.py docs/guide.rst docs/intro.adoc
		uv.lock go.mod go.sum vendor/x/a.go api/api.pb.go api/api.go api/api_test.go api/testdata/in.go
		app/app.py app/store.py tests/test_app.py tests/conftest.py e2e/login.ts Tests/Run.cs
		src/main/java/a/Cart.java src/test/java/a/CartTest.java
		web/app.min.js web/cart.ts web/cart.test.ts web/user.service.ts web/user.service.spec.ts`)

	proposal := plan.Propose(plan.Input{Files: sorted(binaries, marked, text), Ceiling: 90})
	if got := finding.Digest([]byte(ojson.Line(proposal))); got != released {
		t.Errorf("the plan's digest is %s, and was released as %s:\n%+v", got, released, proposal)
	}
}
