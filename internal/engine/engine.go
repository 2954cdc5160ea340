// Package engine advances a run by at most one attempt, in four stages: claim,
// execute, verify and settle. Claim and settle write the log. Execute and verify
// take the run's state and return results, and hold no token that can write.
package engine

import (
	"context"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/verify"
	"github.com/looptick/looptick/internal/verify/check"
	"github.com/looptick/looptick/internal/view"
	"github.com/looptick/looptick/internal/workspace"
)

// An Observer is told what a tick is doing.
type Observer interface {
	Stage(s loop.State, stage string)
	Event(s loop.State, p loop.Payload)
	Note(text string)
}

// A Config is what differs between the command line, the action and the App.
type Config struct {
	Repo *git.Repo
	// Refs is where the branches are: a person's clone, or a remote.
	Refs store.Refs
	// Site is where agents and checks run. It is nil in the App, which only decides and records.
	Site *sandbox.Site
	// Forge serves the `github` and `ci` checks, and is nil where GitHub is not at hand.
	Forge check.Forge
	// GitHub is nil on the command line, where commits are the person's. Bot says that its token is a bot's.
	GitHub   GitHub
	Bot      bool
	Secrets  secret.Set
	Observer Observer
	// Transcript, if set, is given what the agent said and did, after each of its calls for an attempt.
	Transcript func(s loop.State, attempt int, text string)
	// Install allows a named agent that is not on PATH to be installed.
	Install bool

	Holder loop.Holder
	// Alive reports whether another holder of a lease may still be running.
	Alive func(context.Context, loop.Holder) bool
	// Cap is the step's daily-cost. Outside a workflow it is zero, and the last one recorded in the ledger applies.
	Cap loop.Cap
	// NoWorkflows says that the token seems unable to push a change to a workflow.
	NoWorkflows bool
	// Poll is how often a tick checks whether its run was cancelled.
	Poll time.Duration
}

// An Engine ticks the runs of one repository.
type Engine struct {
	Config
	Store     *store.Store
	Workspace *workspace.Workspace
	Verifier  *verify.Verifier
	Worker    Worker

	// Closed, if set, reports whether a run's pull request or issue has been closed.
	Closed func(context.Context, loop.State) bool
	// Sections, if set, reads what an agent is told of the run's pull request and issue.
	Sections func(context.Context, loop.State) []loop.Section
	// Issues, if set, lists a campaign's issues.
	Issues Issues
	// TakesMore, if set, reports whether a tick that is at work on a campaign may go on to another attempt or item.
	TakesMore func() bool
	// Claimed, if set, is called each time that work is about to begin.
	Claimed func(context.Context, loop.State)

	// clone is the person's, on the command line.
	clone *git.Clone
	// An update may be decided several times, and these keep it from making its commits each time.
	authoredCommits memo[ghapi.Commit]
	gatheredBatches memo[loop.Gathered]
	// checkedOut reports whether a person has a branch checked out. It is set only for a clone.
	checkedOut func(ctx context.Context, branch string) (bool, error)
	// defaultBranch returns the default branch and its tip. It is set only on GitHub.
	defaultBranch func(context.Context) (branch, tip string, err error)
}

// New connects an engine's parts.
func New(c Config) *Engine {
	e := &Engine{Config: c, Store: &store.Store{Repo: c.Repo, Refs: c.Refs, Views: view.Files(), Dashboard: view.Dashboard}}
	e.Workspace = &workspace.Workspace{Site: c.Site, Repo: c.Repo, Secrets: c.Secrets, Note: c.Observer.Note, Install: c.Install}
	e.Verifier, e.Worker = &verify.Verifier{Workspace: e.Workspace, Forge: c.Forge}, local{e}
	switch refs := c.Refs.(type) {
	case *git.Clone:
		e.clone, e.checkedOut, e.Workspace.Copies = refs, refs.CheckedOut, refs.CopiesOf
	case *git.Remote:
		e.UseRemote(refs)
		e.defaultBranch = refs.Default
	}
	return e
}

// UseRemote keeps the state and the results on a remote.
func (e *Engine) UseRemote(remote *git.Remote) {
	e.Store.Refs, e.Store.Remote, e.Verifier.Remote, e.checkedOut = remote, true, remote, nil
	if e.clone == nil {
		var known string
		e.Workspace.DefaultBranch = func(ctx context.Context) (_ string, err error) {
			if known == "" {
				known, _, err = remote.Default(ctx)
			}
			return known, err
		}
	}
}
