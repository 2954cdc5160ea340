package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
)

var opencode = program{
	title: "OpenCode", npm: "opencode-ai@1.18.33", bound: byStream,
	provider: func(a spec.Agent) provider { return opencodeProviders[a.Provider()].provider }, launch: launchOpenCode, transcribe: transcribeOpenCode,
}

// opencodeProviders are the providers whose key looptick knows. OpenCode needs the API's version in the address.
var opencodeProviders = map[string]struct {
	provider
	version string
}{
	"anthropic": {provider{keys: anthropic.keys[:1], baseURL: anthropic.baseURL, upstream: anthropic.upstream, headers: anthropic.headers, signIn: anthropicOIDC}, "/v1"},
	"openai":    {openai, ""},
	"google":    {google, "/v1beta"},
}

func launchOpenCode(job Job) (launch, error) {
	name, model := job.Agent.Provider(), job.Agent.Model
	if model != "" && !strings.Contains(model, "/") {
		model = name + "/" + model
	}
	l := launch{
		// Without a title, OpenCode pays a model to write one.
		args:   slices.Concat([]string{"opencode", "run", "--format", "json", "--title", "looptick", "--pure"}, option("--model", model), option("--variant", job.Agent.Effort)),
		script: `exec "$@"`, stream: &opencodeStream{},
	}
	for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "SHARE", "PROJECT_CONFIG", "EXTERNAL_SKILLS", "CLAUDE_CODE"} {
		l.env = append(l.env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	if job.readOnly {
		l.script = `HOME=$state exec "$@"`
		l.env = append(l.env, fmt.Sprintf(`OPENCODE_PERMISSION={"*":"deny","read":"allow","glob":"allow","grep":"allow","external_directory":{"*":"deny",%q:"allow"}}`,
			job.outbox()+"/*"))
	} else {
		l.args = append(l.args, "--auto")
		if !job.OpenNetwork && job.passed("OPENCODE_PERMISSION") == "" {
			l.env = append(l.env, `OPENCODE_PERMISSION={"websearch":"deny","webfetch":"deny"}`)
		}
	}
	// A configuration passed through `env` describes a gateway of its own.
	if job.passed("OPENCODE_CONFIG_CONTENT") == "" {
		// With only one provider enabled, OpenCode cannot fall back on a free one. Formatters and language servers
		// would run the repository's code.
		l.env = append(l.env, fmt.Sprintf(`OPENCODE_CONFIG_CONTENT={"enabled_providers":[%[1]q],"snapshot":false,"formatter":false,"lsp":false,"provider":{%[1]q:{%s}}}`,
			name, opencodeOptions(job, name)))
	}
	// No setting keeps OpenCode from loading plugins, or the instructions beside a file that it reads.
	edited, err := job.edited(false, "AGENTS.md", "CONTEXT.md")
	l.aside = append(job.upwards(".opencode", "opencode.json", "opencode.jsonc"), edited...)
	return l, err
}

func opencodeOptions(job Job, name string) string {
	p := opencodeProviders[name]
	base := job.passed(p.baseURL)
	if base == "" {
		return ""
	}
	key := "none"
	for _, variable := range slices.Backward(p.keys) {
		key = cmp.Or(job.passed(variable), key)
	}
	return `"options":{"baseURL":` + strconv.Quote(strings.TrimSuffix(base, "/")+p.version) + `,"apiKey":` + strconv.Quote(key) + `}`
}

type opencodeStream struct {
	t     tally
	spent spec.USD
	text  []string // of the step under way
}

func (s *opencodeStream) tally() *tally { return &s.t }

func (s *opencodeStream) read(line []byte) {
	e := event[struct {
		Type string
		Part struct {
			Text, Reason string
			Cost         spec.USD
			Tokens       struct {
				Input, Output, Reasoning uint32
				Cache                    struct{ Read, Write uint32 }
			}
		}
		Error struct {
			Name string
			Data struct {
				Message    string
				StatusCode int
			}
		}
	}](line)
	switch t := &s.t; e.Type {
	case "step_start":
		t.answered, t.ended, t.cost, s.text = true, false, nil, nil
	case "text":
		s.text = append(s.text, e.Part.Text)
		t.answer = strings.Join(s.text, "\n")
	case "step_finish":
		n := e.Part.Tokens
		t.tokens = t.tokens.Plus(spec.Tokens{In: int(n.Input), CacheRead: int(n.Cache.Read), CacheWrite: int(n.Cache.Write), Out: int(n.Output) + int(n.Reasoning)})
		t.ended = e.Part.Reason != "tool-calls"
		// OpenCode reports 0 for a model whose price it does not know.
		if s.spent = s.spent.Plus(max(0, e.Part.Cost)); s.spent > 0 {
			t.cost = new(s.spent)
		}
	case "error":
		t.ended, t.failure = false, &failure{status: e.Error.Data.StatusCode, text: cmp.Or(e.Error.Data.Message, e.Error.Name)}
		if !t.answered && e.Error.Name != "APIError" {
			t.failure.cause = badSettings // such as a model that it does not know
		}
	}
}
