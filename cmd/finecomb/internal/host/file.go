package host

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/conf"
	"github.com/finecomb/finecomb/state"
)

// A file is one that connecting changes. An empty text means no file.
type file struct {
	path        string
	add, remove func(old state.TextFile) (string, error)
	// content is set for a file that is wholly ours.
	content string
}

// shared returns a file of the host's, of which only some settings are ours.
func shared(path string, add, remove func(*conf.Doc)) file {
	with := func(change func(*conf.Doc)) func(state.TextFile) (string, error) {
		return func(old state.TextFile) (string, error) {
			d, err := conf.Parse(path, old.Text)
			if err != nil {
				return "", err
			}
			change(d)
			return d.Text()
		}
	}
	return file{path: path, add: with(add), remove: with(remove)}
}

// signatureLine marks a file as written by connect, in any version.
var signatureLine = regexp.MustCompile(`(?m)^# Written by finecomb connect\b.*\n`)

// sign ends the header of a Markdown file with a line that holds the checksum of all the rest.
// By it any clone can tell whether a person has edited the file.
func sign(text string) string {
	const format = "\n# Written by finecomb connect, which updates it until you edit it. Checksum %08x\n---\n"
	return strings.Replace(text, "\n---\n", fmt.Sprintf(format, crc32.ChecksumIEEE([]byte(text))), 1)
}

// untouched reports whether a file is as some version of connect wrote it. The first wrote no checksum.
func untouched(old state.TextFile) bool {
	signed := signatureLine.MatchString(old.Text)
	return signed && (old.ByConnect || old.Text == sign(signatureLine.ReplaceAllString(old.Text, "")))
}

// own returns a Markdown file that is wholly ours, until a person edits it.
func own(path, header, body string) file {
	become := func(content string) func(state.TextFile) (string, error) {
		return func(old state.TextFile) (string, error) {
			if old.Text != "" && !untouched(old) {
				return old.Text, nil
			}
			return content, nil
		}
	}
	content := sign("---\n" + header + "---\n\n" + body)
	return file{path: path, add: become(content), remove: become(""), content: content}
}

// leftBehind reports whether a person's edit keeps the file from an update. One who deletes the signature has no wish to hear so.
func (f file) leftBehind(old state.TextFile) bool {
	signature := signatureLine.FindString(old.Text)
	return f.content != "" && signature != "" && !untouched(old) && signature != signatureLine.FindString(f.content)
}
