package backtest

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hint"
)

// plainFile is where a plain reviewer writes. It is in the checkout, because a
// host's sandbox lets an agent write nowhere else.
func (r *review) plainFile() string { return filepath.Join(r.checkout(), "review-findings.json") }

// plainPrompt is the baseline that the other arms are measured against. It must
// give no advice on how to review.
func (r *review) plainPrompt() string {
	subject := "the branch that is checked out, against main"
	if r.of.isTree() {
		var files []string
		for _, name := range r.of.Files {
			files = append(files, hint.Quote(name))
		}
		subject = "these files: " + strings.Join(files, " ")
	}
	return fmt.Sprintf("In the git repository %s, carefully review %s. %s When you are done, write your findings to %s "+
		`as a JSON array of {"file": path in the repository, "line": number, "claim": one sentence, `+
		`"scenario": what goes wrong and when}, or [] if there are none.`,
		hint.Quote(r.checkout()), subject, stayInside, hint.Quote(r.plainFile()))
}

// collectPlain takes in the plain reviewer's file. The review is done if it is there.
func (r *review) collectPlain() error {
	r.Done = false
	r.Findings = nil
	var found []finding
	err := readJSON(r.plainFile(), &found)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = checkPlain(r.plainFile(), found)
	}
	if err != nil {
		return fmt.Errorf("%w; mend the file, or delete it to have the review done again", err)
	}
	for _, f := range found {
		f.Shown = true
		r.Findings = append(r.Findings, f)
	}
	r.Agents = max(r.Spend.Agents, 1)
	r.Done = true
	return nil
}

func checkPlain(path string, found []finding) error {
	if found == nil {
		return fmt.Errorf("%s must hold a JSON array", path)
	}
	for i, f := range found {
		if f.File == "" || strings.TrimSpace(f.Claim) == "" {
			return fmt.Errorf(`%s: finding %d needs "file" and "claim"`, path, i+1)
		}
	}
	return nil
}
