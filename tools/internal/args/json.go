package args

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

var errTooDeep = fmt.Errorf("nested more than %d deep", op.MaxJSONDepth)

// parseArguments reads the object that holds the arguments.
func parseArguments(data []byte) (map[string]any, *Problem) {
	if len(data) > op.MaxRequestBytes {
		return nil, &Problem{Code: op.CodeLimit, Message: fmt.Sprintf(
			"the arguments are larger than %d MiB; send them in several calls", op.MaxRequestBytes>>20)}
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if len(data) == 0 {
		return nil, nil
	}
	got, err := parse(data)
	switch {
	case errors.Is(err, errTooDeep):
		return nil, &Problem{Code: op.CodeLimit, Message: "the arguments are " + err.Error()}
	case err != nil:
		return nil, &Problem{Code: op.CodeArgumentInvalid, Message: "the arguments are not JSON: " + err.Error()}
	}
	given, ok := unquote(got).(map[string]any)
	if !ok && got != nil && got != "" {
		return nil, &Problem{Code: op.CodeArgumentInvalid, Message: "the arguments must be a JSON object, not " + describe(got)}
	}
	return given, nil
}

// parse reads exactly one JSON value, and keeps numbers as they are written.
func parse(data []byte) (any, error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	var value any
	if err := dec.Decode(&value); err != nil && strings.HasSuffix(err.Error(), "exceeded max depth") { // it has no type
		return nil, errTooDeep
	} else if err != nil {
		return nil, err
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first value")
	}
	if deeperThan(value, op.MaxJSONDepth) {
		return nil, errTooDeep
	}
	return value, nil
}

func deeperThan(value any, depth int) bool {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if depth == 0 || deeperThan(item, depth-1) {
				return true
			}
		}
		return depth == 0
	case map[string]any:
		for _, member := range value {
			if depth == 0 || deeperThan(member, depth-1) {
				return true
			}
		}
		return depth == 0
	}
	return false
}

// unquote returns the value whose JSON a string holds, or else got itself.
func unquote(got any) any {
	if s, ok := got.(string); ok {
		if value, err := parse([]byte(s)); err == nil {
			return value
		}
	}
	return got
}

// listItems reads a list, a list inside a string, or one item on its own.
func listItems(got any, ofObjects bool) (items []any, ok bool) {
	if items, ok := unquote(got).([]any); ok {
		return items, true
	}
	if _, isObject := unquote(got).(map[string]any); ofObjects {
		return []any{got}, isObject
	}
	if s, ok := got.(string); ok {
		s = strings.TrimSpace(s)
		if strings.HasPrefix(s, "[") && !bracketedName(s) {
			return nil, false
		}
	}
	return []any{got}, true
}

// bracketedName tells a path such as [id]/page.tsx or [[...slug]] from an
// attempt at a list, such as ["a.go" or [a.go, b.go].
func bracketedName(s string) bool {
	name, _, closed := strings.Cut(strings.TrimLeft(s, "[."), "]")
	return closed && name != "" && !strings.ContainsAny(name, "\"'{,./ \t\r\n")
}

// describe shows a value in a message.
func describe(got any) string {
	switch got := got.(type) {
	case nil:
		return "null"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	case string:
		if s := strings.TrimSpace(got); strings.HasPrefix(s, "[") || strings.HasPrefix(s, "{") {
			if _, err := parse([]byte(s)); err != nil {
				return fmt.Sprintf("the broken JSON %s (%v)", abridge(s), err)
			}
		}
		return fmt.Sprintf("%q", abridge(got))
	}
	return abridge(fmt.Sprint(got))
}

func abridge(s string) string {
	if n := op.Fit(s, 60); n < len(s) {
		return s[:n] + "…"
	}
	return s
}
