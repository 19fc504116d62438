package prose

import (
	"slices"
	"strings"
)

// A Hypothesis is one top-level item of a manifest's list of hypotheses.
type Hypothesis struct {
	// Text is the whole item without its marker, with each run of white space
	// made one space. The fingerprint of the hypotheses is taken over it.
	Text string
	Line int // where the item begins, from 1
}

// A Manifest is what the gates need to know of a block's manifest.
type Manifest struct {
	Hypotheses    []Hypothesis // numbered by position, whatever the markers say
	Acceptance    string       // the acceptance section, trimmed; empty if there is none
	HasAcceptance bool         // that section has unquoted text
	Enumerates    bool         // it asks for every place of some kind, which takes a sweep
}

var enumeration = lazy(
	wordStart+`(?:every|all)`+space+`+(?:(?:place|call|site|route|write|path|caller|usage|occurrence)s?|query|queries)`+wordEnd,
	wordStart+`(?:все[хм]?|кажд(?:ый|ое|ого|ую))`+space+`+(?:мест|вызов|точк|пут|маршрут|запис|обращен|использован|вхожден)`,
)

// ReadManifest reads the hypotheses and the acceptance criterion of a manifest.
func ReadManifest(text string) Manifest {
	lines := parse(text, manifestDialect)
	hypotheses, _ := findSection(lines, hypothesesHeading)
	acceptance, _ := findSection(lines, acceptanceHeading)
	spoken := slices.DeleteFunc(slices.Clone(acceptance), func(l line) bool { return !l.speaks() })
	return Manifest{
		Hypotheses:    readHypotheses(hypotheses),
		Acceptance:    trim(join(acceptance)),
		HasAcceptance: len(spoken) > 0,
		Enumerates:    enumeration.in(join(spoken)),
	}
}

// readHypotheses cuts a section at its least indented list items. Sub-items and
// trailing prose belong to the item before them.
func readHypotheses(section []line) []Hypothesis {
	section = slices.Clone(section)
	markQuoted(section, manifestDialect)

	var starts []int
	least := codeIndent - 1
	for i, l := range section {
		it, ok := parseItem(l.text)
		if !ok || l.quoted || it.indent > least {
			continue
		}
		if it.indent < least {
			least = it.indent
			starts = nil
		}
		starts = append(starts, i)
	}

	var hypotheses []Hypothesis
	for n, start := range starts {
		end := len(section)
		if n+1 < len(starts) {
			end = starts[n+1]
		}
		it, _ := parseItem(section[start].text)
		words := strings.FieldsFunc(it.content+"\n"+join(section[start+1:end]), isSpace)
		hypotheses = append(hypotheses, Hypothesis{Text: strings.Join(words, " "), Line: section[start].number})
	}
	return hypotheses
}
