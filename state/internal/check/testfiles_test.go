package check

import (
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

func TestTestsOfTwoFindingsMustFitInOneTree(t *testing.T) {
	const add = "package calc\n\nfunc TestAdd(t *testing.T) {}\n"
	const sub = "package calc\n\nfunc TestSub(t *testing.T) {}\n"
	others := []op.TestFile{{Path: "calc/a_test.go", Text: add}}
	for file, clashes := range map[op.TestFile]bool{
		{Path: "calc/a_test.go", Text: add}: false,
		{Path: "calc/a_test.go", Text: sub}: true,
		{Path: "calc/b_test.go", Text: add}: true,
		{Path: "calc/b_test.go", Text: sub}: false,
		{Path: "shop/b_test.go", Text: add}: false,
	} {
		if err := MustNotClash(op.ProveFinding{}, []op.TestFile{file}, others); (err != nil) != clashes {
			t.Errorf("%+v: %v", file, err)
		}
	}
}
