package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrBadSince reports a start of history that is not a time in the past.
var ErrBadSince = errors.New("cannot use the start time")

// Log returns the changes on the first-parent line of HEAD, newest first. Each
// is the sorted files that it touched, under the names that later renames gave
// them. A merge is its difference from the first parent. Empty changes are left
// out, as is the oldest commit of a shallow clone. If a partial clone lacks the
// content to compare, only files that moved unchanged count as renamed.
//
// since is "" for all history, a local date such as "2024-03-01" with or without
// a time, or an age such as "6 months ago". Anything else is ErrBadSince.
func (r *Repo) Log(ctx context.Context, since string) ([][]string, error) {
	start, err := parseSince(since, time.Now())
	if err != nil {
		return nil, err
	}
	ids, err := r.resolve(ctx, "commit", "HEAD")
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	shallow, err := r.shallowCommits()
	if err != nil {
		return nil, err
	}
	out, err := r.firstParentLog(ctx, ids["HEAD"], shallow, start)
	if err != nil {
		return nil, err
	}
	return parseLog(out, shallow, start)
}

// Touched returns the sorted files of each commit in base..HEAD, newest first,
// with both names of a rename. A merge touches only the files that differ from
// all its parents, since other commits account for the rest. It leaves out the
// same commits as [Repo.Log].
func (r *Repo) Touched(ctx context.Context, base string) ([][]string, error) {
	ids, err := r.resolveAll(ctx, "commit", base, "HEAD")
	if err != nil {
		return nil, err
	}
	shallow, err := r.shallowCommits()
	if err != nil {
		return nil, err
	}
	out, err := r.log(ids[0]+".."+ids[1], "--diff-merges=combined", "--no-renames").output(ctx)
	if err != nil {
		return nil, err
	}
	return parseLog(out, shallow, 0)
}

// firstParentLog returns git's log from head back to start, or further.
func (r *Repo) firstParentLog(ctx context.Context, head string, shallow []string, start int64) (string, error) {
	// Deepening a clone changes its history without moving HEAD.
	cache := logCache{file: filepath.Join(r.Scratch(), "log-cache"), key: head + " " + strings.Join(shallow, " ")}
	if out, ok := cache.load(start); ok {
		return out, nil
	}
	walk := func(renames string) (string, error) {
		return r.log(head, "--first-parent", "--diff-merges=first-parent", renames, "-l1000",
			fmt.Sprintf("--since=@%d +0000", start)).output(ctx)
	}
	out, err := walk("--find-renames")
	if exited(err, exitFatal) {
		return walk("--find-renames=100%") // not cached: a fetch can improve on it
	}
	if err == nil {
		cache.save(start, out)
	}
	return out, err
}

// log returns a command that prints what parseLog reads, whatever git's settings.
func (r *Repo) log(revs string, options ...string) command {
	return r.git(slices.Concat([]string{
		"log", "-z", "--format=%ct %H", "--name-status", "--root", "--ignore-submodules=all",
		"--encoding=UTF-8", "-O/dev/null", "--no-color", "--no-decorate", "--no-show-signature",
		"--no-ext-diff", "--no-textconv",
	}, options, []string{"--end-of-options", revs, "--"})...)
}

// parseLog returns the files of each commit up to the first one older than
// start, which is where git stops too.
func parseLog(out string, shallow []string, start int64) ([][]string, error) {
	var changes [][]string
	today := make(renames)
	for fields := split(out, "\x00"); len(fields) > 0; {
		seconds, id, ok := strings.Cut(fields[0], " ")
		if !ok {
			return nil, fmt.Errorf("git log: unexpected record %q", fields[0])
		}
		// A commit with a damaged date has none here, and git takes it for 1970.
		if when, _ := strconv.ParseInt(seconds, 10, 64); max(when, 0) < start {
			break
		}
		var files []string
		files, fields = today.follow(fields[1:])
		if _, cut := slices.BinarySearch(shallow, id); !cut && len(files) > 0 {
			changes = append(changes, files)
		}
	}
	return changes, nil
}

// renames maps a file's name at some commit to its name today, where they differ.
type renames map[string]string

