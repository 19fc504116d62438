package gitrepo

import (
	"context"
	"path"
	"slices"
	"strings"
)

// Attributes are what .gitattributes files say of one path, by name. A value is
// "set", "unset" or the text after the equals sign. One that is not specified is absent.
type Attributes map[string]string

// The attributes that name an encoding.
const (
	workingTreeEncoding = "working-tree-encoding"
	displayEncoding     = "encoding"
)

// AttributesAt returns some attributes of each path, by the files of a commit alone.
func (r *Repo) AttributesAt(ctx context.Context, commit string, paths []string, names ...string) (map[string]Attributes, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	files, err := r.attributeFiles(ctx, commit, paths)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	plain, err := r.plain()
	if err != nil {
		return nil, err
	}
	defer plain.remove()
	if err := plain.index(ctx, files); err != nil {
		return nil, err
	}
	return checkAttributes(ctx, plain.git(append([]string{"check-attr", "--cached", "-z", "--stdin"}, names...)...), paths)
}

// attributeFiles returns a commit's .gitattributes files in the directories above
// some paths, as ls-tree lists them. An index of only these is much quicker to make.
func (r *Repo) attributeFiles(ctx context.Context, commit string, paths []string) ([]string, error) {
	out, err := r.listTree(ctx, commit)
	if err != nil {
		return nil, explainMissing(err)
	}
	paths = sortedSet(paths)
	var files []string
	for record := range strings.SplitSeq(out, "\x00") { // "mode kind id\tpath"
		_, file, _ := strings.Cut(record, "\t")
		dir, name := path.Split(file)
		if name != ".gitattributes" {
			continue
		}
		if i, _ := slices.BinarySearch(paths, dir); i < len(paths) && strings.HasPrefix(paths[i], dir) {
			files = append(files, record)
		}
	}
	return files, nil
}

// index puts files, as ls-tree lists them, into p's index.
func (p plainRepo) index(ctx context.Context, files []string) error {
	if len(files) == 0 {
		return nil
	}
	return p.git("update-index", "--add", "-z", "--index-info").readingRecords(files, "\x00").run(ctx)
}

// EncodingsAt returns the encoding that a commit's attributes declare for each path that has one.
func (r *Repo) EncodingsAt(ctx context.Context, commit string, paths []string) (map[string]string, error) {
	all, err := r.AttributesAt(ctx, commit, paths, workingTreeEncoding, displayEncoding)
	return encodingsIn(all), err
}

// Encodings is [Repo.EncodingsAt] by the attributes of the working tree.
func (r *Repo) Encodings(ctx context.Context, paths []string) (map[string]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	all, err := checkAttributes(ctx, r.git("check-attr", "-z", "--stdin", workingTreeEncoding, displayEncoding), paths)
	return encodingsIn(all), err
}

func encodingsIn(all map[string]Attributes) map[string]string {
	encodings := make(map[string]string)
	for path, attributes := range all {
		// The later one outranks the earlier.
		for _, name := range []string{displayEncoding, workingTreeEncoding} {
			if value := attributes.text(name); value != "" {
				encodings[path] = value
			}
		}
	}
	return encodings
}

// text returns an attribute's value, or "" if it is only set or unset.
func (a Attributes) text(name string) string {
	if value := a[name]; value != "set" && value != "unset" {
		return value
	}
	return ""
}

// checkAttributes runs a check-attr command on paths.
func checkAttributes(ctx context.Context, checkAttr command, paths []string) (map[string]Attributes, error) {
	out, err := checkAttr.readingRecords(sortedSet(paths), "\x00").output(ctx)
	if err != nil {
		return nil, err
	}
	all := make(map[string]Attributes)
	for fields := split(out, "\x00"); len(fields) >= 3; fields = fields[3:] {
		path := fields[0]
		name := fields[1]
		value := fields[2]
		if value == "unspecified" {
			continue
		}
		if all[path] == nil {
			all[path] = Attributes{}
		}
		all[path][name] = value
	}
	return all, nil
}
