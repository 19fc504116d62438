package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The placeholders of a focused command. Each is a whole argument, so that what
// takes its place is never a part of a flag or of a shell's text.
const (
	// Files stands for the test files, and Dirs for their directories, each as "./path".
	Files = "{files}"
	Dirs  = "{dirs}"
	// Names stands for the tests that those files declare, and Pattern for one regular expression that matches them.
	Names   = "{names}"
	Pattern = "{pattern}"
)

var placeholders = []string{Files, Dirs, Names, Pattern}

func focusedCommand(value gjson.Result) ([]string, error) {
	args, err := arguments(value)
	if err != nil {
		return nil, err
	}
	found := false
	for i, arg := range args {
		for _, placeholder := range placeholders {
			if !strings.Contains(arg, placeholder) {
				continue
			}
			if arg != placeholder || i == 0 || args[i-1] == "-c" {
				return nil, fmt.Errorf("%s must be an argument of its own, and neither the program nor a shell's command", placeholder)
			}
			found = true
		}
	}
	if !found {
		return nil, errors.New("it must name the tests with one of " + strings.Join(placeholders, ", "))
	}
	return args, nil
}

// Commands returns all the arguments that a check may be run with: its own, and then its focused command's.
func (c Config) Commands(check string) []string {
	return slices.Concat(c.Checks[check], c.Focused[check])
}
