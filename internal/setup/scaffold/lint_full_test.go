//go:build full

package scaffold_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/testing/tools"
)

func TestWorkflowsPassTheLinters(t *testing.T) {
	sets := [][]scaffold.Loop{nil}
	for _, on := range awkward {
		sets = append(sets, []scaffold.Loop{loopOn(t, on)})
	}
	for _, template := range scaffold.Templates() {
		data, err := os.ReadFile("../../../examples/" + template.Name + ".yml")
		def, parseErr := spec.Parse(template.Name, data)
		if err != nil || parseErr != nil {
			t.Fatal(err, parseErr)
		}
		sets = append(sets, []scaffold.Loop{{Definition: def}})
	}
	actions := []scaffold.Action{scaffold.Unpublished, {Repository: "me/looptick", Ref: strings.Repeat("a1", 20), Host: true}}

	dir := t.TempDir()
	var files []string
	for _, loops := range sets {
		for _, action := range actions {
			text, err := scaffold.NewWorkflow(action, scaffold.Runner{}, loops, "main")
			files = append(files, filepath.Join(dir, fmt.Sprintf("%d.yml", len(files))))
			if writeErr := os.WriteFile(files[len(files)-1], []byte(text), 0o644); err != nil || writeErr != nil {
				t.Fatal(err, writeErr)
			}
		}
	}
	for _, c := range surveys {
		_, text := surveyed(t, c.files)
		files = append(files, filepath.Join(dir, fmt.Sprintf("%d.yml", len(files))))
		if err := os.WriteFile(files[len(files)-1], []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for linter, flags := range map[string][]string{"actionlint": nil, "zizmor": {"--offline", "--quiet", "--strict-collection", "--format", "plain"}} {
		cmd := exec.CommandContext(t.Context(), filepath.Join(tools.Dir(t), "linters/bin", linter), append(flags, files...)...)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", linter, err, out)
		}
	}
}
