package ghapi

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestRedirectedIssue(t *testing.T) {
	for _, tt := range []struct {
		name, answer string
		onEdit       int
		want         error
	}{
		{"the issue was transferred", `{"number": 40, "state": "open"}`, http.StatusMovedPermanently, ErrNotFound},
		{"the repository was renamed", `{"number": 7, "state": "open"}`, http.StatusTemporaryRedirect, nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			mux := http.NewServeMux()
			mux.Handle("GET /repos/acme/app/issues/7", http.RedirectHandler("/elsewhere", http.StatusMovedPermanently))
			mux.Handle("PATCH /repos/acme/app/issues/7", http.RedirectHandler("/elsewhere", tt.onEdit))
			mux.HandleFunc("/elsewhere", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, tt.answer) })
			server := httptest.NewServer(mux)
			defer server.Close()
			client, err := New(server.URL, "made-up", "acme/app")
			if err != nil {
				t.Fatal(err)
			}
			if issue, err := client.Issue(t.Context(), 7); !errors.Is(err, tt.want) || issue.Open != (tt.want == nil) {
				t.Errorf("read %+v, %v", issue, err)
			}
			if err := client.EditIssue(t.Context(), 7, Text{}, Reopened); !errors.Is(err, tt.want) {
				t.Errorf("the edit gave %v", err)
			}
		})
	}
}
