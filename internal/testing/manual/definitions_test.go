package manual_test

import (
	"regexp"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/testing/manual"
)

// An example that shows only some keys gets the required ones that it lacks.
func TestEveryDefinitionIsValid(t *testing.T) {
	for _, example := range manual.Examples(t) {
		if _, isWorkflow := workflowBefore[example.Name]; isWorkflow || example.Language != "yaml" {
			continue
		}
		text := example.Text
		for key, value := range map[string]string{"goal": "Fix it.", "agent": "claude", "verify": "make test"} {
			if !regexp.MustCompile(`(?m)^` + key + `:`).MatchString(text) {
				text += key + ": " + value + "\n"
			}
		}
		if def, err := spec.Parse(example.Name, []byte(text)); err != nil || def.Missing() != nil || def.Contradiction() != nil {
			t.Errorf("%s: %v, missing %v, %v", example.Name, err, def.Missing(), def.Contradiction())
		}
	}
}
