package gate

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// rowGates look at a row's shape.
func rowGates() []Gate {
	return []Gate{{
		Code: "finding/duplicate-id", Level: op.LevelError,
		Doc: "Two rows have one id.",
		Run: findings(always, func(p *Pass, f *finding.Finding) {
			if first := p.ByID[f.ID]; first != nil && first != f && slices.Contains(p.Register, f) {
				p.Report(editRow("delete one of the rows, or give it a new id"), "an earlier row has the same id")
			}
		}),
	}, {
		Code: "finding/empty-field", Level: op.LevelError, Guards: File,
		Doc: "id, block, severity, confidence, status, file, claim or scenario is missing or empty.",
		Run: findings(always, emptyField),
	}, {
		Code: "finding/unknown-block", Level: op.LevelError,
		Doc: "A finding's block is not defined.",
		Run: findings(always, func(p *Pass, f *finding.Finding) {
			if f.Block != "" && p.Def.Block(f.Block) == nil {
				p.Report(redefine("Define the block again, or correct the row in an editor."), "its block %q is not defined", f.Block)
			}
		}),
	},
		vocabulary[op.Severity]("severity"),
		vocabulary[op.Confidence]("confidence"),
		vocabulary[op.FindingStatus]("status"),
		{
			Code: "finding/file-not-a-string", Level: op.LevelError, Guards: File,
			Doc: "file is neither a string nor null.",
			Run: findings(always, func(p *Pass, f *finding.Finding) {
				if v := f.Get("file"); v.Type != gjson.String && v.Type != gjson.Null {
					p.Report(editRow("make file one path, in quotes"), "its file is %.80s, not a path", v.Raw)
				}
			}),
		}, {
			Code: "finding/line-not-a-number", Level: op.LevelError, Guards: File,
			Doc: "line is neither an integer nor null.",
			Run: findings(always, lineNotANumber),
		},
		tooLong("claim", "A claim has more than 220 characters."),
		tooLong("scenario", "A scenario has more than 700 characters."),
	}
}

func blank(v gjson.Result) bool {
	return v.Type == gjson.Null || v.Type == gjson.String && strings.TrimSpace(v.Str) == ""
}

func emptyField(p *Pass, f *finding.Finding) {
	for _, key := range []string{"id", "block", "severity", "confidence", "status", "file", "claim", "scenario"} {
		switch v := f.Get(key); {
		case key == "severity" || key == "confidence" || key == "status":
			if blank(v) {
				p.Report(setFinding(f, "", "Give it one.", key), "it has no %s", key)
			}
		case blank(v), key != "file" && v.Type != gjson.String:
			p.Report(editRow("fill in "+key), "it has no %s", key)
		}
	}
}

func vocabulary[E interface {
	~string
	op.Enum
}](key string) Gate {
	values := strings.Join(E("").Values(), ", ")
	return Gate{
		Code: "finding/" + key + "-unknown", Level: op.LevelError, Guards: File | Edit,
		Doc: key + " is none of " + values + ".",
		Run: findings(always, func(p *Pass, f *finding.Finding) {
			if v := f.Get(key); !blank(v) && !op.Known(E(finding.Word(v.Str))) {
				p.Report(setFinding(f, "", "Choose one of "+values+".", key), "its %s %.80s is none of %s", key, v.Raw, values)
			}
		}),
	}
}

func tooLong(key, doc string) Gate {
	return Gate{
		Code: "finding/" + key + "-too-long", Level: op.LevelError, Guards: File, Doc: doc,
		Run: findings(always, func(p *Pass, f *finding.Finding) {
			if excess := f.Excess(key); excess != "" {
				p.Report(editRow("shorten the "+key), "%s", excess)
			}
		}),
	}
}

func lineNotANumber(p *Pass, f *finding.Finding) {
	v := f.Get("line")
	if v.Type == gjson.Null || v.Type == gjson.Number && !strings.ContainsAny(v.Raw, ".eE") {
		return
	}
	fix := editRow("write line as a whole number, without quotes")
	// A restamp anchors anew, so it is offered only where the region still stands.
	if line, found := f.Locate(p.Code[f.File]); found && f.Status.Live() {
		fix = op.Do(op.Restamp{Target: f.ID, Line: line, Reason: "its line was not a number"}, "Store the line as a number.")
	}
	p.Report(fix, "its line is %.80s, not a whole number", v.Raw)
}

