package spec_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
)

func TestWarnsOfWhatAProgramCannotHonour(t *testing.T) {
	const price = "price: {in: 1.25, out: 10}"
	for agent, want := range map[string]string{
		"claude":                           "",
		"{use: codex, " + price + "}":      "",
		"{use: opencode, model: openai/m}": "",
		"copilot":                          "copilot reports tokens but no cost.*",
		"{use: codex, turns: 100, " + price + "}":             "codex .*`turns` has no effect.*",
		"{use: gemini, turns: 5, effort: low, " + price + "}": "gemini .*`effort` has no effect.*",
		"{use: claude, " + price + "}":                        "",
		"{use: opencode, model: other/m}":                     "opencode .*its shell can read it",
	} {
		def, err := spec.Parse("f.yml", []byte("verify: make\nagent: "+agent))
		if got := strings.Join(def.Resolved().Warnings(), "\n"); err != nil || !regexp.MustCompile("^"+want+"$").MatchString(got) {
			t.Errorf("%s: got %q, %v", agent, got, err)
		}
	}
}

func TestPriceNeedsBothAmountsAndANamedAgent(t *testing.T) {
	for agent, want := range map[string]string{
		"{use: codex, price: {in: 1}}":          "both `in` and `out`",
		"{use: codex, price: {in: -1, out: 1}}": "above 0",
		"{run: x, price: {in: 1, out: 1}}":      "named agent",
	} {
		if _, err := spec.Parse("f.yml", []byte("verify: make\nagent: "+agent)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", agent, err)
		}
	}
}
