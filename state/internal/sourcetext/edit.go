package sourcetext

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// IsVerbatim reports whether the lines from first to last are shown as the
// file has them, with nothing escaped or made visible.
func (t Text) IsVerbatim(first, last int) bool {
	shown := t.Lines[first-1 : last]
	hasStrayReturn := slices.ContainsFunc(shown, func(line string) bool { return strings.Contains(line, "␍") })
	return !t.Form.Notebook && !hasStrayReturn && slices.Equal(shown, t.exactLines()[first-1:last])
}

// Replace returns a content with its lines from first to last replaced. All else
// stays byte for byte, and the new lines get the content's encoding and line
// ends. declared is the encoding that the file's attributes declare, or "".
func Replace(data []byte, declared string, first, last int, with []string) ([]byte, error) {
	decoded := decode(data, declared)
	replaced := replaceLines(string(decoded), first, last, with)
	// The encoding is the file's only if it gives back the very same bytes.
	if to := encodingOf(data, declared); to != nil {
		if same, err := to.NewEncoder().Bytes(decoded); err == nil && bytes.Equal(same, data) {
			encoded, err := to.NewEncoder().Bytes([]byte(replaced))
			if err != nil {
				return nil, fmt.Errorf("its encoding, %s, lacks a character of the new lines", declared)
			}
			return encoded, nil
		}
	}
	isASCII := !strings.ContainsFunc(strings.Join(with, ""), func(r rune) bool { return r > unicode.MaxASCII })
	switch {
	case !bytes.Equal(decoded, data):
		return nil, errors.New("writing it in its encoding would change other lines")
	case !IsPlain(data) && !isASCII:
		return nil, errors.New("it is not UTF-8, and no working-tree-encoding says how to write the new lines")
	}
	return []byte(replaced), nil
}

func replaceLines(text string, first, last int, with []string) string {
	body := strings.TrimPrefix(text, "\ufeff")
	mark := text[:len(text)-len(body)]
	old := slices.Collect(strings.Lines(body))
	if body == "" {
		old = []string{""} // a mark alone is shown as one empty line
	}

	// A text that lacks its final line end is given one, and loses it again below.
	lacksEnd := endOf(old[len(old)-1]) == ""
	// Any CR at its very end is set aside meanwhile, or it would pass for half of that line end.
	strayReturns := body[len(strings.TrimRight(body, "\r")):]
	if lacksEnd {
		old[len(old)-1] = strings.TrimSuffix(old[len(old)-1], strayReturns) + cmp.Or(endOf(old[max(len(old)-2, 0)]), "\n")
	}
	ended := make([]string, len(with))
	for i, line := range with {
		ended[i] = line + endOf(old[min(first+i, last)-1])
	}
	body = strings.Join(slices.Replace(old, first-1, last, ended...), "")
	if lacksEnd {
		body = strings.TrimSuffix(body, endOf(body))
	}
	return mark + body + strayReturns
}

// endOf returns the line end with which a text ends, or "".
func endOf(text string) string {
	switch {
	case strings.HasSuffix(text, "\r\n"):
		return "\r\n"
	case strings.HasSuffix(text, "\n"):
		return "\n"
	}
	return ""
}
