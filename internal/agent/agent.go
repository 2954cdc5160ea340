// Package agent starts coding agents, and turns what they report into spend, a summary and faults. Nothing that an
// agent reports decides whether its work is good.
package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// MaxText bounds each text that an agent adds to the log.
const MaxText = 1000

// A Report is the result of an agent's call, apart from the files that it changed.
type Report struct {
	Summary     string
	Description verdict.Description
	Blocked     string    // why the agent cannot go on, if it says so
	Cost        *spec.USD // nil when it was not reported
	Tokens      int
	TimedOut    bool
	Capped      bool // it was stopped at the job's Cost
	Fault       *verdict.Fault
	Threads     []ThreadAnswer
	// BlockedHosts are the first few that the sandbox kept from the agent.
	BlockedHosts verdict.Hosts
	// Transcript is what the agent said and did, redacted and bounded.
	Transcript string

	answer    string   // a read-only agent's final message, not yet redacted
	estimated spec.USD // on top of Cost
	unmetered verdict.Unmetered
	costLost  bool // a command wrote a result, but no cost can be read in it
}

// Spend returns the charge for the call, booked to who. ifUnknown is charged if the cost is not known.
func (r Report) Spend(who spec.Agent, ifUnknown spec.USD) verdict.Spend {
	spend := verdict.SpendOf(who, r.Cost, r.Tokens, ifUnknown)
	switch {
	case r.costLost:
		spend = verdict.Assumed(r.Tokens, ifUnknown)
	case r.estimated > 0:
		spend = verdict.Spend{Reported: spend.Reported, Estimated: r.estimated, Tokens: r.Tokens}
	}
	spend.Unmetered = r.unmetered
	return spend
}

// Err says why the call ended before the agent had finished, or returns nil.
func (r Report) Err() error {
	switch {
	case r.Fault != nil:
		return *r.Fault
	case r.TimedOut:
		return errors.New("the agent ran out of time")
	case r.Capped:
		return errors.New("the agent reached its cost cap")
	default:
		return nil
	}
}

// A Runner runs a command in a sandbox.
type Runner interface {
	Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error)
}

type executor interface {
	// execute lets the agent work. When ctx is cancelled it returns the error
	// with whatever the agent had reported. It need not redact or cut texts.
	execute(ctx context.Context, box Runner, job Job) (Report, error)
}

func executorFor(a spec.Agent) executor {
	if p, named := programs[a.Use]; named {
		return p
	}
	return command{}
}

// Execute lets the job's agent work in its checkout. The report's texts are
// redacted and bounded. It is valid with an error too, as money may be spent.
func Execute(ctx context.Context, box Runner, job Job) (Report, error) {
	r, err := executorFor(job.Agent).execute(ctx, box, job)
	clean := func(text string) string { return output.Cut(job.Secrets.Redact(text), MaxText) }
	r.Summary, r.Threads = threadAnswers(r.Summary, clean)
	r.Summary, r.Blocked = clean(r.Summary), clean(r.Blocked)
	r.Description = r.Description.Cleaned(job.Secrets.Redact)
	if r.BlockedHosts = job.fence.Blocked(); r.Fault != nil {
		r.Fault.Message = clean(r.Fault.Message) + r.BlockedHosts.Advice()
	}
	return r, err
}

const maxAnswer = 64 << 10

// Consult asks an agent that may only read, and returns its answer, redacted.
// The report is valid with an error too.
func Consult(ctx context.Context, box Runner, job Job) (string, Report, error) {
	job.readOnly = true
	r, err := Execute(ctx, box, job)
	answer := strings.TrimSpace(r.answer)
	if !job.Agent.Named() {
		answer = cmp.Or(answer, readResult(job.Result).Summary)
	}
	return output.Cut(job.Secrets.Redact(answer), maxAnswer), r, err
}
