package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

type launch struct {
	args []string
	env  []string // added to the job's variables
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
	answered  bool // the model has responded, so money may be spent
	tokens    spec.Tokens
	cost      *spec.USD // of those tokens
	capped    bool      // the bound that it reached is its cost
	ended     bool      // the program finished its work, or reached a bound
	answer    string    // its final message
	summary   string    // set if it differs from the answer
	stopped   string    // the bound that it reached
	failure   *failure
	permanent bool // retrying the failure cannot help
}

// withCached returns the tokens of a program that counts the cached ones among its input.
func withCached(in, cached, out uint32) spec.Tokens {
	cached = min(cached, in)
	return spec.Tokens{In: int(in - cached), CacheRead: int(cached), Out: int(out)}
}

type processEnd struct {
	sandbox.Exit
	stderr  string // an excerpt
	skipped bool   // a line of its output was too long to read
}

// run starts the program and feeds its output to the stream. It calls watch with each line, once the stream has read that.
func (l launch) run(ctx context.Context, box Runner, job Job, watch func([]byte, tally)) (processEnd, error) {
	stdout := &lines{read: func(line []byte) {
		l.stream.read(line)
		watch(line, *l.stream.tally())
	}}
	stderr := output.New(job.Secrets.Redact)
	exit, err := box.Run(ctx, sandbox.Command{
		Args: l.command(), Dir: job.Dir, Env: slices.Concat(job.Env, l.env),
		Stdin: strings.NewReader(job.instructed()), Stdout: stdout, Stderr: stderr, Timeout: job.Timeout,
	})
	stdout.end()
	return processEnd{exit, strings.TrimSpace(stderr.Excerpt(MaxText / 2)), stdout.skipped}, err
}

func (l launch) command() []string {
	if l.script == "" {
		return l.args
	}
	return slices.Concat(sandbox.Shell(`state=$(mktemp -d "$HOME/.agent.XXXXXX") || exit`+"\n"+l.script), []string{"sh"}, l.args)
}

// option returns name=value as one argument, which no value can break out of,
// or nothing if there is no value.
func option(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{name + "=" + value}
}
