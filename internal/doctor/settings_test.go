package doctor

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/looptick/looptick/internal/github"
	"github.com/looptick/looptick/internal/view"
)

// These are answers of GitHub's that the test forge does not give.
func TestSettingFindings(t *testing.T) {
	const (
		unpaid    = `{"message": "Upgrade to GitHub Pro or make this repository public to enable this feature."}`
		protected = `{"protected": true, "protection": {"enabled": true}}`
	)
	for _, tt := range []struct {
		name, path  string
		status      int
		body, topic string
		level       view.Level
		text        string
	}{
		{"a private repository on the free plan", "/rules/", 403, unpaid, "branch looptick-state", view.OK, "no rule"},
		{"rules that may not be read", "/rules/", 403, `{"message": "Forbidden"}`, "branch looptick-state", view.Note, "not checked"},
		{"the state branch is never forced", "/branches/", 200, protected, "branch looptick-state", view.Note, "may refuse"},
		{"a result's branch is forced", "/branches/", 200, protected, "branch looptick/**", view.Problem, "would refuse"},
		{"no list of allowed actions", "/actions/permissions", 200, `{"enabled": true}`, "Actions", view.OK, "are on"},
		{"a list and pins", "/actions/permissions", 200, `{"enabled": true, "allowed_actions": "selected", "sha_pinning_required": true}`, "Actions", view.Note, "pinned"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				status, body := http.StatusOK, "null"
				if strings.HasPrefix(r.URL.Path, "/repos/acme/app"+tt.path) {
					status, body = tt.status, tt.body
				}
				w.WriteHeader(status)
				_, _ = io.WriteString(w, body)
			}))
			defer server.Close()
			client, err := github.New(server.URL, "made-up", "acme/app")
			if err != nil {
				t.Fatal(err)
			}
			found, err := Patient{Files: fstest.MapFS{}}.SettingFindings(t.Context(), client)
			if err != nil || !slices.ContainsFunc(found, func(f view.Finding) bool {
				return f.Topic == tt.topic && f.Level == tt.level && strings.Contains(f.Text, tt.text)
			}) {
				t.Errorf("got %+v, %v", found, err)
			}
		})
	}
}
