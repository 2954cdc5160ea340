package doctor

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/view"
)

func TestSigningInNeedsNoKey(t *testing.T) {
	const (
		top = "on: {issue_comment: {}, workflow_dispatch: {inputs: {loop: {type: string}}}, schedule: [{cron: '17 */6 * * *'}]}\n" +
			"permissions: {contents: write, pull-requests: write, issues: write, statuses: write, actions: write%s}\njobs: {a: %s}"
		step    = "{steps: [{uses: me/looptick@v1, with: {agent: %s, verify: make}, env: {%s: x}}]}"
		split   = "{uses: me/looptick/.github/workflows/split-oidc.yml@v1, with: {agent: claude, verify: make}, secrets: {variables: x}}"
		granted = ", id-token: write"
	)
	for _, tt := range []struct{ permission, job, problem string }{
		{granted, fmt.Sprintf(step, "claude", "ANTHROPIC_FEDERATION_RULE_ID"), ""},
		{granted, fmt.Sprintf(step, "codex", "OPENAI_IDENTITY_PROVIDER_ID"), ""},
		{granted, fmt.Sprintf(step, "codex", "ANTHROPIC_FEDERATION_RULE_ID"), "needs OPENAI_API_KEY"},
		{"", fmt.Sprintf(step, "claude", "ANTHROPIC_FEDERATION_RULE_ID"), "add `id-token: write`"},
		{"", fmt.Sprintf(step, "claude", "CLAUDE_CODE_USE_BEDROCK"), ""},
		{granted, split, ""},
		{"", split, "add `id-token: write`"},
	} {
		var problems string
		for _, f := range (Repository{Files: fstest.MapFS{scaffold.WorkflowFile: {Data: fmt.Appendf(nil, top, tt.permission, tt.job)}}}).FileFindings() {
			if f.Level == view.Problem {
				problems += f.Text
			}
		}
		if !strings.Contains(problems, tt.problem) || tt.problem == "" && problems != "" {
			t.Errorf("%+v: got %q", tt, problems)
		}
	}
}
