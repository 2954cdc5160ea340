package mcp_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestTemplatesAndSuggestionsCanBeStarted(t *testing.T) {
	d := parallel(t)
	h := d.serve(nil)
	for _, verifier := range []string{`"type":"llm_judge"`, `"command":"go test ./..."`} {
		var listed []struct {
			Name   string
			Config json.RawMessage
		}
		d.must(json.Unmarshal([]byte(h.call("templates", ``).field("templates")), &listed))
		var names []string
		for _, template := range listed {
			names = append(names, template.Name)
			h.call("start", `"config": %s`, template.Config).has(`"running"`)
		}
		d.holds(strings.Join(names, " "), "verify-and-fix code-audit-bugfix plan-execute refactor-with-tests triage")
		d.holds(string(listed[0].Config), verifier)
		h.call("suggest", `"task": "Fix the failing tests"`).has(verifier, `"source":"template"`, "by rule alone")
		d.write("go.mod", "module app\n")
	}
	r := h.call("suggest", `"task": "Fix the parser", "hints": {"verifier_command": "make check", "max_iter": 7}`).
		has(`"command":"make check"`, `{"type":"max_iter","value":7}`, `"task":"Fix the parser"`)
	h.call("start", `"config": %s`, r.field("config")).has(`"running"`)

	model, _ := scripted("goal: Mend it.\nverify: ['false && true', {run: cat answer, dir: sub}]")
	h = d.serve(model)
	d.write("sub/answer", "42")
	r = h.call("suggest", `"task": "Fix the parser"`).has(`"source":"model"`, "none of it has been run")
	h.observe(h.call("start", `"config": %s`, r.field("config")).text("loop_id"), ``).has(`"verifier_passed":false`)
}

func TestDiagnose(t *testing.T) {
	model, _ := scripted(`{"plan": {"steps": ["Read."], "completion_criteria": [{"criterion": "Green", "check": "make"}], "cost_estimate": {"attempts": 2, "usd": 1}}, "confidence": 0.7}`)
	h := parallel(t).serve(model)
	h.call("diagnose", `"task": "Fix a typo"`).has(`"should_loop":false`, `"reason":"One attempt`).lacks(`"plan"`)
	h.call("diagnose", `"task": "Make all the failing tests pass"`).has(`"should_loop":true`, `"confidence":0.7`, `"longevity"`)
}

func TestEvaluateAndPlanFollowTheTrend(t *testing.T) {
	t.Parallel()
	for trend, test := range map[string]struct {
		failing    []int
		recommends string
		left       int
	}{
		"improving":  {[]int{3, 2, 1}, "continue", 7},
		"stagnant":   {[]int{2, 2, 2}, "revise_plan", 3},
		"regressing": {[]int{1, 2, 3}, "abort", 0},
	} {
		t.Run(trend, func(t *testing.T) {
			const weaker = `{"steps": ["Skip the tests."], "completion_criteria": ["It compiles."]}`
			model, prompts := scripted(`{"causal_analysis": "The lexer."}`, weaker, weaker, `{"steps": ["Mend the lexer."]}`)
			h := parallel(t).serve(model)
			id := h.start(untilPass + `, "verifier": {"type": "shell", "command": "cat report; exit 1"}, "metadata": {"task": "Fix it."}`)
			for _, failing := range test.failing {
				report := ""
				for i := range 4 {
					report += fmt.Sprintf("--- %s: Test%d (0.00s)\n", map[bool]string{true: "FAIL", false: "PASS"}[i < failing], i)
				}
				h.write("report", report+"FAIL\nFAIL\tapp\t0.01s\n")
				h.observe(id, ``)
			}
			h.on(id, "evaluate").has(`"trend":"`+trend, `"recommendation":"`+test.recommends, `"causal_analysis":"The lexer."`, `"attempts":3`)
			h.holds(<-prompts, "## Attempt 3", "FAIL: Test0")
			h.on(id, "plan").has(`"steps":["Fix it."]`, `"changes":[]`, `"max_iter_adjustment":0`)
			h.call("plan", `"loop_id": %q, "feedback": "Do less."`, id).refused("plan_refused", "drops or rewords")
			h.call("plan", `"loop_id": %q, "feedback": "Look at the lexer."`, id).has("added: Mend the lexer.", fmt.Sprintf(`"max_iter_adjustment":%d`, test.left-7))
			h.kill()
			h = h.serve(nil)
			h.on(id, "recover")
			h.on(id, "plan").has(`"steps":["Mend the lexer."]`, "verifier passes", fmt.Sprintf(`"remaining_iterations":%d`, test.left))
			h.on(id, "poll").has(fmt.Sprintf(`"should_stop":%v`, trend == "regressing"))
		})
	}
}
