package ghapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestStartable(t *testing.T) {
	for file, want := range map[string]bool{
		"on: workflow_dispatch":                                                       true,
		"\uFEFFon: [push, workflow_dispatch]":                                         true,
		"on:\n  push:\n  workflow_dispatch:\njobs: {}\n":                              true,
		"on:\r\n  workflow_dispatch:\r\n  push:\r\n":                                  true,
		"on:\n- push\n- workflow_dispatch # by hand\n":                                true,
		`"on": {workflow_dispatch: {inputs: {a: {}}}}`:                                true,
		"x: &t [workflow_dispatch]\non: *t\n":                                         true,
		"on:\n  push: &b {branches: [a]}\n  pull_request: *b\n  workflow_dispatch:\n": true,
		"on: [unclosed":            true,
		"on: push":                 false,
		"on: [push, pull_request]": false,
		"on:\n  push:\n  # workflow_dispatch:\njobs: {}\n": false,
	} {
		if got := Startable([]byte(file)); got != want {
			t.Errorf("Startable(%q) = %v", file, got)
		}
	}
}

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
