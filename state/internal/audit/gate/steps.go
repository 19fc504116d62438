package gate

import (
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

const dispatchAdvice = " Hand each dispatch to a fresh subagent."

func assign(role op.Role, block, why string) op.Step {
	return op.Do(op.PromptForRole{Role: role, Block: block}, why+dispatchAdvice)
}

// Plan is the step that gets a block its manifest.
func Plan(b *snapshot.Block) op.Step {
	return assign(op.RolePlan, b.ID, "Have the manifest written: what must hold, and which suspicions to test.")
}

// Hunt is the step that gets a block's unread lines read, or its manifest first.
// A block with none left is hunted again.
func Hunt(b *snapshot.Block) op.Step {
	switch {
	case !b.HasManifest:
		return Plan(b)
	case b.HuntedOut():
		return op.Do(op.PromptForRole{Role: op.RoleHunter, Block: b.ID, Restart: true}, "Have the block hunted again."+dispatchAdvice)
	case b.Status == op.Blocked:
		return assign(op.RoleHunter, b.ID, "Once it is blocked no longer, have a hunter read the block.").By(op.Person)
	case b.Status.IsVerified():
		return assign(op.RoleHunter, b.ID, "Have a hunter catch up on the lines that nobody has read.")
	}
	return assign(op.RoleHunter, b.ID, "Have a hunter read the block.")
}

// Verify is the step that gets a block's findings and hypotheses judged.
func Verify(b *snapshot.Block) op.Step {
	return assign(op.RoleVerify, b.ID, "Have a verifier, not the hunter, test the findings by running the code.")
}

// Fix is the step that gets a block's worst findings fixed.
func Fix(block string) op.Step {
	return assign(op.RoleFix, block, "Have a fixer take the worst open findings, three at most.")
}

// ReviewFixes is the step that gets a block's fixes reviewed.
func ReviewFixes(b *snapshot.Block) op.Step {
	return assign(op.RoleFixReview, b.ID, "Have a reviewer, not the fixer, judge the fixes.")
}

// Import is the step that takes a block's draft into the register.
func Import(b *snapshot.Block) op.Step {
	if len(b.Draft.Damage) > 0 {
		return op.Do(op.ImportDraft{Block: b.ID}, "Mend "+b.Draft.Path+" in an editor, then import it.")
	}
	return op.Do(op.ImportDraft{Block: b.ID}, "Take the drafted findings into the register.")
}

// Decide is the step that lets a person lift the loop signal.
func Decide(block string, round int) op.Step {
	return op.Do(op.Decide{Block: block, Round: &round},
		"The fixes are not converging. Put it to a person with your recommendation: another mechanism, a revert, or deferring what is left.",
		"text").By(op.Person)
}

// DecideFindings is the step in which a person rules on findings of one block that a fixer has left.
func DecideFindings(waiting []*finding.Finding) op.Step {
	const maxNamed = 30
	ids := finding.IDs(waiting[:min(len(waiting), maxNamed)])
	return op.Do(op.Decide{Block: waiting[0].Block, IDs: ids},
		"A fixer would put these high or critical findings aside. Show them to the person in full, with the fixer's reasoning. "+
			"They may have them fixed (apply), call them no defect (retain) or accept the risk (defer).",
		"action", "text").By(op.Person)
}

// settle is the step that deals with an open finding of a verified block.
func settle(f *finding.Finding) op.Step {
	if f.WaitsForPerson() {
		return DecideFindings([]*finding.Finding{f})
	}
	return Fix(f.Block)
}

func sync() op.Step { return op.Do(op.Sync{}, "Bring the state and the derived files in line.") }

func backfill() op.Step {
	return op.Do(op.Restamp{Backfill: true}, "Take the missing fingerprints from today's content.")
}

// edit is the fix for what only an editor can mend.
func edit(path, how string) op.Step {
	return op.Do(op.Sync{}, "Edit "+path+": "+how+"; then sync.")
}

func editRow(how string) op.Step { return edit(record.RegisterPath, how) }

func setFinding(f *finding.Finding, status op.FindingStatus, why string, needs ...string) op.Step {
	if f.ID == "" {
		return editRow("give the row an id")
	}
	return op.Do(op.SetFinding{IDs: []string{f.ID}, Status: status}, why, needs...)
}

func amend(b op.BlockDefinition, why string) op.Step {
	return op.Do(op.DefineBlocks{Blocks: []op.BlockDefinition{b}}, why)
}

func redefine(why string) op.Step { return op.Do(op.DefineBlocks{}, why, "blocks") }
