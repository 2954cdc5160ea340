package intake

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
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// An App is what a reception has in place of a step, when it is the GitHub App's.
type App struct {
	Bot          string
	Installation int64
	Cache        *Cache
}

// An SyncRequest is what the App comes to a repository for. On every one it also
// looks after the live runs and the schedules.
type SyncRequest struct {
	Event Event // or nil
	Sweep bool
	// Unconfirmed are webhooks that may not have been acted on, oldest first.
	Unconfirmed []UnconfirmedWebhook
}

// A UnconfirmedWebhook is a webhook that a server accepted, and may not have acted on before it died.
type UnconfirmedWebhook struct {
	Recovery Recovery
	At       time.Time
	// Either Event is known, or Read fetches it.
	Event Event
	Read  func(context.Context) (Delivery, error)
}

// Unhandled returns what is left in doubt if the errand fails. A sweep makes up for
// any event but a trigger.
func (e SyncRequest) Unhandled(now time.Time) []UnconfirmedWebhook {
	switch e.Event.(type) {
	case Pushed, IssueChanged:
		return append(e.Unconfirmed, UnconfirmedWebhook{Recovery: ByPayload, At: now, Event: e.Event})
	default:
		return e.Unconfirmed
	}
}

// An NextSync says when a repository next needs the App.
type NextSync struct {
	// Served says that the repository uses looptick, and Active that a run of it is not at rest.
	Served, Active bool
	Alarm          time.Time // zero if no clock matters

	pushes  []spec.Push
	follows []string
}

// WatchesBranch reports whether a push to a branch, other than the default one, may matter.
func (o NextSync) WatchesBranch(branch string) bool {
	return slices.Contains(o.follows, branch) || slices.ContainsFunc(o.pushes, func(p spec.Push) bool { return p.Wants(branch, "") })
}

// Visit runs an errand. One part's trouble holds up no other.
func (h *Handler) Visit(ctx context.Context, req SyncRequest) (NextSync, error) {
	began := time.Now()
	if err := h.FindDefault(ctx); err != nil {
		return NextSync{}, err
	}
	if err := h.survey(ctx); err != nil {
		return NextSync{}, err
	}
	shared, live, err := h.register(ctx)
	if store.LostWrites(err) && !h.App.Cache.dispatchable {
		return NextSync{}, nil // the workflow is gone too, so looptick was removed
	}
	if err == nil && !live && req.Event == nil && !req.Sweep && len(req.Unconfirmed) == 0 && len(h.owed(shared, began)) == 0 {
		return h.nextSync(shared, nil, began), nil
	}
	// If the state cannot be read, obeying a comment says so to its author.
	err = errors.Join(err, h.handle(ctx, req.Event))
	for _, webhook := range req.Unconfirmed {
		req.Sweep = req.Sweep || webhook.Recovery == BySweep || webhook.Recovery == ByComment
		err = errors.Join(err, h.replayWebhook(ctx, webhook, shared))
	}
	if req.Sweep && shared.App.Bot != "" {
		if !h.App.Cache.workflowAnswers {
			err = errors.Join(err, h.RunMissedCommands(ctx))
		}
		err = errors.Join(err, h.ReconcileAll(ctx))
	} else {
		err = errors.Join(err, h.reconcileChanged(ctx))
	}
	if len(shared.Queued()) > 0 {
		err = errors.Join(err, h.FireAllQueued(ctx))
	}
	for _, req := range h.owed(shared, began) {
		err = errors.Join(err, h.fire(ctx, req), h.Flush(ctx))
	}
	var runs []loop.State
	readErr := h.EachLive(ctx, func(s loop.State) error {
		runs = append(runs, s)
		return nil
	})
	return h.nextSync(shared, runs, began), errors.Join(err, readErr)
}

// register records the App's first sight of the repository and of each loop. It
// writes nothing to a repository that does not use looptick.
func (h *Handler) register(ctx context.Context) (shared ledger.Ledger, live bool, err error) {
	snap, shared, err := h.Ledger(ctx)
	if err != nil || snap.Empty() && !h.App.Cache.dispatchable {
		return shared, false, err
	}
	loops := h.App.Cache.loops
	unseen := func(l TriggeredLoop) bool { return !shared.HasSeenTriggers(l.Name, l.On) }
	if shared.App.Installation < h.App.Installation || slices.ContainsFunc(loops, unseen) {
		now := time.Now().UTC().Truncate(time.Millisecond)
		err = h.Store.Amend(ctx, func(l *ledger.Ledger) {
			l.RecordApp(ledger.App{Bot: h.App.Bot, Installation: h.App.Installation, Since: now})
			for _, triggered := range loops {
				l.RecordTriggers(triggered.Name, triggered.On, now)
			}
			shared = *l
		})
	}
	ids, liveErr := snap.Live()
	return shared, len(ids) > 0 || len(shared.Queued()) > 0, errors.Join(err, liveErr)
}

