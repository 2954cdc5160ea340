package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// placeLocally bases a retry on the tip of the branch that the last run followed, or else on HEAD.
func (o controlRequest) placeLocally(ctx context.Context, started *loop.Started) (err error) {
	if started.Definition.Tolerant() {
		started.Origin.Upstream = o.clone.BaseBranch(ctx)
	}
	branch := started.Origin.Follows()
	if branch == "" {
		started.Base, err = o.head(ctx)
		return err
	}
	sha, err := o.store.Resolve(ctx, branch)
	if sha == "" && err == nil {
		err = command.Refusal("the branch " + branch + ", which the run worked on, is gone")
	}
	if err == nil {
		started.Base, err = o.store.Commit(ctx, sha)
	}
	return err
}

// placeOnGitHub bases a retry on the commit that `/loop retry` would choose.
func (o controlRequest) placeOnGitHub(ctx context.Context, started *loop.Started) error {
	remote, err := o.clone.Remote(ctx, o.remote)
	if err != nil {
		return err
	}
	placer := intake.Placer{Commands: o.commands}
	if placer.DefaultBranch, placer.DefaultTip, err = remote.Default(ctx); err != nil {
		return err
	}
	if placer.Forge, err = o.forge(ctx); err != nil {
		placer.Forge = loggedPulls{controlRequest: o, cause: err}
	}
	head, err := placer.Place(ctx, o.run.ID, &started.Origin, true)
	if err != nil {
		return err
	}
	if started.Base, err = o.store.Commit(ctx, head); err != nil {
		return err
	}
	return placer.FindUpstream(ctx, started.Definition, &started.Origin)
}

// loggedPulls answers from the last run's log when GitHub cannot be asked. It assumes that the pull request is open
// unless closing it ended the run. That is safe, because the workflow cancels a run on a closed pull request.
type loggedPulls struct {
	controlRequest
	cause error // why GitHub cannot be asked
}

func (l loggedPulls) Pull(ctx context.Context, number int) (ghapi.Pull, error) {
	o := l.run.Origin
	if l.run.ID != loop.ForPR(number) {
		return ghapi.Pull{}, ghapi.ErrNotFound
	}
	return l.assume(ctx, ghapi.Pull{Number: number, Open: true, Branch: o.Follows(), Base: o.Target})
}

func (l loggedPulls) OpenPull(ctx context.Context, branch string) (ghapi.Pull, error) {
	o := l.run.Origin
	pull := ghapi.Pull{Number: l.run.Pull.Number, Open: true, Branch: branch, Base: o.Target}
	if o.Branch == branch {
		pull.Number = o.PR
	}
	if pull.Number == 0 || l.run.Reason() == loop.ReasonClosed {
		return ghapi.Pull{}, nil
	}
	return l.assume(ctx, pull)
}

func (l loggedPulls) assume(ctx context.Context, pull ghapi.Pull) (_ ghapi.Pull, err error) {
	if pull.Head, err = l.store.Resolve(ctx, pull.Branch); pull.Head == "" && err == nil {
		return pull, command.Refusal("the branch " + pull.Branch + ", which the run worked on, is gone")
	}
	l.progress.Note(fmt.Sprintf("note: pull request #%d is taken to be open, and the workflow cancels this run if it is not; to ask GitHub now, %v", pull.Number, l.cause))
	return pull, err
}

func (l loggedPulls) Issue(context.Context, int) (ghapi.Issue, error) {
	return ghapi.Issue{}, l.cause
}
func (l loggedPulls) CanWrite(context.Context, string) (bool, error) { return false, l.cause }

func (l loggedPulls) Comments(context.Context, int, time.Time, func(ghapi.Comment) bool) ([]ghapi.Comment, error) {
	return nil, l.cause
}
