package server_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// listed returns the tools as they go over the wire.
func listed(t *testing.T, role op.Role) []gjson.Result {
	return exchange(t, server.Options{Role: role}, request(1, "tools/list", `{}`))[1].Get("result.tools").Array()
}

func namesWhere(list []gjson.Result, flag string) string {
	var names []string
	for _, tool := range list {
		if flag == "" || tool.Get(flag).Bool() {
			names = append(names, tool.Get("name").Str)
		}
	}
	return strings.Join(slices.Sorted(slices.Values(names)), " ")
}

const readOnly = "block_order check coverage defect_classes drift hypotheses inventory list_findings plan_blocks seams status task_gate"

func TestEachRoleListsItsTools(t *testing.T) {
	for role, want := range map[op.Role]string{
		op.RoleObserver:  readOnly,
		op.RolePlan:      "briefing inventory read_source seams search_source submit_report write_manifest",
		op.RoleHunter:    "answer_hypotheses briefing inventory read_source report_findings search_source set_finding submit_report",
		op.RoleReviewer:  "briefing inventory read_source report_findings search_source set_finding submit_report",
		op.RoleVerify:    "answer_hypotheses briefing inventory judge_findings prove_finding read_source report_findings run_checks search_source submit_report",
		op.RoleFix:       "briefing inventory prove_fix read_source report_findings restamp run_checks search_source set_finding submit_report",
		op.RoleFixReview: "briefing inventory judge_findings prove_fix read_source report_findings run_checks search_source submit_report",
		op.RoleLead: "abandon advance block_order check coupling coverage decide defect_classes define_blocks drift end_round export finish_change hypotheses import_draft inventory " +
			"list_findings open_change plan_blocks post_review prompt_for_role prove_fix require_reviews restamp run_checks seams set_finding set_status setup start_loop status store_review sync task_gate triage write_journal write_manifest",
	} {
		if got := namesWhere(listed(t, role), ""); got != want {
			t.Errorf("%s lists %s; want %s", role, got, want)
		}
	}
}

func TestAnnotations(t *testing.T) {
	all := listed(t, "")
	for flag, want := range map[string]string{
		"annotations.readOnlyHint":                readOnly,
		"annotations.destructiveHint":             "decide define_blocks import_draft post_review prove_finding prove_fix run_checks",
		"annotations.openWorldHint":               "end_round open_change post_review prove_finding prove_fix run_checks start_loop",
		"_meta.anthropic/requiresUserInteraction": "decide post_review prove_finding prove_fix run_checks",
	} {
		if got := namesWhere(all, flag); got != want {
			t.Errorf("%s is set on %q; want %q", flag, got, want)
		}
	}
	for _, tool := range all {
		// A host takes an absent hint for the worst.
		if hints := tool.Get("annotations").Map(); len(hints) != 4 || tool.Get("title").Str == "" {
			t.Errorf("%s lacks a hint or a title", tool.Get("name"))
		}
	}
}

func TestOnlyAWorkersProgramsAreApprovedBeforehand(t *testing.T) {
	for _, role := range []op.Role{"", op.RoleLead} {
		if _, err := server.New(server.Options{Role: role, AllowExec: true, ExecApproved: true}); err == nil {
			t.Errorf("the role %q is served without asking", role)
		}
	}
}

func TestToolListsStaySmall(t *testing.T) {
	for _, role := range append(tools.Roles(), "") {
		size, limit := 0, 35000
		if op.Known(role) {
			limit = 9000
		}
		for _, tool := range listed(t, role) {
			size += len(tool.Get("{name,description,inputSchema}").Raw)
		}
		if t.Logf("%q: %d bytes", role, size); size > limit {
			t.Errorf("%q: %d bytes; the limit is %d", role, size, limit)
		}
	}
}

func TestSchemasArePortable(t *testing.T) {
	seen := map[string]bool{}
	for _, tool := range listed(t, "") {
		name, input := tool.Get("name").Str, tool.Get("inputSchema")
		if seen[name] {
			t.Errorf("%s is declared twice", name)
		}
		seen[name] = true
		compile([]byte(input.Raw))
		checkPortable(t, name, input, true)
		if output := tool.Get("outputSchema"); output.Exists() {
			checkPortable(t, name+" result", output, false)
		} else if name != "briefing" && name != "read_source" {
			t.Errorf("%s has no output schema", name)
		}
		if input.Get("properties.repo").Exists() == input.Get(`required.#(=="assignment")`).Exists() {
			t.Errorf("%s must either list repo or require an assignment", name)
		}
	}
}

