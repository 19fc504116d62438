package audit

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/audit/merge"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/textfile"
	"github.com/finecomb/finecomb/state/op"
)

// A resolver merges the files in which git left a conflict. It never touches
// the index: staging the result is the person's word that the merge is done.
type resolver struct {
	Env
	unmerged map[string]gitrepo.Stages
	resolved bool
	refused  op.RefusedError
	notes    []string
}

func (r *resolver) resolveAll(ctx context.Context) error {
	var err error
	r.unmerged, err = r.Repo.Unmerged(ctx, record.Dir)
	if err != nil {
		return err
	}
	for _, dir := range []string{record.Dir, record.ManifestsDir, record.ReportsDir, record.PromptsDir,
		record.AssignmentsDir, record.SweepsDir} {
		names, err := r.Files.List(dir)
		if err != nil {
			return err
		}
		for _, name := range names {
			if err := r.resolve(ctx, dir+"/"+name); err != nil {
				return err
			}
		}
	}
	if len(r.refused.Refusals) > 0 {
		return &r.refused
	}
	return nil
}

// mergerOf returns how a file is merged, or nil if only a person can do it.
func mergerOf(path string) func(merge.File) (string, error) {
	switch path {
	case record.DefinitionPath:
		return merge.Definition
	case record.StatePath:
		return merge.State
	case record.RegisterPath:
		return merge.Findings
	case record.JournalPath:
		return merge.Journal
	case record.DecisionsPath:
		return merge.Decisions
	case record.FindingsPath, record.CoveragePath, record.CouplingPath:
		return merge.Ours
	}
	if record.IsDraft(path) {
		return merge.Findings
	}
	return nil
}

func (r *resolver) resolve(ctx context.Context, path string) error {
	_, unmerged := r.unmerged[path]
	// Such as the copies that a merge tool leaves behind.
	if !unmerged && !slices.Contains([]string{"json", "jsonl", "md", "tsv", "sh"}, path[strings.LastIndexByte(path, '.')+1:]) {
		return nil
	}
	// What cannot be read is for whoever needs the file to refuse.
	text, _, _ := r.Files.Unchecked(path)
	line := record.Marked(path, text)
	if unmerged && line == 0 {
		line = merge.Marked(text)
	}
	pending := line > 0 || path == record.RegisterPath && record.ParseRows(path, text).RepeatsID()
	if !pending && !unmerged {
		return nil
	}
	run := mergerOf(path)
	if run == nil {
		if line > 0 {
			r.refuse("Resolve the conflict in "+path+" in an editor; then sync.",
				record.Damage{Path: path, Line: line, Cause: "both sides changed this text, which only you can merge"}.String())
		}
		return nil
	}
	file, binary, err := r.fileOf(ctx, path, text)
	if err != nil {
		return err
	}
	if pending || binary {
		r.write(path, file, run)
	} else {
		r.noteDropped(path, file)
	}
	return nil
}

func (r *resolver) write(path string, file merge.File, run func(merge.File) (string, error)) {
	merged, err := run(file)
	conflicts, _ := errors.AsType[merge.ConflictError](err)
	for _, c := range conflicts {
		r.refuse("Decide in an editor: in "+path+", make the two versions agree, or delete the row that should not stand. "+
			"Give one of two different findings a new id, in its draft and reports too. The markers may stay. Then sync.", path+": "+c)
	}
	switch {
	case err == nil:
		r.Files.SetText(path, merged)
		r.resolved = true
		if path == record.CouplingPath {
			r.notes = append(r.notes, path+" is our side's; coupling renews it.")
		}
	case conflicts == nil:
		r.refuse("Mend "+path+" in an editor, or get the markers back with git checkout --merge; then sync.",
			path+" holds a merge conflict that cannot be read: "+err.Error())
	}
}

func (r *resolver) refuse(how, message string) {
	r.refused.Refusals = append(r.refused.Refusals,
		op.Refusal{Code: op.CodeConflict, Message: message, Fix: op.Do(op.Sync{}, how).By(op.Person)})
}

// fileOf adds to a file's text what git knows of its merge. Git takes UTF-16 for
// binary and leaves our side of it unmarked; then the markers are added here.
func (r *resolver) fileOf(ctx context.Context, path, text string) (file merge.File, binary bool, err error) {
	file.Text = text
	stages, unmerged := r.unmerged[path]
	if !unmerged {
		stages, err = r.Repo.LastMerge(ctx, path)
		if err != nil || stages == (gitrepo.Stages{}) {
			return file, false, err
		}
	}
	blobs, err := r.Repo.Blobs(ctx, stages[:])
	if err != nil {
		return file, false, err
	}
	var texts [len(stages)]string
	for i, id := range stages {
		data, found := blobs[id]
		var undecodable error
		texts[i], undecodable = textfile.Decode(data)
		if undecodable != nil || id != "" && !found {
			return file, false, nil //nolint:nilerr // the markers alone may do
		}
		binary = binary || bytes.IndexByte(data, 0) >= 0
	}
	file.Origin = &merge.Origin{Base: texts[0], Ours: texts[1], Theirs: texts[2], Guessed: !unmerged}
	binary = binary && unmerged && text == file.Origin.Ours
	if binary {
		file.Text = merge.Whole(*file.Origin)
	}
	return file, binary, nil
}

// noteDropped names the new findings that a register resolved by hand has lost,
// as it does after git checkout --ours.
func (r *resolver) noteDropped(path string, file merge.File) {
	if path != record.RegisterPath || file.Origin == nil {
		return
	}
	kept := record.ParseRows(path, file.Text+"\n"+file.Origin.Base).ByID()
	sides := record.ParseRows(path, file.Origin.Ours+"\n"+file.Origin.Theirs).ByID()
	maps.DeleteFunc(sides, func(id string, _ *finding.Finding) bool { return kept[id] != nil })
	if len(sides) > 0 {
		r.notes = append(r.notes, path+" was resolved by hand, and lacks "+inert.Some(slices.Sorted(maps.Keys(sides)))+
			". To merge it instead, run git checkout --merge on it, and sync.")
	}
}
