package githubtest

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"text/scanner"
)

// A selection is a field of a GraphQL query, or an inline fragment.
type selection struct {
	field  string
	onType string // set for a fragment
	args   object
	inner  []selection
}

// A parser reads one query, with variables, input objects and inline fragments,
// and no more of GraphQL than that.
type parser struct {
	tokens    []string
	variables object
	declared  map[string]bool
	err       error
}

func parseQuery(query string, variables object) ([]selection, error) {
	p := &parser{variables: variables, declared: map[string]bool{}}
	var text scanner.Scanner
	text.Init(strings.NewReader(query))
	text.Error = func(_ *scanner.Scanner, message string) { p.err = errors.New(message) }
	for text.Scan() != scanner.EOF {
		if token := text.TokenText(); token != "," {
			p.tokens = append(p.tokens, token)
		}
	}
	for len(p.tokens) > 0 && p.tokens[0] != "{" {
		if p.next() == "$" {
			p.declared[p.next()] = true
		}
	}
	selections := p.selections()
	if len(p.tokens) > 0 {
		p.fail("unexpected %q after the query", p.tokens[0])
	}
	return selections, p.err
}

func (p *parser) selections() []selection {
	var all []selection
	p.expect("{")
	for p.err == nil && !p.accept("}") {
		all = append(all, p.selection())
	}
	return all
}

func (p *parser) selection() selection {
	s := selection{args: object{}}
	if p.accept(".") {
		p.expect(".", ".", "on")
		s.onType = p.next()
	} else {
		s.field = p.next()
	}
	if p.accept("(") {
		for p.err == nil && !p.accept(")") {
			name := p.next()
			p.expect(":")
			s.args[name] = p.value()
		}
	}
	if len(p.tokens) > 0 && p.tokens[0] == "{" {
		s.inner = p.selections()
	}
	return s
}

// value returns an argument as encoding/json would decode it.
func (p *parser) value() any {
	token := p.next()
	if token == "{" {
		fields := object{}
		for p.err == nil && !p.accept("}") {
			name := p.next()
			p.expect(":")
			fields[name] = p.value()
		}
		return fields
	}
	if token == "$" {
		name := p.next()
		if !p.declared[name] {
			p.fail("variable $%s is used but not declared", name)
		}
		return p.variables[name]
	}
	if number, err := strconv.ParseFloat(token, 64); err == nil {
		return number
	}
	return strings.Trim(token, `"`)
}

func (p *parser) next() string {
	if len(p.tokens) == 0 {
		p.fail("the query ends too soon")
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *parser) accept(token string) bool {
	found := len(p.tokens) > 0 && p.tokens[0] == token
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(tokens ...string) {
	for _, want := range tokens {
		if got := p.next(); got != want {
			p.fail("found %q where %q belongs", got, want)
		}
	}
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}
