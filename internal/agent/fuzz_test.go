package agent

import (
	"bytes"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
)

// Whatever a program prints, it cannot refill the budget, or stop the run with no cause.
func FuzzStreams(f *testing.F) {
	for _, seed := range []string{
		claudeAnswer + claudeDone, claudeFailed("401", "authentication_failed"),
		`{"type":"result","subtype":"success","total_cost_usd":-1,"modelUsage":{"a":{"inputTokens":-10}}}`,
		`{"type":"turn.completed","usage":{"input_tokens":9223372036854775807,"output_tokens":1}}`,
		`{"type":"step_finish","part":{"reason":"stop","cost":-2,"tokens":{"input":-1,"output":3}}}`,
		`{"type":"result","status":"success","stats":{"input_tokens":-5,"output_tokens":1}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, printed []byte) {
		for name, s := range map[string]stream{
			spec.Claude: &claudeStream{}, spec.Codex: &codexStream{}, spec.OpenCode: &opencodeStream{}, spec.Gemini: &geminiStream{}, spec.Copilot: &copilotStream{},
		} {
			for line := range bytes.Lines(printed) {
				s.read(line)
			}
			got := s.tally()
			r := programs[name].report(*got, &account{agent: spec.Agent{Use: name, Price: spec.Price{In: 1, Out: 1}}}, anthropic)
			if r.Tokens < 0 || r.Cost != nil && *r.Cost < 0 || got.permanent && r.Fault == nil {
				t.Errorf("%s reports %+v for %q", name, r, printed)
			}
		}
	})
}
