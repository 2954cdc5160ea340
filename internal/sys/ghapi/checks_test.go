package ghapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestCountIssues(t *testing.T) {
	for _, tt := range []struct {
		query, added string
		incomplete   bool
	}{
		{query: "is:issue", added: " repo:acme/app"},
		{query: `is:issue label:"needs user:input"`, added: " repo:acme/app"},
		{query: "is:issue -org:other", added: " repo:acme/app"},
		{query: "is:issue org:acme"},
		{query: "is:issue (repo:acme/lib)"},
		{query: "is:pr org:acme", incomplete: true},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if got := r.URL.Query().Get("q"); got != tt.query+tt.added {
				t.Errorf("%q was sent as %q", tt.query, got)
			}
			_, _ = fmt.Fprintf(w, `{"total_count": 2, "incomplete_results": %v}`, tt.incomplete)
		}))
		t.Cleanup(server.Close)
		client, err := New(server.URL, "made-up", "acme/app")
		if err != nil {
			t.Fatal(err)
		}
		n, err := client.CountIssues(t.Context(), tt.query)
		if tt.incomplete && !strings.Contains(fmt.Sprint(err), "too low") || !tt.incomplete && (n != 2 || err != nil) {
			t.Errorf("%q: got %d, %v", tt.query, n, err)
		}
	}
}
