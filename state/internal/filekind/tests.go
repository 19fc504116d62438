package filekind

import (
	"path"
	"slices"
	"strings"
)

var (
	testDirs     = []string{"test", "tests", "__tests__", "spec", "specs"}
	fixtureDirs  = []string{"testdata", "fixtures", "__fixtures__", "__snapshots__", "__mocks__", "e2e"}
	testStems    = []string{"test", "tests", "conftest"}
	testSuffixes = []string{"_test", "_tests", "_unittest", "_spec", "-test", "-spec", "Test", "Tests", "Spec"}
)

// IsTest reports whether a file is, by its path, a test or a test's fixture.
func IsTest(file string) bool {
	name := path.Base(file)
	subject, marked := splitTestMarker(name)
	return marked ||
		slices.Contains(testStems, subject) ||
		strings.HasPrefix(name, "test-") ||
		strings.Contains(name, ".test.") ||
		strings.Contains(name, ".spec.") ||
		inDirNamed(strings.ToLower(file), testDirs) ||
		inDirNamed(file, fixtureDirs)
}

// splitTestMarker reduces the names x.go, x_test.go, x.spec.ts and test_x.py
// alike to the subject "x", and says whether the name had a test's marker.
func splitTestMarker(name string) (subject string, marked bool) {
	stem, extensions, _ := strings.Cut(strings.TrimLeft(name, "."), ".")
	if subject, ok := strings.CutPrefix(stem, "test_"); ok {
		return subject, true
	}
	suffix := suffixIn(testSuffixes, stem)
	if suffix != "" && suffix != stem {
		return strings.TrimSuffix(stem, suffix), true
	}
	return stem, startsWithAny(extensions, []string{"test.", "spec."})
}
