package audit

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/op"
)

// checkCache names the cache of the last check.
const checkCache = "check"

// Check runs every gate. If nothing that the last check rested on has changed, it returns that one's result.
func Check(ctx context.Context, env Env, _ op.Check) (op.CheckResult, error) {
	if err := env.checkedOut(ctx); err != nil {
		return op.CheckResult{}, err
	}
	if data, ok := env.Repo.Recall(ctx, checkCache); ok {
		if res, ok := decodeCheck(data, env.Now); ok {
			return res, nil
		}
	}
	watched, witness := env.Repo.Witness(ctx)
	a, err := env.load(watched, func(f record.Files) (*record.Record, error) { return record.LoadShared(f, witness.Name) })
	if err != nil {
		return op.CheckResult{}, err
	}
	s, err := a.Take(watched, snapshot.Want{Whole: true, Mentions: true, OnlyGates: true})
	if err != nil {
		return op.CheckResult{}, err
	}
	problems, until := gate.CheckUntil(s)
	res := a.checkResult(s, problems)
	seen, sound := env.Files.Seen()
	// A fixer's lease runs out with no change to any file.
	if data, ok := encodeCheck(res, env.Now, until); ok && sound && a.fixer() == nil {
		witness.Keep(ctx, checkCache, s.Tree, seen, data)
	}
	return res, nil
}

func (a *Audit) checkResult(s *snapshot.Snapshot, problems gate.Problems) op.CheckResult {
	var res op.CheckResult
	errs := problems.Errors()
	for _, p := range slices.Concat(errs, problems.Filter(func(p gate.Problem) bool { return p.Level != op.LevelError })) {
		res.Problems = append(res.Problems, p.Problem)
	}
	res.Errors = len(errs)
	res.Warnings = len(problems) - len(errs)
	res.OK = len(errs) == 0
	res.Complete = res.OK && a.finished(s)
	return res
}

// finished reports whether all blocks are closed, with nothing unread, open or in flight.
func (a *Audit) finished(s *snapshot.Snapshot) bool {
	return len(s.Blocks) > 0 && len(a.open()) == 0 && !slices.ContainsFunc(s.Blocks, func(b *snapshot.Block) bool {
		_, left := fixStep(b)
		return b.Status != op.Closed || left || b.HasUnread()
	})
}

// A keptCheck is a result as its cache holds it.
type keptCheck struct {
	// It stands from From, and no longer at Until.
	From, Until time.Time
	// Result lacks its problems.
	Result   op.CheckResult
	Problems []keptProblem
}

// A keptProblem is a problem whose fix can be decoded again.
type keptProblem struct {
	Code, Message, Why, Tool string
	Level                    op.Level
	Actor                    op.Actor
	Needs                    []string
	Arguments                json.RawMessage
}

// fixCalls are the calls that the fixes of check make. A result with any other is not kept.
var fixCalls = []op.Request{
	op.Check{}, op.Decide{}, op.DefineBlocks{}, op.ImportDraft{}, op.PlanBlocks{}, op.PromptForRole{}, op.Restamp{},
	op.SetFinding{}, op.SetStatus{}, op.Setup{}, op.Sync{}, op.WriteManifest{},
}

// encodeCheck returns a result for the cache, if decodeCheck gives back the very same.
func encodeCheck(res op.CheckResult, from, until time.Time) ([]byte, bool) {
	kept := keptCheck{From: from, Until: until, Result: res}
	kept.Result.Problems = nil
	for _, p := range res.Problems {
		arguments, err := json.Marshal(p.Fix.Call)
		if err != nil {
			return nil, false
		}
		kept.Problems = append(kept.Problems, keptProblem{
			Code: p.Code, Level: p.Level, Message: p.Message,
			Actor: p.Fix.Actor, Tool: p.Fix.Call.Tool(), Arguments: arguments, Needs: p.Fix.Needs, Why: p.Fix.Why,
		})
	}
	data, err := json.Marshal(kept)
	back, ok := decodeCheck(data, from)
	return data, err == nil && ok && reflect.DeepEqual(back, res)
}

// decodeCheck returns the result in a cache, if it still stands.
func decodeCheck(data []byte, now time.Time) (op.CheckResult, bool) {
	var kept keptCheck
	if json.Unmarshal(data, &kept) != nil || now.Before(kept.From) || !now.Before(kept.Until) {
		return op.CheckResult{}, false
	}
	res := kept.Result
	for _, p := range kept.Problems {
		call, ok := decodeCall(p.Tool, p.Arguments)
		if !ok {
			return op.CheckResult{}, false
		}
		fix := op.Do(call, p.Why, p.Needs...).By(p.Actor)
		res.Problems = append(res.Problems, op.Problem{Code: p.Code, Level: p.Level, Message: p.Message, Fix: fix})
	}
	return res, true
}

func decodeCall(tool string, arguments []byte) (op.Request, bool) {
	i := slices.IndexFunc(fixCalls, func(call op.Request) bool { return call.Tool() == tool })
	if i < 0 {
		return nil, false
	}
	call := reflect.New(reflect.TypeOf(fixCalls[i]))
	if json.Unmarshal(arguments, call.Interface()) != nil {
		return nil, false
	}
	return reflect.TypeAssert[op.Request](call.Elem())
}
