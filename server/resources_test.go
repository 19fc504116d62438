package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

func (a agent) tryRead(uri string) (string, error) {
	result, err := a.ReadResource(a.t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: uri}})
	if err != nil {
		return "", err
	}
	content := result.Contents[0].(mcp.TextResourceContents)
	if content.URI != uri || content.MIMEType == "application/json" && !gjson.Valid(content.Text) {
		a.t.Errorf("%s: got %+v", uri, content)
	}
	return content.Text, nil
}

func (a agent) read(uri string) string {
	a.t.Helper()
	text, err := a.tryRead(uri)
	if err != nil {
		a.t.Fatalf("%s: %v", uri, err)
	}
	return text
}

func (a agent) resourceURIs() (uris []string) {
	for _, r := range must(a.ListResources(a.t.Context(), mcp.ListResourcesRequest{})).Resources {
		uris = append(uris, r.URI)
	}
	return uris
}

func TestViews(t *testing.T) {
	const block, escaped = "Б.1", "%D0%91.1"
	repo := newRepo(t)
	a := connect(t, in(repo))
	a.prepare(block)
	assignment, finding := a.hunt(block)
	a.do(op.WriteJournal{Block: block, Text: "The hunt went well."})

	for path, want := range map[string]string{
		"status?repo=" + repo:                   `"next":[{`,
		"blocks":                                `"reports":["hunter"]`,
		"blocks/" + escaped + "/manifest":       "feeds every invoice",
		"blocks/" + block + "/manifest?page=1":  "feeds every invoice",
		"blocks/" + escaped + "/reports/hunter": "Read the table.",
		"findings":                              "Wrong entry",
		"findings/" + finding:                   "Row 20 bills 20.",
		"coverage":                              `"lines_read":40`,
		"invariants":                            "holds its own number",
		"journal":                               "The hunt went well.",
		"assignments/" + assignment:             `"state":"submitted"`,
	} {
		if got := a.read("review://" + path); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q: %s", path, want, got)
		}
	}

	uris := a.resourceURIs()
	for _, uri := range uris {
		a.read(uri)
	}
	for path, want := range map[string]bool{"manifest": true, "reports/hunter": true, "reports/verify": false} {
		if slices.Contains(uris, "review://blocks/"+escaped+"/"+path) != want {
			t.Errorf("%s: listed is not %t in %v", path, want, uris)
		}
	}

	for _, tt := range []struct{ template, variable, prefix, want string }{
		{"blocks/{id}/manifest{?repo,page}", "id", "б", block},
		{"blocks/{id}/manifest{?repo,page}", "id", "x", ""},
		{"blocks/{id}/reports/{name}{?repo,page}", "name", "", "hunter"},
		{"findings/{id}{?repo,page}", "id", "", finding},
		{"assignments/{id}{?repo,page}", "id", "", assignment},
		{"status{?repo,page}", "repo", "", repo},
		{"status{?repo,page}", "id", "", ""},
		{"guide/{topic}{?page}", "topic", "lea", "lead"},
	} {
		got := must(a.Complete(t.Context(), mcp.CompleteRequest{Params: mcp.CompleteParams{
			Ref:      mcp.ResourceReference{Type: "ref/resource", URI: "review://" + tt.template},
			Argument: mcp.CompleteArgument{Name: tt.variable, Value: tt.prefix},
		}}))
		if values := strings.Join(got.Completion.Values, ","); values != tt.want {
			t.Errorf("%+v: got %q", tt, values)
		}
	}
}

func TestBadURIsSayWhy(t *testing.T) {
	a := connect(t, in(newRepo(t)))
	a.prepare("H1")
	for path, want := range map[string]string{
		"nope":                     "blocks/{id}/manifest",
		"status?page=0":            "page must be",
		"status?page=2":            "ends with page 1",
		"guide/lead?page=99":       "no page 99",
		"status?full=1":            `unknown parameter "full"`,
		"status?repo=elsewhere":    op.CodeRepoForbidden,
		"blocks/H2/manifest":       "H2",
		"blocks/H1/reports/..%2Fx": "../x",
		"findings/H1-009":          "H1-009",
		"guide/nope":               "the topics are",
	} {
		if _, err := a.tryRead("review://" + path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want it to say %q", path, err, want)
		}
	}
}

