//go:build full

package manual_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/testing/manual"
	"github.com/looptick/looptick/internal/testing/tools"
)

func TestEveryWorkflowPassesActionlint(t *testing.T) {
	for name, before := range workflowBefore {
		cmd := exec.CommandContext(t.Context(), filepath.Join(tools.Dir(t), "linters/bin/actionlint"), "-")
		cmd.Stdin = strings.NewReader(before + manual.Text(t, name))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
	}
}
