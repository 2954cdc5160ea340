package agent

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/looptick/looptick/internal/core/spec"
)

var claude = program{
	title: "Claude Code", npm: "@anthropic-ai/claude-code@2.1.328", boundsRetries: true, bound: byItself, transcribe: transcribeClaude,
	provider: func(spec.Agent) provider { return anthropic },
	launch: func(job Job) (launch, error) {
		return launch{args: claudeArgs(job), env: claudeEnv(job), stream: &claudeStream{}}, nil
	},
}

// claudeVariables pass from looptick's environment to Claude Code, or else
// take their fallback. A definition's `env` can pass others.
var claudeVariables = []struct{ name, fallback string }{
	{"ANTHROPIC_MODEL", ""},
	// Claude Code's default retries for minutes and holds the runner, which our back-off does not.
	{"CLAUDE_CODE_MAX_RETRIES", "3"},
	{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"},
	{"CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1"},
	{"DISABLE_AUTOUPDATER", "1"},
}

func claudeArgs(job Job) []string {
	args := []string{
		"claude", "--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence",
		"--strict-mcp-config", // Without this, Claude Code starts the repository's MCP servers.
		"--max-turns", strconv.Itoa(job.Agent.Turns),
		"--max-budget-usd", strconv.FormatFloat(float64(job.Cost), 'f', -1, 64),
	}
	if job.readOnly {
		args = append(args, "--restricted", "--tools", "Read,Glob,Grep", "--permission-mode", "dontAsk", "--add-dir", job.outbox())
		if job.schema != "" {
			args = append(args, "--json-schema", job.schema)
		}
	} else {
		// --setting-sources keeps the repository's hooks off. Nobody is there to grant a permission, and the history
		// file is outside the checkout.
		args = append(args, "--setting-sources", "user", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Edit,Write")
	}
	if !job.OpenNetwork {
		args = append(args, "--disallowedTools=WebSearch,WebFetch")
	}
	return slices.Concat(args, option("--model", job.Agent.Model), option("--effort", job.Agent.Effort))
}

func claudeEnv(job Job) (env []string) {
	for _, v := range claudeVariables {
		env = append(env, option(v.name, cmp.Or(job.lookup(v.name), v.fallback))...)
	}
	return env
}
