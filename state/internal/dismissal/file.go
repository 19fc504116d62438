// Package dismissal keeps the findings that a lead has ruled are not to be raised again.
//
// Each dismissal is a committed file of its own (file.go), so that teammates and
// CI get it and branches merge without conflicts. A [Folder] reads and writes
// those of one checkout, and [Source] tells the other workflows of them (folder.go).
// Package finding says which findings a dismissal closes, and when it lapses.
package dismissal

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/internal/textfile"
	"github.com/finecomb/finecomb/state/op"
)

// Dir holds the dismissals, from the root of a checkout.
const Dir = ".finecomb/dismissed"

// format is the version of a dismissal's file.
const format = 1

// maxBytes bounds a dismissal's file, since every run keeps a copy of it.
const maxBytes = 1 << 20

// IsFile reports whether a path is that of a dismissal.
func IsFile(name string) bool { return path.Dir(name) == Dir && path.Ext(name) == ".json" }

// stored is a dismissal's file.
type stored struct {
	Format int `json:"format"`
	op.Finding
}

// encode returns a dismissal's file. Its name ends in a digest of its text, so
// two branches that dismiss one finding for different reasons do not conflict.
func encode(dismissal *finding.Finding) (name string, data []byte) {
	data = []byte(ojson.Indented(stored{Format: format, Finding: dismissal.Finding}))
	return Dir + "/" + dismissal.ID + "." + finding.Digest(data)[:8] + ".json", data
}

func decode(data []byte) (*finding.Finding, error) {
	if len(data) > maxBytes {
		return nil, errors.New("it is larger than 1 MiB")
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	var file stored
	err = json.Unmarshal([]byte(text), &file)
	if file.Format > format {
		return nil, fmt.Errorf("it has format %d, and this version knows format %d; upgrade finecomb", file.Format, format)
	}
	if err != nil {
		return nil, err
	}
	dismissal := finding.NewDismissal(file.Finding)
	switch {
	case file.Format != format:
		return nil, errors.New(`it lacks "format": 1`)
	case dismissal.ID == "" || dismissal.File == "" || dismissal.Claim == "":
		return nil, errors.New("it needs an id, a file and a claim")
	case !op.Known(dismissal.Severity):
		return nil, fmt.Errorf("there is no severity %.40q", dismissal.Severity)
	case dismissal.Status != op.Rejected && dismissal.Status != op.Deferred:
		return nil, fmt.Errorf("its status is %.40q, and must be rejected or deferred", dismissal.Status)
	case dismissal.WhyDismissed() == "":
		return nil, errors.New("it needs a reject_reason or a defer_reason, to match its status")
	case !dismissal.Anchored() || dismissal.RegionSHA != "" && dismissal.RegionSpan == nil:
		return nil, errors.New("it needs a region_sha with a region_span, or a code_sha")
	}
	return dismissal, nil
}

// A Set is the dismissals of one checkout or commit.
type Set struct {
	Dismissals []*finding.Finding
	// Notes names each file that cannot be read, and why. Such a file dismisses nothing.
	Notes []string
	// paths holds the files of each id.
	paths map[string][]string
}

// Parse reads dismissals from their files' contents, by path.
func Parse(files map[string][]byte) Set {
	set := Set{paths: map[string][]string{}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		dismissal, err := decode(files[name])
		if err != nil {
			set.noteDamage(name, err)
			continue
		}
		set.Dismissals = append(set.Dismissals, dismissal)
		set.paths[dismissal.ID] = append(set.paths[dismissal.ID], name)
	}
	return set
}

func (s *Set) noteDamage(name string, cause error) {
	why := inert.Clip(inert.Line(cause.Error()), 200)
	s.Notes = append(s.Notes, fmt.Sprintf("%s cannot be read, so it dismisses nothing: %s. Mend it, or delete it.", inert.Name(name), why))
}

// Has reports whether there is a dismissal with this id.
func (s Set) Has(id string) bool { return len(s.paths[id]) > 0 }
