// Package app is what only the GitHub App does in a repository: it decides what a
// webhook needs, keeps schedules, and recovers from lost webhooks. Events themselves
// go to intake, as they do in a workflow.
package app

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// A Visitor brings one repository up to date on behalf of the GitHub App.
type Visitor struct {
	Handler      *intake.Handler
	Bot          string
	Installation int64
	Cache        *Cache
}

// A SyncRequest says why the App visits a repository. Every visit also reconciles the live runs and
// starts the schedules that are due.
type SyncRequest struct {
	Event intake.Event // It may be nil.
	Sweep bool
	// Unconfirmed lists the webhooks that may not have been handled, oldest first.
	Unconfirmed []UnconfirmedWebhook
}

// An UnconfirmedWebhook is one that a server accepted, and may have crashed before handling.
type UnconfirmedWebhook struct {
	Recovery Recovery
	At       time.Time
	// Either Event is known, or Read fetches it.
	Event intake.Event
	Read  func(context.Context) (Delivery, error)
}

// Unhandled returns the webhooks to try again if the visit fails. A sweep recovers every event but a
// trigger, so only a trigger is added.
func (e SyncRequest) Unhandled(now time.Time) []UnconfirmedWebhook {
	switch e.Event.(type) {
	case intake.Pushed, intake.IssueChanged, intake.WorkflowEnded, intake.PullChanged, intake.MergeQueued:
		return append(e.Unconfirmed, UnconfirmedWebhook{Recovery: ByPayload, At: now, Event: e.Event})
	default:
		return e.Unconfirmed
	}
}

// NextSync says when a repository next needs a visit.
type NextSync struct {
	// Served says that the repository uses looptick, and Active that a run of it is not at rest.
	Served, Active bool
	Alarm          time.Time // Alarm is zero if nothing is scheduled.

	pushes  []spec.Push
	follows []string
}

// WatchesBranch reports whether a push to a branch, other than the default one, may matter.
func (o NextSync) WatchesBranch(branch string) bool {
	return slices.Contains(o.follows, branch) || slices.ContainsFunc(o.pushes, func(p spec.Push) bool { return p.Wants(branch, "") })
}

// Visit brings the repository up to date, and says when to visit it next. An error in one step does
// not stop the later ones.
func (v *Visitor) Visit(ctx context.Context, req SyncRequest) (NextSync, error) {
	began := time.Now()
	v.Handler.App = v.Cache
	if err := v.Handler.FindDefault(ctx); err != nil {
		return NextSync{}, err
	}
	if err := v.survey(ctx); err != nil {
		return NextSync{}, err
	}
	shared, live, err := v.register(ctx)
	if store.LostWrites(err) && !v.Cache.dispatchable {
		return NextSync{}, nil // The workflow is gone too, so looptick was removed.
	}
	if err == nil && !live && req.Event == nil && !req.Sweep && len(req.Unconfirmed) == 0 && len(v.owed(shared, began)) == 0 {
		return v.nextSync(shared, nil, began), nil
	}
	// If the state branch cannot be read, a command fails too, and the reply says why.
	err = errors.Join(err, v.handle(ctx, req.Event))
	for _, webhook := range req.Unconfirmed {
		req.Sweep = req.Sweep || webhook.Recovery == BySweep || webhook.Recovery == ByComment
		err = errors.Join(err, v.replayWebhook(ctx, webhook, shared))
	}
	if req.Sweep && shared.App.Bot != "" {
		if !v.Cache.workflowAnswers {
			err = errors.Join(err, v.Handler.RunMissedCommands(ctx))
		}
		err = errors.Join(err, v.Handler.ReconcileAll(ctx), v.Handler.KeepOpenPulls(ctx))
		v.Handler.RecordFates(ctx)
	} else {
		err = errors.Join(err, v.reconcileChanged(ctx))
	}
	if len(shared.Queued()) > 0 {
		err = errors.Join(err, v.Handler.FireAllQueued(ctx))
	}
	for _, slot := range v.owed(shared, began) {
		err = errors.Join(err, v.Handler.FireSlot(ctx, slot.loop, slot.at))
	}
	var runs []loop.State
	readErr := v.Handler.EachLive(ctx, func(s loop.State) error {
		runs = append(runs, s)
		return nil
	})
	return v.nextSync(shared, runs, began), errors.Join(err, readErr)
}

// register records in the ledger when the App first saw the repository and each loop's triggers. It
// writes nothing to a repository that does not use looptick.
func (v *Visitor) register(ctx context.Context) (shared ledger.Ledger, live bool, err error) {
	snap, shared, err := v.Handler.Ledger(ctx)
	if err != nil || snap.Empty() && !v.Cache.dispatchable {
		return shared, false, err
	}
	loops := v.Cache.loops
	unseen := func(l intake.TriggeredLoop) bool { return !shared.HasSeenTriggers(l.Name, l.On) }
	if shared.App.Installation < v.Installation || slices.ContainsFunc(loops, unseen) {
		now := time.Now().UTC().Truncate(time.Millisecond)
		err = v.Handler.Store.Amend(ctx, func(l *ledger.Ledger) {
			l.RecordApp(ledger.App{Bot: v.Bot, Installation: v.Installation, Since: now})
			for _, triggered := range loops {
				l.RecordTriggers(triggered.Name, triggered.On, now)
			}
			shared = *l
		})
	}
	ids, liveErr := snap.Live()
	return shared, len(ids) > 0 || len(shared.Queued()) > 0, errors.Join(err, liveErr)
}