func TestLongResourcesComeInPages(t *testing.T) {
	skipIfShort(t)
	const n = 150
	opts := server.Options{Repos: []string{newRepo(t)}, PageBytes: op.MinPageBytes, Version: strings.Repeat("v", 60)}
	a := connect(t, opts)
	rules := numbered("Rule %d: <a> & \"б\" must hold.\n", n)
	a.do(op.Setup{Invariants: rules})
	var blocks []op.BlockDefinition
	for i := range n {
		blocks = append(blocks, op.BlockDefinition{ID: fmt.Sprint("B", i), Title: `<"Live">`, Goal: "Defects"})
	}
	a.do(op.DefineBlocks{Blocks: blocks})
	for _, b := range blocks[:40] {
		a.do(manifest(b.ID))
	}
	read := func(uri string) string { // exchange checks the size
		return exchange(t, opts, request(1, "resources/read", fmt.Sprintf(`{"uri":%q}`, uri)))[1].Get("result.contents.0.text").Str
	}

	ids := map[string]bool{}
	for uri := "review://blocks"; uri != ""; {
		page := gjson.Parse(read(uri))
		for _, id := range page.Get("blocks.#.id").Array() {
			ids[id.Str] = true
		}
		uri = page.Get("next_page").Str
	}
	if len(ids) != n {
		t.Errorf("got %d blocks; want %d", len(ids), n)
	}

	var text strings.Builder
	for uri := "review://invariants"; uri != ""; {
		page, footer, _ := strings.Cut(read(uri), "\n[Page ")
		text.WriteString(page)
		_, uri, _ = strings.Cut(strings.TrimSuffix(footer, "]\n"), "Continue with ")
	}
	if !strings.Contains(text.String(), rules) {
		t.Errorf("the pages do not add up: %s", &text)
	}

	first := exchange(t, opts, request(1, "resources/list", `{}`))[1].Get("result")
	if uris := a.resourceURIs(); !first.Get("nextCursor").Exists() || strings.Count(strings.Join(uris, ""), "/manifest") != 40 {
		t.Errorf("listed %v, starting with %s", uris, first)
	}
}

func TestWorkersReadOnlyTheGuides(t *testing.T) {
	a := connect(t, server.Options{Repos: []string{newRepo(t)}, Role: op.RoleVerify})
	if _, err := a.tryRead("review://findings"); err == nil || !strings.Contains(err.Error(), op.CodeRoleForbidden) {
		t.Errorf("got %v; want %s", err, op.CodeRoleForbidden)
	}
	uris := a.resourceURIs()
	templates := must(a.ListResourceTemplates(t.Context(), mcp.ListResourceTemplatesRequest{})).ResourceTemplates
	if len(uris) == 0 || len(templates) != 1 {
		t.Fatalf("listed %v and %d templates", uris, len(templates))
	}
	for _, uri := range uris {
		if !strings.HasPrefix(uri, "review://guide/") || a.read(uri) == "" {
			t.Errorf("listed %s", uri)
		}
	}
}

func TestSubscribersHearOfWrites(t *testing.T) {
	const journal, listChanged = "review://journal", mcp.MethodNotificationResourcesListChanged
	for _, version := range generations {
		repo := newRepo(t)
		uris := []string{journal, "review://invariants", "review://status?repo=" + newWorktree(t, repo)}
		connect(t, in(repo)).prepare("H1")
		a := connect(t, in(repo), client.WithProtocolVersion(version))
		heard := make(chan mcp.JSONRPCNotification, 100)
		a.OnNotification(func(n mcp.JSONRPCNotification) { heard <- n })

		modern := mcp.IsModernProtocol(version)
		if modern {
			t.Cleanup(must(a.ListenAsync(t.Context(), mcp.SubscriptionFilter{ResourceSubscriptions: uris, ResourcesListChanged: true}, nil)))
			<-heard // the acknowledgement
		} else {
			for _, uri := range uris {
				//nolint:staticcheck // Clients of the older revisions subscribe this way.
				if err := a.Subscribe(t.Context(), mcp.SubscribeRequest{Params: mcp.SubscribeParams{URI: uri}}); err != nil {
					t.Fatal(err)
				}
			}
		}

		a.do(op.WriteJournal{Block: "H1", Text: "Begun."})
		a.do(op.DefineBlocks{Blocks: []op.BlockDefinition{{ID: "H2", Title: "Live", Goal: "Defects"}}})
		if !strings.Contains(a.read(journal), "Begun.") {
			t.Fatal("the journal was not written")
		}
		// Notifications keep their order, so an unwanted one would come between.
		updated, changed := <-heard, <-heard
		if updated.Params.AdditionalFields["uri"] != journal || changed.Method != listChanged {
			t.Errorf("%s: heard %+v, then %+v", version, updated, changed)
		}
		if _, tagged := updated.Params.Meta[mcp.MetaKeySubscriptionID]; tagged != modern {
			t.Errorf("%s: the notification's _meta is %v", version, updated.Params.Meta)
		}
	}
}
