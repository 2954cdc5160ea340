package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestATemplateThatBeginsGreenDoesNotStopAtAPass(t *testing.T) {
	d := parallel(t)
	d.write("go.mod", "module app\n")
	var all []struct {
		Name   string
		Config json.RawMessage
	}
	d.must(json.Unmarshal([]byte(d.serve(nil).call("templates", "").field("templates")), &all))
	var stopping []string
	for _, template := range all {
		if strings.Contains(string(template.Config), "verifier_pass") {
			stopping = append(stopping, template.Name)
		}
	}
	if got := strings.Join(stopping, " "); got != "verify-and-fix plan-execute triage" {
		t.Fatalf("a pass stops %s", got)
	}
}

func TestABadHintIsNamed(t *testing.T) {
	parallel(t).serve(nil).call("suggest", `"task": "Fix it.", "hints": {"max_iter": 0}`).refused("invalid_argument", "hints.max_iter")
}
