package gate

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/prose"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/op"
)

const shortestManifest = 200

// The codes that a worker's report is refused with, too.
const (
	codeNoVerdict  = "report/hypothesis-without-verdict"
	codeNoLimits   = "report/no-coverage-limits"
	codeNoSweep    = "sweep/no-script"
	codeNoArtifact = "report/no-acceptance-artifacts"
	// CodeDraftPending is a draft with findings that the register lacks.
	CodeDraftPending = "findings/draft-not-imported"
	// CodeConfirmedUnfiled is a confirmed hypothesis that names no known finding.
	CodeConfirmedUnfiled = "report/confirmed-without-finding"
)

func manifestGates() []Gate {
	return []Gate{{
		Code: "manifest/missing", Level: op.LevelError, Guards: Assign,
		Doc: "A block that is begun has no manifest.",
		Run: blocks(not(op.Todo), func(p *Pass, b *snapshot.Block) {
			if !b.HasManifest {
				p.Report(Plan(b), "it has no manifest at %s", b.ManifestPath())
			}
		}),
	}, {
		Code: "manifest/too-short", Level: op.LevelError, Guards: Manifest,
		Doc: "A manifest has fewer than 200 characters.",
		Run: blocks(not(op.Todo), func(p *Pass, b *snapshot.Block) {
			if n := utf8.RuneCountInString(strings.TrimSpace(b.ManifestText)); b.HasManifest && n < shortestManifest {
				p.Report(Plan(b), "its manifest has %s, and needs %d to say anything", plural.Count(n, "character"), shortestManifest)
			}
		}),
	}, {
		Code: "manifest/no-hypotheses", Level: op.LevelError, Guards: Manifest,
		Doc: "A manifest lists no hypotheses.",
		Run: blocks(not(op.Todo, op.Blocked), func(p *Pass, b *snapshot.Block) {
			if len(b.Hypotheses) == 0 {
				p.Report(Plan(b), "its manifest lists no hypotheses")
			}
		}),
	}}
}

func reportGates() []Gate {
	hunted := op.BlockStatus.IsHunted
	verified := op.BlockStatus.IsVerified
	return []Gate{{
		Code: "report/hunter-missing", Level: op.LevelError, Guards: Advance,
		Doc: "A hunted block has no hunter report.",
		Run: blocks(hunted, func(p *Pass, b *snapshot.Block) {
			if !b.HasReport(op.RoleHunter) {
				p.Report(lost(b, op.RoleHunter, Hunt(b)), "it has no hunter report")
			}
		}),
	}, {
		Code: CodeDraftPending, Level: op.LevelError, Guards: Advance,
		Doc: "A verified block's draft is unreadable, or has findings that the register lacks.",
		Run: blocks(verified, func(p *Pass, b *snapshot.Block) {
			if len(b.Draft.Damage) > 0 {
				p.Report(Import(b), "its draft cannot be read: %s", b.Draft.Damage[0])
			} else if n := len(b.Unimported); n > 0 {
				p.Report(Import(b), "%s not in the register", plural.Of(n, "of its drafted findings is", "of its drafted findings are"))
			}
		}),
	}, {
		Code: "report/verify-missing", Level: op.LevelError, Guards: Advance,
		Doc: "A verified block has no verifier report.",
		Run: blocks(verified, func(p *Pass, b *snapshot.Block) {
			if !b.HasReport(op.RoleVerify) {
				p.Report(lost(b, op.RoleVerify, Verify(b)), "it has no verifier report")
			}
		}),
	}, {
		Code: "report/verify-weak", Level: op.LevelError, Guards: Advance,
		Doc: "A verifier report written by hand is empty, gives no verdict on findings, or does not speak of coverage.",
		Run: blocks(verified, verifyWeak),
	}, {
		Code: "report/verdicts-conflict", Level: op.LevelError,
		Doc: "A report written by hand gives one hypothesis different verdicts.",
		Run: blocks(verified, func(p *Pass, b *snapshot.Block) {
			for _, r := range b.Reports {
				for _, n := range r.Prose.Conflicts() {
					if r.GivesVerdicts() && n >= 1 && n <= len(b.Hypotheses) {
						p.Report(edit(r.Path, "keep one verdict, and quote the other mention"), "%s gives %s different verdicts",
							r.Path, b.Hypotheses[n-1].ID)
					}
				}
			}
		}),
	}, {
		Code: codeNoVerdict, Level: op.LevelError, Guards: Advance,
		Doc: "A hypothesis of a verified block has no verdict.",
		Run: blocks(verified, func(p *Pass, b *snapshot.Block) {
			if open := b.Unanswered(); len(open) > 0 {
				p.Report(Verify(b), "no report gives a verdict on %s", inert.Some(HypothesisIDs(open)))
			}
		}),
	}, {
		Code: CodeConfirmedUnfiled, Level: op.LevelError,
		Doc: "A report written by hand confirms a hypothesis and names no known finding.",
		Run: blocks(hunted, confirmedUnfiled),
	}, {
		Code: "report/files-not-named", Level: op.LevelError,
		Doc: "A file of a hunted block is named in no report, and was not served.",
		Run: blocks(hunted, filesNotNamed),
	}, {
		Code: codeNoArtifact, Level: op.LevelWarning,
		Doc: "The manifest has an acceptance criterion, and the reports show nothing for it.",
		Run: blocks(is(op.Hunted, op.Verified, op.Triaged, op.Fixing), func(p *Pass, b *snapshot.Block) {
			if lacksArtifact(b) {
				p.Report(Verify(b), "no report has the artifact that its acceptance criterion asks for")
			}
		}),
	}, {
		Code: codeNoLimits, Level: op.LevelError,
		Doc: "A hunter report written by hand has no section on the limits of its coverage.",
		Run: blocks(verified, limitsAre(prose.Missing, "has no section on coverage limits")),
	}, {
		Code: "report/empty-coverage-limits", Level: op.LevelError,
		Doc: "The section on coverage limits of a hunter report written by hand says nothing.",
		Run: blocks(verified, limitsAre(prose.Empty, "says nothing under coverage limits")),
	}}
}