// handle handles an event, and arms the run that a workflow would go on to tick.
func (h *Handler) handle(ctx context.Context, event Event) error {
	if event == nil {
		return nil
	}
	if _, isComment := event.(Comment); isComment && h.App.Cache.workflowAnswers {
		h.ignore("another workflow than " + h.Workflow + " answers comments here")
		return nil
	}
	_, err := h.Handle(ctx, event)
	if _, refused := errors.AsType[command.Refusal](err); refused {
		h.Log.Warn("No loop was started: " + err.Error()) // and trying again would start none
		err = nil
	}
	if push, isPush := event.(Pushed); isPush && push.Branch == h.Mirror.DefaultBranch {
		err = errors.Join(err, h.retryDeferred(ctx, push))
	}
	return errors.Join(err, h.Flush(ctx))
}

// replayWebhook acts on a doubt's webhook, if no look or sweep would make up for it.
func (h *Handler) replayWebhook(ctx context.Context, webhook UnconfirmedWebhook, shared ledger.Ledger) error {
	if webhook.Event != nil {
		return h.handle(ctx, webhook.Event)
	}
	// An old push or label must not start a loop that was defined after it.
	all := h.App.Cache.loops
	defer func() { h.App.Cache.loops = all }()
	h.App.Cache.loops = slices.DeleteFunc(slices.Clone(all), func(l TriggeredLoop) bool {
		return l.On.Push == nil && len(l.On.Labels) == 0 || webhook.At.Before(shared.WatchedSince(l.Name).Truncate(time.Second))
	})
	beforeCursor := shared.App.Bot != "" && webhook.At.Before(shared.App.Since.Add(time.Minute))
	if needed := webhook.Recovery == ByPayload && len(h.App.Cache.loops) > 0 || webhook.Recovery == ByComment && beforeCursor; !needed {
		return nil
	}
	d, err := webhook.Read(ctx)
	if d.Need != HandleEvent || err != nil {
		return err
	}
	return h.handle(ctx, d.Event)
}

// retryDeferred gives each run that waits for money a tick, as only a tick can read
// daily-cost from the workflow that a push has changed.
func (h *Handler) retryDeferred(ctx context.Context, push Pushed) error {
	var waiting []loop.State
	err := h.EachLive(ctx, func(s loop.State) error {
		if s.Waiting(time.Now()).For == loop.ForMoney {
			waiting = append(waiting, s)
		}
		return nil
	})
	for _, s := range waiting {
		if h.Touches(ctx, push, spec.Globs{path.Join(ghapi.WorkflowDir, s.Origin.Workflow)}) {
			err = errors.Join(err, h.Mirror.Forge.Dispatch(ctx, s.Origin.Workflow, push.Branch, s.Here().String()))
		}
	}
	return err
}

// reconcileChanged looks after the runs that have moved since they were shown, or that may
// be due. A tick at work shows its run itself.
func (h *Handler) reconcileChanged(ctx context.Context) error {
	return h.ReconcileIf(ctx, func(s loop.State) bool {
		return (!s.Shown() || s.Due(time.Now())) && !h.Mirror.Underway(ctx, s)
	})
}

// owed returns a request for each loop whose slot has come. Missed slots make one.
func (h *Handler) owed(shared ledger.Ledger, now time.Time) (requests []request) {
	for _, l := range h.App.Cache.loops {
		if slot, owed := shared.DueSlot(l.Name, l.On, now); owed {
			requests = append(requests, triggerRequest(l.Name, "", loop.Trigger{Slot: slot}))
		}
	}
	return requests
}

// nextSync counts from when the visit began, so that no time falls between two visits.
func (h *Handler) nextSync(shared ledger.Ledger, runs []loop.State, began time.Time) NextSync {
	o := NextSync{Served: shared.App.Bot != ""}
	for _, l := range h.App.Cache.loops {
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
		}
	}
	return o
}