// handle passes an event to the Handler, and dispatches the tick that a workflow would have run
// itself.
func (v *Visitor) handle(ctx context.Context, event intake.Event) error {
	if event == nil {
		return nil
	}
	if _, isComment := event.(intake.Comment); isComment && v.Cache.workflowAnswers {
		v.Handler.Log.Note("Nothing to do: another workflow than " + v.Handler.Workflow + " answers comments here.")
		return nil
	}
	_, err := v.Handler.Handle(ctx, event)
	if _, refused := errors.AsType[command.Refusal](err); refused {
		v.Handler.Log.Warn("No loop was started: " + err.Error()) // A retry would be refused too, so this is no failure.
		err = nil
	}
	if push, isPush := event.(intake.Pushed); isPush && push.Branch == v.Handler.Mirror.DefaultBranch {
		err = errors.Join(err, v.retryDeferred(ctx, push))
	}
	return errors.Join(err, v.Handler.Flush(ctx))
}

// replayWebhook handles a webhook that a crashed server may have dropped, unless reconciling or a
// sweep would recover it.
func (v *Visitor) replayWebhook(ctx context.Context, webhook UnconfirmedWebhook, shared ledger.Ledger) error {
	if webhook.Event != nil {
		return v.handle(ctx, webhook.Event)
	}
	// An old push or label must not start a loop that was defined after it.
	all := v.Cache.loops
	defer func() { v.Cache.loops = all }()
	v.Cache.loops = slices.DeleteFunc(slices.Clone(all), func(l intake.TriggeredLoop) bool {
		return !l.On.AnyEvent() || webhook.At.Before(shared.WatchedSince(l.Name).Truncate(time.Second))
	})
	beforeCursor := shared.App.Bot != "" && webhook.At.Before(shared.App.Since.Add(time.Minute))
	if needed := webhook.Recovery == ByQueue || webhook.Recovery == ByPayload && len(v.Cache.loops) > 0 || webhook.Recovery == ByComment && beforeCursor; !needed {
		return nil
	}
	d, err := webhook.Read(ctx)
	if d.Need != HandleEvent || err != nil {
		return err
	}
	return v.handle(ctx, d.Event)
}

// retryDeferred dispatches a tick for each run that waits for the daily budget, if the push changed
// its workflow. Only a tick can read the new daily-cost.
func (v *Visitor) retryDeferred(ctx context.Context, push intake.Pushed) error {
	var waiting []loop.State
	err := v.Handler.EachLive(ctx, func(s loop.State) error {
		if s.Waiting(time.Now()).For == loop.ForMoney {
			waiting = append(waiting, s)
		}
		return nil
	})
	for _, s := range waiting {
		if v.Handler.Touches(ctx, push, spec.Globs{path.Join(workflow.Dir, s.Origin.Workflow)}) {
			err = errors.Join(err, v.Handler.Mirror.Forge.Dispatch(ctx, s.Origin.Workflow, push.Branch, s.Here().String()))
		}
	}
	return err
}

// reconcileChanged reconciles the runs that changed since they were shown, or that are due. It skips a
// run whose tick is under way, because the tick shows it.
func (v *Visitor) reconcileChanged(ctx context.Context) error {
	return v.Handler.ReconcileIf(ctx, func(s loop.State) bool {
		return (!s.Shown() || s.Due(time.Now())) && !v.Handler.Mirror.Underway(ctx, s)
	})
}

// A dueSlot is a scheduled time for which a loop has not been started.
type dueSlot struct {
	loop string
	at   time.Time
}

// owed returns at most one slot for each loop, however many it has missed.
func (v *Visitor) owed(shared ledger.Ledger, now time.Time) (slots []dueSlot) {
	for _, l := range v.Cache.loops {
		if slot, owed := shared.DueSlot(l.Name, l.On, now); owed {
			slots = append(slots, dueSlot{l.Name, slot})
		}
	}
	return slots
}

// nextSync counts from the start of the visit, so that no slot falls between two visits.
func (v *Visitor) nextSync(shared ledger.Ledger, runs []loop.State, began time.Time) NextSync {
	o := NextSync{Served: shared.App.Bot != ""}
	for _, l := range v.Cache.loops {
		o.Alarm = loop.Soonest(began, o.Alarm, l.On.NextSlot(began))
		if l.On.Push != nil {
			o.pushes = append(o.pushes, *l.On.Push)
		}
	}
	for _, s := range runs {
		o.Alarm = loop.Soonest(began, o.Alarm, s.Alarm(began))
		o.Active = o.Active || !s.Shown() || s.Due(began)
		if s.EndsOnGreen() {
			o.follows = append(o.follows, s.Origin.Follows())
		} else if s.Origin.Keep {
			o.follows = append(o.follows, s.Origin.Branch, s.Origin.Target)
		}
	}
	return o
}
