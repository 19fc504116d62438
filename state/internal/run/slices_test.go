package run

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/lines"
)

func newFile(path string, length int) assignment.Source {
	version := assignment.Version{Path: path, Blob: "new", Lines: length}
	return assignment.Change(version, path, "", lines.Hunks{{Old: 1, New: 1, Added: length}})
}

// randomDiff has files of at most longest lines, and every other one has a test.
func randomDiff(random *rand.Rand, longest int) []assignment.Source {
	var diff []assignment.Source
	for i := range 1 + random.IntN(60) {
		name := fmt.Sprintf("dir%d/file%d", random.IntN(5), i)
		diff = append(diff, newFile(name+".go", 1+random.IntN(longest)))
		if i%2 == 0 {
			diff = append(diff, newFile(name+"_test.go", 1+random.IntN(longest)))
		}
	}
	return diff
}

func TestSlicesHoldEveryLineOnce(t *testing.T) {
	for seed := range uint64(200) {
		diff := randomDiff(rand.New(rand.NewPCG(seed, 1)), 4000)
		owed := map[string]lines.Set{}
		for _, slice := range slicesOf(diff) {
			if size := changedLines(slice...); size > 2*SliceLines {
				t.Fatalf("seed %d: a slice has %d lines", seed, size)
			}
			inSlice := map[string]bool{}
			for _, s := range slice {
				if inSlice[s.Path] || len(owed[s.Path].Intersect(s.Pending)) > 0 {
					t.Fatalf("seed %d: %s is served twice", seed, s.Path)
				}
				inSlice[s.Path] = true
				owed[s.Path] = owed[s.Path].Union(s.Pending)
			}
		}
		for _, s := range diff {
			if owed[s.Path].Len() != s.Lines {
				t.Fatalf("seed %d: of %s, the slices owe %s", seed, s.Path, owed[s.Path])
			}
		}
	}
}

func TestSlicesAreEvenAndKeepTestsWithTheirCode(t *testing.T) {
	for seed := range uint64(200) {
		diff := randomDiff(rand.New(rand.NewPCG(seed, 2)), 200)
		all := slicesOf(diff)
		mean := changedLines(diff...) / len(all)
		sliceOf := map[string]int{}
		for i, slice := range all {
			// No piece is longer than 400 lines, so no slice need be further off than that.
			if size := changedLines(slice...); mean > longestSlice || max(size-mean, mean-size) > 400 {
				t.Fatalf("seed %d: a slice has %d lines, and the mean is %d", seed, size, mean)
			}
			for _, s := range slice {
				sliceOf[s.Path] = i
			}
		}
		for path, i := range sliceOf {
			test := path[:len(path)-len(".go")] + "_test.go"
			if j, hasTest := sliceOf[test]; hasTest && j != i {
				t.Fatalf("seed %d: %s is parted from its test", seed, path)
			}
		}
	}
}
