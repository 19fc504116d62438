package projectrules

import (
	"slices"
	"strings"
)

// maxLayers bounds the substitutions inside one another, and the wrappers around
// one command, that are looked through.
const maxLayers = 64

// commandForms returns the texts that a rule is tried on: the whole line, and
// each command in it with and without each of its wrappers.
func commandForms(line string) []string {
	s := splitter{rest: line}
	s.list(0, 0)
	forms := []string{strings.TrimSpace(line)}
	for _, words := range s.commands {
		for layer := 0; len(words) > 0 && layer < maxLayers; layer++ {
			forms = append(forms, strings.Join(words, " "))
			words = unwrap(words)
		}
	}
	return forms
}

// unwrap removes a leading assignment or shell keyword, or one of the wrappers
// that Claude Code looks through. It returns nil if there is none.
func unwrap(words []string) []string {
	first := words[0]
	rest := words[1:]
	switch first {
	case "!", "{", "if", "then", "elif", "else", "while", "until", "do", "builtin", "noglob":
		return rest
	case "command", "xargs": // with an option, as in "command -v", they count as themselves
		if len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
			return rest
		}
	case "nohup":
		return skipOptions(rest)
	case "time":
		return skipOptions(rest, "-f", "--format", "-o", "--output")
	case "nice":
		return skipOptions(rest, "-n", "--adjustment")
	case "stdbuf":
		return skipOptions(rest, "-i", "--input", "-o", "--output", "-e", "--error")
	case "timeout":
		rest = skipOptions(rest, "-k", "--kill-after", "-s", "--signal")
		return rest[min(1, len(rest)):] // the duration
	}
	if name, _, ok := strings.Cut(first, "="); ok && isVariable(strings.TrimSuffix(name, "+")) {
		return rest
	}
	return nil
}

// skipOptions drops leading options, of which those in valued take the next word.
func skipOptions(words []string, valued ...string) []string {
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		if slices.Contains(valued, words[0]) && len(words) > 1 {
			words = words[1:]
		}
		words = words[1:]
	}
	return words
}

func isVariable(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
}

// A splitter finds the simple commands of a shell line, including those in
// subshells and substitutions. Words keep their quotes, and redirections are
// dropped. What is left open ends with the line.
type splitter struct {
	rest     string
	commands [][]string
}

func (s *splitter) skip(n int) { s.rest = s.rest[min(n, len(s.rest)):] }

// list reads commands through the closing byte, which is 0 for none.
func (s *splitter) list(closing byte, depth int) {
	var words []string
	flush := func() {
		if len(words) > 0 {
			s.commands = append(s.commands, words)
			words = nil
		}
	}
	defer flush()
	for s.rest != "" && depth < maxLayers {
		switch c := s.rest[0]; {
		case c == closing:
			s.skip(1)
			return
		case c == ' ', c == '\t', c == '\r':
			s.skip(1)
		case strings.HasPrefix(s.rest, "\\\n"):
			s.skip(2)
		case c == '#':
			_, s.rest, _ = strings.Cut(s.rest, "\n")
			flush()
		case redirectionLength(s.rest) > 0:
			s.rest = strings.TrimLeft(s.rest[redirectionLength(s.rest):], " \t")
			s.word(closing, depth)
		case c == '(':
			s.skip(1)
			s.list(')', depth+1)
		case strings.IndexByte(";&|)\n", c) >= 0:
			s.skip(1)
			flush()
		default:
			words = append(words, s.word(closing, depth))
		}
	}
}

// redirectionLength measures an operator such as >, 2>& or &>> at the start of s.
func redirectionLength(s string) int {
	operator := strings.TrimLeft(strings.TrimPrefix(s, "&"), "0123456789")
	rest := strings.TrimLeft(operator, "<>")
	if rest == operator {
		return 0
	}
	return len(s) - len(strings.TrimLeft(rest, "&|"))
}

// word reads up to the first space or operator outside quotes.
func (s *splitter) word(closing byte, depth int) string {
	start := s.rest
	quoted := false
	for s.rest != "" {
		c := s.rest[0]
		if !quoted && (c == closing || strings.IndexByte(" \t\r\n;&|()<>", c) >= 0) {
			break
		}
		s.skip(1)
		switch {
		case c == '\\':
			s.skip(1)
		case c == '"':
			quoted = !quoted
		case c == '\'' && !quoted:
			_, s.rest, _ = strings.Cut(s.rest, "'")
		case c == '`':
			s.list('`', depth+1)
		case c == '$' && strings.HasPrefix(s.rest, "("):
			s.skip(1)
			s.list(')', depth+1)
		}
	}
	return start[:len(start)-len(s.rest)]
}
