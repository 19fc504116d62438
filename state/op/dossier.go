package op

// A Dossier is an audit as its exports show it. Package resources renders it.
type Dossier struct {
	ReviewID, Lang string
	// Version is finecomb's; At is a timestamp; Head and Branch may be empty.
	Version, At, Head, Branch string
	// Digest changes with the definition, the state and the register, so that a summary can be told to be current.
	Digest string
	AuditStatus
	// OK and Complete are as check gives them, and Problems are its errors.
	OK, Complete bool
	Problems     []Problem

	// Parts are the blocks, in the order of work.
	Parts []DossierBlock
	// Map holds every file that is not excluded, sorted. It is filled for HTML only.
	Map        []DossierFile
	Exclusions []Exclusion
	// Unserved names, with the reasons, the files of a change that reviewers were not served.
	Unserved []string
	// Register holds every recorded finding in full, in the register's order.
	Register []DossierFinding
	Classes  []DefectClass
	// Coupled are the first rows of coupling.tsv, if there is one.
	Coupled   []Seam
	Decisions []Decision
	Spend     []Spend

	// Change is set for the page of a change review, which shows nothing else but Version.
	Change *ChangeReport
}

// A DossierBlock is a block with its results.
type DossierBlock struct {
	BlockDefinition
	Status                      BlockStatus
	Note, Finished, ReviewedSHA string
	// Acceptance is the manifest's criterion.
	Acceptance                            string
	Files, Lines, LinesRead, LinesClaimed int
	Hypotheses                            []Hypothesis
	// Limits are what its workers said that they could not check.
	Limits []string
}

// A DossierFile is a file and how much of it was read.
type DossierFile struct {
	Path string
	// Blocks is empty for a file that is unowned or out of scope.
	Blocks                         []string
	OutOfScope                     bool
	Lines, LinesRead, LinesClaimed int
}

// A DossierFinding is a finding with what stands around it.
type DossierFinding struct {
	Finding
	// Key identifies it from one export to the next, if its id does not.
	Key string
	// Report is the path of the verifier's report, or else the hunter's, if it exists.
	Report string
	// Code is the lines around the finding from line CodeFrom on, when its region
	// still stands. It is filled for HTML only; else see Snippet.
	Code     []string
	CodeFrom int
	// LineHash is GitHub's fingerprint of its line, if its file has that line. Edit is set
	// if its suggestion fits the file. Both are filled for SARIF and rdjson.
	LineHash string
	Edit     *Edit
}

// Spend is what a role's runs cost, as far as that was recorded.
type Spend struct {
	Role                            Role
	Runs                            int
	Minutes, Turns, Tokens, Dollars Sum
}

// A Sum adds the runs that gave a figure. If Unknown runs gave none, it is a
// lower bound; if Known is 0, it is no figure at all.
type Sum struct {
	Total          float64
	Known, Unknown int
}

// TotalSpend adds up the spend of several roles.
func TotalSpend(roles []Spend) (all Spend) {
	add := func(a, b Sum) Sum {
		return Sum{Total: a.Total + b.Total, Known: a.Known + b.Known, Unknown: a.Unknown + b.Unknown}
	}
	for _, s := range roles {
		all.Runs += s.Runs
		all.Minutes = add(all.Minutes, s.Minutes)
		all.Turns = add(all.Turns, s.Turns)
		all.Tokens = add(all.Tokens, s.Tokens)
		all.Dollars = add(all.Dollars, s.Dollars)
	}
	return all
}
