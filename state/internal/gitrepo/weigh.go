package gitrepo

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// MaxDiffBytes is the size of the largest file that git is asked to compare line by line.
const MaxDiffBytes = 32 << 20

// bigFilesAreBinary keeps git from loading the larger ones.
var bigFilesAreBinary = "core.bigFileThreshold=" + strconv.Itoa(MaxDiffBytes)

// A Weight is the size of one file's change.
type Weight struct {
	Change
	// Lines counts those added and deleted. It is 0 if Uncounted.
	Lines int
	// Uncounted says that git takes the file for binary, or that it is over MaxDiffBytes.
	Uncounted bool
	// Bytes is the size of the larger side.
	Bytes int64
}

// Weigh measures what differs between two revisions, and loads no content.
func (r *Repo) Weigh(ctx context.Context, base, tip string) ([]Weight, error) {
	weights, err := withTrees(ctx, r, []string{base, tip}, func(trees []string) ([]Weight, error) {
		return r.countLines(ctx, trees[0], trees[1])
	})
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, w := range weights {
		ids = append(ids, w.Blob, w.OldBlob)
	}
	sizes, err := r.blobSizes(ctx, ids)
	for i, w := range weights {
		weights[i].Bytes = max(sizes[w.Blob], sizes[w.OldBlob])
	}
	return weights, err
}

func (r *Repo) countLines(ctx context.Context, base, tip string) ([]Weight, error) {
	plain, err := r.plain()
	if err != nil {
		return nil, err
	}
	defer plain.remove()
	out, err := plain.git("diff-tree", "-r", "-z", "--raw", "--numstat", "--no-abbrev", "--find-renames", "-l1000",
		"--ignore-submodules=none", base, tip, "--").with(bigFilesAreBinary).output(ctx)
	if err != nil {
		return nil, explainMissing(err)
	}
	changes, fields, err := parseChanges(split(out, "\x00"))
	if err != nil {
		return nil, err
	}
	// Each record is "added\tdeleted\tpath". A rename's has no path, and is followed by two.
	counts := make(map[string][]string, len(changes))
	for len(fields) > 0 {
		record := strings.SplitN(fields[0], "\t", 3)
		switch {
		case len(record) == 3 && record[2] != "":
			counts[record[2]] = record
			fields = fields[1:]
		case len(record) == 3 && len(fields) >= 3:
			counts[fields[2]] = record
			fields = fields[3:]
		default:
			return nil, fmt.Errorf("git diff-tree: unexpected counts %q", fields[0])
		}
	}
	weights := make([]Weight, len(changes))
	for i, change := range changes {
		record := counts[change.Path]
		if record == nil {
			return nil, fmt.Errorf("git diff-tree: no counts for %q", change.Path)
		}
		added, _ := strconv.Atoi(record[0]) // "-" is no lines
		deleted, _ := strconv.Atoi(record[1])
		weights[i] = Weight{Change: change, Lines: added + deleted, Uncounted: record[0] == "-"}
	}
	return weights, nil
}

// blobSizes returns the size of each of ids that the repository holds.
func (r *Repo) blobSizes(ctx context.Context, ids []string) (map[string]int64, error) {
	var asked []string
	for _, id := range sortedSet(ids) {
		if id != "" {
			asked = append(asked, id)
		}
	}
	if len(asked) == 0 {
		return nil, nil
	}
	out, err := r.git("cat-file", "--batch-check=%(objectname) %(objectsize)", "--buffer").reading(asked).output(ctx)
	sizes := make(map[string]int64, len(asked))
	for _, line := range split(out, "\n") {
		id, size, _ := strings.Cut(line, " ")
		sizes[id], _ = strconv.ParseInt(size, 10, 64) // "missing" is no size
	}
	return sizes, err
}

// ComparableBlobs is Blobs without those over MaxDiffBytes.
func (r *Repo) ComparableBlobs(ctx context.Context, ids []string) (map[string][]byte, error) {
	blobs := make(map[string][]byte, len(ids))
	err := r.eachBlob(ctx, ids, func(id string, size int64, content io.Reader) error {
		if size > MaxDiffBytes {
			return nil
		}
		blobs[id] = make([]byte, size)
		_, err := io.ReadFull(content, blobs[id])
		return err
	})
	return blobs, err
}

// BlobHeads is Blobs for the first limit bytes of each.
func (r *Repo) BlobHeads(ctx context.Context, ids []string, limit int) (map[string][]byte, error) {
	heads := make(map[string][]byte, len(ids))
	err := r.EachBlobHead(ctx, ids, int64(limit), func(id string, head []byte) { heads[id] = head })
	return heads, err
}
