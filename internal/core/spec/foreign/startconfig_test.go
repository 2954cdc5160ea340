package foreign_test

import (
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/setup/scaffold"
)

func TestStartConfigProblems(t *testing.T) {
	const stop = `"stop": {"any": [{"type": "max_iter", "value": 3}]}, `
	only := func(condition string) string { return `"stop": {"any": [{` + condition + `}]}` }
	for keys, want := range map[string]string{
		`"stop": {"any": []}`:                                                   "needs a condition",
		`"stop": []`:                                                            "stop must be an object",
		only(`"type": "max_iters"`):                                             `type is "max_iters"`,
		only(`"type": "max_iter", "value": 0`):                                  "whole number above 0",
		only(`"type": "max_iter", "value": 1.5`):                                "whole number above 0",
		only(`"type": "max_iter", "value": 1e30`):                               "whole number above 0",
		only(`"type": "max_iter", "count": 3`):                                  "a value, not a count",
		only(`"type": "max_cost", "value": "NaN"`):                              "above 0",
		only(`"type": "max_time", "value": 30`):                                 `such as "30s"`,
		only(`"type": "max_time", "value": "0s"`):                               "above 0",
		only(`"type": "max_time", "value": "169h"`):                             "at most 7 days",
		only(`"type": "max_time", "value": "213504d"`):                          "at most 7 days",
		only(`"type": "verifier_pass", "count": 0`):                             "count above 0",
		only(`"type": "verifier_pass"`):                                         "there is no verifier",
		stop + `"verifier": {"type": "shell", "command": " "}`:                  "needs a command",
		stop + `"verifier": {"type": "shell", "command": "a", "pass_exit": []}`: "pass_exit needs",
		stop + `"verifier": {"type": "shell", "command": "a", "every": 0}`:      "every must be above 0",
		stop + `"verifier": {"type": "llm_judge"}`:                              "needs a prompt",
		stop + `"metadata": {"verifier_timeout_s": "5"}`:                        "verifier_timeout_s must be a number",
		stop + `"metadata": {"task": 5}`:                                        "task must be a text",
		stop + `"condense": {"every": -1}`:                                      "above 0",
		stop + `"cwd": "."} {`:                                                  "more text",
	} {
		if _, err := foreign.ParseStartConfig([]byte("{" + keys + "}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

func TestStartConfigAsADefinition(t *testing.T) {
	c, err := foreign.ParseStartConfig([]byte("\ufeff" + `{
		"stop": {"any": [{"type": "max_iter", "value": 9}, {"type": "max_iter", "value": "5"}, {"type": "max_time", "value": "5m"},
			{"type": "max_cost", "value": 2}, {"type": "verifier_pass", "count": 2}]},
		"verifier": {"type": "shell", "command": "make", "pass_exit": [0, 2], "every": 3}, "cwd": "./api/",
		"metadata": {"task": "Mend it.", "verifier_timeout_ms": 1500, "verifier_timeout_s": 9, "team": "core"}}`))
	if err != nil {
		t.Fatal(err)
	}
	def, unhonoured := c.Definition()
	def.Agent.Use = spec.Claude
	text := scaffold.Write(def)
	if _, err := spec.Parse("loop.yml", []byte(text)); err != nil {
		t.Fatal(err)
	}
	text += strings.Join(unhonoured, "\n")
	for _, want := range []string{"goal: Mend it.", "dir: api", "pass-exit: [0, 2]", "timeout: 1.5s", "attempts: 5, cost: 2", "time: 5m", "then: stop",
		"verifier.every: 3", "verifier_pass is 2", "metadata.team"} {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}
