package finding

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/finecomb/finecomb/state/internal/sourcetext"
	"github.com/finecomb/finecomb/state/op"
)

// Files are the exported code, such as a gitrepo.Tree.
type Files interface {
	Each(ctx context.Context, paths []string, limit int, fn func(path string, data []byte)) error
}

// FitToFiles gives the live findings of an export what other tools need to know of their files.
func FitToFiles(ctx context.Context, list []op.DossierFinding, files Files) error {
	byFile := map[string][]*op.DossierFinding{}
	for i, f := range list {
		if f.Status == op.Open || f.Status == op.Deferred {
			byFile[f.File] = append(byFile[f.File], &list[i])
		}
	}
	return files.Each(ctx, slices.Sorted(maps.Keys(byFile)), 0, func(path string, data []byte) { fitToFile(byFile[path], path, data) })
}

func fitToFile(list []*op.DossierFinding, path string, data []byte) {
	lastLine := 1
	for _, f := range list {
		lastLine = max(lastLine, f.Line)
	}
	hashes := lineHashes(data, lastLine)
	for _, f := range list {
		if line := max(f.Line, 1); line <= len(hashes) {
			f.LineHash = hashes[line-1]
		}
		if f.Suggestion != nil {
			f.Edit = editOf(f.Finding, path, data)
		}
	}
}

// editOf returns a suggestion as an edit of a content, or nil if that lacks the replaced lines.
func editOf(f op.Finding, path string, data []byte) *op.Edit {
	text, _ := sourcetext.Read(path, data, "")
	line := f.Replaced.Line
	if !standsAt(text.Lines, f.Replaced.Lines, line) || f.Run == "" {
		// An audit's code moves on, and its findings with it.
		var fit Fit
		line, fit = FromView(f).PlaceExactly(nil, text.Lines)
		if fit != Fits {
			return nil
		}
	}
	edit := &op.Edit{Excerpt: op.Excerpt{Line: line, Lines: f.Replaced.Lines}, LineEnd: "\n"}
	if 2*bytes.Count(data, []byte("\r\n")) > bytes.Count(data, []byte("\n")) {
		edit.LineEnd = "\r\n"
	}
	edit.Unended = edit.EndLine() == len(text.Lines) && !bytes.HasSuffix(data, []byte("\n"))
	return edit
}
