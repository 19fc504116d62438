package forge

import "errors"

// An Error is a failure of a forge, sorted by what the caller can do about it.
// Its message names the cause and the remedy, and never holds a token.
type Error struct {
	Kind Kind
	// Code is the refusal code that clients see.
	Code    string
	Message string
	// Remedy, if set, replaces the usual advice in the refusal's step.
	Remedy string
}

func (e *Error) Error() string { return e.Message }

// A Kind is a class of failure.
type Kind int

// The kinds of failure.
const (
	// Refused needs a person: a missing token, a right that it lacks, a wrong setting.
	Refused Kind = iota
	// Limited is a rate limit. Nothing was done, and waiting helps.
	Limited
	// Unanswered means that no usable reply came. A write may have happened all the same.
	Unanswered
	// BadPosition means that a comment is not on a line that the forge accepts.
	BadPosition
	// CannotApprove means that this user may not approve this pull request.
	CannotApprove

	// BadName means that what was typed is no pull request.
	BadName
	// NoRemote means that no remote of the checkout is on a forge.
	NoRemote
	// OtherRepository means that the pull request belongs to none of its remotes.
	OtherRepository
)

// Is reports whether err is a failure of that kind.
func Is(err error, kind Kind) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Kind == kind
}
