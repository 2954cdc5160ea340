// Package control turns a person's commands into events. The CLI and comments
// both come through here, so a command means the same wherever it is typed.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/secret"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/store"
)

// ErrHeard is the error of a comment that has been acted on before.
var ErrHeard = errors.New("this comment has been handled already")

// A Refusal is a command that does not apply. It changed nothing.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// ErrLive is the error of starting a loop that has a live run.
const ErrLive = Refusal("this loop already has a live run")

func errChild(id string) error {
	parent, _, _ := strings.Cut(id, "+")
	return refuse("%s names a child of %s, and only its parent starts or steers it; give the command to %[2]s", id, parent)
}

// maxReason bounds what a person's command adds to the log and to a prompt.
const maxReason = 4000

// A Desk takes commands for one repository.
type Desk struct {
	Store   *store.Store
	Secrets secret.Set
}

// A Sender is who gave a command, and in which comment if any.
type Sender struct {
	Name    string
	Comment int64
	Issue   int
	Written time.Time // when the comment was
}

// saw reports whether the sender can have known of something that happened at t.
// GitHub's clock is not ours, and has whole seconds.
func (by Sender) saw(t time.Time) bool {
	return by.Written.IsZero() || t.Before(by.Written.Add(2*time.Second))
}

// Meant refuses a command that was written before a run began.
func (by Sender) Meant(s loop.State) error {
	if by.Comment != 0 && by.Comment < s.Origin.Comment || s.Origin.Comment == 0 && !by.saw(s.Began) {
		return refuse("this was written before %s began; say it again if it is meant for that run", s.Name())
	}
	return nil
}

// Vet returns a definition as a run would store it, or says why it cannot run on base.
func (d Desk) Vet(def spec.Definition, base loop.Commit) (spec.Definition, error) {
	def = def.Resolved()
	if err := errors.Join(def.Contradiction(), d.storable(def)); err != nil {
		return def, err
	}
	def.Goal, def.Lessons = d.Secrets.Redact(def.Goal), d.Secrets.Redact(def.Lessons)
	for _, path := range def.Context {
		if path != "." && !d.Store.Repo.Has(base.SHA+":"+path) {
			return def, refuse("context lists %s, which is not in the commit %.7s; commit it, or correct the path", path, base.SHA)
		}
	}
	for _, a := range def.Agents() {
		if file := a.Role.File(); file != "" && !d.Store.Repo.Has(base.SHA+":"+file) {
			return def, refuse("the role %s is not in the commit %.7s; commit it, or correct the path", file, base.SHA)
		}
	}
	return def, nil
}

// Start begins the next run of a loop. With ErrLive it returns the live run.
func (d Desk) Start(ctx context.Context, id string, started loop.Started) (_ loop.State, err error) {
	if started.Definition, err = d.Vet(started.Definition, started.Base); err != nil {
		return loop.State{}, err
	}
	return d.begin(ctx, id, started.Origin, func(c *store.Change) { c.Start(started) })
}

// Request is Start, or with retry Retry, for a run whose first tick is to find its definition.
func (d Desk) Request(ctx context.Context, id string, requested loop.Requested, retry bool) (loop.State, error) {
	if retry {
		if s, err := d.makeWay(ctx, id, requested.Origin); err != nil {
			return s, err
		}
	}
	requested.Goal = d.Secrets.Redact(requested.Goal)
	return d.begin(ctx, id, requested.Origin, func(c *store.Change) { c.Ask(requested) })
}

func (d Desk) begin(ctx context.Context, id string, origin loop.Origin, first func(*store.Change)) (loop.State, error) {
	return d.Store.Update(ctx, loop.Address{ID: id}, func(c *store.Change) error {
		switch {
		case c.Ledger.Inbox.Has(origin.Comment), !c.Ledger.Fire(id, origin.Trigger):
			return ErrHeard
		case c.Address().Child() != 0:
			return errChild(id)
		case c.Live():
			return ErrLive
		}
		first(c)
		return nil
	})
}

// Define gives a requested run its vetted definition, or with a cause stops it for lack of one.
func (d Desk) Define(ctx context.Context, at loop.Address, started loop.Started, cause error) (loop.State, error) {
	return d.Store.Update(ctx, at, func(c *store.Change) error {
		switch {
		case c.Request == nil || c.Ending != nil:
		case cause != nil:
			c.Add(loop.Ended{Phase: loop.Stopped, Reason: loop.ReasonDefinition, Detail: d.said(cause.Error())})
		default:
			c.Add(started)
		}
		return nil
	})
}

// defined refuses a command that needs the run's definition before it has one.
func defined(s loop.State) error {
	if s.Request != nil {
		return refuse("%s has not had its first tick, which reads its definition; say it again once that has begun", s.Name())
	}
	return nil
}

