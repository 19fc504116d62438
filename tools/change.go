package tools

import (
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

var changeTools = []*Tool{
	declaration[op.OpenChange, op.OpenResult]{
		title:  "Review a change",
		doc:    "Start a code review of this branch, commits or a pull request: freezes the code and assigns reviewers. Pass depth standard, unless the user wants another.",
		effect: Writes,
		remote: true,
		run:    (*state.Workspace).OpenChange,
	}.tool(),
	declaration[op.FinishChange, op.ChangeResult]{
		title:  "Finish a change review",
		doc:    "Filter a run's findings and compute its verdict. Posts nothing.",
		effect: Settles,
		run:    (*state.Workspace).FinishChange,
		failed: changeFailed,
	}.tool(),
	declaration[op.PostReview, op.ChangeResult]{
		title:  "Post the review",
		doc:    "Post a finished run's review on its pull request, once.",
		effect: Publishes,
		remote: true,
		run:    (*state.Workspace).PostReview,
		failed: changeFailed,
	}.tool(),
}

func changeFailed(r op.ChangeResult) bool { return r.Outcome == op.OutcomeFailed }
