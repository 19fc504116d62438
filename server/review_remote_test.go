package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

// These tests are of the way from a checkout to its pull request.

// wantOpened opens a run, and checks its source, repository and base, and its files.
func (r reviewRig) wantOpened(req op.OpenChange, source op.Source, base string, files ...string) string {
	r.t.Helper()
	req.Depth = op.DepthQuick
	opened := r.do(req)
	r.want(opened, "[source,repo,base,changes.#.path]", reviewJSON(source, r.forge.repository(), base, files))
	return notesOf(opened)
}

func TestPullRequestOfAForkIsNotItsNamesake(t *testing.T) {
	r := newReviewRig(t)
	// The visitor's branch is called like the one that is checked out.
	r.forge.EditPull(reviewPull, func(p *githubtest.Pull) { p.HeadRepo = "visitor/name" })
	git(t, r.repo, "branch", "--move", "topic", "theirs")
	git(t, r.repo, "switch", "--quiet", "--create", "topic", "main")
	commit(t, r.repo, "stray.txt", "stray\n")
	self := op.OpenChange{PR: "1"}
	r.wantIn(r.wantOpened(self, op.SourcePRHead, "origin/main", "calc.txt"), "is not the pull request's head")
	skipIfShort(t)
	r.refusal("open_change", op.OpenChange{PR: "1", Source: op.SourceWorkspace}, op.CodeArgumentInvalid, "is not the pull request's head")

	// Checked out under another name, it is the pull request.
	git(t, r.repo, "switch", "--quiet", "theirs")
	git(t, r.repo, "config", "branch.theirs.merge", "refs/heads/topic")
	r.wantOpened(self, op.SourceWorkspace, "origin/main", "calc.txt")

	// It still is after an amendment, but not once it lags behind.
	git(t, r.repo, "branch", "--force", "--move", "theirs", "topic")
	git(t, r.repo, "commit", "--quiet", "--amend", "--message", "Reworded")
	r.wantOpened(self, op.SourceWorkspace, "origin/main", "calc.txt")
	commit(t, r.repo, "more.txt", "more\n")
	r.push("topic")
	git(t, r.repo, "reset", "--quiet", "--hard", "HEAD~")
	r.wantOpened(self, op.SourcePRHead, "origin/main", "calc.txt", "more.txt")

	// It comes from the visitor's main. Closing it keeps the stand-in from following ours.
	r.forge.EditPull(reviewPull, func(p *githubtest.Pull) {
		p.State = "closed"
		p.Head = "main"
	})
	git(t, r.repo, "switch", "--quiet", "main")
	commit(t, r.repo, "stray.txt", "stray\n")
	r.wantOpened(self, op.SourcePRHead, "origin/main", "calc.txt", "more.txt")
}

func TestPullRequestIsAskedOfUpstream(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	review := op.OpenChange{Mode: op.ModeReview, PR: "1"}
	git(t, r.repo, "remote", "set-url", "origin", strings.Replace(r.forge.cloneURL(), r.forge.repository(), "me/name", 1))
	git(t, r.repo, "remote", "add", "upstream", r.forge.cloneURL())
	r.wantOpened(review, op.SourcePRHead, "upstream/main", "calc.txt")

	// gh repo set-default can name the parent without a remote for it.
	git(t, r.repo, "remote", "remove", "upstream")
	git(t, r.repo, "config", "remote.origin.gh-resolved", r.forge.repository())
	r.wantOpened(review, op.SourcePRHead, strings.ReplaceAll(r.forge.repository(), "/", ":")+"/main", "calc.txt")
}

// onItsHost is the rig with a token that serves the given server's host alone.
func (r reviewRig) onItsHost(address string) reviewRig {
	host := must(url.Parse(address)).Host
	if r.hub != nil {
		return r.with(reviewEnv{"GH_HOST": host, "GH_TOKEN": githubtest.Token}.get)
	}
	env := r.forge.env(githubtest.Token)
	env["GITLAB_HOST"] = host
	return r.with(env.get)
}

