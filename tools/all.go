package tools

import (
	"slices"

	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

// all holds the tools in the order of an audit: the lead's, then the workers'.
// A model pays for each description in every turn, so they say only what helps
// it to choose. After a change here or in package op, run go generate.
var all = slices.Concat(leadTools, changeTools, loopTools, taskTools, checkTools, historyTools, exportTools, workerTools)

var leadTools = []*Tool{
	declaration[op.Status, op.StatusResult]{
		title:  "Status",
		doc:    "Start here for any code review or audit: where the work stands, and the `next` steps to follow.",
		effect: Reads,
		run:    (*state.Workspace).Status,
	}.tool(),
	declaration[op.Check, op.CheckResult]{
		title:  "Check the record",
		doc:    "Run every gate. `ok`: the record is consistent; `complete`: the audit is finished. Each problem names its fix.",
		effect: Reads,
		run:    (*state.Workspace).Check,
		failed: func(r op.CheckResult) bool { return !r.OK },
	}.tool(),
	declaration[op.Setup, op.WrittenResult]{
		title:  "Set up an audit",
		doc:    "Start an audit of the whole repository in docs/review/, or amend its settings and invariants.",
		effect: Settles,
		run:    (*state.Workspace).Setup,
	}.tool(),
	declaration[op.Sync, op.WrittenResult]{
		title:  "Sync derived files",
		doc:    "Bring state.json and the derived files in line after a hand edit or a merge.",
		effect: Settles,
		run:    (*state.Workspace).Sync,
	}.tool(),
	declaration[op.Inventory, op.InventoryResult]{
		title:  "Inventory",
		doc:    "Files, lines and owning blocks, by directory.",
		effect: Reads,
		run:    (*state.Workspace).Inventory,
	}.tool(),
	declaration[op.PlanBlocks, op.PlanResult]{
		title:  "Plan blocks",
		doc:    "Propose blocks and exclusions for the files that no block owns. Accept with define_blocks.",
		effect: Reads,
		run:    (*state.Workspace).PlanBlocks,
	}.tool(),
	declaration[op.DefineBlocks, op.DefineResult]{
		title:  "Define blocks",
		doc:    "Accept a plan from plan_blocks, or add, amend and remove blocks and exclusions.",
		effect: Removes,
		run:    (*state.Workspace).DefineBlocks,
	}.tool(),
	declaration[op.WriteManifest, op.ManifestResult]{
		title:  "Write a manifest",
		doc:    "Write what a block's review must establish. A block needs one before its hunt.",
		effect: Settles,
		run:    (*state.Workspace).WriteManifest,
	}.tool(),
	declaration[op.Coverage, op.CoverageResult]{
		title:  "Coverage",
		doc:    "Lines read and unread in each block, and the files that no block owns.",
		effect: Reads,
		run:    (*state.Workspace).Coverage,
	}.tool(),
	declaration[op.Advance, op.AdvanceResult]{
		title:  "Advance the audit",
		doc:    "Take all of an audit's steps that need no judgement: import, move, assign. Call it when a worker has reported.",
		effect: Writes,
		run:    (*state.Workspace).Advance,
	}.tool(),
	declaration[op.SetStatus, op.SetStatusResult]{
		title:  "Move a block",
		doc:    "Move a block to another status. Refused while its reports, verdicts or fix review are missing.",
		effect: Writes,
		run:    (*state.Workspace).SetStatus,
	}.tool(),
	declaration[op.PromptForRole, op.PromptResult]{
		title:  "Assign a worker",
		doc:    "Open an assignment. Hand its `dispatch`, unchanged, to a fresh subagent.",
		effect: Writes,
		run:    (*state.Workspace).PromptForRole,
	}.tool(),
	declaration[op.Abandon, op.Progress]{
		title:  "Abandon an assignment",
		doc:    "End an assignment without a report, or a run or loop. What was filed is kept.",
		effect: Writes,
		run:    (*state.Workspace).Abandon,
	}.tool(),
	declaration[op.ImportDraft, op.ImportResult]{
		title:  "Import a draft",
		doc:    "Take a block's reported findings from its draft into the register.",
		effect: Removes,
		run:    (*state.Workspace).ImportDraft,
	}.tool(),
	declaration[op.ListFindings, op.FindingsResult]{
		title:  "List findings",
		doc:    "List recorded and draft findings.",
		effect: Reads,
		run:    (*state.Workspace).ListFindings,
	}.tool(),
	declaration[op.SetFinding, op.SetFindingResult]{
		title:  "Change findings",
		doc:    "Set the status of findings, or regrade them. All change, or none.",
		effect: Writes,
		run:    (*state.Workspace).SetFinding,
	}.tool(),
	declaration[op.Hypotheses, op.HypothesesResult]{
		title:  "List hypotheses",
		doc:    "A block's hypotheses and their verdicts.",
		effect: Reads,
		run:    (*state.Workspace).Hypotheses,
	}.tool(),
	declaration[op.DefectClasses, op.ClassesResult]{
		title:  "Defect classes",
		doc:    "Findings grouped by root cause, and which classes need a guard.",
		effect: Reads,
		run:    (*state.Workspace).DefectClasses,
	}.tool(),
	declaration[op.Restamp, op.RestampResult]{
		title:  "Restamp",
		doc:    "Accept today's code for a block or finding. Marks no line as read.",
		effect: Writes,
		run:    (*state.Workspace).Restamp,
	}.tool(),
	declaration[op.WriteJournal, op.Progress]{
		title:  "Write in the journal",
		doc:    "Add to the journal what was judged or learned.",
		effect: Writes,
		run:    (*state.Workspace).WriteJournal,
	}.tool(),
	declaration[op.Decide, op.DecideResult]{
		title:  "Record a person's decision",
		doc:    "Record a decision that a person has given, to lift a stop. Never decide for them.",
		effect: Overrules,
		run:    (*state.Workspace).Decide,
	}.tool(),
}

var workerTools = []*Tool{
	declaration[op.Briefing, op.Text]{
		title:  "Read the brief",
		doc:    "Your brief. Call this first, and read every page.",
		effect: Settles,
		run:    (*state.Workspace).Briefing,
	}.tool(),
	declaration[op.ReadSource, op.Text]{
		title:  "Read source",
		doc:    "Numbered lines of your reading list or any file, or git history. Only lines served here count as read.",
		effect: Settles,
		run:    (*state.Workspace).ReadSource,
	}.tool(),
	declaration[op.SearchSource, op.SearchResult]{
		title:  "Search source",
		doc:    "Search tracked files. Matches do not count as read.",
		effect: Settles,
		run:    (*state.Workspace).SearchSource,
	}.tool(),
	declaration[op.ReportFindings, op.ReportResult]{
		title:  "Report findings",
		doc:    "File defects as you find them. Each snippet is checked against the source; resend only the refused.",
		effect: Settles,
		run:    (*state.Workspace).ReportFindings,
	}.tool(),
	declaration[op.AnswerHypotheses, op.VerdictsResult]{
		title:  "Answer hypotheses",
		doc:    "Give verdicts on the hypotheses in your brief.",
		effect: Settles,
		run:    (*state.Workspace).AnswerHypotheses,
	}.tool(),
	declaration[op.JudgeFindings, op.VerdictsResult]{
		title:  "Judge findings",
		doc:    "Rule on the findings, or the fixes, in your brief.",
		effect: Settles,
		run:    (*state.Workspace).JudgeFindings,
	}.tool(),
	declaration[op.SubmitReport, op.SubmitResult]{
		title:  "Submit the report",
		doc:    "End your assignment with its report. Call this last.",
		effect: Writes,
		run:    (*state.Workspace).SubmitReport,
	}.tool(),
}
