package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/sys/git"
)

// A standing loop is one that starts by itself.
type standing struct {
	name string
	on   spec.Triggers
}

// standing returns the loops that have triggers, and then the step's own if it
// has none: the workflow's triggers are then its own. A definition that cannot
// be read is an error, but holds up no other.
func (r *Handler) standing(ctx context.Context) ([]standing, error) {
	if r.App != nil {
		return slices.Clone(r.App.Memory.loops), nil
	}
	return r.readStanding(ctx)
}

func (r *Handler) readStanding(ctx context.Context) (loops []standing, err error) {
	if r.tip == "" && r.own() == "" {
		return nil, nil
	}
	catalog, err := r.catalog(ctx)
	if err != nil {
		return nil, err
	}
	own := r.own()
	for _, name := range catalog.Names() {
		// A step that names its loop may sit in a job that has only what that loop needs.
		if r.own() != "" && name != r.own() {
			continue
		}
		def, _, loadErr := catalog.Load(name)
		if err = errors.Join(err, loadErr); loadErr != nil || def.On.Any() {
			own = ""
		}
		if loadErr == nil && def.On.Any() {
			loops = append(loops, standing{name, def.On})
		}
	}
	if own != "" {
		loops = append(loops, standing{name: own})
	}
	return loops, err
}

func named(name, by string, t loop.Trigger) request {
	return request{id: name, origin: loop.Origin{By: by, Name: name, Trigger: t}}
}

// fire starts a loop for a trigger that it has not had before. If the loop is live,
// the trigger waits for that run to end.
func (r *Handler) fire(ctx context.Context, req request) error {
	snap, ledger, err := r.ledger(ctx)
	if err != nil {
		return err
	}
	run, err := snap.Run(loop.Address{ID: req.id})
	switch {
	case err != nil:
		return err
	case !ledger.Loop(req.id).Wants(req.origin):
		r.ignore(req.id + " has had this trigger before")
		if run.Live() && run.Origin.Trigger == req.origin.Trigger {
			// This may be a re-run of the job that died.
			return r.wake(ctx, run.Address())
		}
		return nil
	case run.Live():
		if req.retry, err = r.reviewed(ctx, run.State); err != nil {
			return err
		} else if !req.retry {
			return r.nudge(ctx, run.State, req)
		}
	case !req.changed.IsZero() && req.changed.Before(run.Began.Truncate(time.Second)):
		// The job for a second label may have waited for a runner until that run had ended.
		r.ignore(run.Name() + " began after this change to the issue")
		return nil
	}
	if req.queued != nil {
		err = r.startQueued(ctx, req)
	} else {
		err = r.start(ctx, req)
	}
	if errors.Is(err, command.ErrLive) || errors.Is(err, command.ErrDuplicateComment) {
		// Another process has just started the loop, for this trigger or for another.
		return r.fire(ctx, req)
	}
	if refusal, refused := errors.AsType[command.Refusal](err); refused && req.origin.PR != 0 && req.queued == nil {
		r.Log.Warn("No loop was started: " + refusal.Error() + ".")
		return nil
	}
	return err
}

// reviewed reports whether a person has committed to a watching run's open pull request,
// or closed it unmerged. The run follows the base, so it gives way to one that knows of that.
func (r *Handler) reviewed(ctx context.Context, s loop.State) (bool, error) {
	if s.Waiting(time.Now()).For != loop.ForTrigger || s.Origin.Branch != "" || s.Pull.Number == 0 {
		return false, nil
	}
	pull, err := r.Forge.Pull(ctx, s.Pull.Number)
	return pull.Open && pull.Head != s.Pull.Commit || pull.Declined(), err
}

// nudge tells a live run of a trigger, which wakes it or is queued.
func (r *Handler) nudge(ctx context.Context, s loop.State, req request) error {
	head, err := r.head(ctx, s)
	if err != nil {
		return err
	}
	if r.bringsNothingNew(s, req, head) {
		s, err = r.Commands.Nudge(ctx, s.Address(), req.origin.Trigger, head)
	} else if queued, queueErr := r.toQueue(ctx, req, head); queueErr != nil {
		return queueErr
	} else {
		s, err = r.Commands.Trigger(ctx, s.Address(), queued, head)
	}
	if err != nil {
		return err
	}
	if !s.Live() {
		return r.fire(ctx, req)
	}
	r.Log.Note(fmt.Sprintf("%s is live, so no new run starts now.", s.Name()))
	return r.wake(ctx, s.Address())
}

// head returns the head of the branch that a run follows, or its base if that is gone.
func (r *Handler) head(ctx context.Context, s loop.State) (verdict.Commit, error) {
	sha, err := r.Store.Refs.Tip(ctx, git.BranchRef(cmp.Or(s.Origin.Follows(), r.Mirror.DefaultBranch)))
	if sha == "" || sha == s.Base.SHA || err != nil {
		return s.Base, err
	}
	return r.Store.Commit(ctx, sha)
}
