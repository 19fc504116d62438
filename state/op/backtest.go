package op

// The types in this file serve finecomb backtest. No tool offers them.

// MineCases asks for past changes that hold defects which were later fixed.
type MineCases struct {
	// Kind is "commit", "range" or "tree".
	Kind string
	// Dirs are where the sealed checkouts go, one for each case wanted.
	Dirs []string
	// MinLines and MaxLines bound a case's changed lines, or the lines of a tree.
	MinLines int
	MaxLines int
	// MinDefects is the fewest known defects that a case may have.
	MinDefects int
	// Paths are git pathspecs that narrow the cases. None means every file.
	Paths []string
	// Back is how many of the latest commits on HEAD's first-parent line to mine.
	Back int
	// UsedFixes are the fix commits that earlier cases already ask about.
	UsedFixes []string
}

// A MinedCase is a sealed checkout and the answers to it.
type MinedCase struct {
	Kind string `json:"kind"`
	// Base and Head are commits of the mined repository. A tree has no base.
	Base string `json:"base,omitempty"`
	Head string `json:"head"`
	// Files are the changed files, or those of a tree that are to be audited.
	Files []string `json:"files"`
	Lines int      `json:"lines"`
	// Bytes is the size of git's default diff, or of a tree's Files.
	Bytes   int           `json:"bytes"`
	Defects []KnownDefect `json:"defects"`
}

// A KnownDefect is a fault in a case, known from the commit that later fixed it.
type KnownDefect struct {
	Fix     string `json:"fix"`
	Message string `json:"message"`
	Diff    string `json:"diff"`
	// Faulty maps a file to its faulty lines at the case's head, such as "4-9,12".
	Faulty map[string]string `json:"faulty"`
	// MinedBy is "trailer", "phrase", "revert" or "blame".
	MinedBy string `json:"mined_by"`
}
