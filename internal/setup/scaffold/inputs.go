package scaffold

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

const (
	tokenInput = "github-token"
	// variablesSecret holds NAME=value lines for variables that split.yml declares no secret for.
	variablesSecret = "variables"
)

// These are the inputs and secrets of action.yml and split.yml. A test compares them with those files.
var (
	sharedInputs = []string{"loop", "goal", "verify", "setup", "env", "agent", "agent-run", "reviewer", "attempts", "daily-cost", "workflow", "fail-on", "sandbox"}
	actionInputs = slices.Concat(sharedInputs, []string{tokenInput, "stage", "command"})
	splitInputs  = slices.Concat(sharedInputs, []string{"runs-on"})
	splitSecrets = []string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY", "GEMINI_API_KEY",
		"COPILOT_PROVIDER_API_KEY", "COPILOT_GITHUB_TOKEN", tokenInput, variablesSecret}
)

func (s step) inputs() []string {
	if s.calls {
		return splitInputs
	}
	return actionInputs
}

func (s step) unknownInputs() []string {
	// GitHub accepts args and entrypoint for any container action.
	return s.with.Besides(slices.Concat(s.inputs(), []string{"args", "entrypoint"}))
}

func isExpression(value string) bool { return strings.Contains(value, "${{") }

func (s step) literal(name string) string {
	return when(!isExpression(s.with.Value(name)), s.with.Value(name))
}

func (s step) inline() spec.Inline {
	in := spec.Inline{
		Goal: s.with.Value("goal"), Verify: []string{s.with.Value("verify")}, Setup: s.with.Value("setup"),
		Env: spec.Words(s.literal("env")), Agent: s.literal("agent"), AgentRun: s.literal("agent-run"), Attempts: s.literal("attempts"), Reviewer: s.literal("reviewer"),
	}
	if in.Agent+in.AgentRun == "" {
		// An agent chosen by an expression is treated as a command, so that no API key is required for it.
		in.AgentRun = s.with.Value("agent") + s.with.Value("agent-run")
	}
	return in
}

// inputGaps describes the inputs that GitHub or the action would reject or ignore.
func (s step) inputGaps() (texts []string) {
	for _, name := range s.unknownInputs() {
		if s.calls && strings.EqualFold(name, tokenInput) {
			texts = append(texts, "split.yml takes github-token as a secret; move it from `with` to `secrets`")
		} else {
			texts = append(texts, unknown("input", name, s.inputs()))
		}
	}
	if s.calls {
		for _, name := range s.given.Besides(splitSecrets) {
			texts = append(texts, unknown("secret", name, splitSecrets))
		}
	}
	for _, input := range s.with.List {
		if input.Nested {
			texts = append(texts, fmt.Sprintf("the input %q is a list or a mapping, and GitHub takes only text; write `|` after its name, and one value on each line below", spec.Headline(input.Name, 60)))
		}
	}
	if err := s.checkValues(); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			texts = append(texts, "under `with`, "+line)
		}
	}
	return texts
}

func (s step) checkValues() error {
	_, err := s.inline().Over(spec.Blank())
	if text := s.literal("daily-cost"); text != "" {
		_, costErr := spec.ParseCost("daily-cost", text)
		err = errors.Join(err, costErr)
	}
	_, failErr := loop.ParseFailOn(s.literal("fail-on"))
	return errors.Join(err, failErr)
}

func unknown(kind, name string, known []string) string {
	name = spec.Headline(name, 60)
	if nearest, near := spec.Nearest(name, known); near {
		return fmt.Sprintf("looptick takes no %s %q; did you mean %q?", kind, name, nearest)
	}
	return fmt.Sprintf("looptick takes no %s %q; it takes %s", kind, name, strings.Join(known, ", "))
}