// lacksArtifact reports whether a hunter has reported, and still nothing answers
// the manifest's acceptance criterion.
func lacksArtifact(b *snapshot.Block) bool {
	hunter := b.Report(op.RoleHunter)
	shown := slices.ContainsFunc(slices.Concat(b.Submitted(op.RoleHunter), b.Submitted(op.RoleVerify)),
		func(a *assignment.Assignment) bool { return a.Report.Acceptance != "" })
	return b.Manifest.HasAcceptance && hunter != nil && hunter.Prose.Acceptance != prose.Filled && !shown
}

// lost is the fix for a missing report: sync renders it again if the typed
// record has it, and otherwise the work must be done.
func lost(b *snapshot.Block, role op.Role, work op.Step) op.Step {
	if len(b.Submitted(role)) > 0 {
		return sync()
	}
	return work
}

// HypothesisIDs returns the ids of the hypotheses.
func HypothesisIDs(list []op.Hypothesis) []string {
	ids := make([]string, len(list))
	for i, h := range list {
		ids[i] = h.ID
	}
	return ids
}

func verifyWeak(p *Pass, b *snapshot.Block) {
	switch r := b.Report(op.RoleVerify); {
	case r == nil || len(r.Passes) > 0:
	case !r.Prose.HasText:
		p.Report(Verify(b), "%s is empty", r.Path)
	case len(b.Findings) > 0 && !r.Prose.HasFindingVerdict:
		p.Report(Verify(b), "%s calls no finding confirmed, plausible, rejected or a duplicate", r.Path)
	case !r.Prose.HasCoverageWord:
		p.Report(Verify(b), "%s does not say whether coverage is complete", r.Path)
	}
}

func limitsAre(state prose.Section, complaint string) func(*Pass, *snapshot.Block) {
	return func(p *Pass, b *snapshot.Block) {
		if r := b.Report(op.RoleHunter); r != nil && len(r.Passes) == 0 && r.Prose.CoverageLimits == state {
			p.Report(edit(r.Path, `say under "## Coverage limits" what was not read or checked`), "%s %s", r.Path, complaint)
		}
	}
}

func confirmedUnfiled(p *Pass, b *snapshot.Block) {
	for _, r := range b.Reports {
		for _, v := range r.Prose.Verdicts {
			if !r.GivesVerdicts() || v.Outcome != prose.Confirmed {
				continue
			}
			if !slices.ContainsFunc(prose.FindingIDs(v.Passage, p.Def.IDs()), func(id string) bool { return p.knows(b, id) }) {
				p.Report(edit(r.Path, "file the defect as a finding and name its id beside the verdict"),
					"%s, line %d, confirms %s.%d and names no known finding", r.Path, v.Line, b.ID, v.Hypothesis)
			}
		}
	}
}

// knows reports whether id is recorded, drafted, or one that the block's
// draft will get when it is imported.
func (p *Pass) knows(b *snapshot.Block, id string) bool {
	if p.ByID[id] != nil || b.Draft.Find(id) != nil {
		return true
	}
	block, n, _ := record.SplitID(id)
	waiting := 0
	for _, f := range b.Unimported {
		if f.ID == "" {
			waiting++
		}
	}
	return block == b.ID && n >= b.NextNumber && n < b.NextNumber+waiting
}

func filesNotNamed(p *Pass, b *snapshot.Block) {
	if !b.Readable() || !p.Def.NamedFiles {
		return
	}
	candidates := b.Files
	if len(b.Submitted(op.RoleHunter)) > 0 {
		// Receipts say more than a name does, and a file without lines needs none.
		candidates = nil
		for _, f := range b.UnreadFiles() {
			if len(f.Read) == 0 {
				candidates = append(candidates, f.Path)
			}
		}
	}
	unnamed := slices.DeleteFunc(slices.Clone(candidates), func(path string) bool { return b.Names(path, false) })
	if len(unnamed) > 0 {
		p.Report(Hunt(b), "no report names %d of its %s by full path: %s",
			len(unnamed), plural.Count(len(b.Files), "file"), inert.Some(unnamed))
	}
}
