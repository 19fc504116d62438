package prose

import (
	"slices"
	"strings"
)

// maxPhraseWords is the length of the longest phrase.
const maxPhraseWords = 3

// phraseOutcome is the vocabulary of verdicts.
func phraseOutcome(words string) (Outcome, bool) {
	switch words {
	case "checked", "verified", "проверена":
		return Checked, true
	case "confirmed", "подтверждена", "подтвердилась":
		return Confirmed, true
	case "refuted", "disproved", "not confirmed", "опровергнута", "не подтвердилась",
		"не подтверждена":
		return Refuted, true
	case "not checked", "could not check", "unchecked", "not verified", "unverified",
		"не проверена", "не проверял", "не удалось проверить":
		return NotChecked, true
	case "not applicable", "n/a", "неприменима", "не применима":
		return NotApplicable, true
	}
	return 0, false
}

// A phrase is a use of the vocabulary.
type phrase struct {
	outcome Outcome
	negated bool // the word says that something was checked, and its context denies it
	alone   bool // it is a clause of its own, as in "… — confirmed."
}

// findPhrases returns the phrases in text, in order. They match whole words.
func findPhrases(text string) []phrase {
	tokens := tokenize(dropMentions(text))
	var phrases []phrase
	negated := false
	for i := 0; i < len(tokens); {
		p, length := matchPhrase(tokens[i:])
		if length == 0 {
			negated = isNegator(tokens[i]) || negated && carriesNegation(tokens, i)
			i++
			continue
		}
		before := tokenAt(tokens, i-1)
		after := tokenAt(tokens, i+length)
		// Russian puts the "yet" of "not yet" first.
		notYet := tokens[i] == "не" && oneOf(before, "ещё", "еще", "пока")
		if p.outcome.Class() == Checked && (negated || notYet) {
			p = phrase{outcome: NotChecked, negated: true}
		}
		p.alone = oneOf(before, ":", "|", "—", "–", "-", "→") && !isWordRune(firstRune(after))
		phrases = append(phrases, p)
		negated = false
		i += length
	}
	return phrases
}

// matchPhrase returns the phrase that tokens begin with, and its length or 0.
func matchPhrase(tokens []string) (phrase, int) {
	word := tokens[0]
	if oneOf(word, "not", "could", "не") {
		for n := min(maxPhraseWords, len(tokens)); n > 1; n-- {
			if outcome, ok := phraseOutcome(strings.Join(tokens[:n], " ")); ok {
				return phrase{outcome: outcome}, n
			}
		}
		// Any ending: "не проверяла", "не проверялась".
		if word == "не" && strings.HasPrefix(tokenAt(tokens, 1), "проверял") {
			return phrase{outcome: NotChecked}, 2
		}
	}
	if outcome, ok := phraseOutcome(word); ok {
		return phrase{outcome: outcome}, 1
	}
	if hasCheckedStem(word, "un", "non", "не") {
		return phrase{outcome: NotChecked, negated: true}, 1
	}
	if hasCheckedStem(word, "re", "cross", "double", "spot", "пере") {
		return phrase{outcome: Checked}, 1
	}
	return phrase{}, 0
}

// hasCheckedStem reports whether word is one of the prefixes followed by a word
// of the class [Checked].
func hasCheckedStem(word string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		stem, found := strings.CutPrefix(word, prefix)
		outcome, ok := phraseOutcome(stem)
		return found && ok && outcome.Class() == Checked
	})
}

func isNegator(token string) bool {
	switch token {
	case "not", "no", "never", "cannot", "failed", "neither", "nor", "unable", "un", "non",
		"не", "ни", "нельзя", "нет":
		return true
	}
	return strings.HasSuffix(token, "n't")
}

// carriesNegation reports whether a negation reaches across the i-th token, as
// in "could not have been fully double-checked".
func carriesNegation(tokens []string, i int) bool {
	switch tokens[i] {
	case "be", "been", "being", "is", "are", "was", "were", "am", "has", "have", "had", "do", "does", "did",
		"can", "could", "will", "would", "shall", "should", "may", "might", "must", "able",
		"to", "get", "got", "yet", "ever", "even", "quite", "re", "cross", "double", "spot",
		"был", "была", "было", "были", "быть", "будет", "будут", "бы", "б", "может",
		"могут", "могла", "могло",
		"ещё", "еще", "пока", "даже", "до", "конца", "полностью", "вполне",
		"окончательно", "вообще":
		return true
	case "-":
		return oneOf(tokenAt(tokens, i-1), "un", "non", "re", "cross", "double", "spot")
	case "only", "merely", "simply": // "not only confirmed" confirms
		return false
	}
	return strings.HasSuffix(tokens[i], "ly")
}

// tokenAt returns the i-th token, or "" beyond either end.
func tokenAt(tokens []string, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return tokens[i]
}

func oneOf(token string, choices ...string) bool { return slices.Contains(choices, token) }

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
