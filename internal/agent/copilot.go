package agent

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var copilot = program{
	title: "Copilot CLI", npm: "@github/copilot@1.0.102",
	provider: copilotProvider, launch: launchCopilot, transcribe: transcribeCopilot,
}

const copilotToken = "COPILOT_GITHUB_TOKEN"

const copilotAPI = "COPILOT_PROVIDER_WIRE_API"

// reasons matches GPT-5 and later, which may refuse tools in Chat Completions, the API that Copilot uses by default.
var reasons = lazyregexp.MustCompile(`^gpt-[5-9]`)

func copilotProvider(a spec.Agent) provider {
	if slices.Contains(a.Env, copilotToken) {
		return provider{hint: ": " + copilotToken}
	}
	return provider{
		keys: []string{"COPILOT_PROVIDER_API_KEY"}, baseURL: "COPILOT_PROVIDER_BASE_URL", upstream: openai.upstream,
		hint: ", or list " + copilotToken + " in the agent's `env`",
	}
}

// copilotScript prints the usage file last, as the events hold no tokens.
const copilotScript = `COPILOT_HOME=$state "$@" --usage-output-file "$state/usage.json"
code=$?
printf '\n{"type":"usage","data":%s}\n' "$(tr -d '\n' 2>/dev/null <"$state/usage.json")"
exit $code`

func launchCopilot(job Job) (launch, error) {
	if err := refuseGitHubTokens(job); err != nil {
		return launch{}, err
	}
	l := launch{
		args: slices.Concat([]string{
			"copilot", "--output-format", "json", "--no-ask-user", "--no-custom-instructions", "--disable-builtin-mcps", "--secret-env-vars=" + copilotToken,
		}, option("--model", job.Agent.Model), option("--reasoning-effort", job.Agent.Effort)),
		// COPILOT_ALLOW_ALL would make Copilot trust the repository's hooks.
		env:    []string{"COPILOT_AUTO_UPDATE=false", "COPILOT_ALLOW_ALL=false"},
		script: copilotScript, stream: &copilotStream{},
	}
	if job.passed(copilotToken) == "" {
		if job.Agent.Model == "" && job.passed("COPILOT_MODEL") == "" {
			return l, settingError("Without a subscription it has no default model: give the agent a `model`.")
		}
		l.env = append(l.env, "COPILOT_OFFLINE=true")
		if job.passed(copilotAPI) == "" && reasons.MatchString(cmp.Or(job.Agent.Model, job.passed("COPILOT_MODEL"))) {
			l.env = append(l.env, copilotAPI+"=responses")
		}
	}
	if job.readOnly {
		l.args = slices.Concat(l.args, []string{"--available-tools=view,grep,rg,glob"}, option("--add-dir", job.outbox()), attachments(job.Artifacts))
	} else {
		excluded := "skill"
		if !job.OpenNetwork {
			excluded += ",web_search,web_fetch"
		}
		l.args = append(l.args, "--allow-all-tools", "--allow-all-paths", "--allow-all-urls", "--excluded-tools="+excluded)
	}
	return l, nil
}

// attachments attaches the pictures in dir, because Copilot's own viewing tool sends nothing to a model that is
// reached with a key.
func attachments(dir string) (args []string) {
	_ = filepath.WalkDir(dir, func(file string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(file))) {
			args = append(args, "--attachment="+file)
		}
		return nil // a missing folder holds no pictures
	})
	return args
}

var githubToken = lazyregexp.MustCompile(`\b(gh[pousr]_|github_pat_)\w{8}`)

// refuseGitHubTokens lets through only a fine-grained token that the agent's own
// `env` names as Copilot's. Any other kind may be able to write, and Copilot
// would use it.
func refuseGitHubTokens(job Job) error {
	const fix = " Make a fine-grained personal access token whose only permission is Copilot Requests, and list it as " + copilotToken + " in the agent's `env`."
	var ours []string
	for _, name := range []string{"GITHUB_TOKEN", "GH_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN", "INPUT_GITHUB-TOKEN"} {
		if token := strings.TrimSpace(job.Getenv(name)); token != "" {
			ours = append(ours, token)
		}
	}
	for _, pair := range job.Env {
		switch name, value, _ := strings.Cut(pair, "="); {
		case slices.ContainsFunc(ours, func(token string) bool { return strings.Contains(value, token) }):
			return settingError(name + " holds looptick's own GitHub token, which can write." + fix)
		case name == copilotToken && strings.HasPrefix(value, "github_pat_") && slices.Contains(job.Agent.Env, name):
		case name == copilotToken || githubToken.MatchString(value):
			return settingError(name + " holds a GitHub token that may be able to write." + fix)
		}
	}
	if slices.Contains(job.Agent.Env, copilotToken) && job.passed(copilotToken) == "" {
		return settingError(copilotToken + " is not set, or holds looptick's own GitHub token." + fix)
	}
	return nil
}

type copilotStream struct{ t tally }

func (s *copilotStream) tally() *tally { return &s.t }

func (s *copilotStream) read(line []byte) {
	e := event[struct {
		Type     string
		ExitCode int
		Data     struct {
			Content, ErrorType, Message string
			StatusCode                  int
			ModelMetrics                map[string]struct {
				Usage struct{ InputTokens, CacheReadTokens, OutputTokens uint32 }
			}
		}
	}](line)
	switch t := &s.t; e.Type {
	case "assistant.message":
		t.answered, t.answer = true, e.Data.Content
	case "session.error":
		causes := map[string]cause{"authentication": badKey, "rate_limit": rateLimited, "quota": noCredit}
		t.failure = &failure{status: e.Data.StatusCode, cause: causes[e.Data.ErrorType], text: cmp.Or(e.Data.Message, e.Data.ErrorType)}
	case "result":
		t.ended = e.ExitCode == 0 && t.failure == nil
	case "usage":
		t.tokens = spec.Tokens{}
		for _, m := range e.Data.ModelMetrics {
			t.tokens = t.tokens.Plus(withCached(m.Usage.InputTokens, m.Usage.CacheReadTokens, m.Usage.OutputTokens))
		}
	}
}
