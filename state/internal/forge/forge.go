// Package forge is what a change review needs of a service that hosts pull
// requests. It holds the interfaces and their types; each service has a
// package below it, which only package state imports.
//
// [Locate] turns what a user typed into an [Address], and a [Forge] connects to it.
// The [Client] that it returns reads that one pull request and publishes a review.
package forge

import (
	"context"
	"path"
	"strings"
	"time"
)

// A Forge is one kind of service.
type Forge interface {
	// Name is stored in an Address, to find the forge again.
	Name() string
	// Sites says which hosts are known to be its own.
	Sites() Sites
	// Connect finds the user's token for the address. It sends no request.
	Connect(ctx context.Context, at Address) (Client, error)
}

// A Client speaks of one pull request. A call that fails returns an [*Error],
// or the context's error.
type Client interface {
	Pull(ctx context.Context) (Pull, error)
	Feedback(ctx context.Context) (Feedback, error)
	// Viewer returns the token's user, spelled as a Note's Author, or "" for a token
	// that may not ask. Only what that user wrote counts as our own.
	Viewer(ctx context.Context) (string, error)

	// Publish makes a review visible, and returns its URL.
	//
	// A forge may need a request for each comment, one for the approval and one
	// for the body, and the process may die between any two. So Publish may be
	// called again with the same Marker, and must then send only what is missing;
	// a comment's Key tells it apart. The body, which holds the marker, goes last.
	Publish(ctx context.Context, review Review) (url string, err error)
	// Published returns the URL of the review whose body holds the marker, or ""
	// if no Publish has come to its end. author, unless empty, must have written it.
	Published(ctx context.Context, marker, author string) (url string, err error)
	// Unapprove takes back the approval that a Publish by author may have left, which never
	// came to its end. If there is none, that is no error.
	Unapprove(ctx context.Context, author string) error

	// Reply adds a note to the thread with that ID, visible at once. It must not send
	// again a request that may have arrived: the caller reads Feedback before each
	// attempt, and replies only if its note is missing.
	Reply(ctx context.Context, thread, body string) error
	// Resolve marks the thread with that ID as resolved. One that already is stays so,
	// and that is no error. A token without the right gets an Error of kind Refused.
	Resolve(ctx context.Context, thread string) error
}

// An Address names a pull request. Runs store it.
type Address struct {
	// Forge is a Forge's name. It is empty in old records, which are of the first forge.
	Forge string `json:"forge,omitzero"`
	Host  string `json:"host"`
	// Owner is all of the repository's path but its last part, so it may hold slashes.
	Owner  string `json:"owner"`
	Name   string `json:"name"`
	Number int    `json:"number"`
}

// Repository returns "owner/name".
func (a Address) Repository() string { return a.Owner + "/" + a.Name }

// In returns the address with another repository, given as "owner/name".
func (a Address) In(repository string) Address {
	a.Owner = path.Dir(repository)
	a.Name = path.Base(repository)
	return a
}

// A Pull is a pull request, or a merge request.
type Pull struct {
	Number int
	URL    string
	Title  string
	Body   string
	Author string
	// Open is false once it is closed or merged.
	Open   bool
	Draft  bool
	Merged bool
	// BaseRef is the target branch, and BaseSHA its commit, which may lag behind.
	BaseRef string
	BaseSHA string
	HeadRef string
	HeadSHA string
	// Repo is the repository's "owner/name" as it is now, whichever name it was asked by.
	Repo string
	// HeadRepo equals Repo unless the head is in a fork. Then it may be "".
	HeadRepo string
	// FetchRef is the ref of the target repository that holds the head, for forks too.
	FetchRef string
}

// Feedback is all that has been said on a pull request, oldest first.
type Feedback struct {
	// Reviews are those that were submitted, with or without a body. On a forge that
	// has no reviews, the body that Publish sent may be among the Comments instead.
	Reviews []Note
	Threads []Thread
	// Comments are the conversation on the whole.
	Comments []Note
}

// A Note is one thing that somebody wrote.
type Note struct {
	URL    string
	Author string
	// Body is the text as it was sent, with its hidden HTML comments.
	Body string
	At   time.Time
	// EditedByOther is set if the forge tells that someone other than Author changed Body.
	EditedByOther bool
}

// A Thread is a discussion of a place in the diff.
type Thread struct {
	// ID is what Reply and Resolve take. Only the forge reads it.
	ID   string
	Path string
	// Line is its last line. It is where it began if it is outdated, and 0 for the whole file.
	Line     int
	Resolved bool
	Outdated bool
	// Notes is never empty, and the first one's URL is the thread's.
	Notes []Note
}

// A Review is what is published.
type Review struct {
	// Commit is the head that was reviewed. Comments and an approval are pinned to it.
	Commit  string
	Approve bool
	// Body holds Marker, a hidden text that no other review has.
	Body     string
	Marker   string
	Comments []Comment
}

// A Comment is a remark on one or more lines of the diff.
type Comment struct {
	// Key is unique in its review, and the same in every attempt to publish it.
	// Nobody else can guess it, and it must not be posted as it is.
	Key string
	// Path is the file's name after the change, and OldPath before it.
	Path    string
	OldPath string
	// Start and End are the first and the last line, and are equal for one line.
	// Both are in one hunk of a diff with three lines of context, and on one side of it.
	Start, End Position
	// Body is Markdown, to be sent as it is. It may hold fenced code and hidden HTML
	// comments, and leaves none open. A forge may add paragraphs after it.
	Body string
	// Suggestion, unless nil, replaces the lines from Start to End, none of which is
	// Removed. The forge adds it after Body, with [Fence] and its own tag. It has no
	// final line break, and "" deletes the lines.
	Suggestion *string
}

// A Position is one line of a diff.
type Position struct {
	Kind LineKind
	// Old and New are its numbers in the file before and after the change. On the side
	// that does not have the line, the number is that of the next line there.
	Old, New int
}

// A LineKind says what the change did to a line.
type LineKind int

// The kinds of line.
const (
	Unchanged LineKind = iota
	Added
	Removed
)

// Fence returns code as a fenced block with that tag. The code is kept byte for
// byte: the fence is longer than any run of backticks in it.
func Fence(tag, code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	if code != "" {
		code += "\n"
	}
	return fence + tag + "\n" + code + fence
}
