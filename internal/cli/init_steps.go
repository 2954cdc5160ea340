package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// say prints progress to standard error; tell prints a result to standard output.
func (j *initJob) say(format string, args ...any) {
	_, _ = fmt.Fprintln(j.stderr, markdown.LogText(fmt.Sprintf(format, args...)))
}

func (j *initJob) tell(format string, args ...any) error {
	_, err := fmt.Fprintln(j.stdout, markdown.LogText(fmt.Sprintf(format, args...)))
	return err
}

func (j *initJob) nextSteps(ctx context.Context, definition initFile, loops []scaffold.Loop) error {
	steps := scaffold.ToDo(j.files, definition.path, loops, j.clone.DefaultBranch(ctx), j.values.AgentRun != "" && !definition.keep)
	var b strings.Builder
	for i, step := range steps {
		fmt.Fprintf(&b, "%d. %s\n", i+1, step)
	}
	command := "/loop " + j.values.Name
	if j.values.Name == spec.DefaultName {
		command = "/loop GOAL"
	}
	then := "comment `" + command + "` on an issue or a pull request"
	if !definition.keep && loops[0].On.PullRequests != nil {
		then = "the pull requests that it names are kept, with no command"
	}
	return j.tell("\nStill to do:\n%s\nThen %s.\n`looptick preflight %s` tries the loop here first, at no cost.",
		b.String(), then, j.values.Name)
}
