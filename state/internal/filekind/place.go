package filekind

import (
	"path"
	"slices"
	"strings"
)

// A test tree and the code that it mirrors may differ by these directories.
var layoutDirs = []string{"src", "main", "lib", "app", "unit"}

// A Place says what a file belongs with. Files with the same Home and Subject
// are best read together, and sorting by the two keeps related files close.
type Place struct {
	// Home is the file's directory, or that of the code which it tests.
	// It ends in a slash, and is "" for the root.
	Home string
	// Subject is the file's name without extensions and test markers.
	Subject string
	// Test is set if the name or a test directory marks the file as a test.
	// [IsTest] accepts more, such as fixtures.
	Test bool
}

// Places returns the place of each file, in the same order. A test gets the
// place of the code that it tests, if that code is among the files:
// tests/test_cart.py is placed with shop/cart.py. Where several files fit, the
// first wins.
func Places(files []string) []Place {
	places := make([]Place, len(files))
	var code, inTestTree []*Place
	for i, file := range files {
		place := &places[i]
		dir, name := path.Split(file)
		place.Home = dir
		place.Subject, place.Test = splitTestMarker(name)
		switch {
		case inDirNamed(file, testDirs):
			place.Test = true
			inTestTree = append(inTestTree, place)
		case !place.Test && !IsMarkup(file):
			code = append(code, place)
		}
	}
	if len(inTestTree) > 0 {
		moveToCode(inTestTree, code)
	}
	return places
}

// moveToCode gives the files of test directories the home of the code that
// they mirror. Helpers follow the tests beside them.
func moveToCode(tests, code []*Place) {
	type mirror struct{ shape, subject string }
	homes := make(map[mirror]string)
	// The tests of pkg/a are often in tests/a. An exact mirror outranks that.
	for _, dropPackage := range []bool{true, false} {
		for _, place := range slices.Backward(code) {
			shape := shapeOf(place.Home)
			if dropPackage {
				_, shape, _ = strings.Cut(shape, "/")
			}
			homes[mirror{shape, place.Subject}] = place.Home
		}
	}

	movedTo := make(map[string]string)
	var helpers []*Place
	for _, place := range tests {
		if home, ok := homes[mirror{shapeOf(place.Home), place.Subject}]; ok {
			movedTo[place.Home] = home
			place.Home = home
		} else {
			helpers = append(helpers, place)
		}
	}
	for _, place := range helpers {
		if home, ok := movedTo[place.Home]; ok {
			place.Home = home
		}
	}
}

// shapeOf returns what src/main/java/a/ and src/test/java/a/ have in common.
func shapeOf(dir string) string {
	names := slices.DeleteFunc(strings.Split(dir, "/"), func(name string) bool {
		return slices.Contains(testDirs, name) || slices.Contains(layoutDirs, name)
	})
	return strings.Join(names, "/")
}
