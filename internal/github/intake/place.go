package intake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
)

// Pulls is the part of GitHub's API that a Placer calls.
type Pulls interface {
	Pull(ctx context.Context, number int) (ghapi.Pull, error)
	OpenPull(ctx context.Context, branch string) (ghapi.Pull, error)
	Issue(ctx context.Context, number int) (ghapi.Issue, error)
	Comments(ctx context.Context, issue int, since time.Time, visit func(ghapi.Comment) bool) ([]ghapi.Comment, error)
	CanWrite(ctx context.Context, user string) (bool, error)
}

// A Placer decides where a new run on GitHub starts, and where its result goes.
// The action, the App and the command line share it.
type Placer struct {
	Forge    Pulls
	Commands command.Service

	DefaultBranch, DefaultTip string
}

// recalledRuns is how many of a loop's runs are searched for earlier fixes of a failure.
const recalledRuns = 30

// Place completes a new run's origin, and returns the commit that the run starts from:
// the head of its pull request, of the loop's own one if that is still open, or else
// of the branch that it is to be merged into. asked says that a person's command,
// and not a trigger, starts the run.
func (p Placer) Place(ctx context.Context, id string, o *loop.Origin, asked bool) (head string, err error) {
	snap, err := p.Commands.Store.Read(ctx)
	if err != nil {
		return "", err
	}
	shared, err := snap.Ledger()
	if err != nil {
		return "", err
	}
	if id == loop.ForPR(o.PR) {
		if err := refuseDraft(snap, shared, o.PR); err != nil {
			return "", err
		}
	}
	if head, err = p.findHead(ctx, shared.Loop(id), o); err != nil {
		return "", err
	}
	if o.Verified, err = verifiedBefore(snap, shared, o.PR, head); err != nil {
		return "", err
	}
	latest, err := snap.Run(loop.Address{ID: id})
	if err != nil {
		return "", err
	}
	if o.Task != nil && id != loop.ForPR(o.PR) {
		var earlier []loop.State
		for run := latest; run.Seq > 0 && len(earlier) < recalledRuns && err == nil; run, err = run.Before() {
			earlier = append(earlier, run.State)
		}
		if o.RecallFixes(earlier); err != nil {
			return "", err
		}
	}
	return head, p.findDeclined(ctx, shared.Loop(id).WithLatest(latest.State), o, asked)
}

func (p Placer) findHead(ctx context.Context, memo ledger.LoopRecord, o *loop.Origin) (head string, err error) {
	o.Target, o.Branch, o.Aside = cmp.Or(o.Target, p.DefaultBranch), "", false
	if memo.ID == loop.ForPR(o.PR) {
		pull, err := p.usablePull(ctx, o.PR)
		if err != nil {
			return "", err
		}
		if pull.Branch != p.DefaultBranch {
			o.Branch, o.Target = pull.Branch, pull.Base
			return pull.Head, nil
		}
		if o.Keep || o.Task != nil {
			return "", command.Refusal("this pull request's head is the default branch, to which looptick pushes nothing")
		}
		// Nothing is pushed to the default branch, so the result gets a pull request into it.
		o.Target = p.DefaultBranch
	} else {
		o.PR, o.Aside = 0, o.Target != p.DefaultBranch
	}
	switch own, err := p.ownPull(ctx, memo, *o); {
	case err != nil:
		return "", err
	case own.Number != 0:
		o.PR, o.Branch, o.Target = own.Number, own.Branch, own.Base
		return own.Head, nil
	case o.Target == p.DefaultBranch:
		return p.DefaultTip, nil
	}
	if head, err = p.Commands.Store.Resolve(ctx, o.Target); head == "" && err == nil {
		err = command.Refusal(fmt.Sprintf("the branch `%s` is gone", o.Target))
	}
	return head, err
}

// usablePull returns a person's pull request, or says why no run may work on it.
func (p Placer) usablePull(ctx context.Context, number int) (ghapi.Pull, error) {
	pull, err := p.Forge.Pull(ctx, number)
	switch {
	case err != nil:
	case pull.Fork:
		err = command.Refusal("this pull request comes from a fork, and looptick does not run a fork's code with this repository's secrets; " +
			"once you have read the change, push it to a branch here and open a pull request from that")
	case !pull.Open:
		err = command.Refusal("this pull request is closed; reopen it first")
	}
	return pull, err
}

// ownPull returns the open pull request from a loop's own branch, if there is one.
func (p Placer) ownPull(ctx context.Context, memo ledger.LoopRecord, o loop.Origin) (ghapi.Pull, error) {
	branch := memo.Branch
	if branch == "" {
		return ghapi.Pull{}, nil
	}
	if !store.IsOwnBranch(branch, memo.ID, o) {
		branch = store.OwnBranch(memo.ID, o)
	}
	if slices.Contains(memo.Drafts, branch) {
		return ghapi.Pull{}, nil // No run builds on work that nobody has approved.
	}
	if tip, err := p.Commands.Store.Refs.Tip(ctx, git.BranchRef(branch)); tip == "" || err != nil {
		return ghapi.Pull{}, err
	}
	return p.Forge.OpenPull(ctx, branch)
}

// verifiedBefore returns a pull request's head if an earlier run there has given it a success status.
func verifiedBefore(snap store.Snapshot, shared ledger.Ledger, pull int, head string) (string, error) {
	if pull == 0 {
		return "", nil
	}
	for _, id := range shared.At(pull) {
		if run, err := snap.Run(loop.Address{ID: id}); err != nil {
			return "", err
		} else if run.Succeeded() == head {
			return head, nil
		}
	}
	return "", nil
}

// FindUpstream adds the base branch's commit to an origin, where a check tolerates its failures.
func (p Placer) FindUpstream(ctx context.Context, def spec.Definition, o *loop.Origin) (err error) {
	if def.Tolerant() {
		o.Upstream, err = p.Commands.Store.Resolve(ctx, o.Target)
	}
	return err
}
