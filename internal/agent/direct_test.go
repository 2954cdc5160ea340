package agent

import (
	"slices"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
)

func TestDirectHosts(t *testing.T) {
	for _, c := range []struct {
		agent       spec.Agent
		passed, own string
		want        string
	}{
		{spec.Agent{Use: spec.Claude}, "", "ANTHROPIC_API_KEY", ""},
		{spec.Agent{Use: spec.Claude}, "ANTHROPIC_API_KEY=k ANTHROPIC_BASE_URL=https://gateway.test", "", ""},
		{spec.Agent{Use: spec.Claude}, "CLAUDE_CODE_USE_BEDROCK=1 AWS_REGION=eu-west-1", "", "bedrock-runtime.eu-west-1.amazonaws.com"},
		{spec.Agent{Use: spec.Gemini}, "GOOGLE_GENAI_USE_VERTEXAI=true GOOGLE_CLOUD_LOCATION=europe-west4", "", "europe-west4-aiplatform.googleapis.com"},
		{spec.Agent{Use: spec.Copilot}, "COPILOT_GITHUB_TOKEN=k", "", "*.githubcopilot.com"},
		{spec.Agent{Use: spec.OpenCode, Model: "own/model"}, `OPENCODE_CONFIG_CONTENT={"baseURL":"https://models.test/v1"}`, "", "models.test"},
		{spec.Agent{Run: "./agent"}, "OPENAI_API_KEY=k", "", "api.openai.com"},
		{spec.Agent{Run: "./agent"}, "", "OPENAI_API_KEY", ""},
	} {
		job := Job{Agent: c.agent, Env: strings.Fields(c.passed), Getenv: func(name string) string { return map[string]string{c.own: "k"}[name] }}
		for _, entry := range job.Env {
			name, _, _ := strings.Cut(entry, "=")
			job.Agent.Env = append(job.Agent.Env, name)
		}
		if got := directHosts(job); c.want == "" && len(got) > 0 || c.want != "" && !slices.Contains(got, c.want) {
			t.Errorf("%s with %q: got %q, want %q", c.agent, c.passed, got, c.want)
		}
	}
}
