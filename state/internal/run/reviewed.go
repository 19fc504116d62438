package run

import "context"

// ReviewedText returns the lines of a file as the run of a finding froze it. It
// is nil for a finding of no run in this clone, and once git has collected the code.
func (e *Engine) ReviewedText(ctx context.Context, findingID, path string) []string {
	if !e.Holds(findingID) {
		return nil
	}
	h, err := e.Header(ctx, IDOf(findingID))
	if err != nil {
		return nil
	}
	tree, err := e.Repo.TreeAt(ctx, h.Tip(), "")
	if err != nil {
		return nil
	}
	text, _ := tree.Text(ctx, path)
	return text.Lines
}
