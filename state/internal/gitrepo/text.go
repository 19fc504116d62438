package gitrepo

import (
	"context"
	"slices"
	"sync"

	"github.com/finecomb/finecomb/state/internal/sourcetext"
)

// Text returns a tracked file as it is shown. It fails as [Tree.Read] does, and
// with ErrNotText for a binary file.
func (t *Tree) Text(ctx context.Context, path string) (sourcetext.Text, error) {
	data, err := t.Read(ctx, path)
	if err != nil {
		return sourcetext.Text{}, err
	}
	return t.textOf(ctx, path, data)
}

func (t *Tree) textOf(ctx context.Context, path string, data []byte) (sourcetext.Text, error) {
	var encodings map[string]string
	if !sourcetext.IsPlain(data) {
		var err error
		encodings, err = t.encodings(ctx, []string{path})
		if err != nil {
			return sourcetext.Text{}, err
		}
	}
	text, ok := sourcetext.Read(path, data, encodings[path])
	if !ok {
		return text, ErrNotText
	}
	return text, nil
}

// encodings returns the declared encodings of some paths, by the tree's own attributes.
func (t *Tree) encodings(ctx context.Context, paths []string) (map[string]string, error) {
	if t.commit != "" {
		return t.repo.EncodingsAt(ctx, t.commit, paths)
	}
	return t.repo.Encodings(ctx, paths)
}

// EachText calls fn, concurrently, with the lines of each path that has text.
// If skip is not nil, it may rule out a file whose bytes are just what is shown.
func (t *Tree) EachText(ctx context.Context, paths []string, skip func(data []byte) bool, fn func(path string, text []string)) error {
	var mu sync.Mutex
	var unusual []string
	err := t.Each(ctx, paths, 0, func(path string, data []byte) {
		if sourcetext.HasBinaryName(path) && sourcetext.IsBinary(path, data, "") {
			return // no attribute can change that
		}
		if !sourcetext.IsPlain(data) || sourcetext.IsNotebook(path) {
			mu.Lock()
			defer mu.Unlock()
			unusual = append(unusual, path)
		} else if skip == nil || !skip(data) {
			fn(path, sourcetext.Form{}.Lines(data))
		}
	})
	if err != nil {
		return err
	}
	return t.eachUnusual(ctx, unusual, fn)
}

// eachUnusual is EachText for files that may be binary or have an encoding.
// Of a binary file it reads only the start.
func (t *Tree) eachUnusual(ctx context.Context, paths []string, fn func(path string, text []string)) error {
	encodings, err := t.encodings(ctx, paths)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	var texts []string
	err = t.Each(ctx, paths, sourcetext.HeadBytes, func(path string, head []byte) {
		if !sourcetext.IsBinary(path, head, encodings[path]) {
			mu.Lock()
			defer mu.Unlock()
			texts = append(texts, path)
		}
	})
	if err != nil {
		return err
	}
	return t.Each(ctx, texts, 0, func(path string, data []byte) {
		if text, ok := sourcetext.Read(path, data, encodings[path]); ok {
			fn(path, text.Lines)
		}
	})
}

// countHiddenText gives lines to the tracked files that git calls binary, but
// that have text. Attributes have a say in this, so it is never cached.
func (s *scan) countHiddenText(ctx context.Context, t *Tree) error {
	files := make(map[string][]*File)
	var paths []string
	for _, it := range s.where(func(it *item) bool { return it.file.Binary }) {
		files[it.path] = append(files[it.path], &it.file)
		paths = append(paths, it.path)
	}
	paths = slices.DeleteFunc(sortedSet(paths), sourcetext.HasBinaryName)
	return t.eachUnusual(ctx, paths, func(path string, text []string) {
		for _, file := range files[path] {
			file.Binary = false
			file.HiddenText = true
			file.Lines = len(text)
		}
	})
}
