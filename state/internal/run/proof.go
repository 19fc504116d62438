package run

import (
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/op"
)

// A proof is a snapshot at which a fix was proven, with the files of that fix and its tests.
type proof struct {
	Commit string   `json:"commit"`
	Files  []string `json:"files"`
}

// ProveFix proves a fix for the fixer that made it.
func (e *Engine) ProveFix(ctx context.Context, checks *check.Runner, req op.ProveFix) (op.ProofResult, error) {
	if req.Assignment == "" {
		fix := op.Do(op.Status{}, "See what comes next.")
		return op.ProofResult{}, op.Refuse(op.CodeOutOfScope, fix, "only audits and loops record fixes to prove")
	}
	return e.ProveFixIn(ctx, checks, IDOf(req.Assignment), req)
}

// ProveFixIn proves the fix of a finding that was handed to a run's fixer.
func (e *Engine) ProveFixIn(ctx context.Context, checks *check.Runner, id string, req op.ProveFix) (op.ProofResult, error) {
	call, err := e.beginCheckCall(ctx, checks, id, req.Assignment, req)
	if err != nil {
		return op.ProofResult{}, err
	}
	r := call.run
	f := r.toFix(req.ID)
	if f == nil {
		return op.ProofResult{}, op.Refuse(op.CodeOutOfScope, r.Next()[0], "%q was not handed to a fixer of run %s", req.ID, r.ID)
	}
	fix := check.Fix{File: f.File, Start: r.beforeFixes(), Reproduction: f.Reproduction}
	for _, other := range r.ToFix {
		// dropStaleProofs relies on the last proof to see the tests of the others pass.
		if other.Proof != nil && other.ID != f.ID && other.Proof.Check == strings.TrimSpace(req.Check) {
			fix.EarlierTests = append(fix.EarlierTests, other.Proof.TestFiles...)
		}
	}
	fix.Commit, err = e.fixCommit(ctx, f, req)
	if err != nil {
		return op.ProofResult{}, err
	}
	fix.Before, err = e.beforeFix(ctx, r, f, fix.Commit)
	if err != nil {
		return op.ProofResult{}, err
	}
	res, err := checks.Prove(ctx, req, fix)
	if err != nil {
		return res, err
	}
	res.Next, err = call.end(ctx, func(r *Run) { r.recordProof(req.ID, res) })
	return res, err
}

// fixCommit returns the code that holds a finding's fix. A fixer need not commit, so it is a snapshot.
func (e *Engine) fixCommit(ctx context.Context, f *op.Finding, req op.ProveFix) (string, error) {
	commit := f.FixCommit
	if commit == "" {
		now, err := e.Snapshot(ctx, "")
		if err != nil {
			return "", err
		}
		commit = now.Commit
	} else if f.Proof != nil {
		commit = f.Proof.Commit
	}
	typed := strings.TrimSpace(req.Commit)
	if typed == "" {
		return commit, nil
	}
	named, err := e.Repo.Resolve(ctx, typed)
	if err != nil {
		return "", err
	}
	if same, _ := e.Same(ctx, named, commit); !same {
		req.Commit = ""
		return "", op.Refuse(op.CodeRevision, op.Do(req, "Leave commit out."),
			"here the fix is the code as its fixer has left it, and %.80q is other code", typed)
	}
	return commit, nil
}

// beforeFix returns the code that lacks a fix: that of the proof before it, or else the reviewed code.
func (e *Engine) beforeFix(ctx context.Context, r *Run, f *op.Finding, fixCommit string) (string, error) {
	before := r.Tip()
	for _, proven := range r.Proofs {
		same, err := e.Same(ctx, proven.Commit, fixCommit)
		if err != nil {
			return "", err
		}
		// The finding's own earlier proof has the fix too.
		if same || f.Proof != nil && f.Proof.Commit == proven.Commit {
			break
		}
		before = proven.Commit
	}
	return before, nil
}

// recordProof keeps a proof, or withdraws one that its own check now contradicts.
func (r *Run) recordProof(id string, res op.ProofResult) {
	f := r.toFix(id)
	switch {
	case res.Proven:
		f.Proof = &res.FixProof
		r.Proofs = append(r.Proofs, proof{Commit: res.Commit, Files: slices.Concat(res.Reverted, res.TestFiles)})
	case f.Proof != nil && f.Proof.Check == res.Check && res.Reason != op.ProofInconclusive:
		f.Proof = nil
	}
}

// dropStaleProofs withdraws the proofs whose files were edited after the last
// proof, which saw the check pass for all. It returns the ids of their findings.
func (r *Run) dropStaleProofs(edited []string) []string {
	stale := map[string]bool{}
	for _, p := range r.Proofs {
		if slices.ContainsFunc(p.Files, func(path string) bool { return slices.Contains(edited, path) }) {
			stale[p.Commit] = true
		}
	}
	var ids []string
	for i, f := range r.ToFix {
		if f.Proof != nil && f.FixCommit == "" && stale[f.Proof.Commit] {
			r.ToFix[i].Proof = nil
			ids = append(ids, f.ID)
		}
	}
	return ids
}
