package change

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// firmScore is the score from which a finding counts. Below it, it is borderline.
const firmScore = 75

// sifted holds a run's findings as its result shows them: merged, and sorted by how far they can be believed.
type sifted struct {
	// kept are ordered worst first.
	kept []op.Finding
	// borderline findings are not established. At the depth panel they have no severity.
	borderline []op.Finding
	// dropped findings were refuted, scored down, withdrawn or dismissed.
	dropped []op.Finding
	// toldIn holds, by id, the findings that the pull request has been told
	// already, each with the review or thread in which it stands.
	toldIn map[string]string
}

func (s sifted) shown() []op.Finding { return slices.Concat(s.kept, s.borderline) }

func (s sifted) isBorderline(f op.Finding) bool {
	return slices.ContainsFunc(s.borderline, func(other op.Finding) bool { return other.ID == f.ID })
}

// sift merges the findings that say the same, and sorts them by how far they can be believed.
//
// The panel merges by line, and raises what two reviewers came to on their own.
// The other depths merge what their verifiers call the same, and raise nothing.
func (r *review) sift() sifted {
	s := sifted{toldIn: map[string]string{}, dropped: r.dropped()}
	isPanel := depthOf(&r.Header) == op.DepthPanel
	for _, group := range r.groups() {
		firm := finding.Filter(group, r.isFirm)
		var merged op.Finding
		if len(firm) == 0 {
			merged = r.merge(group, group)
			if isPanel {
				merged.Severity = ""
			}
			s.borderline = append(s.borderline, merged)
		} else {
			merged = r.merge(firm, group)
			if isPanel && independentReviewers(firm) > 1 {
				merged.Severity = raised(merged.Severity)
			}
			s.kept = append(s.kept, merged)
		}
		if url := alreadyTold(group); url != "" {
			s.toldIn[merged.ID] = url
		}
	}
	worstFirst := func(a, b op.Finding) int { return b.Severity.Rank() - a.Severity.Rank() }
	slices.SortStableFunc(s.kept, worstFirst)
	slices.SortStableFunc(s.borderline, worstFirst)
	return s
}

// groups returns the open findings, in the groups that a result shows as one.
func (r *review) groups() [][]*finding.Finding {
	open := finding.Filter(r.Findings, (*finding.Finding).IsOpen)
	if depthOf(&r.Header) == op.DepthPanel {
		return groupByLine(open)
	}
	return groupBy(open, r.originalOf)
}

// isFirm reports whether a finding counts towards the verdict. An earlier concern
// that stands always does, and so does any finding of a run that verifies none.
func (r *review) isFirm(f *finding.Finding) bool {
	switch {
	case f.PriorStatus != "":
		return true
	case f.Score != nil:
		return *f.Score >= firmScore
	case f.Verdict != "":
		return f.Verdict == op.RulingConfirmed
	}
	return verificationOf(&r.Header) == run.Unverified
}

// dropped returns the findings that are not shown, each with the reason.
func (r *review) dropped() []op.Finding {
	var list []op.Finding
	for _, f := range r.Findings {
		if f.Status != op.Rejected && f.Status != op.Deferred {
			continue
		}
		shown := finding.Brief(f.Finding)
		shown.Reviewers = f.Reviewers
		shown.Score = f.Score
		shown.Verdict = f.Verdict
		shown.RejectReason = f.RejectReason
		shown.DeferReason = f.DeferReason
		list = append(list, shown)
	}
	return list
}

// originalOf returns the id of the finding that f repeats, directly or not, or its own.
// Verifiers that work side by side may point at each other: then it is the lowest id of that circle.
func (r *review) originalOf(f *finding.Finding) string {
	chain := []string{f.ID}
	for next := r.repeatedBy(f); next != nil; next = r.repeatedBy(next) {
		if start := slices.Index(chain, next.ID); start >= 0 {
			return slices.Min(chain[start:])
		}
		chain = append(chain, next.ID)
	}
	return chain[len(chain)-1]
}

// repeatedBy returns the finding that f repeats, or nil: the one that its verifier
// has named, or else an earlier open one with the same words.
func (r *review) repeatedBy(f *finding.Finding) *finding.Finding {
	if f.DupOf != "" {
		return r.Finding(f.DupOf)
	}
	for _, earlier := range r.Findings {
		if earlier == f {
			break
		}
		if earlier.IsOpen() && run.SaysTheSame(earlier, f) {
			return earlier
		}
	}
	return nil
}

// citedLine is the line that a finding cites: of the old file, for removed code.
func citedLine(f op.Finding) int { return cmp.Or(f.BaseLine, f.Line) }

// groupByLine returns the findings of each cited line, in the order of their filing.
func groupByLine(list []*finding.Finding) [][]*finding.Finding {
	type place struct {
		file string
		line int
		side op.Side
	}
	return groupBy(list, func(f *finding.Finding) place { return place{f.File, citedLine(f.Finding), f.Side} })
}

