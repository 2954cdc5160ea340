// Package agent starts coding agents and turns what they report into spend,
// a summary and faults. It believes none of it about the work itself.
package agent

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/output"
	"github.com/looptick/looptick/internal/sandbox"
	"github.com/looptick/looptick/internal/secret"
	"github.com/looptick/looptick/internal/spec"
)

// maxText bounds each text that an agent adds to the log.
const maxText = 1000

// A Job is one call of an agent.
type Job struct {
	Agent   spec.Agent
	Prompt  string
	Dir     string   // the checkout
	Env     []string // NAME=value: what the definition passes on, and the LOOPTICK_ variables
	Result  string   // the path in LOOPTICK_RESULT
	Cost    spec.USD // the most that this call may spend
	Timeout time.Duration
	Secrets secret.Set
	// Getenv reads looptick's own environment, for a program's key and settings.
	Getenv func(string) string
	// Artifacts is the folder in LOOPTICK_ARTIFACTS.
	Artifacts string
	// Top is the root of the checkout, where Dir may be a folder within it.
	Top string
	// Instructions are the repository's instruction files, for a named agent.
	Instructions []Document

	readOnly bool   // the agent may only read, and what counts is its answer
	schema   string // of the answer, for a program that can enforce one
}

func (j Job) top() string { return cmp.Or(j.Top, j.Dir) }

// outbox is the folder outside the checkout that holds the artifacts and the history.
func (j Job) outbox() string { return filepath.Dir(j.Artifacts) }

// upwards returns the paths of names in Dir and in each folder above it in the checkout.
func (j Job) upwards(names ...string) (paths []string) {
	for dir := j.Dir; strings.HasPrefix(dir, j.top()) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// A Report is what an agent's call came to, apart from the files it changed.
type Report struct {
	Summary  string
	Blocked  string    // why the agent cannot go on, if it says so
	Cost     *spec.USD // nil when it was not reported
	Tokens   int
	TimedOut bool
	Fault    *loop.Fault

	answer string // a read-only agent's, as it gave it
}

// A Runner runs a command in a sandbox.
type Runner interface {
	Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error)
}

// An executor is one kind of agent.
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
	clean := func(text string) string { return output.Cut(job.Secrets.Redact(text), maxText) }
	r.Summary, r.Blocked = clean(r.Summary), clean(r.Blocked)
	if r.Fault != nil {
		r.Fault.Message = clean(r.Fault.Message)
	}
	return r, err
}
