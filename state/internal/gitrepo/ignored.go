package gitrepo

import "context"

// Ignored lists the untracked files in a directory that git's ignore rules keep out of a commit.
func (r *Repo) Ignored(ctx context.Context, dir string) ([]string, error) {
	out, err := r.git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", dir).output(ctx)
	return split(out, "\x00"), err
}
