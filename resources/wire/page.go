package wire

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"

	"github.com/finecomb/finecomb/state/op"
)

// Envelope is the room that a JSON-RPC message needs around a result, for its
// id, the server's name and version, and the members that MCP adds.
const Envelope = 400

// AsText is the size of JSON that is sent inside a string.
func AsText(data []byte) int { return op.EncodedLen(string(data)) }

// AsBoth is the size of JSON that is sent inside a string and again as it is,
// by an encoder that escapes <, > and &.
func AsBoth(data []byte) int {
	size := AsText(data) + len(data)
	for _, c := range []byte("<>&") {
		size += (len(`\u0000`) - 1) * bytes.Count(data, []byte{c})
	}
	return size
}

// ErrPastEnd reports a page that starts after the last entry.
var ErrPastEnd = errors.New("the list ends before that page")

// A Pager cuts results into pages. A result is a struct, and its entries are
// those of its lists tagged page:"true", taken in order as one sequence.
// A list tagged page:"uncounted" is paged with them, and is left out of the result's
// total: that is for a list which a released result did not have.
type Pager struct {
	// Room is the most that a page may measure.
	Room int
	// Size measures JSON. The size of a whole must be that of its parts.
	Size func(data []byte) int
	// More, if set, gives the member to add to a page that stops at entry end,
	// short of total.
	More func(end, total int) (name string, value any)
}

// A Page is part of a result, as JSON.
type Page struct {
	JSON []byte
	// End is where the next page starts. It is Total on the last one.
	End, Total int
}

// Page returns as many of the entries as fit, starting with entry from. It
// takes at least one: if need be it shortens the page and marks it clipped.
// In an embedded op.Page it fills in Total, and keeps Rest only after a cut.
func (p Pager) Page(result any, from int) (Page, error) {
	s := newSequence(result)
	if from < 0 || from > 0 && from >= s.total {
		return Page{}, ErrPastEnd
	}
	// A last page has more room than the others, as it need not say how to go on.
	end, err := p.fill(s, from, false)
	if err == nil && end < s.total {
		end, err = p.fill(s, from, true)
	}
	if err != nil {
		return Page{}, err
	}
	end = min(max(end, from+1), s.total)

	var members []member
	if end < s.total {
		members = p.more(end, s.total)
	}
	data, err := encode(s.window(from, end, end < s.total), members)
	if err == nil && p.Size(data) > p.Room {
		data, err = p.clip(s.window(from, end, true), members)
	}
	return Page{JSON: data, End: end, Total: s.total}, err
}

// fill returns the end of the longest run of entries that fits.
func (p Pager) fill(s sequence, from int, cut bool) (int, error) {
	var members []member
	if cut {
		members = p.more(s.total, s.total)
	}
	frame, err := encode(s.window(0, 0, cut), members)
	if err != nil {
		return 0, err
	}
	// The member that More gives may grow with either of its numbers.
	room := p.Room - p.Size(frame) - p.Size(fmt.Append(nil, s.total))
	for i := from; i < s.total; i++ {
		entry, err := op.Marshal(s.entry(i).Interface())
		if err != nil {
			return 0, err
		}
		room -= p.Size(append(entry, ','))
		if room < 0 {
			return i, nil
		}
	}
	return s.total, nil
}

func (p Pager) more(end, total int) []member {
	if p.More == nil {
		return nil
	}
	name, value := p.More(end, total)
	return []member{{name, value}}
}

// clip shortens a page until it fits.
func (p Pager) clip(page reflect.Value, members []member) ([]byte, error) {
	bind(page, "") // later pages must not see the damage
	members = append(members, member{"clipped", true})
	for {
		data, err := encode(page, members)
		if err != nil || p.Size(data) <= p.Room {
			return data, err
		}
		if !shorten(page) {
			return nil, fmt.Errorf("a %s cannot be cut to %d bytes", page.Type().Name(), p.Room)
		}
	}
}

// A member is added to a page's JSON after the result's own.
type member struct {
	name  string
	value any
}

func encode(page reflect.Value, members []member) ([]byte, error) {
	data, err := op.Marshal(page.Interface())
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		value, err := op.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		data = data[:len(data)-1]
		if len(data) > 1 {
			data = append(data, ',')
		}
		data = fmt.Appendf(data, "%q:%s}", m.name, value)
	}
	return data, nil
}

// A sequence is a result seen as one list of entries.
type sequence struct {
	result reflect.Value
	lists  [][]int // field indexes
	total  int
	// counted is the total that the result shows.
	counted int
}

func newSequence(result any) sequence {
	s := sequence{result: reflect.ValueOf(result)}
	for _, field := range reflect.VisibleFields(s.result.Type()) {
		tag := field.Tag.Get("page")
		if tag == "" {
			continue
		}
		length := s.result.FieldByIndex(field.Index).Len()
		s.lists = append(s.lists, field.Index)
		s.total += length
		if tag != "uncounted" {
			s.counted += length
		}
	}
	return s
}

func (s sequence) entry(i int) reflect.Value {
	for _, index := range s.lists {
		list := s.result.FieldByIndex(index)
		if i < list.Len() {
			return list.Index(i)
		}
		i -= list.Len()
	}
	panic("wire: entry out of range")
}

// window returns a shallow copy of the result with only the entries [from, end).
func (s sequence) window(from, end int, cut bool) reflect.Value {
	page := addressable(s.result)
	for _, index := range s.lists {
		list := page.FieldByIndex(index)
		n := list.Len()
		list.Set(list.Slice(min(max(from, 0), n), min(max(end, 0), n)))
		from -= n
		end -= n
	}
	if field := page.FieldByName("Page"); field.IsValid() {
		if info, ok := reflect.TypeAssert[*op.Page](field.Addr()); ok {
			info.Total = s.counted
			if !cut {
				info.Rest = nil
			}
		}
	}
	return page
}
