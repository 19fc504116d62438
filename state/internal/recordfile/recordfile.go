// Package recordfile reads and writes the committed files of loops and tasks,
// however a person's editor or git has saved them.
package recordfile

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/internal/textfile"
	"github.com/finecomb/finecomb/state/op"
)

// Damaged refuses a file that cannot be read.
func Damaged(path string, err error) error {
	return op.Refuse(op.CodeUnreadable, op.Do(op.Status{}, "Mend that file, or restore it from git.").By(op.Person), "%s: %v", path, err)
}

// CheckFormat refuses a file from a later version.
func CheckFormat(path, text string, known int) error {
	if n := gjson.Get(text, "format"); n.Float() > float64(known) {
		return op.Refuse(op.CodeFormat, op.Do(op.Status{}, "Upgrade finecomb.").By(op.Person),
			"%s: it has format %s, and this version knows format %d", path, n, known)
	}
	return nil
}

// Read returns a file's text, and "" if there is none.
func Read(tx *store.Tx, path string) (string, error) {
	data, err := tx.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return "", Damaged(path, err)
	}
	return text, nil
}

// Write makes no empty file, and leaves alone one whose text is the same.
func Write(tx *store.Tx, path, text string) {
	if before, _ := Read(tx, path); before != text {
		old, _ := tx.Read(path) // a new one has no line ends to keep
		tx.Write(path, textfile.Encode(text, old))
	}
}

// EachRow calls take with each line of a file's text that is not blank.
func EachRow(path, text string, take func(line string) error) error {
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		if err := take(line); err != nil {
			return Damaged(path, fmt.Errorf("line %d: %w", i+1, err))
		}
	}
	return nil
}

// Findings reads a file's findings, each of which must pass check.
func Findings(path, text string, check func(*finding.Finding) error) (list []*finding.Finding, err error) {
	err = EachRow(path, text, func(line string) error {
		row, syntax := finding.Parse(line)
		if syntax != nil {
			return errors.New(syntax.Cause)
		}
		list = append(list, row)
		return check(row)
	})
	return list, err
}
