package gitrepo

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// A SealedCommit is one commit of a sealed repository.
type SealedCommit struct {
	Source  string // the commit whose files it has
	Branch  string
	Message string
}

// sealedIdentity is the author, committer and time of every sealed commit.
var sealedIdentity = []string{
	"GIT_AUTHOR_NAME=Author", "GIT_AUTHOR_EMAIL=author@invalid", "GIT_AUTHOR_DATE=2000-01-01T00:00:00Z",
	"GIT_COMMITTER_NAME=Author", "GIT_COMMITTER_EMAIL=author@invalid", "GIT_COMMITTER_DATE=2000-01-01T00:00:00Z",
}

// Seal makes a new repository in dir whose whole history is commits, oldest
// first, with the last one checked out. Of r it gets only their trees and files:
// no other object, no message, no remote and no link back.
func (r *Repo) Seal(ctx context.Context, dir string, commits []SealedCommit) error {
	var sources []string
	for _, c := range commits {
		sources = append(sources, c.Source)
	}
	trees, err := r.resolveAll(ctx, "tree", sources...)
	if err != nil {
		return err
	}
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		return fmt.Errorf("%s is not empty", dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	create := command{dir: dir, args: []string{"init", "--quiet", "--template=", "--object-format=" + string(r.format)}}
	if err := create.run(ctx); err != nil {
		return err
	}
	sealed, err := Open(ctx, dir)
	if err != nil {
		return err
	}
	if err := r.sendTrees(ctx, trees, sealed); err != nil {
		return err
	}

	var tip string
	for i, c := range commits {
		commit := sealed.git("commit-tree", "--no-gpg-sign", "-m", c.Message, trees[i])
		if tip != "" {
			commit.args = append(commit.args, "-p", tip)
		}
		commit.env = sealedIdentity
		out, err := commit.output(ctx)
		if err != nil {
			return err
		}
		tip = strings.TrimSpace(out)
		for _, args := range [][]string{
			{"update-ref", "refs/heads/" + c.Branch, tip},
			{"symbolic-ref", "HEAD", "refs/heads/" + c.Branch},
		} {
			if err := sealed.git(args...).with("core.logAllRefUpdates=false").run(ctx); err != nil {
				return err
			}
		}
	}
	return sealed.checkOut(ctx, tip)
}

// sendTrees copies trees, with all that is in them, to another repository.
func (r *Repo) sendTrees(ctx context.Context, trees []string, to *Repo) error {
	pack := r.git("pack-objects", "--quiet", "--revs", "--stdout").with("pack.useBitmaps=false").reading(trees)
	return pack.stream(ctx, func(packed io.Reader) error {
		receive := to.git("index-pack", "--stdin")
		receive.prepare = func(cmd *exec.Cmd) { cmd.Stdin = packed }
		return receive.run(ctx)
	})
}
