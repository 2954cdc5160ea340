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
	// variablesSecret holds NAME=value lines, for what split.yml has no secret of its own.
	variablesSecret = "variables"
)

// What action.yml and split.yml declare. A test holds these to the files.
var (
	sharedInputs = []string{"loop", "goal", "verify", "setup", "env", "agent", "agent-run", "attempts", "daily-cost", "workflow", "fail-on"}
	actionInputs = slices.Concat(sharedInputs, []string{tokenInput, "stage"})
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
	// GitHub itself takes these two of any container.
	return s.with.Besides(slices.Concat(s.inputs(), []string{"args", "entrypoint"}))
}

// isExpression reports whether only a run can tell the value.
func isExpression(value string) bool { return strings.Contains(value, "${{") }

// literal returns an input, or "" if it is an expression.
func (s step) literal(name string) string {
	return when(!isExpression(s.with.Value(name)), s.with.Value(name))
}

// inline returns the part of a definition that the inputs give.
func (s step) inline() spec.Inline {
	in := spec.Inline{
		Goal: s.with.Value("goal"), Verify: []string{s.with.Value("verify")}, Setup: s.with.Value("setup"),
		Env: spec.Words(s.literal("env")), Agent: s.literal("agent"), AgentRun: s.literal("agent-run"), Attempts: s.literal("attempts"),
	}
	if in.Agent+in.AgentRun == "" {
		// An agent that an expression chooses stands as a command, which has no key to look for.
		in.AgentRun = s.with.Value("agent") + s.with.Value("agent-run")
	}
	return in
}

// inputGaps says which inputs GitHub or the action would refuse, or pass over.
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
