package resources

import (
	"context"
	"strings"

	"github.com/finecomb/finecomb/resources/report"
	"github.com/finecomb/finecomb/resources/wire"
	"github.com/finecomb/finecomb/state"
)

// AppURI names the MCP App that shows a change review. It is the same document for
// every review, and reads its review from AppURI/RUN. Neither is meant for a model,
// so they are not listed, and come whole.
const AppURI = "ui://finecomb/change"

// AppType is the media type of an MCP App.
const AppType = "text/html;profile=mcp-app"

func (l *Library) readApp(ctx context.Context, uri string, roots state.Roots) (Content, error) {
	if uri == AppURI {
		page, err := report.App()
		return Content{MIMEType: AppType, Text: string(page)}, err
	}
	// Whoever may read a run may see its page.
	a, at, err := l.resolve(ctx, Scheme+"runs"+strings.TrimPrefix(uri, AppURI), roots)
	if err != nil {
		return Content{}, err
	}
	if a.view.path != "runs/{id}" {
		return Content{}, notFound("there is no resource %q", uri)
	}
	review, err := at.ChangeReport(ctx, a.vars["id"])
	if err != nil {
		return Content{}, wire.Bind(wire.Refused(err), at.Name)
	}
	body, err := report.AppBody(review, state.Version(), at.Name)
	return Content{MIMEType: "text/html", Text: string(body)}, err
}

func isApp(uri string) bool { return uri == AppURI || strings.HasPrefix(uri, AppURI+"/") }
