package agent

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
)

var gemini = program{
	title: "Gemini CLI", npm: "@google/gemini-cli@0.61.0",
	provider: func(spec.Agent) provider { return google }, launch: launchGemini, transcribe: transcribeGemini,
}

// geminiSettings is a format that takes the kind of login and the limit on turns.
const geminiSettings = `{"security":{"auth":{"selectedType":%q}},"model":{"maxSessionTurns":%d},` +
	`"privacy":{"usageStatisticsEnabled":false},"general":{"enableAutoUpdate":false,"enableAutoUpdateNotification":false},` +
	`"advanced":{"ignoreLocalEnv":true},"skills":{"enabled":false},"hooksConfig":{"enabled":false},"experimental":{"enableAgents":false}}`

// geminiReadOnly is a policy, because a model can leave the mode "plan" by itself.
const geminiReadOnly = `[[rule]]
toolName = "*"
decision = "deny"
priority = 900
[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 950
`

const geminiNoWeb = `[[rule]]
toolName = ["google_web_search", "web_fetch"]
decision = "deny"
priority = 950
`

const geminiScript = `mkdir -p "$state/.gemini/policies" || exit
printf %s "$LOOPTICK_SETTINGS" >"$state/.gemini/settings.json" || exit
printf %s "$LOOPTICK_POLICY" >"$state/.gemini/policies/looptick.toml" || exit
unset LOOPTICK_SETTINGS LOOPTICK_POLICY
GEMINI_CLI_HOME=$state exec "$@"`

func launchGemini(job Job) (launch, error) {
	login := "gemini-api-key"
	if job.passed("GOOGLE_GENAI_USE_VERTEXAI") != "" {
		login = "vertex-ai"
	}
	edited, err := job.edited(true, "GEMINI.md")
	l := launch{
		args: slices.Concat([]string{"gemini", "--output-format", "stream-json", "--skip-trust", "--include-directories=" + job.outbox()}, option("--model", job.Agent.Model)),
		env: []string{
			"LOOPTICK_SETTINGS=" + fmt.Sprintf(geminiSettings, login, cmp.Or(job.Agent.Turns, -1)),
			"GEMINI_CLI_NO_RELAUNCH=true",
		},
		// Gemini CLI reads .gemini/.env even in a folder that it does not trust.
		aside:  append(job.upwards(filepath.Join(".gemini", ".env")), edited...),
		script: geminiScript, stream: &geminiStream{},
	}
	if job.readOnly {
		l.env = append(l.env, "LOOPTICK_POLICY="+geminiReadOnly)
	} else {
		l.args = append(l.args, "--approval-mode=yolo")
		if !job.OpenNetwork {
			l.env = append(l.env, "LOOPTICK_POLICY="+geminiNoWeb)
		}
	}
	return l, err
}

type geminiStream struct{ t tally }

func (s *geminiStream) tally() *tally { return &s.t }

func (s *geminiStream) read(line []byte) {
	e := event[struct {
		Type, Role, Content, Status string
		Error                       struct{ Type, Message string }
		Stats                       struct {
			Total  uint32 `json:"total_tokens"` // including thoughts, which are charged as output
			Input  uint32 `json:"input_tokens"`
			Cached uint32
		}
	}](line)
	switch t := &s.t; {
	case e.Type == "message" && e.Role == "assistant" && len(t.answer) < maxLine:
		t.answered, t.answer = true, t.answer+e.Content
	case e.Type == "tool_use":
		t.answered, t.answer = true, ""
	case e.Type == "result":
		t.tokens = withCached(e.Stats.Input, e.Stats.Cached, e.Stats.Total-min(e.Stats.Total, e.Stats.Input))
		switch {
		case e.Status == "success":
			t.ended = true
		case e.Error.Type == "FatalTurnLimitedError":
			t.ended, t.stopped = true, "it reached the most turns."
		default:
			t.failure = &failure{status: statusIn(e.Error.Message), text: cmp.Or(e.Error.Message, "it gave no reason")}
		}
	}
}
