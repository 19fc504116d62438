package gitrepo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/internal/filename"
)

// A CodeLine is the text of one line, and the diff driver of its language.
type CodeLine struct{ Driver, Text string }

// FunctionLines returns those of some lines that git takes for the first line of
// a function or a type. No line may be empty or hold a line end. It runs one process.
//
// git has no command that lists such lines, but "grep --show-function" prints
// the last one before each match. So the lines go into a file for each driver,
// each followed by an empty line, and git searches for the empty ones.
func (r *Repo) FunctionLines(ctx context.Context, candidates []CodeLine) (map[CodeLine]bool, error) {
	if len(candidates) == 0 {
		return nil, nil
	}
	texts := make(map[string][]string)
	for _, line := range candidates {
		texts[line.Driver] = append(texts[line.Driver], line.Text)
	}
	plain, err := r.plain()
	if err != nil {
		return nil, err
	}
	defer plain.remove()

	// Each file is named by its driver's index.
	drivers := slices.Sorted(maps.Keys(texts))
	dir := filepath.Join(plain.dir, "lines")
	err = os.Mkdir(dir, 0o700)
	var attributes strings.Builder
	for i, driver := range drivers {
		texts[driver] = sortedSet(texts[driver])
		content := strings.Join(texts[driver], "\n\n") + "\n\n"
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), []byte(content), 0o600))
		fmt.Fprintf(&attributes, "%d diff=%s\n", i, driver)
	}
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, ".gitattributes"), []byte(attributes.String()), 0o600))
	if err != nil {
		return nil, err
	}
	grep, err := plain.withDrivers(plain.git("grep", "--no-index", "--text", "--show-function", "-n", "-e", "^$", "--", "lines"))
	if err != nil {
		return nil, err
	}
	grep.options = append(grep.options, "--work-tree", ".")
	out, err := grep.output(ctx)
	if err != nil {
		return nil, err
	}

	found := make(map[CodeLine]bool)
	for record := range strings.Lines(out) {
		// A function's line is "lines/FILE=NUMBER=TEXT". A match has colons instead.
		if !strings.Contains(record, "=") {
			continue
		}
		var file, number int
		_, err := fmt.Sscanf(record, "lines/%d=%d=", &file, &number)
		if err != nil || file >= len(drivers) || number/2 >= len(texts[drivers[file]]) {
			return nil, fmt.Errorf("git grep: unexpected line %q", record)
		}
		found[CodeLine{drivers[file], texts[drivers[file]][number/2]}] = true
	}
	return found, nil
}

// GrepWords calls found for each line in the text files of a commit that holds
// one of words as a whole word. commit must be a full id. It runs one process.
func (r *Repo) GrepWords(ctx context.Context, commit string, words []string, found func(path string, line int, text []byte)) error {
	if !r.format.isID(commit) {
		return fmt.Errorf("%w %q", ErrUnknownRevision, commit)
	}
	if len(words) == 0 {
		return nil
	}
	plain, err := r.plain()
	if err != nil {
		return err
	}
	defer plain.remove()
	grep := plain.git("grep", "-z", "-n", "-I", "--word-regexp", "--fixed-strings", "-f", "-", commit, "--")
	err = grep.reading(words).stream(ctx, func(stdout io.Reader) error {
		records := bufio.NewReaderSize(stdout, bufferSize)
		for { // "commit:path\0number\0text\n"
			path, pathErr := records.ReadString(0)
			if errors.Is(pathErr, io.EOF) {
				return nil
			}
			number, numberErr := records.ReadString(0)
			text, textErr := records.ReadBytes('\n')
			line, lineErr := strconv.Atoi(strings.TrimSuffix(number, "\x00"))
			if err := errors.Join(pathErr, numberErr, textErr, lineErr); err != nil {
				return fmt.Errorf("git grep: %w", err)
			}
			path = strings.TrimPrefix(strings.TrimSuffix(path, "\x00"), commit+":")
			found(filename.Spell(path), line, text)
		}
	})
	if exited(err, exitNo) {
		return nil
	}
	return explainMissing(err)
}
