// Package run is the engine under change reviews, fix loops and task gates. A
// run is one review of one frozen change: the engine freezes the code, hands it
// out to reviewers, and keeps what they find. It does not decide who reviews or
// what follows from the findings; the workflow that opens a run does.
//
// A run begins as a [Draft]. [Engine.Open] freezes the code that a [Spec] names
// (freeze.go), refuses too large a change (size.go) and lists its diff (diff.go).
// It takes over the findings that nobody has ruled on (ledger.go, trace.go, carry.go).
// The workflow then chooses the panel, perhaps after comparing the draft with an
// earlier run (memory.go), and may have it cut into slices (slices.go,
// specialists.go). The engine gathers what those lenses need (gather.go),
// assigns them (reviewers.go) and
// saves the [Run] (record.go).
//
// Workers reach it through package worker (job.go). Verifiers judge the findings
// (verify.go, judge.go), and a fixer may mend them (fixer.go, checks.go). A run that is one
// step of a longer workflow has an owner, which rules on its findings and ends it
// (owned.go). Any other run belongs to the engine's [Workflow].
//
// Git and forges can be slow, so the record's lock is held only while the record
// is read or written. Never take a checkout's lock while holding that one.
package run
