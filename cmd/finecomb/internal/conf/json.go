package conf

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

type jsonText struct {
	text string
	root *hujson.Value
}

func parseJSON(text string) (syntax, map[string]any, error) {
	// hujson needs a value, and a line end after the last comment.
	root, err := hujson.Parse([]byte(text + "\n"))
	if hujson.Extra(text + "\n").IsValid() {
		text = strings.TrimLeft(strings.TrimSuffix(text, "\n")+"\n{}\n", "\n")
		root, err = hujson.Parse([]byte(text))
	}
	if err != nil {
		return nil, nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if root.Value.Kind() != '{' {
		return nil, nil, errorAt(text, root.StartOffset, "the file must hold an object")
	}
	plain := root.Clone()
	plain.Standardize()
	var tree map[string]any
	decoder := json.NewDecoder(bytes.NewReader(plain.Pack()))
	decoder.UseNumber()
	return jsonText{text, &root}, tree, decoder.Decode(&tree)
}

// A member is one of an object, or of a list, where its key is its index.
type member struct {
	key   string
	start int
	*hujson.Value
}

// comma returns the offset of the comma after the member, if there is one.
func (j jsonText) comma(m member) (int, bool) {
	offset := m.EndOffset + len(m.AfterExtra)
	return offset, j.text[offset] == ','
}

func members(v *hujson.Value) []member {
	var list []member
	switch c := v.Value.(type) {
	case *hujson.Object:
		for i, m := range c.Members {
			list = append(list, member{m.Name.Value.(hujson.Literal).String(), m.Name.StartOffset, &c.Members[i].Value})
		}
	case *hujson.Array:
		for i, e := range c.Elements {
			list = append(list, member{strconv.Itoa(i), e.StartOffset, &c.Elements[i]})
		}
	}
	return list
}

// walk returns the root, and the members along p as far as they exist.
func (j jsonText) walk(p Path) ([]member, error) {
	trail := []member{{start: j.root.StartOffset, Value: j.root}}
	for i, key := range p {
		found := slices.DeleteFunc(members(trail[i].Value), func(m member) bool { return m.key != key })
		if len(found) > 1 {
			return nil, errorAt(j.text, found[1].start, "%s is given twice", p[:i+1])
		}
		if len(found) == 0 {
			break
		}
		trail = append(trail, found[0])
	}
	return trail, nil
}

func (j jsonText) set(p Path, value string) (string, error) {
	trail, err := j.walk(p)
	if err != nil {
		return "", err
	}
	last := trail[len(trail)-1]
	missing := p[len(trail)-1:]
	if len(missing) == 0 {
		return j.text[:last.StartOffset] + value + j.text[last.EndOffset:], nil
	}
	if last.Value.Value.Kind() != '{' {
		return "", errorAt(j.text, last.start, "%s must be an object", p[:len(trail)-1])
	}
	for _, key := range slices.Backward(missing[1:]) {
		value = "{" + j.indent("\n"+spell(key)+": "+value) + "\n}"
	}
	return j.insert(last, spell(missing[0])+": "+value), nil
}

func (j jsonText) add(list Path, item string) (string, error) {
	trail, err := j.walk(list)
	if err != nil {
		return "", err
	}
	last := trail[len(trail)-1]
	if last.Value.Value.Kind() != '[' {
		return "", errorAt(j.text, last.start, "%s must be a list", list)
	}
	return j.insert(last, item), nil
}

var (
	indentation = regexp.MustCompile(`(?m)^[ \t]+"`)
	lineBreak   = regexp.MustCompile(`\n[ \t]*`)
)

// indent moves all but the first line of text in by one of the file's steps.
func (j jsonText) indent(text string) string {
	step := strings.TrimSuffix(indentation.FindString(j.text), `"`)
	if step == "" {
		step = "  "
	}
	return strings.ReplaceAll(text, "\n", "\n"+step)
}

// margin returns a line break that leads to m's column, if m begins its line.
func (j jsonText) margin(m member) (string, bool) {
	before := j.text[lineStart(j.text, m.start):m.start]
	return "\n" + before, blank(before)
}

// insert makes item the last member of parent, laid out as its neighbours are.
func (j jsonText) insert(parent member, item string) string {
	text := j.text
	siblings := members(parent.Value)
	closer := parent.EndOffset - 1
	end := contentEnd(text, closer)
	if len(siblings) == 0 {
		if margin, ownLine := j.margin(parent); ownLine {
			return text[:end] + strings.ReplaceAll(j.indent("\n"+item)+"\n", "\n", margin) + text[closer:]
		}
		return text[:closer] + lineBreak.ReplaceAllString(item, "") + text[closer:]
	}
	last := siblings[len(siblings)-1]
	margin, ownLine := j.margin(last)
	if !ownLine {
		return text[:last.EndOffset] + ", " + lineBreak.ReplaceAllString(item, "") + text[last.EndOffset:]
	}
	item = strings.ReplaceAll("\n"+item, "\n", margin)
	if _, trailing := j.comma(last); trailing {
		return text[:end] + item + "," + text[end:]
	}
	return text[:last.EndOffset] + "," + text[last.EndOffset:end] + item + text[end:]
}

func (j jsonText) delete(p Path) (string, error) {
	trail, err := j.walk(p)
	if err != nil {
		return "", err
	}
	for len(trail) > 1 && j.fills(trail[len(trail)-2], trail[len(trail)-1]) {
		trail = trail[:len(trail)-1]
	}
	if len(trail) > 1 {
		return j.cut(members(trail[len(trail)-2].Value), trail[len(trail)-1]), nil
	}
	before := j.text[:j.root.StartOffset]
	after := j.text[j.root.EndOffset:]
	if blank(before + after) {
		return "", nil
	}
	return before + "{}" + after, nil
}

// fills reports whether parent holds nothing but m, not even a comment.
func (j jsonText) fills(parent, m member) bool {
	rest := j.text[parent.StartOffset+1:m.start] + j.text[m.EndOffset:parent.EndOffset-1]
	return strings.Trim(rest, ", \t\n") == ""
}

// cut takes out m and one comma, and leaves the comments around it.
func (j jsonText) cut(siblings []member, m member) string {
	before := j.text[:m.start]
	after := j.text[m.EndOffset:]
	if comma, ok := j.comma(m); ok {
		after = j.text[m.EndOffset:comma] + j.text[comma+1:]
	} else if len(siblings) > 1 {
		comma, _ = j.comma(siblings[len(siblings)-2])
		before = j.text[:comma] + j.text[comma+1:m.start]
	}
	// Joining two lines could put what follows into a comment.
	if _, ownLine := j.margin(m); ownLine && !blank(after[:lineEnd(after, 0)]) {
		return before + strings.TrimLeft(after, " ")
	}
	return before[:contentEnd(before, len(before))] + after
}
