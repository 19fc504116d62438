package report

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

func languages(t *testing.T) (en, ru language) {
	t.Helper()
	en, err := languageOf("en")
	if err != nil {
		t.Fatal(err)
	}
	if ru, err = languageOf("ru"); err != nil {
		t.Fatal(err)
	}
	return en, ru
}

func TestLanguagesAgree(t *testing.T) {
	en, ru := languages(t)
	slots, cyrillic := regexp.MustCompile(`\{\d\}`), regexp.MustCompile(`\p{Cyrillic}`)
	for key, phrase := range en.phrases {
		english, russian := strings.Split(phrase, "|"), strings.Split(ru.phrases[key], "|")
		if phrase == "" || !cyrillic.MatchString(ru.phrases[key]) || len(english) > 2 || len(russian) != 2*len(english)-1 {
			t.Errorf("%s lacks a translation or a plural form: %q, %q", key, english, russian)
		}
		for _, form := range slices.Concat(english, russian) {
			if !slices.Equal(slots.FindAllString(form, -1), slots.FindAllString(english[0], -1)) {
				t.Errorf("%s: %q takes other arguments than %q", key, form, english[0])
			}
		}
	}
}

func TestEveryPhraseExists(t *testing.T) {
	var keys []string
	for kind, values := range map[string][]string{
		"severity": op.Low.Values(), "status": op.Open.Values(), "block": op.Todo.Values(),
		"ruling": append(op.RulingHolds.Values(), op.ConfidencePlausible.Values()...),
		"answer": append(op.AnswerRefuted.Values(), string(op.AnswerChecked), ""),
	} {
		for _, value := range values {
			keys = append(keys, kind+"."+value)
		}
	}
	files, err := fs.Glob(assets, "assets/*.*")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		text, err := assets.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, use := range regexp.MustCompile(`\bsay[ (]"([^"]+)"`).FindAllSubmatch(text, -1) {
			keys = append(keys, string(use[1]))
		}
	}
	en, _ := languages(t)
	for _, key := range keys {
		if en.phrases[key] == "" {
			t.Errorf("no phrase %s", key)
		}
	}
}

func TestFigures(t *testing.T) {
	en, ru := languages(t)
	files := func(l language, n int) string {
		text, err := l.say("n.files", n)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for _, c := range [][2]string{
		{files(en, 1), "1 file"},
		{files(en, 1021), "1,021 files"},
		{files(ru, 1021), "1\u00a0021 файл"},
		{files(ru, 22), "22 файла"},
		{files(ru, 112), "112 файлов"},
		{files(ru, 0), "0 файлов"},
		{en.percent(0, 0), "0%"},
		{en.percent(1, 1000), "<1%"},
		{en.percent(999, 1000), ">99%"},
		{en.percent(7, 7), "100%"},
		{en.sum(op.Sum{Unknown: 3}, 0), "unknown"},
		{en.sum(op.Sum{Known: 1}, 0), "0"},
		{en.sum(op.Sum{Total: 0.004, Known: 1}, 2), "<\u00a00.01"},
		{en.sum(op.Sum{Total: 9.9, Known: 1, Unknown: 1}, 0), "≥\u00a09"},
		{ru.sum(op.Sum{Total: 0.29, Known: 1, Unknown: 1}, 2), "≥\u00a00,29"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
