package agent

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
)

var codex = program{
	title: "Codex", npm: "@openai/codex@0.169.0",
	provider: func(spec.Agent) provider { return openai }, launch: launchCodex, transcribe: transcribeCodex,
}

// Codex gets no schema: OpenAI refuses one that has optional fields.
func launchCodex(job Job) (launch, error) {
	// Codex's own sandbox would keep an executor from the network and from git. It also needs namespaces that Docker
	// and Ubuntu forbid, and without which it can read nothing, so it serves only where changes are not thrown away.
	access := "danger-full-access"
	if job.readOnly && !job.disposable {
		access = "read-only"
	}
	args := []string{"codex", "exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules", "--sandbox", access}
	settings := []string{
		"check_for_update_on_startup=false", "analytics.enabled=false", "feedback.enabled=false",
		"project_doc_max_bytes=0", "skills.include_instructions=false", `web_search="disabled"`,
		"features.hooks=false", "features.plugins=false", "features.apps=false", "features.unbounded_connection_retries=false",
		fmt.Sprintf(`projects={%q={trust_level="untrusted"}}`, job.top()),
	}
	if base := job.passed(openai.baseURL); base != "" {
		key := ""
		if i := slices.IndexFunc(openai.keys, func(name string) bool { return job.passed(name) != "" }); i >= 0 {
			key = fmt.Sprintf(",env_key=%q", openai.keys[i])
		}
		settings = append(settings, `model_provider="looptick"`,
			fmt.Sprintf(`model_providers.looptick={name="looptick",wire_api="responses",base_url=%q%s}`, base, key))
	}
	for _, setting := range append(settings, option("model_reasoning_effort", job.Agent.Effort)...) {
		args = append(args, "--config", setting)
	}
	return launch{
		args:   slices.Concat(args, option("--model", job.Agent.Model), []string{"-"}),
		script: `CODEX_HOME=$state exec "$@"`, stream: &codexStream{},
	}, nil
}

type codexStream struct{ t tally }

func (s *codexStream) tally() *tally { return &s.t }

func (s *codexStream) read(line []byte) {
	e := event[struct {
		Type  string
		Item  struct{ Type, Text string }
		Error struct{ Message string }
		Usage struct {
			Input  uint32 `json:"input_tokens"` // including cached tokens
			Cached uint32 `json:"cached_input_tokens"`
			Output uint32 `json:"output_tokens"` // including reasoning tokens
		}
	}](line)
	switch t := &s.t; e.Type {
	case "item.completed":
		t.answered = t.answered || e.Item.Type != "error"
		if e.Item.Type == "agent_message" {
			t.answer = e.Item.Text
		}
	case "turn.completed":
		t.ended, t.tokens = true, withCached(e.Usage.Input, e.Usage.Cached, e.Usage.Output)
	case "turn.failed":
		t.failure = &failure{status: statusIn(e.Error.Message), text: cmp.Or(e.Error.Message, "it gave no reason")}
	}
}
