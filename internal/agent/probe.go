package agent

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/sandbox"
)

// claudeKeys are the variables of which Claude Code needs one.
var claudeKeys = []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"}

// Probe says what would keep the job's agent from starting, or "". It does not
// start the agent, so it cannot tell whether a key is a good one.
func Probe(ctx context.Context, box Runner, job Job) (string, error) {
	words := slices.DeleteFunc(strings.Fields(job.Agent.String()), func(word string) bool { return strings.Contains(word, "=") })
	// Only a plain first word can be looked up without running anything.
	if len(words) > 0 && !strings.ContainsAny(words[0], "$`'\"(){};&|<>~") {
		program := words[0]
		exit, err := box.Run(ctx, sandbox.Command{
			Args: append(sandbox.Shell(`case $1 in */*) test -x "$1" ;; *) command -v "$1" ;; esac`), "sh", program),
			Dir:  job.Dir, Env: job.Env, Timeout: time.Minute,
		})
		if exit.Code != 0 || err != nil {
			return program + " is not there, or an ordinary user cannot run it; install it, or commit it as an executable", err
		}
	}
	if job.Agent.Named() && len(job.Agent.Env) == 0 && !slices.ContainsFunc(claudeKeys, func(name string) bool { return job.Getenv(name) != "" }) {
		return "it has no key; set one of " + strings.Join(claudeKeys, ", "), nil
	}
	return "", nil
}
