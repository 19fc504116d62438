package server

import (
	"bufio"
	"bytes"
	"errors"

	"github.com/finecomb/finecomb/state/op"
)

// A line is one message of the input.
type line struct {
	// data is only the message's outline if it is tooLong.
	data    []byte
	tooLong bool
	// err ends the input, after data.
	err error
}

// readLine never holds more than op.MaxRequestBytes of a line.
func readLine(r *bufio.Reader) line {
	var l line
	var o outline
	for {
		chunk, err := r.ReadSlice('\n')
		chunk = bytes.TrimSuffix(chunk, []byte("\n"))
		if !l.tooLong && len(l.data)+len(chunk) > op.MaxRequestBytes {
			l.tooLong = true
			o.add(l.data)
		}
		if l.tooLong {
			o.add(chunk)
			l.data = o.kept
		} else {
			l.data = append(l.data, chunk...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			l.err = err
			return l
		}
	}
}

// An outline is a JSON object with its nested objects and lists emptied. It
// finds the id of a request that is too long to keep, which many clients put
// last. A client never matches an error without that id to its call.
type outline struct {
	kept     []byte
	depth    int
	inString bool
	escaped  bool
}

const maxOutline = 4 << 10

func (o *outline) add(chunk []byte) {
	for _, c := range chunk {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped = c == '\\'
			o.inString = c != '"'
		case c == '"':
			o.inString = true
		case c == '{' || c == '[':
			o.depth++
		case c == '}' || c == ']':
			o.depth--
		}
		if min(before, o.depth) <= 1 && len(o.kept) < maxOutline {
			o.kept = append(o.kept, c)
		}
	}
}
