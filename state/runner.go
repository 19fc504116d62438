package state

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/finecomb/finecomb/state/internal/audit"
	"github.com/finecomb/finecomb/state/internal/audit/projectrules"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/op"
)

// The methods in this file serve unattended runs. No tool offers them.

// Site says where an agent's files go.
func (w *Workspace) Site() op.Site {
	return op.Site{
		Logs:    filepath.Join(w.repo.Scratch(), "agents"),
		GitDirs: slices.Compact([]string{w.repo.GitDir, w.repo.CommonDir}),
	}
}

// AuditStatus is Status without the other workflows.
func (w *Workspace) AuditStatus(ctx context.Context) (op.StatusResult, error) {
	return transact(ctx, w, view, func(env audit.Env) (op.StatusResult, error) { return audit.Status(ctx, env, op.Status{}) })
}

// Unfinished returns the live run that is reviewing what req asks for, or "".
func (w *Workspace) Unfinished(ctx context.Context, req op.OpenChange) (string, error) {
	return refused(w.reviews.Unfinished(ctx, req))
}

// ExistingRun returns the run that makes a new one for req needless: a live one, or a
// finished one of the same code whose result still holds. It is zero if there is none.
func (w *Workspace) ExistingRun(ctx context.Context, req op.OpenChange) (op.RunSummary, error) {
	return refused(w.reviews.Existing(ctx, req))
}

// ConfiguredDepth returns the depth that the project's configuration gives change reviews, or "".
func (w *Workspace) ConfiguredDepth() op.Depth {
	conf, _ := config.Load(w.repo.Root) // opening the review says what is wrong with it
	return conf.Depth
}

// Uncommitted returns the changed and the untracked files, sorted, apart from
// the audit's record and exports.
func (w *Workspace) Uncommitted(ctx context.Context) ([]string, error) {
	changed, err := w.repo.Dirty(ctx)
	if err != nil {
		return nil, err
	}
	untracked, err := w.repo.Untracked(ctx)
	exports := audit.GeneratedPaths()
	paths := slices.DeleteFunc(append(changed, untracked...), func(path string) bool {
		return record.Holds(path) || slices.Contains(exports, path)
	})
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// DenyRules returns what the project's settings forbid Claude Code.
func (w *Workspace) DenyRules() ([]string, error) {
	contents := map[string][]byte{}
	for _, name := range projectrules.SettingsPaths() {
		// Claude Code follows a link here, so its rules count.
		path := filepath.Join(w.repo.Root, name)
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			continue
		}
		contents[name], err = os.ReadFile(path)
		if err != nil {
			return nil, err
		}
	}
	rules, err := projectrules.DenyRules(contents)
	texts := make([]string, len(rules))
	for i, rule := range rules {
		texts[i] = rule.Text
	}
	return texts, err
}

// Spend adds up what the audit's agents have cost, by role.
func (w *Workspace) Spend(ctx context.Context) ([]op.Spend, error) {
	return withAudit(ctx, w, view, (*audit.Audit).Spend)
}

// LogUsage journals what an agent spent on an assignment of the audit.
func (w *Workspace) LogUsage(ctx context.Context, assignment string, u op.Usage) error {
	_, err := withAudit(ctx, w, update, func(a *audit.Audit) (struct{}, error) { return struct{}{}, a.LogUsage(assignment, u) })
	return err
}
