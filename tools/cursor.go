package tools

import (
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

// cursorAt returns the cursor of an entry: its offset, and a checksum of that
// and the request. The server so keeps no state between pages, yet notices a
// cursor that was guessed, or that belongs to other arguments.
func (c *call) cursorAt(offset int) string {
	query, _, _ := splitCursor(c.request)
	arguments, _ := op.Marshal(query) // it was decoded from JSON
	sum := crc32.ChecksumIEEE(fmt.Appendf(arguments, "%s%d", c.tool.Name, offset))
	return fmt.Sprintf("%d-%08x", offset, sum)
}

// readCursor sets c.from.
func (c *call) readCursor() error {
	_, cursor, _ := splitCursor(c.request)
	cursor = strings.TrimSpace(cursor)
	if cursor == "" {
		return nil
	}
	digits, _, _ := strings.Cut(cursor, "-")
	offset, err := strconv.Atoi(digits)
	if err != nil || cursor != c.cursorAt(offset) {
		return errors.New("it is not the next_cursor of a call with the same arguments")
	}
	c.from = offset
	return nil
}

func (c *call) refuseCursor(cause error) error {
	fix := c.again("Start again from the first page.")
	fix.Call, _, _ = splitCursor(c.request)
	return op.Refuse(op.CodeArgumentInvalid, fix, "cursor cannot be used: %v", cause)
}

// splitCursor takes the cursor off a request, if it is one that has op.Paging.
func splitCursor(req op.Request) (query op.Request, cursor string, paged bool) {
	v := reflect.New(reflect.TypeOf(req)).Elem()
	v.Set(reflect.ValueOf(req))
	field := v.FieldByName("Paging")
	if !field.IsValid() {
		return req, "", false
	}
	cursor = field.Interface().(op.Paging).Cursor
	field.SetZero()
	return v.Interface().(op.Request), cursor, true
}
