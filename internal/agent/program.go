package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/output"
	"github.com/looptick/looptick/internal/sandbox"
	"github.com/looptick/looptick/internal/spec"
)

// A program is an agent that looptick knows by name.
type program struct {
	title    string
	npm      string // the package, at the version that is tested
	provider func(spec.Agent) provider
	// launch says how to start it. The job's variables already point at the proxy.
	launch func(Job) (launch, error)
	// vigilant says that it bounds its own retries, and reports a missing login.
	vigilant bool
}

var programs = map[string]program{
	spec.Claude: claude, spec.Codex: codex, spec.OpenCode: opencode, spec.Gemini: gemini, spec.Copilot: copilot,
}

// A launch is one start of a program.
type launch struct {
	args []string
	env  []string // on top of the job's
	// script, if set, starts args as "$@". $state is a new folder for the
	// program's settings, so that nothing from an earlier call is among them.
	script string
	aside  []string // paths that must not be in the checkout while it runs
	stream stream
}

// A stream follows a program's standard output.
type stream interface {
	read(line []byte)
	tally() *tally
}

// A tally is what a program has reported so far.
type tally struct {
	answered bool // the model has responded, so money may be spent
	in, out  int  // tokens
	cost     *spec.USD
	ended    bool   // the program finished its work, or reached a bound
	answer   string // its final message
	summary  string // where that is not the answer
	stopped  string // the bound that it reached
	failure  *failure
	hopeless bool // the program would retry the failure in vain
}

// A settingError keeps a program from starting until a person acts.
type settingError string

func (e settingError) Error() string { return string(e) }

func (p program) execute(ctx context.Context, box Runner, job Job) (Report, error) {
	r, err := p.call(ctx, box, job)
	if setting, ok := errors.AsType[settingError](err); ok {
		return Report{Cost: new(spec.USD(0)), Fault: &loop.Fault{Permanent: true, Message: p.title + " was not started. " + setting.Error()}}, nil
	}
	return r, err
}

func (p program) call(ctx context.Context, box Runner, job Job) (Report, error) {
	api := p.provider(job.Agent)
	if !p.vigilant && !api.reachable(job) {
		return Report{}, settingError("Give looptick a " + api.wanted() + ".")
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	var refusal atomic.Pointer[failure]
	refuse := func(f failure) {
		refusal.CompareAndSwap(nil, &f)
		stop()
	}
	gate := &proxy{hopeless: refuse}
	if p.vigilant {
		gate.hopeless = func(failure) {}
	}
	job, err := gate.open(ctx, job, api)
	defer gate.close()
	if err != nil {
		return Report{}, err
	}
	l, err := p.launch(job)
	if err != nil {
		return Report{}, err
	}
	putBack, err := setAside(job.top(), l.aside)
	if err != nil {
		return Report{}, errors.Join(err, putBack())
	}

	t := l.stream.tally()
	stdout := &lines{read: func(line []byte) {
		if l.stream.read(line); t.hopeless {
			refuse(*t.failure)
		}
	}}
	stderr := output.New(job.Secrets.Redact)
	exit, err := box.Run(running, sandbox.Command{
		Args: l.command(), Dir: job.Dir, Env: slices.Concat(job.Env, l.env),
		Stdin: strings.NewReader(job.instructed()), Stdout: stdout, Stderr: stderr, Timeout: job.Timeout,
	})
	stdout.end()
	answered, last := gate.seen()
	if f := refusal.Load(); f != nil && ctx.Err() == nil {
		t.failure, err = f, nil // we stopped it ourselves
	} else if last != nil && !t.ended && !p.vigilant && !exit.TimedOut {
		t.failure = last // programs do not all name the status
	}
	r := p.report(*t, job.Agent)
	switch {
	case err != nil:
		r.Fault = nil
	case exit.TimedOut:
		r.TimedOut, r.Fault = true, nil
	case r.Fault == nil && !t.ended:
		r.Fault = p.crash(exit, strings.TrimSpace(stderr.Excerpt(maxText/2)))
	}
	if r.Fault != nil && r.Cost == nil && !answered && !t.answered && !stdout.skipped {
		r.Cost = new(spec.USD(0))
	}
	return r, errors.Join(err, putBack())
}

func (l launch) command() []string {
	if l.script == "" {
		return l.args
	}
	return slices.Concat(sandbox.Shell(`state=$(mktemp -d "$HOME/.agent.XXXXXX") || exit`+"\n"+l.script), []string{"sh"}, l.args)
}

func (p program) report(t tally, a spec.Agent) Report {
	r := Report{Tokens: t.in + t.out, Cost: t.cost}
	// Tokens that are known only in part would make a call look cheaper than it was.
	if r.Cost == nil && t.ended && r.Tokens > 0 && a.Price != (spec.Price{}) {
		r.Cost = new(a.Price.Of(t.in, t.out))
	}
	switch {
	case t.failure != nil:
		r.Fault = t.failure.fault(p.title, p.provider(a))
	case t.stopped != "":
		r.Summary = p.title + " was stopped: " + t.stopped
	case t.ended:
		r.answer = strings.TrimSpace(t.answer)
		r.Summary = cmp.Or(t.summary, r.answer)
		r.Blocked = blockedBy(r.Summary)
	}
	return r
}

func (p program) crash(exit sandbox.Exit, printed string) *loop.Fault {
	if exit.Code == exitNotExecutable || exit.Code == exitNotFound {
		return &loop.Fault{Permanent: true, Message: fmt.Sprintf(
			"%s could not be started (exit %d). Install it with `npm install --global %s`, where an ordinary user can run it.\n%s",
			p.title, exit.Code, p.npm, printed)}
	}
	return &loop.Fault{Message: strings.TrimSpace(fmt.Sprintf("%s ended with no result (exit %d).\n%s", p.title, exit.Code, printed))}
}

// option returns name=value as one argument, which no value can break out of,
// or nothing if there is no value.
func option(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{name + "=" + value}
}

// blockedBy returns what follows "BLOCKED:" at the start of a line.
func blockedBy(text string) string {
	_, reason, found := strings.Cut("\n"+text, "\nBLOCKED:")
	if !found {
		return ""
	}
	return cmp.Or(strings.TrimSpace(reason), "The agent says that it is blocked.")
}