// outcomeGates look at what a finding's status needs.
func outcomeGates() []Gate {
	commit := func(f *finding.Finding) op.Step {
		return setFinding(f, op.Fixed, "Name the commit that has the fix.", "commit")
	}
	original := func(f *finding.Finding) op.Step {
		return setFinding(f, op.Duplicate, "Name the finding that it repeats.", "dup_of")
	}
	return []Gate{{
		Code: "finding/deferred-without-reason", Level: op.LevelError, Guards: File | Edit,
		Doc: "A deferred finding has no reason.",
		Run: findings(is(op.Deferred), func(p *Pass, f *finding.Finding) {
			if f.DeferReason == "" {
				p.Report(setFinding(f, op.Deferred, "Say why the risk is accepted.", "reason"), "it is deferred without a reason")
			}
		}),
	}, {
		Code: "finding/fixed-without-commit", Level: op.LevelError, Guards: File | Edit,
		Doc: "A fixed finding has no commit.",
		Run: findings(is(op.Fixed), func(p *Pass, f *finding.Finding) {
			if f.FixCommit == "" {
				p.Report(commit(f), "it is fixed without a commit")
			}
		}),
	}, {
		Code: "finding/external-fix-malformed", Level: op.LevelError, Guards: File | Edit,
		Doc: "A fix in another repository is not of the form repository:commit.",
		Run: findings(is(op.Fixed), func(p *Pass, f *finding.Finding) {
			if repo, id, ok := strings.Cut(f.FixCommit, ":"); ok && (strings.TrimSpace(repo) == "" || strings.TrimSpace(id) == "") {
				p.Report(commit(f), "its fix %q is not of the form repository:commit", f.FixCommit)
			}
		}),
	}, {
		Code: "finding/commit-missing", Level: op.LevelError, Guards: File | Edit,
		Doc: "git cannot show a fix's commit. Only a warning if a fix reviewer upheld the fix, which was then squashed away or not cloned.",
		Run: findings(is(op.Fixed), func(p *Pass, f *finding.Finding) {
			if f.FixCommit != "" && !f.ExternalFix() && p.Commits[f.FixCommit] == nil {
				p.ReportIf(!p.Upheld(f), commit(f), "git has no commit %q", f.FixCommit)
			}
		}),
	}, {
		Code: "finding/commit-does-not-touch", Level: op.LevelError, Guards: File | Edit,
		Doc: "A fix's commit changes neither the finding's file nor a path in fixed_in.",
		Run: findings(is(op.Fixed), commitDoesNotTouch),
	}, {
		Code: "finding/duplicate-without-target", Level: op.LevelError, Guards: File | Edit,
		Doc: "A duplicate does not say of what.",
		Run: findings(is(op.Duplicate), func(p *Pass, f *finding.Finding) {
			if f.DupOf == "" {
				p.Report(original(f), "it is a duplicate, but does not say of what")
			}
		}),
	}, {
		Code: "finding/duplicate-target-unusable", Level: op.LevelError, Guards: File | Edit,
		Doc: "A duplicate points at itself, at nothing, at a rejection or at another duplicate.",
		Run: findings(is(op.Duplicate), func(p *Pass, f *finding.Finding) {
			switch target := p.ByID[f.DupOf]; {
			case f.DupOf == "":
			case f.DupOf == f.ID:
				p.Report(original(f), "it is a duplicate of itself")
			case target == nil:
				p.Report(original(f), "it is a duplicate of %q, which does not exist", f.DupOf)
			case target.Status == op.Rejected || target.Status == op.Duplicate:
				p.Report(original(f), "it is a duplicate of %s, whose own status is %s", f.DupOf, target.Status)
			}
		}),
	}, {
		Code: "finding/rejected-but-open", Level: op.LevelError, Guards: File | Edit,
		Doc: "An open finding has confidence rejected.",
		Run: findings(is(op.Open), func(p *Pass, f *finding.Finding) {
			if f.Confidence == op.ConfidenceRejected {
				p.Report(setFinding(f, op.Rejected, "Reject it, or give it another confidence.", "reason"),
					"it is open, but its confidence is rejected")
			}
		}),
	}, {
		Code: "finding/rejected-without-confidence", Level: op.LevelError, Guards: File | Edit,
		Doc: "A rejected finding has another confidence.",
		Run: findings(is(op.Rejected), func(p *Pass, f *finding.Finding) {
			if f.Confidence != op.ConfidenceRejected {
				p.Report(setFinding(f, op.Rejected, "Rejecting sets the confidence too."), "it is rejected, but its confidence is %q", f.Confidence)
			}
		}),
	}, {
		Code: "finding/rejected-without-reason", Level: op.LevelError, Guards: File | Edit,
		Doc: "A rejected finding has no reason.",
		Run: findings(is(op.Rejected), func(p *Pass, f *finding.Finding) {
			if f.WhyRejected() == "" {
				p.Report(setFinding(f, op.Rejected, "Say why, or the next review files it again.", "reason"), "it is rejected without a reason")
			}
		}),
	}}
}

func commitDoesNotTouch(p *Pass, f *finding.Finding) {
	c := p.Commits[f.FixCommit]
	if c == nil || f.ExternalFix() || !f.HasFile() && len(f.FixedIn) == 0 {
		return
	}
	for _, want := range append([]string{f.File}, f.FixedIn...) {
		dir := strings.TrimSuffix(want, "/") + "/"
		if slices.ContainsFunc(c.Files, func(path string) bool { return path == want || strings.HasPrefix(path, dir) }) {
			return
		}
	}
	p.Report(setFinding(f, op.Fixed, "Name the right commit, or give fixed_in if the fix lies in other files.", "commit"),
		"commit %s does not change %s; it changes %s", f.FixCommit, inert.Some(append([]string{f.File}, f.FixedIn...)), inert.Some(c.Files))
}
