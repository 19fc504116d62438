package runner

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A Budget limits spend in dollars or in tokens. The zero Budget is no limit.
// It can be the value of a flag.
type Budget struct{ Dollars, Tokens float64 }

// budgetPattern matches a dollar sign, a number, a multiplier and a unit. Only the number is required.
var budgetPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\$?)(\d+(?:\.\d+)?|\.\d+)([km]?)(\$|usd|dollars?|t|tokens?|)$`)
})

// Set reads $5, 5usd, 2M or 500000tokens. A bare number is dollars below 1000, and tokens from there on.
func (b *Budget) Set(text string) error {
	text = strings.ToLower(strings.NewReplacer(" ", "", "_", "").Replace(text))
	match := budgetPattern().FindStringSubmatch(text)
	if match == nil {
		return errors.New("give dollars, as 5usd or '$5', or tokens, as 2M or 500000tokens")
	}
	sign := match[1]
	number := match[2]
	multiplier := match[3]
	unit := match[4]
	amount, _ := strconv.ParseFloat(number, 64) // the pattern admits only numbers
	amount *= map[string]float64{"": 1, "k": 1e3, "m": 1e6}[multiplier]

	saysTokens := strings.HasPrefix(unit, "t")
	saysDollars := sign != "" || unit != "" && !saysTokens
	switch {
	case amount == 0 || saysDollars && saysTokens:
		return errors.New("give more than 0, of either dollars or tokens")
	case saysTokens || !saysDollars && amount >= 1000:
		*b = Budget{Tokens: amount}
	default:
		*b = Budget{Dollars: amount}
	}
	return nil
}

// Type names the flag's value.
func (*Budget) Type() string { return "budget" }

// String is "" for no limit.
func (b *Budget) String() string {
	switch {
	case b.Dollars > 0:
		return fmt.Sprintf("$%g", b.Dollars)
	case b.Tokens > 0:
		return fmt.Sprintf("%.0f tokens", b.Tokens)
	}
	return ""
}
