package server_test

import (
	"flag"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

// The tests in this file open the records that releases wrote, and carry each
// on to its end. docs/compatibility.md says how a release adds its own.

var recordInto = flag.String("record", "", "store this build's records in this new folder of testdata/release/records")

const releaseDir = "../testdata/release"

// recordTime is the clock of the servers that write the records and of those
// that open them, so that no assignment expires in between.
var recordTime = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

// forEachRelease runs a test on each release's folder of records.
func forEachRelease(t *testing.T, test func(t *testing.T, folder string)) {
	folders := must(filepath.Glob(filepath.Join(releaseDir, "records", "*")))
	if len(folders) == 0 {
		t.Fatal("there are no stored records")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { test(t, folder) })
	}
}

// runRecordScripts plays scenarios, with three more commands. The
// record of a script is the file of the same name in folder.
//
//	remember TOOL JSON   keeps the answer to a call
//	store [VAR...]       stores the repository, the answers and the variables
//	restore              brings them back, and fails if an answer has lost anything
func runRecordScripts(t *testing.T, scripts []string, folder string) {
	params := scenarioParams(t)
	params.Dir = ""
	params.Files = scripts
	type recordKey struct{}
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		if err := setup(env); err != nil {
			return err
		}
		env.Values[scenarioKey{}].(*scenario).now = recordTime
		env.Values[recordKey{}] = &storedRecord{IDs: map[string]string{}}
		date := recordTime.Format(time.RFC3339)
		env.Vars = append(env.Vars, "GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
		return nil
	}
	scenarioOf := func(ts *testscript.TestScript) *scenario {
		s := ts.Value(scenarioKey{}).(*scenario)
		s.TestScript = ts
		return s
	}
	params.Cmds["remember"] = func(ts *testscript.TestScript, _ bool, args []string) {
		s := scenarioOf(ts)
		ts.Check(ts.Value(recordKey{}).(*storedRecord).remember(s.send, args[0], s.expand(args[1])))
	}
	params.Cmds["store"] = func(ts *testscript.TestScript, _ bool, args []string) {
		record := ts.Value(recordKey{}).(*storedRecord)
		for _, name := range args {
			record.IDs[name] = ts.Getenv(name)
		}
		recordSite{t: t, repo: ts.MkAbs(".")}.save(filepath.Join(folder, ts.Name()+".txtar"), *record)
	}
	params.Cmds["restore"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		record := recordSite{t: t, repo: ts.MkAbs(".")}.restore(filepath.Join(folder, ts.Name()+".txtar"))
		for name, id := range record.IDs {
			ts.Setenv(name, id)
		}
		if lost := record.losses(scenarioOf(ts).send); len(lost) > 0 {
			ts.Fatalf("the record does not open whole:\n%s", strings.Join(lost, "\n"))
		}
	}
	testscript.Run(t, params)
}

func TestReleasedRecordsCarryOn(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	forEachRelease(t, func(t *testing.T, folder string) {
		var scripts []string
		for _, record := range must(filepath.Glob(filepath.Join(folder, "*.txtar"))) {
			name := filepath.Base(record)
			if !strings.HasPrefix(name, "pull_") { // those need a forge, and have tests of their own
				scripts = append(scripts, filepath.Join(releaseDir, "carry_on", name))
			}
		}
		runRecordScripts(t, scripts, folder)
	})
}

func TestRecordThisBuild(t *testing.T) {
	if *recordInto == "" {
		t.Skip("only for a release; give -record FOLDER")
	}
	folder := filepath.Join(releaseDir, "records", *recordInto)
	runRecordScripts(t, must(filepath.Glob(filepath.Join(releaseDir, "recipes", "*.txtar"))), folder)
	t.Run("pull_ready", func(t *testing.T) { recordPull(t, filepath.Join(folder, "pull_ready.txtar"), false) })
	t.Run("pull_posted", func(t *testing.T) { recordPull(t, filepath.Join(folder, "pull_posted.txtar"), true) })
}

func (r reviewRig) atRecordTime() reviewRig {
	now := func() time.Time { return recordTime }
	r.agent = connect(r.t, server.Options{Repos: []string{r.repo}, Getenv: r.hub.Getenv, Now: now})
	return r
}

func (r reviewRig) site() recordSite {
	return recordSite{t: r.t, repo: r.repo, forge: must(url.Parse(r.hub.APIURL)).Host}
}

// recordPull stores the review of a pull request, before or after it is posted.
// Two findings are sure, one is borderline and one is rejected.
func recordPull(t *testing.T, path string, posted bool) {
	r := newReviewRig(t).atRecordTime()
	finished := r.panel(
		reviewAt(20, op.High, 90),
		reviewAt(38, op.Low, 80).removed(),
		reviewAt(17, op.Medium, 65),
		reviewAt(40, op.Medium, 30),
	).finish(reviewRequest())
	if posted {
		r.post(finished)
	}
	run := finished.Get("run").Str
	record := storedRecord{IDs: map[string]string{"RUN": run}}
	for _, call := range [][2]string{
		{"status", `{"run":"` + run + `"}`},
		{"list_findings", `{"run":"` + run + `","full":true}`},
	} {
		if err := record.remember(r.send, call[0], call[1]); err != nil {
			t.Fatal(err)
		}
	}
	r.site().save(path, record)
}

// restorePull opens a stored review beside a new stand-in for GitHub, which has
// the same pull request and no review of it.
func restorePull(t *testing.T, path string) (r reviewRig, run string) {
	r = reviewRig{agent: agent{t: t}, repo: filepath.Join(tempDir(t), "repo")}.withStandIn()
	record := r.site().restore(path)
	git(t, r.repo, "remote", "add", "origin", r.hub.CloneURL)
	r.push("main", "topic")
	r.hub.OpenPull("main", "topic", "Spell a number", "", "author")
	r = r.atRecordTime()
	for _, lost := range record.losses(r.send) {
		t.Error(lost)
	}
	return r, record.IDs["RUN"]
}

func TestReleasedReviewIsPosted(t *testing.T) {
	t.Parallel()
	forEachRelease(t, func(t *testing.T, folder string) {
		r, run := restorePull(t, filepath.Join(folder, "pull_ready.txtar"))
		review := r.post(r.do(op.Status{Run: run}))
		r.wantPosted(1)
		r.wantAnchors(review, "calc.txt:20:RIGHT calc.txt:38:LEFT calc.txt:17:RIGHT")
		r.wantIn(review.Body, "Spells out a number.")
		if review.Event != "COMMENT" || review.CommitID != git(t, r.repo, "rev-parse", "topic") {
			t.Errorf("posted %s on %s", review.Event, review.CommitID)
		}
		r.wantNoTrace()
	})
}

func TestReleasedReviewIsNotPostedAgain(t *testing.T) {
	t.Parallel()
	forEachRelease(t, func(t *testing.T, folder string) {
		r, run := restorePull(t, filepath.Join(folder, "pull_posted.txtar"))
		again := r.do(op.PostReview{Run: run, Event: op.EventComment})
		r.wantPosted(0)
		r.want(again, "[outcome,comments.#.line,next]", `["commented",[20,38,17],[]]`)
		r.wantIn(again.Get("review_url").Str, "/pull/1#pullrequestreview-")
	})
}
