package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/output"
	"github.com/looptick/looptick/internal/sandbox"
	"github.com/looptick/looptick/internal/spec"
)

// claude is Claude Code.
type claude struct{}

// claudeVariables pass from looptick's environment to Claude Code, or else
// take their fallback. A definition's `env` can pass others.
var claudeVariables = []struct{ name, fallback string }{
	{"ANTHROPIC_API_KEY", ""},
	{"ANTHROPIC_AUTH_TOKEN", ""},
	{"ANTHROPIC_BASE_URL", ""},
	{"ANTHROPIC_CUSTOM_HEADERS", ""},
	{"ANTHROPIC_MODEL", ""},
	{"CLAUDE_CODE_OAUTH_TOKEN", ""},
	// Its own default retries for minutes, while our back-off holds no runner.
	{"CLAUDE_CODE_MAX_RETRIES", "3"},
	{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"},
	{"DISABLE_AUTOUPDATER", "1"},
}

func (claude) execute(ctx context.Context, box Runner, job Job) (Report, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	stream := &claudeStream{stop: stop}
	stderr := output.New(job.Secrets.Redact)
	exit, err := box.Run(running, sandbox.Command{
		Args: claudeArgs(job), Dir: job.Dir, Env: claudeEnv(job),
		Stdin: strings.NewReader(job.Prompt), Stdout: stream, Stderr: stderr, Timeout: job.Timeout,
	})
	r := stream.report()
	printed := strings.TrimSpace(stderr.Excerpt(maxText / 2))
	switch {
	case stream.refusal != nil && ctx.Err() == nil:
		r.Fault, err = stream.refusal, nil // we stopped it ourselves
	case err != nil:
	case exit.TimedOut:
		r.TimedOut = true
	case stream.result != nil:
	case exit.Code == exitNotExecutable || exit.Code == exitNotFound:
		r.Fault = &loop.Fault{Permanent: true, Message: fmt.Sprintf(
			"Claude Code could not be started (exit %d). Install it with `npm install --global %s`, where an ordinary user can run it.\n%s",
			exit.Code, ClaudePackage, printed)}
	default:
		r.Fault = &loop.Fault{Message: strings.TrimSpace(fmt.Sprintf("Claude Code ended with no result (exit %d).\n%s", exit.Code, printed))}
	}
	if r.Fault != nil && r.Cost == nil && !stream.answered {
		r.Cost = new(spec.USD(0))
	}
	return r, err
}

func claudeArgs(job Job) []string {
	args := []string{
		"claude", "--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence",
		"--strict-mcp-config", // or it starts the repository's MCP servers
		"--max-turns", strconv.Itoa(job.Agent.Turns),
		"--max-budget-usd", strconv.FormatFloat(float64(job.Cost), 'f', -1, 64),
	}
	if job.readOnly {
		args = append(args, "--restricted", "--tools", "Read,Glob,Grep", "--permission-mode", "dontAsk", "--add-dir", job.Artifacts)
		if job.schema != "" {
			args = append(args, "--json-schema", job.schema)
		}
	} else {
		// The first keeps the repository's hooks off. Nobody is there to ask for
		// permission, and the history file is outside the checkout.
		args = append(args, "--setting-sources", "user", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Edit,Write")
	}
	if job.Agent.Model != "" {
		args = append(args, "--model="+job.Agent.Model)
	}
	if job.Agent.Effort != "" {
		args = append(args, "--effort="+job.Agent.Effort)
	}
	return args
}

func claudeEnv(job Job) []string {
	env := slices.Clone(job.Env)
	for _, v := range claudeVariables {
		passed := slices.ContainsFunc(job.Env, func(pair string) bool { return strings.HasPrefix(pair, v.name+"=") })
		if value := cmp.Or(job.Getenv(v.name), v.fallback); value != "" && !passed {
			env = append(env, v.name+"="+value)
		}
	}
	return env
}
