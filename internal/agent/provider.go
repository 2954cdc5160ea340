package agent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
)

// A provider is a model's API, as variables in looptick's environment give it.
type provider struct {
	keys     []string // the variables that may hold a key
	baseURL  string   // the variable that names a gateway
	upstream string   // the address to use without a gateway
	headers  string   // the variable with more headers, if there is one
	hint     string   // follows the keys' names in advice
}

var (
	anthropic = provider{
		keys:    []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"},
		baseURL: "ANTHROPIC_BASE_URL", upstream: "https://api.anthropic.com", headers: "ANTHROPIC_CUSTOM_HEADERS",
		hint: " (from `claude setup-token`)",
	}
	openai = provider{keys: []string{"OPENAI_API_KEY", "CODEX_API_KEY"}, baseURL: "OPENAI_BASE_URL", upstream: "https://api.openai.com/v1"}
	google = provider{keys: []string{"GEMINI_API_KEY"}, baseURL: "GOOGLE_GEMINI_BASE_URL", upstream: "https://generativelanguage.googleapis.com"}
)

func (p provider) wanted() string {
	return cmp.Or(strings.Join(p.keys, " or "), "key through the agent's `env`") + p.hint
}

// reachable reports whether the job has a key, or anything else that could serve as a login.
func (p provider) reachable(job Job) bool {
	return len(job.Agent.Env) > 0 || slices.ContainsFunc(p.keys, func(name string) bool { return job.lookup(name) != "" })
}

// Keys returns the variables of which any one may hold an agent's key, the usual
// one first. There are none if only its `env` can say.
func Keys(a spec.Agent) []string {
	p, named := programs[a.Use]
	if !named {
		return nil
	}
	keys := p.provider(a).keys
	if slices.ContainsFunc(a.Env, func(name string) bool { return name == copilotToken || slices.Contains(keys, name) }) {
		return nil
	}
	return slices.Clone(keys)
}
