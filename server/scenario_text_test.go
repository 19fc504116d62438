package server_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/ianaindex"

	"github.com/finecomb/finecomb/state/op"
)

// write saves a Go string literal, given without its quotes, in an encoding if one is named.
func (s *scenario) write(_ bool, args []string) {
	text := must(strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`))
	if len(args) > 2 {
		text = must(must(ianaindex.IANA.Encoding(args[2])).NewEncoder().String(text))
	}
	path := s.MkAbs(args[0])
	s.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.Check(os.WriteFile(path, []byte(text), 0o644))
}

func TestReviewCommentsOnlyWhereTheForgeHasTheLine(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	const notebook = `{
 "cells": [
  {
   "cell_type": "code",
   "outputs": [],
   "source": [
    "import os\n",
    "os.system(\"ls \" + name)"
   ]
  }
 ],
 "nbformat": 4
}
`
	commit(t, r.repo, "plot.ipynb", notebook)
	commit(t, r.repo, "auth.ts", "const separator = '\x00';\nconst isAdmin = true;\n")
	commit(t, r.repo, "yarn.lock", "left-pad@1\n")
	r.push("topic")

	inCell := reviewAt(1, op.High, 90)
	inCell.File = "plot.ipynb"
	inCell.Snippet = `os.system("ls " + name)`
	pastNUL := reviewAt(2, op.High, 90)
	pastNUL.File = "auth.ts"
	pastNUL.Snippet = "const isAdmin = true;"
	finished := r.panel(inCell, pastNUL).finish(reviewRequest())
	r.want(finished, "comments.#.[path,line]", `[["plot.ipynb",8]]`)

	review := r.post(finished)
	r.wantIn(review.Body, "`auth.ts:2` **Block**", "Not served: yarn.lock (lock file")
}

func TestReviewOfNothingServedDoesNotApprove(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	git(t, r.repo, "reset", "--quiet", "--hard", "main")
	commit(t, r.repo, "yarn.lock", "left-pad@1\n")
	r.push("topic")
	finished := r.panel().finish(reviewRequest())
	r.want(finished, "event", `"COMMENT"`)
	r.wantIn(finished.Get("withheld").Raw, "nothing was reviewed")
	r.wantIn(r.post(finished).Body, "nothing was reviewed", "Not served: yarn.lock (lock file")
}