// storable refuses a definition with a secret in it. The log is as public as the
// repository, and a command that was redacted would no longer run.
func (d Desk) storable(def spec.Definition) error {
	def.Goal, def.Lessons = "", ""
	data, err := json.Marshal(def)
	if name, found := d.Secrets.Find(string(data)); found {
		return refuse("the definition holds the value of %s, and would be stored in the branch %s; list the variable under env, and refer to it by name", name, store.Branch)
	}
	return err
}

// Cancel ends a live run.
func (d Desk) Cancel(ctx context.Context, at loop.Address, by Sender) (loop.State, error) {
	return d.command(ctx, at, by, func(*store.Change) (loop.Payload, error) {
		return loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonCancelled, By: by.Name}, nil
	})
}

// Approve accepts the commit that awaits a review.
func (d Desk) Approve(ctx context.Context, at loop.Address, by Sender) (loop.State, error) {
	return d.review(ctx, at, by, true, "")
}

// Reject fails the commit that awaits a review. The reason goes to the agent.
func (d Desk) Reject(ctx context.Context, at loop.Address, by Sender, reason string) (loop.State, error) {
	if reason = strings.TrimSpace(reason); reason == "" {
		return loop.State{}, refuse("reject needs a reason, which goes to the agent; add one after it")
	}
	return d.review(ctx, at, by, false, d.said(reason))
}

func (d Desk) review(ctx context.Context, at loop.Address, by Sender, approved bool, reason string) (loop.State, error) {
	return d.command(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		event, applies := c.Review(by.Name, approved, reason)
		if !applies {
			return nil, refuse("%s is not waiting for a review; `status` says where it stands", c.Name())
		}
		if !by.saw(c.Asked()) {
			return nil, refuse("this was written before the change that now waits for a review was ready; read that, and say it again")
		}
		return event, nil
	})
}

// Nudge tells a live run of a trigger that found its branch at head.
func (d Desk) Nudge(ctx context.Context, at loop.Address, t loop.Trigger, head loop.Commit) (loop.State, error) {
	return d.Store.Update(ctx, at, func(c *store.Change) error {
		// A run that has ended meanwhile leaves the trigger to start the next.
		if event, applies := c.Nudge(head, c.Now); c.Live() && c.Ledger.Fire(c.ID, t) && applies {
			c.Add(event)
		}
		return nil
	})
}

// Advance moves the comment cursor to a comment, all before which are dealt with.
func (d Desk) Advance(ctx context.Context, comment int64, written time.Time) error {
	return d.Store.Amend(ctx, func(l *loop.Ledger) { l.Inbox.Advance(comment, written) })
}

// Dismiss cancels a run whose escalation issue was found closed while it stood as s.
func (d Desk) Dismiss(ctx context.Context, s loop.State, by string) (loop.State, error) {
	return d.Store.Update(ctx, s.Address(), func(c *store.Change) error {
		// If anything has happened since, it may be we who closed it.
		if c.Seq == s.Seq {
			c.Add(loop.IssueReleased{}, loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonDismissed, By: by})
		}
		return nil
	})
}

// Close cancels a run whose pull request, or whose issue, is no longer open.
func (d Desk) Close(ctx context.Context, at loop.Address) (loop.State, error) {
	return d.end(ctx, at, loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonClosed})
}

// Halt stops a run that the workflow's set-up does not let us carry on.
func (d Desk) Halt(ctx context.Context, at loop.Address, cause string) (loop.State, error) {
	return d.end(ctx, at, loop.Ended{Phase: loop.Stopped, Reason: loop.ReasonPermission, Detail: d.Secrets.Redact(cause)})
}

func (d Desk) end(ctx context.Context, at loop.Address, ending loop.Ended) (loop.State, error) {
	return d.Store.Update(ctx, at, func(c *store.Change) error {
		if c.Live() {
			c.Add(ending)
		}
		return nil
	})
}

// command applies a command to a live run, once for each comment.
func (d Desk) command(ctx context.Context, at loop.Address, by Sender, decide func(*store.Change) (loop.Payload, error)) (loop.State, error) {
	return d.Store.Update(ctx, at, func(c *store.Change) error {
		switch {
		case c.Seq == 0:
			return refuse("%s has no run", at)
		case c.IsChild():
			return errChild(c.ID)
		case c.Ledger.Inbox.Has(by.Comment):
			return ErrHeard
		case by.Meant(c.State) != nil:
			return by.Meant(c.State)
		case !c.Live():
			return refuse("%s has already ended as %s; `retry` starts a new run", c.Name(), c.Phase())
		}
		event, err := decide(c)
		if err != nil {
			return err
		}
		if by.Comment != 0 {
			c.Add(loop.Commanded{Comment: by.Comment, Issue: by.Issue})
		}
		c.Add(event)
		return nil
	})
}
