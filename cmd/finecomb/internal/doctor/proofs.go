package doctor

import (
	"context"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/checks"
	"github.com/finecomb/finecomb/state"
)

// proofs says what prove_finding and prove_fix still lack. Reviews work without them, so nothing here fails.
// allowed says that some host starts the server with --allow-exec.
func (r *Report) proofs(ctx context.Context, w *state.Workspace, allowed bool) {
	const name = "proofs"
	commands, err := checks.Read(ctx, w)
	if err != nil {
		r.add(name, Skip, checks.Path+" cannot be read", "")
		return
	}
	if !allowed && len(commands.Checks) == 0 {
		r.add(name, Skip, "off; finecomb connect HOST --allow-exec turns them on", "")
		return
	}
	gaps := commands.Gaps(w.Root())
	if !allowed {
		gaps = append(gaps, checks.Gap{
			Message: "no host of this project starts the server with --allow-exec",
			Fix:     "If you trust the checks, run: finecomb connect HOST --allow-exec",
		})
	}
	for _, gap := range gaps {
		r.add(name, Warn, gap.Message, gap.Fix)
	}
	if len(gaps) > 0 {
		return
	}
	message := "by the checks " + strings.Join(commands.Names(), ", ")
	if len(commands.Focused) == 0 {
		message += `; with no "focused" command, the whole suite must pass`
	}
	r.add(name, OK, message, "")
}
