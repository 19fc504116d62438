package gitlab

import (
	"io"
	"net/http"
	"strings"
	"testing"

	gl "gitlab.com/gitlab-org/api/client-go/v3"
)

func TestAReplyIsToldAsPlainText(t *testing.T) {
	if testing.Short() {
		t.Skip("the other tests meet the common shape")
	}
	for body, want := range map[string]string{
		`{"message": "403 Forbidden"}`:                                                "403 Forbidden",
		`{"message": {"line_code": ["is blank", "is invalid"]}}`:                      "line_code is blank; line_code is invalid",
		`{"message": ["One", "Two"]}`:                                                 "One; Two",
		`{"error": "insufficient_scope", "error_description": "No.", "scope": "api"}`: "insufficient_scope; No.",
		`{"reason": "Closed"}`:                                                        "reason Closed",
		`{"message": null}`:                                                           "",
		"Retry later":                                                                 "Retry later",
	} {
		err := gl.CheckResponse(&http.Response{StatusCode: http.StatusBadRequest, Body: io.NopCloser(strings.NewReader(body))})
		if got := detailOf(err); got != want {
			t.Errorf("%s is told as %q; want %q", body, got, want)
		}
	}
}
