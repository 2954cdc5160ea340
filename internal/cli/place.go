package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/control"
	"github.com/looptick/looptick/internal/github"
	"github.com/looptick/looptick/internal/intake"
	"github.com/looptick/looptick/internal/loop"
)

// This file decides where the run that `retry` starts begins.

// placeLocally starts the run from the head of the branch that the last one followed, or else from HEAD.
func (o order) placeLocally(ctx context.Context, started *loop.Started) (err error) {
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
		err = control.Refusal("the branch " + branch + ", which the run worked on, is gone")
	}
	if err == nil {
		started.Base, err = o.store.Commit(ctx, sha)
	}
	return err
}

// placeOnGitHub starts the run where `/loop retry` would.
func (o order) placeOnGitHub(ctx context.Context, started *loop.Started) error {
	remote, err := o.clone.Remote(ctx, o.remote)
	if err != nil {
		return err
	}
	placer := intake.Placer{Desk: o.desk}
	if placer.DefaultBranch, placer.DefaultTip, err = remote.Default(ctx); err != nil {
		return err
	}
	if placer.Forge, err = o.forge(ctx); err != nil {
		placer.Forge = loggedPulls{order: o, cause: err}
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

// loggedPulls answers from the last run's log when GitHub cannot be asked. It takes that
// run's pull request to be open unless the run ended because it was closed. That guess
// is safe, as the workflow cancels a run on a closed pull request before it spends.
type loggedPulls struct {
	order
	cause error // why GitHub cannot be asked
}

func (l loggedPulls) Pull(ctx context.Context, number int) (github.Pull, error) {
	o := l.run.Origin
	if l.run.ID != loop.ForPR(number) {
		return github.Pull{}, github.ErrNotFound
	}
	return l.assume(ctx, github.Pull{Number: number, Open: true, Branch: o.Follows(), Base: o.Target})
}

func (l loggedPulls) OpenPull(ctx context.Context, branch string) (github.Pull, error) {
	o := l.run.Origin
	pull := github.Pull{Number: l.run.Pull.Number, Open: true, Branch: branch, Base: o.Target}
	if o.Branch == branch {
		pull.Number = o.PR
	}
	if pull.Number == 0 || l.run.Reason() == loop.ReasonClosed {
		return github.Pull{}, nil
	}
	return l.assume(ctx, pull)
}

func (l loggedPulls) assume(ctx context.Context, pull github.Pull) (_ github.Pull, err error) {
	if pull.Head, err = l.store.Resolve(ctx, pull.Branch); pull.Head == "" && err == nil {
		return pull, control.Refusal("the branch " + pull.Branch + ", which the run worked on, is gone")
	}
	l.progress.Note(fmt.Sprintf("note: pull request #%d is taken to be open, and the workflow cancels this run if it is not; to ask GitHub now, %v", pull.Number, l.cause))
	return pull, err
}

func (l loggedPulls) Issue(context.Context, int) (github.Issue, error) {
	return github.Issue{}, l.cause
}
func (l loggedPulls) CanWrite(context.Context, string) (bool, error) { return false, l.cause }

func (l loggedPulls) Comments(context.Context, int, time.Time, func(github.Comment) bool) ([]github.Comment, error) {
	return nil, l.cause
}
