package doctor

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/ghapi"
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
			client, err := ghapi.New(server.URL, "made-up", "acme/app")
			if err != nil {
				t.Fatal(err)
			}
			found, err := Repository{Files: fstest.MapFS{}}.SettingFindings(t.Context(), client)
			if err != nil || !slices.ContainsFunc(found, func(f view.Finding) bool {
				return f.Topic == tt.topic && f.Level == tt.level && strings.Contains(f.Text, tt.text)
			}) {
				t.Errorf("got %+v, %v", found, err)
			}
		})
	}
}

func TestOnlyAWorkflowsOwnTokenNeedsLeaveToOpenPulls(t *testing.T) {
	const dispatch = "workflow_dispatch: {inputs: {loop: {type: string}}}"
	step := func(with string) string {
		return "on: {issue_comment: {}, " + dispatch + "}\njobs: {a: {steps: [{uses: me/looptick@v1, with: {" + with + "}}]}}"
	}
	const split = "on: issue_comment\njobs: {a: {uses: me/looptick/.github/workflows/split.yml@v1, secrets: "
	for workflow, want := range map[string]view.Level{
		"":                  view.Problem,
		step("attempts: 2"): view.Problem,
		step("github-token: '${{ github.token }}'"):                view.Problem,
		step("github-token: '${{secrets.GITHUB_TOKEN}}'"):          view.Problem,
		step("github-token: '${{ secrets.MY_GITHUB_TOKEN }}'"):     view.OK,
		step("github-token: '${{ steps.app.outputs.token }}'"):     view.OK,
		step("github-token: '${{ secrets.PAT || github.token }}'"): view.Note,
		split + "inherit}}": view.Problem,
		split + "{github-token: '${{ secrets.PAT }}'}}}":                       view.OK,
		"on: {" + dispatch + "}\njobs: {a: {steps: [{uses: me/looptick@v1}]}}": view.Note,
	} {
		var all findings
		all.pullsRefused(scaffold.Workflows(fstest.MapFS{scaffold.WorkflowFile: {Data: []byte(workflow)}}))
		if got := all.Findings[0]; got.Level != want {
			t.Errorf("got %+v, want %s, for\n%s", got, want, workflow)
		}
	}
}