func checkPortable(t *testing.T, path string, schema gjson.Result, input bool) {
	for key := range schema.Map() {
		if !slices.Contains([]string{"type", "description", "items", "properties", "required"}, key) && (key != "enum" || !input) {
			t.Errorf("%s uses %s", path, key)
		}
	}
	switch kind := schema.Get("type"); {
	case kind.Type != gjson.String:
		t.Errorf("%s has the type %s", path, kind.Raw)
	case kind.Str == "array":
		checkPortable(t, path+"[]", schema.Get("items"), input)
	}
	for name, member := range schema.Get("properties").Map() {
		if input && member.Get("description").Str == "" {
			t.Errorf("%s.%s is not described", path, name)
		}
		checkPortable(t, path+"."+name, member, input)
	}
}

// The agent checks each result against its schema.
func TestEveryToolAnswersUnderItsSchema(t *testing.T) {
	repo := newRepo(t)
	a := connect(t, in(repo))
	a.do(op.Status{})
	a.do(op.Setup{})
	if plan := a.do(op.PlanBlocks{}); plan.Get("blocks.#").Int() != 1 {
		t.Errorf("plan_blocks: %s", plan)
	}
	a.prepare("H1")
	a.do(op.PromptForRole{Role: op.RoleHunter, Block: "H1", Preview: true})
	_, finding := a.hunt("H1")

	a.do(op.Abandon{Assignment: a.assign(op.RoleVerify, "H1"), Reason: "It ran out of turns."})
	id := a.assign(op.RoleVerify, "H1")
	a.do(op.SearchSource{Assignment: id, Pattern: "^20$"})
	a.do(op.JudgeFindings{Assignment: id, Verdicts: []op.Judgement{{ID: finding, Verdict: op.RulingConfirmed, Evidence: "Ran it."}}})
	for _, req := range []op.Request{
		op.Status{}, op.Check{}, op.Sync{}, op.Inventory{}, op.Coverage{}, op.Coverage{Block: "H1"},
		op.ListFindings{Full: true}, op.Hypotheses{Block: "H1"}, op.DefectClasses{}, op.Restamp{Backfill: true},
		op.SetFinding{IDs: []string{finding}, Severity: op.Low},
		op.WriteJournal{Block: "H1", Text: "Hunted."},
		op.Decide{Block: "H1", Text: "Go on."},
		op.SetStatus{Block: "H1", Status: op.Blocked, Note: "Waiting."},
	} {
		a.do(req)
	}
}

func TestRolesAreEnforced(t *testing.T) {
	repo := newRepo(t)
	lead := connect(t, server.Options{Repos: []string{repo}, Role: op.RoleLead})
	hunter := connect(t, server.Options{Repos: []string{repo}, Role: op.RoleHunter})
	observer := connect(t, server.Options{Repos: []string{repo}, Role: op.RoleObserver})

	observer.refusal("setup", `{}`, op.CodeRoleForbidden, "observer", "setup")
	lead.refusal("briefing", `{"assignment":"a"}`, op.CodeRoleForbidden)
	hunter.refusal("judge_findings", `{}`, op.CodeRoleForbidden)
	fix := hunter.refusal("set_finding", `{"ids":["H1-001"]}`, op.CodeArgumentMissing, "assignment").Get("fix")
	if fix.Get("needs").Raw != `["assignment"]` || fix.Get("actor").Str != "worker" {
		t.Errorf("fix = %s", fix)
	}

	lead.prepare("H1")
	id := lead.assign(op.RoleHunter, "H1")
	hunter.do(op.Inventory{Assignment: id})
	lead.do(op.Abandon{Assignment: id, Reason: "Not needed."})
}

