package lens

import (
	"regexp"
	"sync"

	"github.com/finecomb/finecomb/state/internal/filekind"
)

// A Sign reports whether a changed line of a file looks like a specialist's subject.
// It goes by words alone: a wrong guess costs one agent, and the generalists read every line anyway.
type Sign func(path, line string) bool

func inUIFile(path, _ string) bool { return filekind.IsUI(path) }

var (
	storedState = words(`(?i:\b(insert into|update \w+ set|delete from|(create|alter) table|localStorage)\b|` +
		`migrat|persist|checkpoint|watermark|transaction|\.(save|upsert|commit|rollback)\(|writefile)`)
	concurrency = words(`(?i:mutex|semaphore|pthread_|\batomic|rwlock|\.r?(un)?lock\(|waitgroup|errgroup)|` +
		`\bgo func\b|\bchan\b|\bsynchronized\b|Promise\.(all|race|any)|asyncio\.|threading\.|\bspawn\(|\bThread\b`)
	security = words(`(?i:passw|secret|credential|authori[sz]|authenticat|permission|crypt|\bjwt|cookie|csrf|\bcors|` +
		`certific|\b(ssl|tls)|sanitiz|unescape|innerHTML|deserial|exec\.Command|subprocess|\beval\()`)
)

// words returns the Sign of a regular expression, which is compiled on first use.
func words(pattern string) Sign {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(_, line string) bool { return compiled().MatchString(line) }
}
