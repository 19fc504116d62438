package intake

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// A run is the parts of a SARIF run that its results refer to.
type run struct {
	*reader
	tool string
	// components are the driver and then the extensions.
	components []component
	artifacts  []gjson.Result
	bases      map[string]gjson.Result
	// directory is where the tool ran, with a final slash.
	directory string
}

type component struct {
	rules    []gjson.Result
	byID     map[string]gjson.Result
	messages map[string]gjson.Result
}

func (r *reader) sarifRun(v gjson.Result) *Error {
	tool := v.Get("tool")
	results := v.Get("results")
	run := &run{
		reader: r, tool: cmp.Or(tool.Get("driver.name").Str, "the tool"),
		artifacts: v.Get("artifacts").Array(), bases: v.Get("originalUriBaseIds").Map(),
		directory: strings.TrimSuffix(pathOf(v.Get("invocations.0.workingDirectory.uri").Str), "/") + "/",
	}
	failed := v.Get("invocations.#(executionSuccessful==false)").Exists()
	switch {
	case !results.IsArray():
		return r.fail(v, "this run of %s has no list of results, which in SARIF means that nothing was analysed", run.tool)
	case failed && !results.Get("0").Exists():
		return r.fail(v, "this run of %s failed, so its lack of results says nothing", run.tool)
	case failed:
		r.Incomplete = append(r.Incomplete, run.tool)
	}
	for _, c := range append([]gjson.Result{tool.Get("driver")}, tool.Get("extensions").Array()...) {
		rules := c.Get("rules").Array()
		byID := map[string]gjson.Result{}
		for _, rule := range rules {
			byID[rule.Get("id").Str] = rule
		}
		run.components = append(run.components, component{rules, byID, c.Get("globalMessageStrings").Map()})
	}
	return each(results, run.result)
}

func (r *run) result(v gjson.Result) *Error {
	kind := v.Get("kind").Str
	if slices.Contains([]string{"pass", "notApplicable", "informational"}, kind) || v.Get("baselineState").Str == "absent" || suppressed(v) {
		r.leaveOut()
		return nil
	}
	id, rule, of := r.rule(v)
	level := cmp.Or(rule.Get("defaultConfiguration.level").Str, "warning")
	if kind != "" && kind != "fail" {
		level = "none"
	}
	severity, err := r.severity(v, cmp.Or(v.Get("level").String(), level), map[string]op.Severity{
		"error": op.High, "warning": op.Medium, "note": op.Low, "none": op.Low,
	})
	if err != nil {
		return err
	}
	var exported Export
	if identity := v.Get("partialFingerprints.finetoothFinding/v1").Str; strings.Contains(identity, "/") {
		i := strings.LastIndexByte(identity, '/')
		exported = Export{identity[:i], identity[i+1:]}
		if own := op.Severity(v.Get("properties.severity").Str); op.Known(own) {
			severity = own
		}
	}
	place := v.Get("locations.0.physicalLocation")
	file, doubt := r.file(place.Get("artifactLocation"))
	if count := v.Get("locations.#").Int(); count > 1 {
		doubt = strings.TrimSpace(fmt.Sprintf("%s This is the first of its %d locations.", doubt, count))
	}
	return r.addResult(v, result{
		tool: r.tool, rule: id, about: rule.Get("shortDescription.text").Str, severity: severity,
		file: file, doubt: doubt, line: place.Get("region.startLine"),
		message: message(v.Get("message"), rule, of), exported: exported,
	})
}

// suppressed reports whether a result has suppressions, and none is in doubt.
func suppressed(result gjson.Result) bool {
	list := result.Get("suppressions").Array()
	return len(list) > 0 && !slices.ContainsFunc(list, func(s gjson.Result) bool { return cmp.Or(s.Get("status").Str, "accepted") != "accepted" })
}

// rule returns a result's rule id, the rule's description and its component.
func (r *run) rule(result gjson.Result) (id string, rule gjson.Result, of component) {
	id = cmp.Or(result.Get("ruleId").Str, result.Get("rule.id").Str)
	of = r.components[0]
	if extension, ok := element(r.components[1:], result.Get("rule.toolComponent.index")); ok {
		of = extension
	}
	rule, ok := of.byID[id]
	for _, key := range []string{"ruleIndex", "rule.index"} {
		if !ok {
			rule, ok = element(of.rules, result.Get(key))
		}
	}
	return cmp.Or(id, rule.Get("id").Str), rule, of
}

func element[T any](list []T, index gjson.Result) (none T, ok bool) {
	if i := index.Int(); index.Type == gjson.Number && i >= 0 && i < int64(len(list)) {
		return list[i], true
	}
	return none, false
}

// message returns a message's text, which may be a template of its rule.
func message(m, rule gjson.Result, of component) string {
	text := cmp.Or(m.Get("text").Str, m.Get("markdown").Str)
	if id := m.Get("id").Str; text == "" {
		text = cmp.Or(rule.Get("messageStrings").Map()[id].Get("text").Str, of.messages[id].Get("text").Str)
	}
	arguments := m.Get("arguments").Array()
	if len(arguments) == 0 {
		return text
	}
	pairs := []string{"{{", "{", "}}", "}"}
	for i, argument := range arguments {
		// No more of it than this can reach the finding.
		pairs = append(pairs, "{"+strconv.Itoa(i)+"}", inert.Clip(argument.String(), op.MaxClaim+op.MaxScenario))
	}
	return strings.NewReplacer(pairs...).Replace(inert.Clip(text, op.MaxClaim+op.MaxScenario))
}

// file returns the path of an artifact, and a sentence if that is a guess. A
// report made in another checkout has that one's root as its outermost base or
// its working directory; but so has one on a library outside any checkout.
func (r *run) file(location gjson.Result) (path, doubt string) {
	if artifact, ok := element(r.artifacts, location.Get("index")); ok && !location.Get("uri").Exists() {
		location = artifact.Get("location")
	}
	file := pathOf(location.Get("uri").Str)
	below := "" // the path from the outermost base
	// Each base is used once at most, unless they form a cycle.
	for range len(r.bases) {
		base := r.bases[location.Get("uriBaseId").Str]
		if file == "" || isAbsolute(file) || base.Get("uri").Str == "" {
			break
		}
		location = base
		below = file
		file = strings.TrimSuffix(pathOf(base.Get("uri").Str), "/") + "/" + file
	}
	if !isAbsolute(file) {
		return r.relative(file), r.doubtOfRelative(file, location.Get("uriBaseId").Str)
	}
	if inside := r.relative(file); !isAbsolute(inside) {
		return inside, ""
	}
	if rest, ok := strings.CutPrefix(file, r.directory); ok && r.directory != "/" {
		below = rest
	}
	if below == "" {
		return file, ""
	}
	return below, fmt.Sprintf("The report names %q, which is outside this checkout.", file)
}

// doubtOfRelative says why a relative path may not start at the checkout's root, if so.
func (r *run) doubtOfRelative(file, baseID string) string {
	switch here := r.relative(r.directory + file); {
	case file == "" || strings.Contains(strings.ToUpper(baseID), "SRCROOT"): // the customary name for the root
		return ""
	case baseID != "":
		return fmt.Sprintf("Its path starts at %q, which the report does not define.", baseID)
	case r.directory != "/" && !isAbsolute(here) && here != r.relative(file):
		return fmt.Sprintf("The tool ran in a subdirectory, so it may mean %q.", here)
	}
	return ""
}
