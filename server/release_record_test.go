package server_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"
)

// A storedRecord is a repository as a release left it. On disk it is one txtar
// file: this struct as JSON, the history, and the files under repo/.
type storedRecord struct {
	Branch string `json:"branch"`
	// IDs are the random ids that a test needs in order to carry on, by name.
	IDs map[string]string `json:"ids"`
	// Answers are what the release said of this record.
	Answers []storedAnswer `json:"answers"`
}

type storedAnswer struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Result    json.RawMessage `json:"result"`
}

const (
	recordIndex   = "index.json"
	recordHistory = "history.fast-import"
	// unreachableRefs carries the snapshots of closed runs, which no ref names, through git fast-export.
	unreachableRefs = "refs/unreachable/"
)

// A recordSite is where a record is written or restored. What differs from one
// site to the next is stored as a placeholder.
type recordSite struct {
	t    *testing.T
	repo string
	// forge is the host and port of the stand-in for GitHub, if there is one.
	forge string
}

// loopKey is the part of a loop's ref names that a release derives from the
// checkout's path. Every recipe names its loop "sums".
func (s recordSite) loopKey() string {
	sum := sha256.Sum256([]byte(s.repo + "\x00sums\x00" + filepath.Base(s.repo)))
	return hex.EncodeToString(sum[:8])
}

// save writes the repository to a new file.
func (s recordSite) save(path string, record storedRecord) {
	record.Branch = git(s.t, s.repo, "branch", "--show-current")
	archive := &txtar.Archive{Comment: []byte("A release wrote this record. Never edit it; see docs/compatibility.md.\n")}
	archive.Files = append(archive.Files,
		txtar.File{Name: recordIndex, Data: must(json.MarshalIndent(record, "", "  "))},
		txtar.File{Name: recordHistory, Data: []byte(s.exportHistory())})
	archive.Files = append(archive.Files, s.files()...)

	places := []string{
		s.repo, "{{repo}}",
		filepath.Join(must(filepath.EvalSymlinks(os.TempDir())), "finecomb-"), "{{temp}}/finecomb-",
		s.loopKey(), "{{loop-key}}",
	}
	if s.forge != "" {
		places = append(places, s.forge, "{{forge}}")
	}
	text := strings.NewReplacer(places...).Replace(string(txtar.Format(archive)))
	if _, err := os.Stat(path); err == nil {
		s.t.Fatalf("%s exists, and a stored record is never replaced", path)
	}
	s.write(path, text)
}

func (s recordSite) exportHistory() string {
	for line := range strings.Lines(git(s.t, s.repo, "fsck", "--unreachable", "--no-reflogs", "--no-progress")) {
		if id, ok := strings.CutPrefix(strings.TrimSpace(line), "unreachable commit "); ok {
			git(s.t, s.repo, "update-ref", unreachableRefs+id, id)
		}
	}
	return git(s.t, s.repo, "fast-export", "--glob=refs/*")
}

