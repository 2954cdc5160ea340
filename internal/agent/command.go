package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"syscall"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/output"
	"github.com/looptick/looptick/internal/sandbox"
	"github.com/looptick/looptick/internal/spec"
)

// The exit codes by which a command reports a fault.
const (
	exitTryAgain      = 75 // EX_TEMPFAIL
	exitNotExecutable = 126
	exitNotFound      = 127
)

const maxResultFile = 4 << 20

// command is an agent given as `run`.
type command struct{}

func (command) execute(ctx context.Context, box Runner, job Job) (Report, error) {
	out := output.New(job.Secrets.Redact)
	cmd := sandbox.Command{
		Args: sandbox.Shell(job.Agent.Run), Dir: job.Dir, Env: job.Env,
		Stdin: strings.NewReader(job.Prompt), Stdout: out, Stderr: out, Timeout: job.Timeout,
	}
	var answer output.Tail
	if job.readOnly {
		cmd.Stdout = io.MultiWriter(out, &answer)
	}
	exit, err := box.Run(ctx, cmd)
	r := readResult(job.Result)
	r.answer = answer.String()
	printed := strings.TrimSpace(out.Excerpt(maxText / 2))
	if r.Summary == "" {
		r.Summary = printed
	}
	switch {
	case err != nil:
	case exit.TimedOut:
		r.TimedOut = true
	case exit.Code == exitTryAgain:
		r.Fault = &loop.Fault{Message: strings.TrimSpace("The agent asked to be tried again later (exit 75).\n" + printed)}
	case exit.Code == exitNotExecutable || exit.Code == exitNotFound:
		r.Fault = &loop.Fault{Permanent: true, Message: fmt.Sprintf(
			"The agent's command could not be started (exit %d). It must be committed or installed, and an ordinary user must be able to run it. After a commit, answer `retry`, as this run keeps its starting commit.\n%s",
			exit.Code, printed)}
	}
	return r, err
}

// readResult reads what the agent wrote to LOOPTICK_RESULT. Each field stands
// alone, so that a malformed summary does not lose the cost.
func readResult(path string) Report {
	// The agent chose what is at this path, and we may be root: follow no link,
	// and wait on no pipe.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return Report{}
	}
	defer func() { _ = f.Close() }()
	var fields struct {
		Summary json.RawMessage `json:"summary"`
		Cost    json.RawMessage `json:"cost_usd"`
		Tokens  json.RawMessage `json:"tokens"`
		Blocked json.RawMessage `json:"blocked"`
	}
	var r Report
	if err := json.NewDecoder(io.LimitReader(f, maxResultFile)).Decode(&fields); err != nil {
		r.Summary = "(LOOPTICK_RESULT is not the JSON that looptick reads: " + err.Error() + ")"
	}
	_ = json.Unmarshal(fields.Summary, &r.Summary)
	if cost, ok := amount(fields.Cost); ok {
		r.Cost = new(spec.USD(cost))
	}
	if tokens, ok := amount(fields.Tokens); ok {
		r.Tokens = int(tokens)
	}
	if string(fields.Blocked) == "true" {
		r.Blocked = "The agent says that it is blocked. " + r.Summary
	}
	_ = json.Unmarshal(fields.Blocked, &r.Blocked)
	return r
}

// amount refuses a negative number, which would refill the budget.
func amount(field json.RawMessage) (float64, bool) {
	var n json.Number
	_ = json.Unmarshal(field, &n) // anything else leaves it empty, which is no amount
	v, err := n.Float64()
	return min(v, math.MaxInt32), err == nil && v >= 0
}
