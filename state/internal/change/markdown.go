package change

import (
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/forge"
)

// This file makes untrusted Markdown safe to post. Code stays exactly as it was
// written. The words around it can add no HTML, heading, image, named link,
// mention or quick action.
//
// Unescaped code is safe only if every renderer takes it for code. So the words
// also lose all that could swallow a backtick, and each paragraph is one line,
// which rules out tables.

// gap is a zero-width space. It breaks markup where an escape would show.
const gap = "\u200b"

// maxTicks is the longest run of backticks that opens a span. Renderers disagree on very long ones.
const maxTicks = 16

var escapeWords = strings.NewReplacer(
	// Mentions, also by a character reference.
	"@", "@"+gap, "&#", "&"+gap+"#", "&commat", "&"+gap+"commat",
	// Links, their definitions, images and HTML.
	"](", "]"+gap+"(", "]:", "]"+gap+":", "![", "&#33;["+gap, "[[", "["+gap+"["+gap, "<", "&lt;",
	// What would open a span or mathematics, or keep a span from opening.
	"`", "&#96;", "$", "&#36;", `\`, `\\`,
)

var (
	backticks = pattern("`+")
	// fenceOpening finds words before the fence, the fence, and its tag.
	fenceOpening = pattern("^([^`]*?)(```+|~~~+)([^`]*)$")
	// blockOpening finds a start that would make a line more than a paragraph.
	blockOpening = pattern("^([-#>+*_=~/|:\\[]|```|\\d+[.)])")
	// trailingLink finds an address that a forge would extend over the code behind it.
	trailingLink = pattern(`(?i)(://|www\.|mailto:|xmpp:)\S*$`)
)

// languages are the tags that a fence keeps. Others make a forge draw a diagram, or offer a commit.
var languages = strings.Fields("bash c cpp cs csharp css diff go html java javascript js json jsx kotlin php py python " +
	"rb ruby rs rust scala sh shell sql swift text toml ts tsx typescript xml yaml yml")

// safeText returns a text as a part of one line.
func safeText(text string) string {
	rest := strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ").Replace(text)
	var out strings.Builder
	for {
		from, to := firstSpan(rest)
		words := safeWords(rest[:from])
		if from < to && trailingLink().MatchString(words) {
			words += " "
		}
		out.WriteString(words + rest[from:to])
		if from == to {
			return strings.Trim(out.String(), " ")
		}
		rest = rest[to:]
	}
}

// firstSpan returns where a line's first code span begins and ends, or twice the line's length.
func firstSpan(line string) (from, to int) {
	runs := backticks().FindAllStringIndex(line, -1)
	for i, open := range runs {
		length := open[1] - open[0]
		if length > maxTicks {
			continue
		}
		for _, end := range runs[i+1:] {
			if end[1]-end[0] == length {
				return open[0], end[1]
			}
		}
	}
	return len(line), len(line)
}

// safeWords escapes text that is not code, and turns each run of white space into one space.
func safeWords(words string) string {
	// The dots keep the space at both ends, which parts the words from their neighbours.
	line := inert.Line("." + words + ".")
	return escapeWords.Replace(line[1 : len(line)-1])
}

// safeBlocks returns a text as paragraphs and fenced blocks.
func safeBlocks(text string) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	var blocks, words []string
	endParagraph := func() {
		paragraph := safeText(strings.Join(words, " "))
		if blockOpening().MatchString(paragraph) {
			paragraph = gap + paragraph
		}
		if paragraph != "" {
			blocks = append(blocks, paragraph)
		}
		words = nil
	}
	for len(lines) > 0 {
		block, ok := fencedAt(lines)
		if !ok {
			words = append(words, lines[0])
			lines = lines[1:]
			continue
		}
		words = append(words, block.before)
		endParagraph()
		blocks = append(blocks, forge.Fence(block.tag, strings.Join(block.code, "\n")))
		lines = lines[len(block.code)+2:]
	}
	endParagraph()
	return strings.Join(blocks, "\n\n")
}

// A fenced is a block of code, with any words that stood on the line of its first fence.
type fenced struct {
	before string
	tag    string
	code   []string
}

// fencedAt returns the block that the first line opens, if it opens one and another line closes it.
func fencedAt(lines []string) (fenced, bool) {
	opening := fenceOpening().FindStringSubmatch(lines[0])
	if opening == nil {
		return fenced{}, false
	}
	block := fenced{before: opening[1]}
	fence := opening[2]
	tag := strings.TrimSpace(opening[3])
	indent := ""
	if strings.TrimSpace(block.before) == "" {
		indent = block.before
	} else if strings.ContainsAny(tag, " \t") {
		return fenced{}, false // a sentence that speaks of fences
	}
	if slices.Contains(languages, strings.ToLower(tag)) {
		block.tag = tag
	}
	for _, line := range lines[1:] {
		bare := strings.TrimSpace(line)
		if strings.HasPrefix(bare, fence) && strings.Trim(bare, fence[:1]) == "" {
			return block, true
		}
		block.code = append(block.code, strings.TrimPrefix(line, indent))
	}
	return fenced{}, false
}
