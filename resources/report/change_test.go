package report_test

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/resources/report"
	"github.com/finecomb/finecomb/state/op"
)

// filledChange returns a review with text in every string, fields added later included.
func filledChange(text string) op.Dossier {
	var r op.ChangeReport
	fill(reflect.ValueOf(&r).Elem(), text)
	r.Findings[0].Status = op.Open
	r.Fixed[0].Diff = nil
	r.Dropped[0].Diff = nil
	r.Dropped[0].Code = nil
	return op.Dossier{Version: text, Change: &r}
}

func TestHostileTextStaysInertInAChange(t *testing.T) {
	tags := regexp.MustCompile(`<[^>]*>`)
	values := regexp.MustCompile(`="[^"]*"`)
	allowed := regexp.MustCompile(`^</?(p|pre|code|strong)>$`)
	markup := func(text string) []string {
		d := filledChange(text)
		body, err := report.AppBody(*d.Change, text, text)
		if err != nil {
			t.Fatal(err)
		}
		found := tags.FindAllString(values.ReplaceAllString(string(body)+render(t, d), ""), -1)
		return slices.DeleteFunc(found, allowed.MatchString)
	}
	harmless := regexp.MustCompile(`.+`).ReplaceAllString(hostile, "x") // each line of code is an element
	if got, want := markup(hostile), markup(harmless); !slices.Equal(got, want) {
		t.Errorf("hostile text changed the markup:\n%v\nwant\n%v", got, want)
	}
	if page := render(t, filledChange("javascript:pwned()")); strings.Contains(page, `href="javascript`) {
		t.Error("a link runs a script")
	}
}

func TestChangePageClaimsOnlyWhatWasDone(t *testing.T) {
	for name, c := range map[string]struct {
		review      op.ChangeReport
		says, omits []string
	}{
		"clean": {
			says:  []string{"complete? Yes", "No findings What was read? 75%", "Read 30 Not read 10", "go.sum lock file"},
			omits: []string{"Limits", "assigned"},
		},
		"incomplete": {
			review: op.ChangeReport{Gaps: []string{"generalist did not report"}},
			says:   []string{"complete? No generalist did not report", "No findings in what was reviewed", "Assigned 30"},
			omits:  []string{"Read 30", "Every"},
		},
		"failed": {
			review: op.ChangeReport{RunSummary: op.RunSummary{Outcome: op.OutcomeFailed}},
			says:   []string{"complete? No"},
		},
		"some paths": {
			review: op.ChangeReport{RunSummary: op.RunSummary{Subject: op.Subject{Paths: []string{"a.go", "go.sum"}}}},
			says:   []string{"75% of the 40 lines changed in the chosen paths", "Files outside them were not reviewed"},
			omits:  []string{"of the change's"},
		},
		"narrowed": {
			review: op.ChangeReport{
				Limits:       []string{"focused on a*b*c"},
				LeftOutFiles: op.LeftOutFiles{LeftOut: []op.LeftOutFile{{Path: ".env", Reason: "secret"}}, LeftOutTotal: 3},
			},
			says: []string{"Yes within its limits", "focused on a*b*c", "4 files went to no reviewer", ".env untracked: secret", "not named here: 2"},
		},
	} {
		c.review.Root = "/home/someone/shop"
		c.review.Changes = []op.ChangedFile{{Path: "a.go", Added: 20, Deleted: 10}, {Path: "go.sum", Added: 10, Unserved: "lock file"}}
		page := render(t, op.Dossier{Change: &c.review})
		for _, phrase := range slices.Concat(c.says, c.omits) {
			if want := slices.Contains(c.says, phrase); strings.Contains(prose(page), phrase) != want {
				t.Errorf("%s: %q on the page: want %t in\n%s", name, phrase, want, prose(page))
			}
		}
		if strings.Contains(page, "someone") {
			t.Errorf("%s: the page tells where the checkout is", name)
		}
	}
}