// files returns the working tree and the runs. Locks and caches are disposable, and are left out.
func (s recordSite) files() []txtar.File {
	var files []txtar.File
	err := fs.WalkDir(os.DirFS(s.repo), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if strings.HasPrefix(name, ".git/") && !strings.HasPrefix(name, ".git/finecomb-runs/") {
			return nil
		}
		data := must(os.ReadFile(filepath.Join(s.repo, name)))
		if len(data) > 0 && data[len(data)-1] != '\n' {
			return fmt.Errorf("%s does not end in a newline, so txtar would change it", name)
		}
		files = append(files, txtar.File{Name: "repo/" + name, Data: data})
		return nil
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return files
}

// restore makes the repository that a file holds. The worktrees of open runs
// are not made, as when a restart has emptied the temporary directory.
func (s recordSite) restore(path string) storedRecord {
	temp := filepath.Dir(s.repo)
	places := strings.NewReplacer("{{repo}}", s.repo, "{{temp}}", temp, "{{forge}}", s.forge, "{{loop-key}}", s.loopKey())
	archive := txtar.Parse([]byte(places.Replace(string(must(os.ReadFile(path))))))

	var record storedRecord
	for _, file := range archive.Files {
		switch file.Name {
		case recordIndex:
			if err := json.Unmarshal(file.Data, &record); err != nil {
				s.t.Fatal(err)
			}
		case recordHistory:
			git(s.t, temp, "init", "--quiet", "--initial-branch="+record.Branch, s.repo)
			s.importHistory(string(file.Data))
		default:
			s.write(filepath.Join(s.repo, strings.TrimPrefix(file.Name, "repo/")), string(file.Data))
		}
	}
	return record
}

func (s recordSite) importHistory(stream string) {
	cmd := exec.CommandContext(s.t.Context(), "git", "-C", s.repo, "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(stream)
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("git fast-import: %v\n%s", err, out)
	}
	for ref := range strings.FieldsSeq(git(s.t, s.repo, "for-each-ref", "--format=%(refname)", unreachableRefs)) {
		git(s.t, s.repo, "update-ref", "-d", ref)
	}
	git(s.t, s.repo, "read-tree", "HEAD")
}

func (s recordSite) write(path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

// A sender calls a tool, and returns its text and whether it was refused.
type sender func(tool string, arguments any) (text string, refused bool)

// remember keeps this build's answer to a call.
func (r *storedRecord) remember(send sender, tool, arguments string) error {
	text, refused := send(tool, json.RawMessage(arguments))
	if refused {
		return fmt.Errorf("%s was refused: %s", tool, text)
	}
	r.Answers = append(r.Answers, storedAnswer{Tool: tool, Arguments: []byte(arguments), Result: []byte(text)})
	return nil
}

// losses repeats the remembered calls, and lists what this build no longer says.
func (r *storedRecord) losses(send sender) []string {
	var lost []string
	for _, answer := range r.Answers {
		text, refused := send(answer.Tool, answer.Arguments)
		if refused {
			lost = append(lost, answer.Tool+" was refused: "+text)
			continue
		}
		lost = append(lost, lostValues(answer.Tool, gjson.ParseBytes(answer.Result), gjson.Parse(text))...)
	}
	return lost
}

// adviceKeys hold advice and wording, which a later build may improve.
var adviceKeys = []string{"next", "dispatch", "instructions", "message", "notes"}

// lostValues lists the values of was that now lacks or has changed. An object may gain keys.
func lostValues(path string, was, now gjson.Result) []string {
	var lost []string
	switch {
	case was.IsObject() && now.IsObject():
		fields := now.Map()
		for key, value := range was.Map() {
			if !slices.Contains(adviceKeys, key) {
				lost = append(lost, lostValues(path+"."+key, value, fields[key])...)
			}
		}
	case was.IsArray() && now.IsArray() && len(was.Array()) == len(now.Array()):
		items := now.Array()
		for i, value := range was.Array() {
			lost = append(lost, lostValues(fmt.Sprintf("%s.%d", path, i), value, items[i])...)
		}
	case was.Type != now.Type || was.String() != now.String():
		lost = append(lost, fmt.Sprintf("%s was `%s`, and is `%s`", path, was.Get("@ugly").Raw, now.Raw))
	}
	return lost
}

func TestReleasedAnswersAreCompared(t *testing.T) {
	t.Parallel()
	was := gjson.Parse(`{"findings":[{"id":"a","score":40}],"next":[{"tool":"status"}]}`)
	for now, want := range map[string]int{
		`{"findings":[{"id":"a","score":40,"added":true}],"next":[]}`: 0,
		`{"findings":[{"id":"a"}]}`:                                   1,
		`{"findings":[{"id":"b","score":"40"}]}`:                      2,
		`{"findings":[]}`:                                             1,
		`{}`:                                                          1,
	} {
		if lost := lostValues("result", was, gjson.Parse(now)); len(lost) != want {
			t.Errorf("%s: got %q; want %d losses", now, lost, want)
		}
	}
}
