package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// A program is an agent that looptick knows by name.
type program struct {
	title    string
	npm      string // the package, at the version that is tested
	provider func(spec.Agent) provider
	// launch says how to start the program. The job's variables already point at the proxy.
	launch func(Job) (launch, error)
	// transcribe adds a line of its output to the transcript.
	transcribe func(line []byte, t *transcript)
	// boundsRetries says that the program bounds its own retries, and reports a missing login.
	boundsRetries bool
	bound         bound
}

// A bound is what ends a program's call when its login bypasses the proxy.
type bound int

const (
	byTime   bound = iota // it reports its usage only when it ends
	byStream              // it reports its usage as it goes
	byItself              // it stops at a cap that it is given
)

// reportGrace is how long a program that knows its cost is given to report it, once the proxy has refused it.
const reportGrace = 5 * time.Second

var programs = map[string]program{
	spec.Claude: claude, spec.Codex: codex, spec.OpenCode: opencode, spec.Gemini: gemini, spec.Copilot: copilot,
}

// A settingError keeps a program from starting until a person acts.
type settingError string

func (e settingError) Error() string { return string(e) }

func (p program) execute(ctx context.Context, box Runner, job Job) (Report, error) {
	r, err := p.call(ctx, box, job)
	if setting, ok := errors.AsType[settingError](err); ok {
		return Report{Cost: new(spec.USD(0)), Fault: &verdict.Fault{Permanent: true, Message: p.title + " was not started. " + setting.Error()}}, nil
	}
	if failed, ok := errors.AsType[signInError](err); ok && ctx.Err() == nil {
		return Report{Cost: new(spec.USD(0)), Fault: &verdict.Fault{Message: p.title + " was not started. " + failed.Error()}}, nil
	}
	return r, err
}

func (p program) call(ctx context.Context, box Runner, job Job) (Report, error) {
	api := p.api(job)
	if !api.signsIn(job) {
		api.signIn = nil // The advice on a refusal is then about the key.
	}
	if !p.boundsRetries && !api.reachable(job) {
		return Report{}, settingError("Give looptick a " + api.wanted() + ".")
	}
	// The program is stopped as soon as the proxy or the stream shows that it cannot succeed.
	running, stop := context.WithCancel(ctx)
	defer stop()
	var refusal atomic.Pointer[failure]
	refuse := func(f failure) {
		refusal.CompareAndSwap(nil, &f)
		stop()
	}
	var capped atomic.Bool
	atCap := func() {
		if capped.Store(true); p.bound == byItself {
			time.AfterFunc(reportGrace, stop)
		} else {
			stop()
		}
	}
	bill := &account{agent: job.Agent, limit: job.Cost}
	gate := &proxy{bill: bill, permanent: refuse, atCap: atCap}
	if p.boundsRetries {
		gate.permanent = func(failure) {}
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
	told := newTranscript(job.Secrets)
	end, err := l.run(running, box, job, func(line []byte, t tally) {
		p.transcribe(line, told)
		switch bill.follow(t); {
		case t.permanent:
			refuse(*t.failure)
		case p.bound == byStream && t.answered && !t.ended && bill.bypassed() && bill.spent():
			atCap()
		}
	})
	gate.close() // This books a response that is still on its way.
	t := l.stream.tally()
	answered, last := gate.seen()
	switch f := refusal.Load(); {
	case ctx.Err() != nil:
	case capped.Load():
		// A program that had finished keeps its answer, whatever its shell went on to ask for.
		if !t.ended || t.failure != nil {
			t.failure, t.capped, t.stopped = nil, true, fmt.Sprintf("it reached its cost cap of %s.", job.Cost)
		}
		if errors.Is(err, context.Canceled) {
			err = nil
		}
	case f != nil:
		t.failure, err = f, nil // we stopped it ourselves
	case last != nil && !t.ended && !p.boundsRetries && !end.TimedOut:
		t.failure = last // Some programs do not name the HTTP status.
	}
	r := p.report(*t, bill, api)
	r.Transcript = told.text()
	switch {
	case err != nil:
		r.Fault = nil
	case r.Capped:
	case end.TimedOut:
		r.TimedOut, r.Fault = true, nil
	case r.Fault == nil && !t.ended:
		r.Fault = p.crash(end.Exit, end.stderr)
	}
	switch {
	case r.Fault != nil && t.cost == nil && !answered && !t.answered && !end.skipped:
		r.Cost, r.estimated = new(spec.USD(0)), 0 // A call that failed before any sign of an answer has cost nothing.
	case answered || !t.answered && (gate.server != nil || r.Fault != nil):
	case p.bound == byTime:
		r.unmetered.ByTime = 1
	default:
		r.unmetered.ByProgram = 1
	}
	return r, errors.Join(err, putBack())
}

func (p program) report(t tally, bill *account, api provider) Report {
	bill.follow(t)
	spend := bill.spend()
	r := Report{Tokens: spend.Tokens, Capped: t.capped}
	// Tokens that are known only in part would make a call look cheaper than it was.
	if t.cost != nil || !bill.bypassed() || (t.ended || t.capped) && spend.Tokens > 0 {
		if r.estimated = spend.Estimated; spend.Reported > 0 || spend.Known() {
			r.Cost = &spend.Reported
		}
	}
	switch {
	case t.failure != nil:
		r.Fault = t.failure.fault(p.title, api)
	case t.stopped != "":
		r.Summary = p.title + " was stopped: " + t.stopped
	case t.ended:
		r.answer = strings.TrimSpace(t.answer)
		r.Description, r.Summary = describedIn(cmp.Or(t.summary, r.answer))
		r.Blocked = cmp.Or(blockedBy(r.Summary), blockedBy(r.Description.Text))
		r.Summary = cmp.Or(r.Summary, r.Description.Title)
	}
	return r
}

func (p program) crash(exit sandbox.Exit, printed string) *verdict.Fault {
	if exit.Code == exitNotExecutable || exit.Code == exitNotFound {
		return &verdict.Fault{Permanent: true, Message: fmt.Sprintf(
			"%s could not be started (exit %d). Install it with `npm install --global %s`, where an ordinary user can run it.\n%s",
			p.title, exit.Code, p.npm, printed)}
	}
	return &verdict.Fault{Message: strings.TrimSpace(fmt.Sprintf("%s ended with no result (exit %d).\n%s", p.title, exit.Code, printed))}
}

// blockedBy returns what follows "BLOCKED:" at the start of a line.
func blockedBy(text string) string {
	_, reason, found := strings.Cut("\n"+text, "\nBLOCKED:")
	if !found {
		return ""
	}
	return cmp.Or(strings.TrimSpace(reason), "The agent says that it is blocked.")
}
