// Package conf edits JSON and TOML files that belong to someone else. An edit
// splices text in or out, so comments, order and layout stay as they were.
package conf

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxBrackets bounds how deep the parsers can be made to recurse.
const maxBrackets = 50_000

// A Path is the keys that lead to a value.
type Path []string

// To returns the path of a value below p.
func (p Path) To(keys ...string) Path { return slices.Concat(p, keys) }

func (p Path) String() string { return strings.Join(p, ".") }

func (p Path) holds(q Path) bool { return len(p) <= len(q) && slices.Equal(p, q[:len(p)]) }

// A syntax is a parsed text. Each edit returns another text; values come to it
// spelled as JSON, which TOML reads the same way.
type syntax interface {
	set(p Path, value string) (string, error)
	add(list Path, item string) (string, error)
	delete(p Path) (string, error)
}

// A Doc is a file being edited. After an edit has failed, later ones do
// nothing, and Text returns the error.
type Doc struct {
	text   string
	parse  func(string) (syntax, map[string]any, error)
	syntax syntax
	tree   map[string]any
	err    error
}

// Parse reads text with LF line ends: as TOML if name says so, and otherwise as
// JSON that may have comments and trailing commas. An error names the line.
func Parse(name, text string) (*Doc, error) {
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return nil, fmt.Errorf("it has more than %d lists and objects", maxBrackets)
	}
	d := &Doc{text: text, parse: parseJSON}
	if strings.HasSuffix(name, ".toml") {
		d.parse = parseTOML
	}
	d.syntax, d.tree, d.err = d.parse(text)
	return d, d.err
}

// Text returns the file as edited. It is empty if deletions left nothing.
func (d *Doc) Text() (string, error) { return d.text, d.err }

// Get returns the value at p, or nil.
func (d *Doc) Get(p Path) any {
	var value any = d.tree
	for _, key := range p {
		table, _ := value.(map[string]any)
		value = table[key]
	}
	return value
}

// Strings returns the strings in the list at p.
func (d *Doc) Strings(p Path) []string {
	var found []string
	list, _ := d.Get(p).([]any)
	for _, item := range list {
		if s, ok := item.(string); ok {
			found = append(found, s)
		}
	}
	return found
}

// Set puts a string, number, bool or []string at p.
func (d *Doc) Set(p Path, value any) { d.apply(d.syntax.set(p, spell(value))) }

// Default is Set where there is no value yet.
func (d *Doc) Default(p Path, value any) {
	if d.Get(p) == nil {
		d.Set(p, value)
	}
}

// Append adds items to the list at p, which it makes if need be.
func (d *Doc) Append(p Path, items ...string) {
	d.Default(p, []string{})
	for _, item := range items {
		d.apply(d.syntax.add(p, spell(item)))
	}
}

// Include appends those of items that the list lacks.
func (d *Doc) Include(p Path, items ...string) {
	listed := d.Strings(p)
	d.Append(p, slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(listed, item) })...)
}

// Delete takes out the value at p. In JSON, so go the objects that this leaves
// with neither a member nor a comment.
func (d *Doc) Delete(p Path) {
	if d.Get(p) != nil {
		d.apply(d.syntax.delete(p))
	}
}

// Exclude deletes items from the list at p. It is for JSON only.
func (d *Doc) Exclude(p Path, items ...string) {
	list, _ := d.Get(p).([]any)
	for i, item := range slices.Backward(list) {
		if s, ok := item.(string); ok && slices.Contains(items, s) {
			d.apply(d.syntax.delete(p.To(fmt.Sprint(i))))
		}
	}
}

// apply accepts an edit only if its outcome parses.
func (d *Doc) apply(text string, err error) {
	if d.err != nil {
		return
	}
	d.err = err
	if err != nil {
		return
	}
	syntax, tree, err := d.parse(text)
	if err != nil {
		d.err = errors.Join(errors.New("its layout cannot be edited safely"), err)
		return
	}
	d.text = text
	d.syntax = syntax
	d.tree = tree
}

func spell(value any) string {
	if list, ok := value.([]string); ok {
		items := make([]string, len(list))
		for i, item := range list {
			items[i] = spell(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	data, _ := json.Marshal(value) // none of Set's types can fail
	return string(data)
}

func errorAt(text string, offset int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", 1+strings.Count(text[:offset], "\n"), fmt.Sprintf(format, args...))
}

func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

// lineEnd returns the offset of the next line end, or of the text's end.
func lineEnd(text string, offset int) int {
	rest, _, _ := strings.Cut(text[offset:], "\n")
	return offset + len(rest)
}

// contentEnd moves back from offset over white space.
func contentEnd(text string, offset int) int { return len(strings.TrimRight(text[:offset], " \t\n")) }

func blank(text string) bool { return strings.TrimSpace(text) == "" }
