package server_test

import (
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// The view itself is tested in a browser, in resources/report.
func TestTheViewMayOnlyDismiss(t *testing.T) {
	for _, role := range append(tools.Roles(), "") {
		list := listed(t, role)
		if role != "" && role != op.RoleLead {
			if marked := namesWhere(list, "_meta.ui.visibility.#"); marked != "" {
				t.Errorf("%s has no view, but marks %s", role, marked)
			}
			continue
		}
		for _, tool := range list {
			name := tool.Get("name").Str
			want := `{"visibility":["model"]}`
			switch name {
			case "finish_change":
				want = `{"resourceUri":"ui://finecomb/change","visibility":["model"]}`
			case "set_finding":
				want = `{"visibility":["model","app"]}`
			}
			if got := tool.Get("_meta.ui").Raw; got != want {
				t.Errorf("%q: %s is marked %s; want %s", role, name, got, want)
			}
		}
	}
}

func TestTheViewComesWholeAndOnlyToALead(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	commit(t, repo, "calc.txt", "changed\n")
	lead := connect(t, server.Options{Repos: []string{repo}, PageBytes: op.MinPageBytes})
	page := must(lead.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "ui://finecomb/change"}}))
	if text := string(must(op.Marshal(page))); !strings.Contains(text, `"text/html;profile=mcp-app"`) || !strings.Contains(text, `</html>`) {
		t.Errorf("the view is %.300s", text)
	}

	review := "ui://finecomb/change/" + lead.do(op.OpenChange{Head: "HEAD", Depth: op.DepthQuick}).Get("run").Str
	worker := connect(t, server.Options{Repos: []string{repo}, Role: op.RoleReviewer})
	for _, c := range []struct {
		reader    agent
		uri, want string
	}{
		{lead, review, "has no result"},
		{lead, review + "/diff", "there is no resource"},
		{lead, "ui://finecomb/change/r00000000", "no run"},
		{worker, review, "may read only the guides"},
	} {
		if _, err := c.reader.tryRead(c.uri); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v; want %q", c.uri, err, c.want)
		}
	}
}