func TestArgumentRefusalKeepsWhatWasGood(t *testing.T) {
	a := connect(t, in(newRepo(t)))
	text, _ := a.send("set_status", fmt.Sprintf(`{"blok":"H1","status":"done","reports":"a.md","note":%q,"repo":"x"}`, strings.Repeat("n", 500)))
	want := `[["argument/missing","argument/invalid","argument/unknown"],` +
		`"set_status",{"reports":["a.md"],"repo":"x"},["block","status","note"]]`
	if got := gjson.Get(text, `[refusals.#.code,refusals.0.fix.tool,refusals.0.fix.arguments,refusals.0.fix.needs]`).Raw; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestListInsideAString(t *testing.T) {
	repo := newRepo(t)
	commit(t, repo, "other.txt", "20\n")
	a := connect(t, in(repo))
	a.prepare("H1")
	search := fmt.Sprintf(`{"assignment":%q,"pattern":"^20$","paths":`, a.assign(op.RoleHunter, "H1"))

	if got := a.call("search_source", search+`"[\"calc.txt\"]"}`).Get("matches.#.file").Raw; got != `["calc.txt"]` {
		t.Errorf("matches in %s", got)
	}
	a.refusal("search_source", search+`"[\"calc.txt\""}`, op.CodeArgumentInvalid, "paths", "list")
}

func TestNumberAsStringOrFloat(t *testing.T) {
	a := connect(t, in(newRepo(t)))
	a.prepare("H1")
	id := a.assign(op.RoleHunter, "H1")
	for line, ok := range map[string]bool{`"20"`: true, `20.0`: true, `20.5`: false, `"twenty"`: false} {
		got := a.call("report_findings", fmt.Sprintf(`{"assignment":%q,"findings":[
			{"file":"calc.txt","line":%s,"snippet":"20","severity":"low","claim":%[2]q,"scenario":%[2]q}]}`, id, line))
		if accepted := got.Get("accepted.0.line").Raw == "20"; accepted != ok ||
			!ok && !strings.Contains(got.Get("refused.0.message").Str, "findings[0].line") {
			t.Errorf("line %s: got %s", line, got)
		}
	}
	if got := a.do(op.ListFindings{}).Get("findings.#.line").Raw; got != "[20,20]" {
		t.Errorf("stored the lines %s", got)
	}
}

func TestCursorsLeadThroughALongResult(t *testing.T) {
	skipIfShort(t)
	const rows = 200
	repo := newRepo(t)
	commit(t, repo, "table.txt", numbered("<row> \"%d\" & \\\n", rows))
	opts := server.Options{Repos: []string{repo}, PageBytes: op.MinPageBytes, Version: strings.Repeat("v", 60)}
	a := connect(t, opts)
	a.prepare("H1")
	search := op.SearchSource{Assignment: a.assign(op.RoleHunter, "H1"), Pattern: "row"}

	var lines []int64
	var cursors []string
	for {
		// Each page comes from a new server, and exchange checks its size.
		params := fmt.Sprintf(`{"name":"search_source","arguments":%s}`, must(json.Marshal(search)))
		page := exchange(t, opts, request(1, "tools/call", params))[1].Get("result.structuredContent")
		if page.Get("total").Int() != rows {
			t.Fatalf("got %s", page)
		}
		for _, line := range page.Get("matches.#.line").Array() {
			lines = append(lines, line.Int())
		}
		if search.Cursor = page.Get("next_cursor").Str; search.Cursor == "" {
			break
		}
		cursors = append(cursors, search.Cursor)
	}
	if !slices.IsSorted(lines) || len(slices.Compact(lines)) != rows || len(cursors) == 0 {
		t.Fatalf("got the lines %v in %d pages", lines, len(cursors)+1)
	}

	search.Cursor = "2"
	if fix := a.refusal("search_source", search, op.CodeArgumentInvalid, "cursor").Get("fix"); fix.Get("arguments.cursor").Exists() {
		t.Errorf("the fix keeps the cursor: %s", fix)
	}
	search.Cursor, search.Pattern = cursors[0], "other"
	a.refusal("search_source", search, op.CodeArgumentInvalid, "cursor")
	search.Pattern = "row"
	commit(t, repo, "table.txt", "row\n")
	a.refusal("search_source", search, op.CodeArgumentInvalid, "cursor")
}

func TestPromptsAreForTheLead(t *testing.T) {
	const value = "owner/billing#42"
	for role, offered := range map[op.Role]bool{"": true, op.RoleLead: true, op.RoleObserver: false, op.RoleFix: false, op.RoleReviewer: false} {
		a := connect(t, server.Options{Role: role})
		for name, argument := range map[string]string{"audit": "focus", "review_change": "pr"} {
			got, err := a.GetPrompt(t.Context(), mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: name, Arguments: map[string]string{argument: value}}})
			if (err == nil) != offered || offered && !strings.Contains(mcp.GetTextFromContent(got.Messages[0].Content), value) {
				t.Errorf("%s for %q: got %+v, %v", name, role, got, err)
			}
		}
	}
}