func groupBy[Key comparable](list []*finding.Finding, keyOf func(*finding.Finding) Key) [][]*finding.Finding {
	var groups [][]*finding.Finding
	index := map[Key]int{}
	for _, f := range list {
		key := keyOf(f)
		if _, seen := index[key]; !seen {
			index[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], f)
	}
	return groups
}

// merge returns the worst of the leading findings, with what all of its group said.
func (r *review) merge(leading, group []*finding.Finding) op.Finding {
	worst := slices.MinFunc(leading, finding.Compare)
	merged := worst.Finding
	merged.Unverified = !worst.Verified()
	merged.DupOf = ""
	merged.Reviewers = nil
	merged.RegionSHA = ""
	merged.RegionSpan = nil
	for _, f := range group {
		merged.Reviewers = appendNew(merged.Reviewers, f.Reviewers...)
		if !strings.EqualFold(f.Claim, merged.Claim) {
			merged.Also = appendNew(merged.Also, f.Claim)
		}
		// The panel's groups share only a line, so another claim may have another mend and another test.
		sameDefect := r.originalOf(f) == r.originalOf(worst) || strings.EqualFold(f.Claim, merged.Claim)
		if merged.Suggestion == nil && sameDefect && f.File == merged.File {
			merged.Suggestion = f.Suggestion
			merged.Replaced = f.Replaced
		}
		if f.Reproduced && sameDefect && !merged.Reproduced {
			merged.Reproduced = true
			merged.Reproduction = f.Reproduction
		}
		// News outranks a concern that is still open, since only news is posted.
		if f.PriorStatus != "" && !merged.PriorStatus.IsNews() {
			merged.PriorStatus = f.PriorStatus
			merged.PriorURL = f.PriorURL
		}
	}
	return merged
}

// appendNew adds the items that a list lacks.
func appendNew[T comparable](list []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// independentReviewers counts the lenses that found something without being shown
// it. A verifier and an earlier thread do not count, and an earlier run's
// reviewers are counted apart from this one's, who were told of their findings.
func independentReviewers(group []*finding.Finding) int {
	var now, earlier []op.Lens
	for _, f := range group {
		switch {
		case f.PriorStatus != "" || slices.Contains(f.Reviewers, op.Lens(op.RoleVerify)):
		case f.Carried():
			earlier = appendNew(earlier, f.Reviewers...)
		default:
			now = appendNew(now, f.Reviewers...)
		}
	}
	return max(len(now), len(earlier))
}

// raised is one grade above a severity, up to Block.
func raised(severity op.Severity) op.Severity {
	switch severity {
	case op.Low:
		return op.Medium
	case op.Medium:
		return op.High
	}
	return severity
}

// alreadyTold returns the thread or review that has said all that a group says, or "".
func alreadyTold(group []*finding.Finding) string {
	told := finding.Filter(group, func(f *finding.Finding) bool { return toldIn(f) != "" })
	for _, f := range group {
		repeats := slices.ContainsFunc(told, func(old *finding.Finding) bool {
			// A verifier has called them the same, and it is no worse than was said.
			reworded := (f.DupOf != "" || old.DupOf != "") && f.Severity.Rank() <= old.Severity.Rank()
			return reworded || strings.EqualFold(old.Claim, f.Claim)
		})
		if !repeats || f.PriorStatus.IsNews() && toldIn(f) == "" {
			return ""
		}
	}
	return toldIn(told[0])
}

// toldIn returns the thread or the earlier review in which a finding stands, or "".
func toldIn(f *finding.Finding) string {
	if f.PriorStatus == op.PriorStillOpen {
		return f.PriorURL
	}
	return f.PostedIn()
}

// The grades that a posted review shows.
const (
	gradeBlock     = "Block"
	gradeShouldFix = "Should Fix"
	gradeNote      = "Note"
)

func grade(f op.Finding) string {
	switch f.Severity {
	case op.Critical, op.High:
		return gradeBlock
	case op.Medium:
		return gradeShouldFix
	}
	return gradeNote
}

func (s sifted) counts() op.Counts {
	c := op.Counts{Borderline: len(s.borderline)}
	for _, f := range s.kept {
		switch grade(f) {
		case gradeBlock:
			c.Block++
		case gradeShouldFix:
			c.ShouldFix++
		default:
			c.Note++
		}
	}
	return c
}

// headline is the worst finding as a plain sentence that names its file.
func (s sifted) headline() string {
	if len(s.kept) == 0 {
		return ""
	}
	f := s.kept[0]
	claim := strings.TrimRight(strings.NewReplacer("`", "", "**", "").Replace(f.Claim), ". ")
	if !strings.Contains(claim, f.File) {
		claim += " in " + inert.Name(f.File)
	}
	return claim + "."
}
