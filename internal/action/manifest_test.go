package action

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/looptick/looptick/internal/view"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// captured returns what the pattern's group matches in text, sorted and once each.
func captured(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func TestManifestDeclaresWhatTheCodeReadsAndWrites(t *testing.T) {
	var manifest struct{ Inputs, Outputs map[string]struct{} }
	if err := yaml.Unmarshal([]byte(read(t, "../../action.yml")), &manifest); err != nil {
		t.Fatal(err)
	}
	inputs := captured(`GetInput\("(.+?)"\)`, read(t, "settings.go"))
	if declared := slices.Sorted(maps.Keys(manifest.Inputs)); !slices.Equal(declared, inputs) {
		t.Errorf("action.yml has the inputs %q, and the code reads %q", declared, inputs)
	}
	written := captured(`(?m)^(.+)<<`, outputs(view.Summary{}, 0, "", handover{}))
	if declared := slices.Sorted(maps.Keys(manifest.Outputs)); !slices.Equal(declared, written) {
		t.Errorf("action.yml has the outputs %q, and the code writes %q", declared, written)
	}
}
