package report

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

// A language words the page and writes its numbers.
type language struct {
	tag string
	// phrases hold {1} and {2} where arguments go. Bars part the plural forms,
	// of which the first argument picks one.
	phrases          map[string]string
	thousands, point string
}

func languageOf(tag string) (language, error) {
	l := language{tag: "en", thousands: ",", point: "."}
	column := 0
	if tag == "ru" {
		l = language{tag: "ru", thousands: "\u00a0", point: ","}
		column = 1
	}
	text, err := assets.ReadFile("assets/phrases.json")
	if err != nil {
		return l, err
	}
	var table map[string][2]string
	if err := json.Unmarshal(text, &table); err != nil {
		return l, err
	}
	l.phrases = make(map[string]string, len(table))
	for key, row := range table {
		l.phrases[key] = row[column]
	}
	return l, nil
}

// say fills a phrase with numbers or strings.
func (l language) say(key string, args ...any) (string, error) {
	phrase, ok := l.phrases[key]
	if !ok {
		return "", fmt.Errorf("no phrase %q", key)
	}
	for i, arg := range args {
		if n, ok := arg.(int); ok {
			if forms := strings.Split(phrase, "|"); i == 0 && len(forms) > 1 {
				phrase = forms[l.plural(n)]
			}
			arg = l.number(n)
		}
		phrase = strings.Replace(phrase, "{"+strconv.Itoa(i+1)+"}", fmt.Sprint(arg), 1)
	}
	return phrase, nil
}

// term names a value of some kind. A record edited by hand may hold a value
// that has no name, which then stands for itself.
func (l language) term(kind string, value any) string {
	if name, ok := l.phrases[fmt.Sprintf("%s.%s", kind, value)]; ok {
		return name
	}
	return fmt.Sprint(value)
}

func (l language) plural(n int) int {
	last := n % 10
	teen := n%100/10 == 1
	switch {
	case n == 1, l.tag == "ru" && last == 1 && !teen:
		return 0
	case l.tag != "ru", last >= 2 && last <= 4 && !teen:
		return 1
	}
	return 2
}

func (l language) number(n int) string { return l.decimal(float64(n), 0) }

func (l language) decimal(x float64, places int) string {
	whole, fraction, ok := strings.Cut(strconv.FormatFloat(x, 'f', places, 64), ".")
	for at := len(whole) - 3; at > 0 && whole[at-1] != '-'; at -= 3 {
		whole = whole[:at] + l.thousands + whole[at:]
	}
	if ok {
		return whole + l.point + fraction
	}
	return whole
}

// percent never rounds a part to none or to all.
func (l language) percent(part, whole int) string {
	if part <= 0 || whole <= 0 {
		return "0%"
	}
	switch p := 100 * float64(part) / float64(whole); {
	case p < 1:
		return "<1%"
	case p > 99 && part < whole:
		return ">99%"
	default:
		return l.decimal(p, 0) + "%"
	}
}

// sum writes what is known of s. A lower bound is rounded down, to stay one.
func (l language) sum(s op.Sum, places int) string {
	scale := math.Pow10(places)
	switch {
	case s.Known == 0:
		return l.phrases["unknown"]
	case s.Unknown > 0:
		const slack = 1e-6 // 0.29 * 100 falls just short of 29
		return "≥\u00a0" + l.decimal(math.Floor(s.Total*scale+slack)/scale, places)
	case s.Total > 0 && s.Total*scale < 1:
		return "<\u00a0" + l.decimal(1/scale, places)
	}
	return l.decimal(s.Total, places)
}
