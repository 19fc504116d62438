package conf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tableDepth is how many keys a new table's header has: [servers.name].
const tableDepth = 2

type tomlText struct {
	text    string
	entries []entry
}

// An entry is a table's header, or a key and its value.
type entry struct {
	// path is whole, and table is the part of it that a key does not spell.
	path, table Path
	kind        unstable.Kind
	// inline says that it stands between braces.
	inline            bool
	start, value, end int
	// lastString is where the last string of a list ends, if it has one.
	lastString int
}

func (e entry) header() bool { return e.kind == unstable.Table || e.kind == unstable.ArrayTable }

func parseTOML(text string) (syntax, map[string]any, error) {
	var tree map[string]any
	if err := toml.Unmarshal([]byte(text), &tree); err != nil {
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := at.Position()
			err = fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(at.Error(), "toml: "))
		}
		return nil, nil, err
	}
	t := &tomlText{text: text}
	var parser unstable.Parser
	var table Path
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			t.index(node, table, false)
			continue
		}
		var end int
		table, end = keyOf(node)
		t.entries = append(t.entries, entry{path: table, table: table, kind: node.Kind, start: lineStart(text, end), end: end})
	}
	return t, tree, parser.Error()
}

func keyOf(node *unstable.Node) (key Path, end int) {
	for parts := node.Key(); parts.Next(); {
		key = append(key, string(parts.Node().Data))
		end = endOf(parts.Node())
	}
	return key, end
}

func endOf(node *unstable.Node) int { return int(node.Raw.Offset + node.Raw.Length) }

func (t *tomlText) index(pair *unstable.Node, table Path, inline bool) {
	key, keyEnd := keyOf(pair)
	e := entry{
		path: table.To(key...), table: table, kind: pair.Value().Kind, inline: inline,
		start: int(pair.Raw.Offset), value: len(t.text) - len(strings.TrimLeft(t.text[keyEnd:], " \t=")), end: endOf(pair),
	}
	for children := pair.Value().Children(); children.Next(); {
		switch child := children.Node(); child.Kind {
		case unstable.KeyValue:
			t.index(child, e.path, true)
		case unstable.String:
			e.lastString = endOf(child)
		}
	}
	t.entries = append(t.entries, e)
}

func (t *tomlText) splice(from, to int, text string) string {
	return t.text[:from] + text + t.text[to:]
}

func (t *tomlText) set(p Path, value string) (string, error) {
	// The new key follows its nearest relative, in whatever way that is written.
	var near entry
	kinship := 0
	for _, e := range t.entries {
		switch {
		case slices.Equal(e.path, p) && !e.header():
			return t.splice(e.value, e.end, value), nil
		case p.holds(e.path):
			return "", errorAt(t.text, e.start, "%s must not be a table", p)
		case e.path.holds(p) && e.kind != unstable.Table && e.kind != unstable.InlineTable:
			return "", errorAt(t.text, e.start, "%s must be a table", e.path)
		case e.table.holds(p) && shared(e.path, p) >= kinship:
			near = e
			kinship = shared(e.path, p)
		}
	}
	pair := func(table Path) string { return p[len(table):].String() + " = " + value }
	switch {
	case kinship > 0 && near.kind == unstable.InlineTable && near.path.holds(p):
		if end := contentEnd(t.text, near.end-1); end > near.value+1 {
			return t.splice(near.value+1, near.value+1, " "+pair(near.path)+","), nil
		}
		return t.splice(near.value, near.end, "{ "+pair(near.path)+" }"), nil
	case kinship > 0 && near.inline:
		return t.splice(near.end, near.end, ", "+pair(near.table)), nil
	case kinship >= tableDepth:
		end := lineEnd(t.text, near.end)
		return t.splice(end, end, "\n"+pair(near.table)), nil
	}
	text := t.text
	if text != "" {
		text = strings.TrimSuffix(text, "\n") + "\n\n"
	}
	return fmt.Sprintf("%s[%s]\n%s\n", text, p[:tableDepth], pair(p[:tableDepth])), nil
}

func shared(p, q Path) int {
	n := 0
	for n < min(len(p), len(q)) && p[n] == q[n] {
		n++
	}
	return n
}

func (t *tomlText) add(list Path, item string) (string, error) {
	i := slices.IndexFunc(t.entries, func(e entry) bool { return list.holds(e.path) })
	if i < 0 {
		return "", fmt.Errorf("%s is missing", list)
	}
	switch e := t.entries[i]; {
	case e.kind != unstable.Array:
		return "", errorAt(t.text, e.start, "%s must be a list", list)
	case e.lastString > 0:
		return t.splice(e.lastString, e.lastString, ", "+item), nil
	case blank(t.text[e.value+1 : e.end-1]):
		return t.splice(e.value, e.end, "["+item+"]"), nil
	default:
		return t.splice(e.value+1, e.value+1, item+", "), nil
	}
}

func (t *tomlText) delete(p Path) (string, error) {
	text := t.text
	// From the end, so that the offsets of what is left stay true.
	for _, e := range slices.Backward(t.entries) {
		switch {
		case !p.holds(e.path), e.inline && p.holds(e.table):
		case e.inline:
			text = cutInline(text[:e.start], text[e.end:])
		default:
			before := text[:lineStart(text, e.start)]
			after := strings.TrimPrefix(text[lineEnd(text, e.end):], "\n")
			if e.header() && strings.HasSuffix(before, "\n\n") && blank(after[:lineEnd(after, 0)]) {
				before = before[:len(before)-1]
			}
			text = before + after
		}
	}
	if blank(text) {
		return "", nil
	}
	return text, nil
}

// cutInline joins what stood around a pair between braces, less one comma.
func cutInline(before, after string) string {
	if rest, ok := strings.CutPrefix(strings.TrimLeft(after, " \t"), ","); ok {
		return strings.TrimRight(before, " \t") + rest
	}
	return strings.TrimSuffix(strings.TrimRight(before, " \t"), ",") + after
}
