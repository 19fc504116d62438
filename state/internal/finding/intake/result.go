package intake

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/op"
)

// noFile is the file of a result that names none.
const noFile = "(no file)"

// colour matches the escapes with which some tools colour a message.
var colour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m`) })

// A result is what a tool reported, in whichever format.
type result struct {
	tool, rule, about string
	severity          op.Severity
	file              string
	line              gjson.Result
	message           string
	exported          Export
	// doubt is as in Item.
	doubt string
}

func (r *reader) addResult(at gjson.Result, res result) *Error {
	claim, rest := splitMessage(colour().ReplaceAllString(res.message, ""))
	if claim == "" {
		return r.fail(at, "item %d has no message", r.seen+1)
	}
	if id, _, ok := strings.Cut(claim, ": "); ok && res.tool == op.Producer && res.exported.ID == "" {
		res.exported.ID = strings.ReplaceAll(id, `\`, "")
	}
	row := new(ojson.Object)
	row.Set("severity", res.severity)
	row.Set("file", cmp.Or(res.file, noFile))
	// Formats made from protobuf write 0 for no line.
	if line, ok := finding.Integer(res.line); res.line.Type != gjson.Null && (!ok || line != 0) {
		row.Set("line", res.line)
	}
	row.Set("claim", claim)
	row.Set("scenario", res.scenario(rest))
	if rule := inert.Line(res.rule); rule != "" {
		row.Set("root", rule)
	}
	item := r.add(at, row)
	item.Exported = res.exported
	item.FromTool = true
	item.Doubt = res.doubt
	if res.doubt != "" {
		AddDoubt(item.Finding, res.doubt)
	}
	return nil
}

// creditPrefix begins the last paragraph of a result's scenario, and doubtPrefix a line after that.
const (
	creditPrefix = "Reported by "
	doubtPrefix  = "Its place is in doubt. "
)

// AddDoubt ends a result's scenario with a sentence on why its place may be
// wrong, so that its verifier learns of it.
func AddDoubt(f *finding.Finding, doubt string) {
	remark := "\n" + doubtPrefix + inert.Clip(doubt, op.MaxScenario/3)
	f.SetScenario(inert.Clip(f.Scenario, op.MaxScenario-utf8.RuneCountInString(remark)) + remark)
}

// SameReport reports whether two findings with one claim are also of one rule,
// and say the same beyond the claim. A scanner gives all the advisories of a
// package the same first line. Which tool said it does not count.
func SameReport(a, b *finding.Finding) bool {
	sameRule := a.Root == b.Root || a.Root == "" || b.Root == ""
	return sameRule && strings.EqualFold(details(a), details(b))
}

// details returns a scenario without what an import has added.
func details(f *finding.Finding) string {
	text := "\n\n" + f.Scenario
	if credit := strings.LastIndex(text, "\n\n"+creditPrefix); credit >= 0 {
		text = text[:credit]
	}
	text, _, _ = strings.Cut(text, "\n"+doubtPrefix)
	return inert.Line(text)
}

// splitMessage returns as much of a message's first line as a claim can hold,
// and the rest.
func splitMessage(message string) (claim, rest string) {
	first, rest, _ := strings.Cut(strings.TrimSpace(message), "\n")
	claim = inert.Line(first)
	rest = strings.TrimSpace(rest)
	if head, cut := strings.CutSuffix(inert.Clip(claim, op.MaxClaim), "…"); cut && head+"…" != claim {
		if i := strings.LastIndexByte(head, ' '); i > len(head)/2 {
			head = head[:i]
		}
		return head + "…", strings.TrimSpace("…" + strings.TrimSpace(claim[len(head):]) + "\n" + rest)
	}
	return claim, rest
}

// scenario is the rest of the message, and who reported it under which rule.
func (res result) scenario(rest string) string {
	credit := creditPrefix + cmp.Or(inert.Line(res.tool), "a tool")
	if res.rule != "" {
		credit += " under " + inert.Line(res.rule)
	}
	if about := inert.Line(res.about); about != "" && about != res.rule {
		credit += ": " + strings.TrimSuffix(about, ".")
	}
	return inert.Clip(strings.TrimSpace(rest+"\n\n"+credit+"."), op.MaxScenario)
}

// severity maps a format's level to ours, or refuses one that the format lacks.
func (r *reader) severity(at gjson.Result, level string, levels map[string]op.Severity) (op.Severity, *Error) {
	if severity, ok := levels[finding.Word(level)]; ok {
		return severity, nil
	}
	return "", r.fail(at, "item %d has the level %.40q, which its format does not define", r.seen+1, level)
}

// diagnostic reads one of reviewdog's. of is the rdjson result that holds it,
// if any, which gives the defaults.
func (r *reader) diagnostic(d, of gjson.Result) *Error {
	// Protobuf's JSON writes an enum by name or by number.
	severity, err := r.severity(d, cmp.Or(d.Get("severity").String(), of.Get("severity").String()), map[string]op.Severity{
		"error": op.High, "1": op.High, "warning": op.Medium, "2": op.Medium, "info": op.Low, "3": op.Low,
		"unknown_severity": op.Medium, "0": op.Medium, "": op.Medium,
	})
	if err != nil {
		return err
	}
	file := d.Get("location.path").Str
	if strings.HasPrefix(file, "file:") {
		file = pathOf(file)
	}
	return r.addResult(d, result{
		tool: cmp.Or(d.Get("source.name").Str, of.Get("source.name").Str), rule: d.Get("code.value").String(),
		severity: severity, file: r.relative(file), line: d.Get("location.range.start.line"), message: d.Get("message").Str,
	})
}

// qualityIssue reads an entry of a Code Quality report.
func (r *reader) qualityIssue(v gjson.Result) *Error {
	severity, err := r.severity(v, v.Get("severity").Str, map[string]op.Severity{
		"blocker": op.Critical, "critical": op.High, "major": op.Medium, "minor": op.Low, "info": op.Low,
	})
	if err != nil {
		return err
	}
	line := v.Get("location.lines.begin")
	if !line.Exists() {
		line = v.Get("location.positions.begin.line")
	}
	return r.addResult(v, result{
		tool: v.Get("engine_name").Str, rule: v.Get("check_name").Str, severity: severity,
		file: r.relative(v.Get("location.path").Str), line: line, message: v.Get("description").Str,
	})
}

// pathOf returns the path that a file URI or a relative one stands for.
func pathOf(uri string) string {
	for _, scheme := range []string{"file://localhost/", "file:///", "file://", "file:"} {
		if rest, ok := strings.CutPrefix(uri, scheme); ok {
			uri = "/" + strings.TrimPrefix(rest, "/")
			break
		}
	}
	// Some tools write a plain path, in which a percent sign is itself.
	if decoded, err := url.PathUnescape(uri); err == nil {
		uri = decoded
	}
	if hasDrive(strings.TrimPrefix(uri, "/")) {
		return strings.TrimPrefix(uri, "/")
	}
	return uri
}

func hasDrive(path string) bool {
	return len(path) > 2 && path[1] == ':' && (path[2] == '/' || path[2] == '\\')
}

func isAbsolute(path string) bool { return strings.HasPrefix(path, "/") || hasDrive(path) }
