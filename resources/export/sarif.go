package export

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// limits bound a log. It has no more rules than results, so they need none.
type limits struct {
	// results is the most that an upload may hold, and shown the most of those that become alerts.
	results, shown int
	// gzipped bounds an upload, and plain any file that finecomb writes.
	gzipped, plain int
}

var github = limits{results: 25_000, shown: 5_000, gzipped: 10_000_000, plain: 64_000_000}

// maxDescription is GitHub's limit on a rule's descriptions, in characters.
const maxDescription = 1024

var sarifLevels = map[op.Severity]string{op.Critical: "error", op.High: "error", op.Medium: "warning", op.Low: "note"}

func sarifLevel(f *op.DossierFinding) string { return cmp.Or(sarifLevels[f.Severity], "warning") }

// sarif renders the open and deferred findings, or as many as fit the limits.
func sarif(d op.Dossier, limit limits) (op.Document, error) {
	live := withStatus(d, op.Open, op.Deferred)
	for keep := min(len(live), limit.results); ; {
		var doc op.Document
		run := sarifRunOf(d, worst(live, keep))
		if keep < len(live) {
			run.Properties.Omitted = len(live) - keep
			note := fmt.Sprintf("Only the worst %d of %d findings fit GitHub's limits on a SARIF file.", keep, len(live))
			run.Invocations = []sarifInvocation{{true, []sarifNotification{{"warning", sarifText{note}}}}}
			doc.Notes = append(doc.Notes, note)
		}
		if keep > limit.shown {
			doc.Notes = append(doc.Notes, fmt.Sprintf("GitHub shows only the %d most severe of these %d results.", limit.shown, keep))
		}
		var err error
		doc.Data, err = indented(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
		if err != nil {
			return doc, err
		}
		load, err := limit.load(doc.Data)
		if err != nil || load <= 1 || keep == 0 {
			return doc, err
		}
		keep = int(0.95 * float64(keep) / load)
	}
}

// load returns the size of a log as a share of the size allowed.
func (l limits) load(data []byte) (float64, error) {
	var zipped bytes.Buffer
	var err error
	if len(data) > l.gzipped {
		// No uploader compresses worse than the fastest level.
		w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
		_, err = w.Write(data)
		err = errors.Join(err, w.Close())
	}
	return max(float64(zipped.Len())/float64(l.gzipped), float64(len(data))/float64(l.plain)), err
}

// worst returns the n findings that matter most, in their given order. An open
// finding matters more than an accepted risk of the same severity.
func worst(list []*op.DossierFinding, n int) []*op.DossierFinding {
	weight := map[op.FindingStatus]int{op.Open: 1}
	ranked := slices.SortedStableFunc(slices.Values(list), func(a, b *op.DossierFinding) int {
		return cmp.Or(worstFirst(a, b), weight[b.Status]-weight[a.Status])
	})
	dropped := map[*op.DossierFinding]bool{}
	for _, f := range ranked[n:] {
		dropped[f] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(f *op.DossierFinding) bool { return dropped[f] })
}

func sarifRunOf(d op.Dossier, list []*op.DossierFinding) sarifRun {
	instances := map[string][]*op.DossierFinding{}
	for _, f := range list {
		instances[ruleID(f)] = append(instances[ruleID(f)], f)
	}
	ids := slices.Sorted(maps.Keys(instances))

	driver := sarifDriver{Name: op.SARIFDriver, FullName: op.Producer, Version: d.Version, InformationURI: homeURL, Rules: []sarifRule{}}
	// A module's version is a semantic one after its v.
	if semantic, ok := strings.CutPrefix(d.Version, "v"); ok {
		driver.SemanticVersion = semantic
	}
	for _, id := range ids {
		driver.Rules = append(driver.Rules, sarifRuleOf(d, id, instances[id]))
	}
	run := sarifRun{Results: make([]sarifResult, len(list))}
	run.Tool.Driver = driver
	hashed := map[[3]string]bool{}
	for i, f := range list {
		run.Results[i] = sarifResultOf(d, f)
		// GitHub warns of any hash but its own. Two results that shared one would be one alert, which is worse.
		if alert := [3]string{ruleID(f), f.File, f.LineHash}; f.LineHash != "" && !hashed[alert] {
			run.Results[i].Fingerprints.GitHub = f.LineHash
			hashed[alert] = true
		}
		run.Results[i].RuleIndex, _ = slices.BinarySearch(ids, ruleID(f))
	}
	if d.Scope != nil {
		run.Properties.Coverage = "partial"
		run.Properties.Scope = d.Scope
	}
	return run
}

func sarifRuleOf(d op.Dossier, id string, instances []*op.DossierFinding) sarifRule {
	w := wordsOf(d.Lang)
	short := id
	full := w.class + id
	if instances[0].Root == "" {
		if i := slices.IndexFunc(d.Parts, func(b op.DossierBlock) bool { return b.ID == id }); i >= 0 {
			short += ": " + d.Parts[i].Title
		}
		full = w.ofBlock + short
	}
	// A class's guard is usually recorded on an instance that is fixed.
	var ids, guards []string
	if i := slices.IndexFunc(d.Classes, func(c op.DefectClass) bool { return c.Root == id }); i >= 0 {
		guards = slices.Clone(d.Classes[i].Guards)
	}
	for _, f := range instances {
		ids = append(ids, f.ID)
		guards = append(guards, f.Rule)
	}
	guards = distinct(guards)
	if len(guards) > 0 {
		full += ". " + w.guardedBy + strings.Join(guards, ", ")
	}
	rule := sarifRule{
		ID: id, ShortDescription: description(short), FullDescription: description(full),
		Help:    description(w.instances + strings.Join(ids, ", ")),
		HelpURI: homeURL + "/blob/main/docs/exports.md#sarif",
	}
	rule.DefaultConfiguration.Level = sarifLevel(slices.MinFunc(instances, worstFirst))
	rule.Properties.Tags = []string{op.SARIFDriver, "review"}
	return rule
}

func sarifResultOf(d op.Dossier, f *op.DossierFinding) sarifResult {
	w := wordsOf(d.Lang)
	res := sarifResult{
		RuleID: ruleID(f), Level: sarifLevel(f),
		Properties: sarifProperties{f.ID, f.Block, f.Severity, f.Confidence, f.Status, f.Report},
	}
	lead := cmp.Or(inert.Line(f.Claim), identity(d, f))
	if f.Status == op.Deferred {
		// GitHub ignores suppressions, so the message has to say it too.
		lead = w.acceptedRisk + lead
		res.Suppressions = []sarifSuppression{{"external", "accepted", inert.Inline(inert.Clip(f.DeferReason, maxParagraph))}}
	}
	res.Message = escaped(message(w, lead, f))
	res.Fingerprints.GitHub = identity(d, f)
	res.Fingerprints.Finetooth = identity(d, f)
	file, line := position(f)
	at := &res.Locations[0].Physical
	at.Artifact.URI = uri(file)
	at.Region.StartLine = line
	if f.Edit != nil {
		res.Fixes = []sarifFix{sarifFixOf(f)}
	}
	return res
}

// uri percent-encodes all of a path but its slashes and unreserved characters.
func uri(file string) string {
	return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(file))
}

// escaped keeps braces from being placeholders, and brackets from being links.
func escaped(text string) sarifText {
	var b strings.Builder
	backslashes := 0
	for _, r := range text {
		switch r {
		case '{', '}':
			b.WriteRune(r)
		case '[', ']':
			// Backslashes before it are doubled, or one would cancel its escape.
			b.WriteString(strings.Repeat(`\`, backslashes+1))
		}
		if backslashes++; r != '\\' {
			backslashes = 0
		}
		b.WriteRune(r)
	}
	return sarifText{b.String()}
}

// description cuts text before escaping it, so that no escape is cut in two.
func description(text string) sarifText {
	for room := maxDescription; ; room = room * 9 / 10 {
		if t := escaped(paragraph(inert.Clip(text, room))); utf8.RuneCountInString(t.Text) <= maxDescription {
			return t
		}
	}
}

// distinct returns the strings that are not empty, sorted and once each.
func distinct(list []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(list))), func(s string) bool { return s == "" })
}
