package scaffold_test

import (
	"testing"

	"github.com/looptick/looptick/internal/setup/scaffold"
)

func TestAWorkflowThatOnlyChecksRunsNoLoop(t *testing.T) {
	const text = "on: [pull_request, issue_comment]\njobs:\n  check:\n    steps: [{uses: acme/looptick@v1, with: {command: check, verify: make}}]\n"
	if scaffold.RunsLooptick([]byte(text)) {
		t.Error("it would be asked for a loop's triggers, permissions and keys")
	}
}
