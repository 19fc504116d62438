package transport

import "errors"

// The faults of a reply that arrived whole, on any forge.
var (
	ErrPagingLoops = errors.New("the pages of the reply go round in a circle")
	ErrIncomplete  = errors.New("the reply lacks what was asked for")
)