func TestPullRequestThroughAnAlias(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r = r.onItsHost(r.forge.cloneURL())
	git(t, r.repo, "config", "url."+strings.TrimSuffix(r.forge.cloneURL(), r.forge.repository()+".git")+".insteadOf", "gh:")
	git(t, r.repo, "remote", "set-url", "origin", "gh:"+r.forge.repository()+".git")
	r.wantOpened(op.OpenChange{Mode: op.ModeReview, PR: r.forge.PullURL(reviewPull)}, op.SourcePRHead, "origin/main", "calc.txt")
}

// This test changes PATH, so it cannot have a rig of the usual kind, which runs in parallel.
func TestPullRequestThroughAnSSHAlias(t *testing.T) {
	skipIfShort(t)
	if runtime.GOOS == "windows" {
		t.Skip("the fake ssh is a shell script")
	}
	for _, forge := range []string{"GitHub", "GitLab"} {
		t.Run(forge, func(t *testing.T) {
			r := newSerialReviewRig(t)
			bin := tempDir(t)
			script := fmt.Sprintf("#!/bin/sh\n[ \"$*\" = '-G work' ] && exec echo hostname 127.0.0.1\n"+
				"[ \"$1\" = -G ] || exec git upload-pack '%s'\n", r.forge.dir())
			if err := os.WriteFile(filepath.Join(bin, "ssh"), []byte(script), 0o755); err != nil {
				t.Fatal(err)
			}
			t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
			t.Setenv("GIT_SSH_COMMAND", filepath.Join(bin, "ssh"))
			git(t, r.repo, "remote", "set-url", "origin", "git@work:"+r.forge.repository()+".git")
			r.onItsHost(r.forge.cloneURL()).wantOpened(op.OpenChange{Mode: op.ModeReview, PR: "1"}, op.SourcePRHead, "origin/main", "calc.txt")
		})
	}
}

// withFormerName returns a server in front of the forge that redirects reads of old/name, as a forge does after a rename.
func (r reviewRig) withFormerName() string {
	target := must(url.Parse(r.forge.cloneURL()))
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: target.Scheme, Host: target.Host})
	rename := strings.NewReplacer("old/name", r.forge.repository(), "old%2Fname", url.PathEscape(r.forge.repository()))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch moved := rename.Replace(req.RequestURI); {
		case moved == req.RequestURI:
			proxy.ServeHTTP(w, req)
		case req.Method == http.MethodGet:
			http.Redirect(w, req, moved, http.StatusMovedPermanently)
		default:
			w.WriteHeader(http.StatusMethodNotAllowed)
		}
	}))
	r.t.Cleanup(front.Close)
	return front.URL
}

func TestPullRequestOfARenamedRepository(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	front := r.withFormerName()
	r = r.onItsHost(front)
	page := front + must(url.Parse(r.forge.PullURL(reviewPull))).Path

	// An old link, with a remote that has the new name.
	git(t, r.repo, "remote", "set-url", "origin", front+"/"+r.forge.repository()+".git")
	old := op.OpenChange{Mode: op.ModeReview, PR: strings.Replace(page, r.forge.repository(), "old/name", 1)}
	r.wantOpened(old, op.SourcePRHead, "origin/main", "calc.txt")

	git(t, r.repo, "remote", "set-url", "origin", front+"/old/name.git")
	r.refusal("open_change", op.OpenChange{Mode: op.ModeReview, PR: "else/where#1"}, op.CodeForeignPull, "old/name")
	req := reviewRequest()
	req.PR = page
	r.wantAnchors(r.post(r.panel(reviewAt(20, op.High, 90)).finish(req)), "calc.txt:20:RIGHT")
}

func TestPullRequestStaysOnItsHostWhenTheHeadMoves(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	// A bare owner/name#1 would go to this namesake, on another host.
	namesake := githubtest.New(t)
	git(t, r.repo, "remote", "add", "upstream", namesake.CloneURL)
	env := r.forge.env(githubtest.Token)
	env["GH_HOST"] = must(url.Parse(namesake.CloneURL)).Host
	r = r.with(env.get)
	req := reviewRequest()
	req.PR = r.forge.PullURL(reviewPull)
	finished := r.panel().finish(req)
	r.pushCalc("\n5\n", "\nfive\n")
	moved := r.take(finished.Get("next.0"))
	r.want(r.take(moved.Get("next.0")), "base", `"origin/main"`)
}
