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
	signIn   *signIn  // nil if only a key will do
	cloud    *cloud   // nil at a model's own maker
}

var (
	anthropic = provider{
		keys:    []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"},
		baseURL: "ANTHROPIC_BASE_URL", upstream: "https://api.anthropic.com", headers: "ANTHROPIC_CUSTOM_HEADERS",
		hint: " (from `claude setup-token`)", signIn: anthropicOIDC,
	}
	openai = provider{keys: []string{"OPENAI_API_KEY", "CODEX_API_KEY"}, baseURL: "OPENAI_BASE_URL", upstream: "https://api.openai.com/v1", signIn: openaiOIDC}
	google = provider{keys: []string{"GEMINI_API_KEY"}, baseURL: "GOOGLE_GEMINI_BASE_URL", upstream: "https://generativelanguage.googleapis.com"}
)

func (p provider) wanted() string {
	return cmp.Or(strings.Join(p.keys, " or "), "key through the agent's `env`") + p.hint
}

// reachable reports whether the job has a key, or anything else that could serve as a login.
func (p provider) reachable(job Job) bool {
	return len(job.Agent.Env) > 0 || p.hasKey(job) || p.signsIn(job)
}

func (p provider) hasKey(job Job) bool {
	return slices.ContainsFunc(p.keys, func(name string) bool { return strings.TrimSpace(job.lookup(name)) != "" })
}

// signsIn reports whether the proxy is to sign in. A stored key wins, and so does a login that the agent is given to use itself.
func (p provider) signsIn(job Job) bool {
	ownLogin := p.signIn == anthropicOIDC && slices.ContainsFunc([]string{useBedrock, useVertex, "ANTHROPIC_IDENTITY_TOKEN", "ANTHROPIC_IDENTITY_TOKEN_FILE"},
		func(name string) bool { return job.passed(name) != "" })
	return p.signIn != nil && job.lookup(p.signIn.variable) != "" && !p.hasKey(job) && !ownLogin
}

// loginFor returns the login with which the proxy is to sign in, or nil.
func (p provider) loginFor(job Job) (login, error) {
	if !p.signsIn(job) {
		return nil, nil
	}
	return p.signIn.login(job, cmp.Or(job.lookup(p.baseURL), p.upstream))
}

// api returns the provider that the program reaches in a job.
func (p program) api(job Job) provider {
	if api, ok := cloudOf(job); ok && job.Agent.Use == spec.Claude {
		return api
	}
	return p.provider(job.Agent)
}

// SignIns returns the variables of which any one lets an agent do without a key. oidc is the one that needs `id-token: write`.
func SignIns(a spec.Agent) (oidc string, clouds []string) {
	if p, named := programs[a.Use]; named && p.provider(a).signIn != nil {
		oidc = p.provider(a).signIn.variable
	}
	if a.Use == spec.Claude {
		clouds = []string{useBedrock, useVertex}
	}
	return oidc, clouds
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
