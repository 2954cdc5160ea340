package agent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/workspace"
)

// openCodeHosts are those of the common providers that OpenCode knows by name alone.
var openCodeHosts = map[string]string{
	"openrouter": "openrouter.ai", "opencode": "opencode.ai", "groq": "api.groq.com", "mistral": "api.mistral.ai", "deepseek": "api.deepseek.com", "xai": "api.x.ai",
}

// directHosts returns the hosts of a provider that the job's agent is set to reach without the proxy.
func directHosts(job Job) (hosts []string) {
	var proxied provider
	if p, named := programs[job.Agent.Use]; named {
		proxied = p.api(job)
	}
	has := func(name string) bool { return job.passed(name) != "" }
	for _, p := range []provider{anthropic, openai, google} {
		if p.baseURL != proxied.baseURL && slices.ContainsFunc(p.keys, has) {
			hosts = append(hosts, workspace.HostsIn(cmp.Or(job.passed(p.baseURL), p.upstream))...)
		}
	}
	viaProxy := proxied.hasKey(job) || proxied.signsIn(job)
	if !viaProxy && proxied.baseURL != "" {
		hosts = append(hosts, workspace.HostsIn(job.lookup(proxied.baseURL))...)
	}
	for _, name := range job.Agent.Env {
		if !viaProxy || name != proxied.baseURL {
			hosts = append(hosts, workspace.HostsIn(job.passed(name))...)
		}
	}
	if proxied.cloud != nil {
		return hosts
	}
	if has(useBedrock) || has(bedrockKey) || strings.HasPrefix(job.Agent.Model, "amazon-bedrock/") {
		domain := "." + cmp.Or(job.passed("AWS_REGION"), job.passed("AWS_DEFAULT_REGION"), "us-east-1") + ".amazonaws.com"
		hosts = append(hosts, "bedrock"+domain, "bedrock-runtime"+domain, "sts"+domain)
	}
	if has(useVertex) || has("GOOGLE_GENAI_USE_VERTEXAI") || strings.HasPrefix(job.Agent.Model, "google-vertex") {
		region := cmp.Or(job.passed("CLOUD_ML_REGION"), job.passed("GOOGLE_CLOUD_LOCATION"), "us-east5")
		for _, service := range []string{"aiplatform", region + "-aiplatform", "oauth2", "sts", "iamcredentials"} {
			hosts = append(hosts, service+".googleapis.com")
		}
	}
	if name, _, _ := strings.Cut(job.Agent.Model, "/"); job.Agent.Use == spec.OpenCode && openCodeHosts[name] != "" {
		hosts = append(hosts, openCodeHosts[name])
	}
	if has(copilotToken) {
		hosts = append(hosts, "github.com", "api.github.com", "*.githubcopilot.com")
	}
	return hosts
}
