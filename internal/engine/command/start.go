package command

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
)

// ErrLive means that a loop cannot start because it has a live run.
const ErrLive = Refusal("this loop already has a live run")

// Vet returns a definition as a run would store it, or says why it cannot run on base.
func (svc Service) Vet(def spec.Definition, base verdict.Commit) (spec.Definition, error) {
	def = def.Resolved()
	if err := errors.Join(def.Contradiction(), svc.storable(def)); err != nil {
		return def, err
	}
	def.Goal, def.Lessons = svc.Secrets.Redact(def.Goal), svc.Secrets.Redact(def.Lessons)
	for _, path := range def.Context {
		if ofItem := def.IsCampaign() && strings.Contains(path, spec.ItemMark); path != "." && !ofItem && !svc.Store.Repo.Has(base.SHA+":"+path) {
			return def, refuse("context lists %s, which is not in the commit %.7s; commit it, or correct the path", path, base.SHA)
		}
	}
	for _, a := range def.Agents() {
		if file := a.Role.File(); file != "" && !svc.Store.Repo.Has(base.SHA+":"+file) {
			return def, refuse("the role %s is not in the commit %.7s; commit it, or correct the path", file, base.SHA)
		}
	}
	return def, nil
}

// storable refuses a definition with a secret in it. The log is as public as the
// repository, and a command that was redacted would no longer run.
func (svc Service) storable(def spec.Definition) error {
	def.Goal, def.Lessons = "", ""
	data, err := json.Marshal(def)
	if name, found := svc.Secrets.Find(string(data)); found {
		return refuse("the definition holds the value of %s, and would be stored in the branch %s; list the variable under env, and refer to it by name", name, store.Branch)
	}
	return err
}

// Start begins the next run of a loop. With ErrLive it returns the live run.
func (svc Service) Start(ctx context.Context, id string, started loop.Started) (_ loop.State, err error) {
	if started.Definition, err = svc.Vet(started.Definition, started.Base); err != nil {
		return loop.State{}, err
	}
	return svc.begin(ctx, id, started.Origin, func(c *store.Change) { c.Start(started) })
}

// Retry cancels a loop's live run, if it has one, and starts the next. Nothing is
// cancelled unless the new run can start.
func (svc Service) Retry(ctx context.Context, id string, started loop.Started) (loop.State, error) {
	if _, err := svc.Vet(started.Definition, started.Base); err != nil {
		return loop.State{}, err
	}
	if s, err := svc.cancelForRetry(ctx, id, &started.Origin); err != nil {
		return s, err
	}
	started.Origin.Afresh = started.Definition.IsCampaign()
	return svc.Start(ctx, id, started)
}

// Request starts a run without a definition, which its first tick will resolve. With retry, it cancels
// the live run first.
func (svc Service) Request(ctx context.Context, id string, requested loop.Requested, retry bool) (loop.State, error) {
	if retry {
		s, err := svc.cancelForRetry(ctx, id, &requested.Origin)
		if err != nil {
			return s, err
		}
		requested.Origin.Afresh = s.IsCampaign()
	}
	requested.Goal = svc.Secrets.Redact(requested.Goal)
	return svc.begin(ctx, id, requested.Origin, func(c *store.Change) { c.Ask(requested) })
}

// cancelForRetry cancels a loop's live run, unless the retry has been applied before.
func (svc Service) cancelForRetry(ctx context.Context, id string, next *loop.Origin) (loop.State, error) {
	s, err := svc.Store.Update(ctx, loop.Address{ID: id}, func(c *store.Change) error {
		if c.Ledger.Inbox.Has(next.Comment) || !c.Ledger.Loop(id).Wants(*next) {
			return ErrDuplicateComment
		}
		if c.IsChild() {
			return errChild(id)
		}
		if c.Live() {
			c.Add(loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonCancelled, By: next.By})
		}
		return nil
	})
	if next.Queued {
		// The cancellation has taken the trigger off the queue, where the start would look for it.
		next.Queued, next.Trigger = false, loop.Trigger{}
	}
	return s, err
}

func (svc Service) begin(ctx context.Context, id string, origin loop.Origin, first func(*store.Change)) (loop.State, error) {
	return svc.Store.Update(ctx, loop.Address{ID: id}, func(c *store.Change) error {
		switch {
		case c.Ledger.Inbox.Has(origin.Comment), !c.Ledger.Take(id, origin):
			return ErrDuplicateComment
		case c.Address().Child() != 0:
			return errChild(id)
		case c.Live():
			return ErrLive
		}
		first(c)
		return nil
	})
}

// Define gives a requested run its vetted definition. If cause is not nil, it stops the run instead.
func (svc Service) Define(ctx context.Context, at loop.Address, started loop.Started, cause error) (loop.State, error) {
	return svc.Store.Update(ctx, at, func(c *store.Change) error {
		switch {
		case c.Request == nil || c.Ending != nil:
		case cause != nil:
			c.Add(loop.Ended{Phase: loop.Stopped, Reason: loop.ReasonDefinition, Detail: svc.sanitize(cause.Error())})
		default:
			c.Add(started)
		}
		return nil
	})
}