// follow consumes one commit's records, each a status and a path, or two paths
// for a rename. It returns the files under today's names and moves m to the
// commit's parent.
func (m renames) follow(fields []string) (files, rest []string) {
	for len(fields) > 0 && !strings.Contains(fields[0], " ") {
		status := strings.TrimPrefix(fields[0], "\n")
		paths := 1
		if strings.HasPrefix(status, "R") {
			paths = 2
		}
		if status == "" || len(fields) <= paths { // git puts an empty field after a merge's header
			fields = fields[1:]
			continue
		}
		name, renamed := m[fields[paths]]
		if !renamed {
			name = fields[paths]
		}
		if paths == 2 {
			m[fields[1]] = name
		}
		files = append(files, name)
		fields = fields[paths+1:]
	}
	slices.Sort(files)
	return slices.Compact(files), fields
}

// parseSince returns the Unix time that since names, or 0 for all of history.
// git is not asked, because it finds some date in any text: "banana" is now, and
// "3 mos ago" is the third of this month.
func parseSince(since string, now time.Time) (int64, error) {
	since = strings.TrimSpace(since)
	if since == "" {
		return 0, nil
	}
	start, ok := parseAge(since, now)
	if !ok {
		start, ok = parseDate(since, now.Location())
	}
	switch {
	case !ok:
		return 0, fmt.Errorf(`%w %q: git would silently misread it; give a date such as 2024-03-01 or an age such as "6 months ago"`,
			ErrBadSince, since)
	case start.After(now):
		return 0, fmt.Errorf("%w %q: it is in the future", ErrBadSince, since)
	}
	return max(start.Unix(), 0), nil
}

func parseDate(text string, zone *time.Location) (time.Time, bool) {
	for _, layout := range []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2006-1-2 15:04", "2006-1-2 15:04:05", "2006-1-2 15:04:05 -0700",
		"2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339, time.RFC1123Z, "Mon Jan 2 15:04:05 2006 -0700",
		"Jan 2 2006", "Jan 2, 2006", "2 Jan 2006", "January 2 2006", "January 2, 2006", "2 January 2006",
	} {
		if date, err := time.ParseInLocation(layout, text, zone); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}

// parseAge reads "yesterday", "last week", "2.weeks", "1 year 6 months ago" and the like.
func parseAge(text string, now time.Time) (time.Time, bool) {
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(text), ".", " "))
	if slices.Equal(words, []string{"yesterday"}) {
		return now.AddDate(0, 0, -1), true
	}
	if n := len(words); n > 0 && words[n-1] == "ago" {
		words = words[:n-1]
	}
	if len(words) == 0 || len(words)%2 != 0 {
		return now, false
	}
	for pair := range slices.Chunk(words, 2) {
		count, err := strconv.ParseUint(pair[0], 10, 20) // small enough for no unit to overflow
		if pair[0] == "last" {
			count = 1
		} else if err != nil {
			return now, false
		}
		switch n := -int(count); strings.TrimSuffix(pair[1], "s") {
		case "second":
			now = now.Add(time.Duration(n) * time.Second)
		case "minute":
			now = now.Add(time.Duration(n) * time.Minute)
		case "hour":
			now = now.Add(time.Duration(n) * time.Hour)
		case "day":
			now = now.AddDate(0, 0, n)
		case "week":
			now = now.AddDate(0, 0, 7*n)
		case "month":
			now = now.AddDate(0, n, 0)
		case "year":
			now = now.AddDate(n, 0, 0)
		default:
			return now, false
		}
	}
	return now, true
}

// A logCache keeps git's output for one history. Its file is a header, the time
// that the log goes back to, the output and a CRC-32 of all three. Any trouble
// with it is only a miss.
type logCache struct {
	file string
	key  string // identifies the history
}

func (c logCache) header() string { return "finecomb log cache 2\n" + c.key + "\n" }

// load returns a log that goes back to start or further, so that an age, which
// names a later time at each call, still hits.
func (c logCache) load(start int64) (out string, ok bool) {
	rest, ok := strings.CutPrefix(string(readCache(c.file)), c.header())
	seconds, out, _ := strings.Cut(rest, "\n")
	reach, err := strconv.ParseInt(seconds, 10, 64)
	return out, ok && err == nil && reach <= start
}

func (c logCache) save(start int64, out string) {
	writeCache(c.file, fmt.Appendf(nil, "%s%d\n%s", c.header(), start, out))
}
