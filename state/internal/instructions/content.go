package instructions

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/textfile"
)

// A content is what is known of one file.
type content struct {
	// text is "" if the file is blank or cannot be used.
	text string
	// problem says why the text is not the whole file. It is told only if the file applies.
	problem string
	// admitted is set once the text counts towards the limit on all texts.
	admitted bool

	imports      []string // real paths
	importsKnown bool
}

// load reads those of some regular files that it has not read yet, in one git process.
func (r *reader) load(ctx context.Context, paths []string) error {
	var wanted []gitrepo.TreeEntry
	var ids []string
	for _, file := range paths {
		if r.contents[file] != nil {
			continue
		}
		r.contents[file] = &content{}
		if len(r.contents) > maxFiles {
			r.overLimit = append(r.overLimit, file)
			continue
		}
		entry, _ := r.tree.entry(file)
		wanted = append(wanted, entry)
		ids = append(ids, entry.ID)
	}
	decoded := make(map[string]content)
	err := r.repo.EachBlobHead(ctx, ids, maxFileBytes+1, func(id string, data []byte) {
		decoded[id] = decode(data)
	})
	if err != nil {
		return err
	}
	for _, entry := range wanted {
		content, held := decoded[entry.ID]
		if !held {
			return fmt.Errorf("%s: %w", entry.Path, gitrepo.ErrMissingContent)
		}
		r.contents[entry.Path] = &content
	}
	return nil
}

func decode(data []byte) content {
	if len(data) > maxFileBytes {
		return content{problem: fmt.Sprintf("is not read: it is larger than %d MiB", maxFileBytes>>20)}
	}
	text := strings.ToValidUTF8(textfile.Lenient(data), "\ufffd")
	switch {
	case strings.Contains(text, "\x00"):
		return content{problem: "is not read: it is not text"}
	case strings.TrimSpace(text) == "":
		return content{}
	case utf8.RuneCountInString(text) > maxFileChars:
		return content{text: inert.Clip(text, maxFileChars), problem: fmt.Sprintf("is cut at %d characters", maxFileChars)}
	}
	return content{text: text}
}

// admit keeps the uses whose files have a text that fits the limit, and returns them.
func (r *reader) admit(uses []*use) []*use {
	var admitted []*use
	for _, u := range uses {
		content := r.contents[u.path]
		if content.problem != "" {
			r.note("%s %s.", shown(u.path), content.problem)
		}
		if content.text == "" {
			continue
		}
		if !content.admitted {
			chars := utf8.RuneCountInString(content.text)
			if r.totalChars+chars > maxTotalChars {
				r.overLimit = append(r.overLimit, u.path)
				continue
			}
			r.totalChars += chars
			content.admitted = true
		}
		admitted = append(admitted, u)
	}
	r.uses = append(r.uses, admitted...)
	return admitted
}
