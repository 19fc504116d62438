package op

import "slices"

// Role is a part that an agent plays.
type Role string

// The worker roles, then the two that only a server can be limited to.
const (
	RolePlan      Role = "plan"
	RoleHunter    Role = "hunter"
	RoleVerify    Role = "verify"
	RoleFix       Role = "fix"
	RoleFixReview Role = "fixreview"
	RoleReviewer  Role = "reviewer"
	RoleLead      Role = "lead"
	RoleObserver  Role = "observer"
)

// Values lists the worker roles: those that can be assigned.
func (Role) Values() []string {
	return []string{"plan", "hunter", "verify", "fix", "fixreview", "reviewer"}
}

// May reports whether a worker in this role may make the request. It is false
// for any role that is not a worker's.
func (r Role) May(req Request) bool {
	switch req.(type) {
	case Briefing, ReadSource, SearchSource, Inventory, SubmitReport:
		return Known(r)
	case WriteManifest, Seams:
		return r == RolePlan
	case ReportFindings:
		return Known(r) && r != RolePlan
	case AnswerHypotheses:
		return r.oneOf(RoleHunter, RoleVerify)
	case JudgeFindings:
		return r.oneOf(RoleVerify, RoleFixReview)
	case SetFinding:
		return r.oneOf(RoleHunter, RoleFix, RoleReviewer)
	case RunChecks:
		return r.oneOf(RoleVerify, RoleFix, RoleFixReview)
	case ProveFinding:
		return r == RoleVerify
	case ProveFix:
		return r.oneOf(RoleFix, RoleFixReview)
	case Restamp:
		return r == RoleFix
	}
	return false
}

func (r Role) oneOf(roles ...Role) bool { return slices.Contains(roles, r) }
