package engine

import (
	"context"
	"os"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/verify/check"
	"github.com/looptick/looptick/internal/verify/guard"
)

// The sandbox's boxes. Setup runs in the checks' box.
const (
	agentBox   = "agent"
	checkBox   = "check"
	judgeBox   = "judge"
	installBox = "install"
)

// A Bench is where the execute and verify stages work.
//
// Each use gets a new checkout and HOME, but always at the same paths: what setup builds
// often holds its own absolute path, as a Python environment does.
type Bench struct {
	Site     *sandbox.Site
	Repo     *git.Repo
	Secrets  secret.Set
	Observer Observer
	// Install lets the bench install a named agent that is not on PATH.
	Install bool
	// Worktree is the person's working tree, if there is one.
	Worktree string
	// Copies, if set, returns where else on this machine the files that match can be read.
	Copies func(ctx context.Context, match func(path string) bool) ([]string, error)
	// Forge and Remote serve the `github` and `ci` checks. They hold the token,
	// and are nil where GitHub is not at hand.
	Forge  check.Forge
	Remote store.Refs

	guard    *guard.Guard
	prepared *prepared
	keyless  bool     // this is the settle job, which cannot ask a judge
	warned   []string // unset variables that have been pointed out
}

// guardOf returns the guard for a run's definition and starting commit, either of which may change.
func (b *Bench) guardOf(ctx context.Context, s loop.State) (_ *guard.Guard, err error) {
	if b.guard == nil || !b.guard.IsFor(s.Def, s.Base.SHA) {
		b.guard, err = guard.New(ctx, b.Repo, s.Def, s.Base.SHA, b.secretsOf(s.Def))
	}
	return b.guard, err
}

func (b *Bench) checks(s loop.State, box *sandbox.Box) check.Checkout {
	return check.Checkout{Box: box, Dir: b.Site.Work(), Env: b.variables(s.Def.Env), Secrets: b.secretsOf(s.Def), Scratch: b.Site.Root()}
}

// variables returns NAME=value for those of names that are set.
func (b *Bench) variables(names []string) []string {
	var env []string
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		} else if !slices.Contains(b.warned, name) {
			b.warned = append(b.warned, name)
			b.Observer.Note("warning: env lists " + name + ", which is not set or holds the GitHub token, so it is not passed on")
		}
	}
	return env
}

// secretsOf adds the values that a definition passes on, which may be secrets
// whatever their names.
func (b *Bench) secretsOf(def spec.Definition) secret.Set {
	secrets := b.Secrets
	names := slices.Clone(def.Env)
	for _, a := range def.Agents() {
		names = append(names, a.Env...)
	}
	for _, name := range names {
		secrets = secrets.Passed(name, os.Getenv(name))
	}
	return secrets
}

// clean makes outside text fit for the log.
func (b *Bench) clean(text string) string { return output.Cut(b.Secrets.Redact(text), 2000) }

// maxPaths is how many of a diff's paths the log names.
const maxPaths = 20

func (b *Bench) changes(ctx context.Context, from, to string) (verdict.Changes, error) {
	return b.summed(b.Repo.Stats(ctx, from, to))
}

func (b *Bench) summed(stats []git.Stat, err error) (verdict.Changes, error) {
	c := verdict.Changes{Files: len(stats)}
	for _, stat := range stats {
		c.Added, c.Removed = c.Added+stat.Added, c.Removed+stat.Removed
		if len(c.Paths) < maxPaths {
			c.Paths = append(c.Paths, output.Cut(b.Secrets.Redact(stat.Path), 200))
		}
	}
	return c, err
}
