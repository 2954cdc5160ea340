package agent

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// The exit codes by which a command reports a fault.
const (
	exitTryAgain      = 75 // EX_TEMPFAIL
	exitNotExecutable = 126
	exitNotFound      = 127
)

// command is an agent given as `run`.
type command struct{}

func (command) execute(ctx context.Context, box Runner, job Job) (Report, error) {
	out := output.New(job.Secrets.Redact)
	cmd := sandbox.Command{
		Args: sandbox.Shell(job.Agent.Run), Dir: job.Dir, Env: job.Env,
		Stdin: strings.NewReader(job.instructed()), Stdout: out, Stderr: out, Timeout: job.Timeout,
	}
	var answer output.Tail
	if job.readOnly {
		cmd.Stdout = io.MultiWriter(out, &answer)
	}
	exit, err := box.Run(ctx, cmd)
	r := readResult(job.Result)
	r.answer, r.Transcript = answer.String(), out.Excerpt(MaxTranscript)
	printed := strings.TrimSpace(out.Excerpt(MaxText / 2))
	if r.Summary == "" {
		r.Summary = printed
	}
	switch {
	case err != nil:
	case exit.TimedOut:
		r.TimedOut = true
	case exit.Code == exitTryAgain:
		r.Fault = &verdict.Fault{Message: strings.TrimSpace("The agent asked to be tried again later (exit 75).\n" + printed)}
	case exit.Code == exitNotExecutable || exit.Code == exitNotFound:
		r.Fault = &verdict.Fault{Permanent: true, Message: fmt.Sprintf(
			"The agent's command could not be started (exit %d). It must be committed or installed, and an ordinary user must be able to run it. This run keeps its starting commit, so after a commit answer `retry`; on your machine, the same `looptick run` will do.\n%s",
			exit.Code, printed)}
	}
	return r, err
}
