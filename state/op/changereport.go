package op

// A ChangeReport is a finished change review, as a person is shown it.
type ChangeReport struct {
	RunSummary
	// Of says in a few words what was reviewed.
	Of string `json:"of"`
	// Root is the checkout that its paths start from.
	Root      string `json:"root"`
	Title     string `json:"title,omitzero"`
	ReviewURL string `json:"review_url,omitzero"`
	// NotPosted says what of it has not reached its pull request, and how to finish.
	NotPosted string `json:"not_posted,omitzero"`
	Reviewers []Lens `json:"reviewers"`

	// Findings are the open ones, worst first, and Open counts them.
	Findings []ShownFinding `json:"findings"`
	Open     SeverityCounts `json:"open"`
	// Fixed are the findings of earlier reviews that this one ruled fixed.
	Fixed []ShownFinding `json:"fixed"`
	// Dismissed were closed by a person or the lead, and Dropped by a verifier or their reviewer.
	Dismissed []ShownFinding `json:"dismissed"`
	Dropped   []ShownFinding `json:"dropped"`

	// Gaps are the parts of the review that were not done. With any, it is incomplete.
	Gaps []string `json:"gaps"`
	// Limits say how it was narrowed on purpose, and Unchecked what its workers could not check.
	Limits    []string `json:"limits"`
	Unchecked []string `json:"unchecked"`
	// Changes are all the changed files. One that was not read says why in Unserved.
	Changes []ChangedFile `json:"changes"`
	LeftOutFiles
}

// A ShownFinding is a finding with its code. It always has a severity.
type ShownFinding struct {
	Finding
	// ShortID is the least that names it on a command line today.
	ShortID string `json:"short_id"`
	// Borderline marks a finding that its verifier could not establish.
	Borderline bool `json:"borderline,omitzero"`
	// History is still_open or reopened for a finding of an earlier review, and else absent.
	History PriorStatus `json:"history,omitzero"`
	// Code is the reviewed lines around it, of the old file if Side is base.
	// Those from CitedFrom to CitedTo are the cited ones.
	Code      *Excerpt `json:"code,omitzero"`
	CitedFrom int      `json:"cited_from,omitzero"`
	CitedTo   int      `json:"cited_to,omitzero"`
	// Diff is what the change did around the cited lines, if git still has both sides.
	Diff []DiffLine `json:"diff,omitzero"`
	// FileNow is its file in the checkout, if that was renamed since the review.
	FileNow string `json:"file_now,omitzero"`
	// LineNow is its line in the checkout, if it has moved since the review.
	LineNow int `json:"line_now,omitzero"`
	// Edited says that its lines in the checkout are no longer the reviewed ones,
	// and Applied that they are the suggested ones.
	Edited  bool `json:"edited,omitzero"`
	Applied bool `json:"applied,omitzero"`
}

// A DiffLine is one line of a diff. An added line has no Old number, and a removed one no New.
type DiffLine struct {
	Old   int    `json:"old,omitzero"`
	New   int    `json:"new,omitzero"`
	Text  string `json:"text"`
	Cited bool   `json:"cited,omitzero"`
}

// A ReviewSummary is a finished change review in short.
type ReviewSummary struct {
	Run    string `json:"run"`
	Opened string `json:"opened"`
	// Of says in a few words what was reviewed.
	Of      string  `json:"of"`
	Depth   Depth   `json:"depth,omitzero"`
	Outcome Outcome `json:"outcome,omitzero"`
	// Open counts the findings that its result shows.
	Open       SeverityCounts `json:"open"`
	Incomplete bool           `json:"incomplete,omitzero"`
}
