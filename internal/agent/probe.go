package agent

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/sys/sandbox"
)

// Probe says what would keep the job's agent from starting, or "". It does not
// start the agent, so it cannot tell whether a key is a good one.
func Probe(ctx context.Context, box Runner, job Job) (string, error) {
	words := slices.DeleteFunc(strings.Fields(job.Agent.String()), func(word string) bool { return strings.Contains(word, "=") })
	p, named := programs[job.Agent.Use]
	// Only a plain first word can be looked up without running anything.
	if len(words) > 0 && !strings.ContainsAny(words[0], "$`'\"(){};&|<>~") {
		program := words[0]
		exit, err := box.Run(ctx, sandbox.Command{
			Args: append(sandbox.Shell(`case $1 in */*) test -x "$1" ;; *) command -v "$1" ;; esac`), "sh", program),
			Dir:  job.Dir, Env: job.Env, Timeout: time.Minute,
		})
		if exit.Code != 0 || err != nil {
			fix := "install it, or commit it as an executable"
			if named {
				fix = "install it with `npm install --global " + p.npm + "`"
			}
			return program + " is not there, or an ordinary user cannot run it; " + fix, err
		}
	}
	if !named {
		return "", nil
	}
	api := p.api(job)
	if !api.reachable(job) {
		return "it has no key; set " + api.wanted(), nil
	}
	_, err := api.loginFor(job)
	if err == nil {
		_, err = p.launch(job)
	}
	if setting, ok := errors.AsType[settingError](err); ok {
		return setting.Error(), nil
	}
	return "", nil
}
