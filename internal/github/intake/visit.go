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
	Memory       *Memory
}

// An SyncRequest is what the App comes to a repository for. On every one it also
// looks after the live runs and the schedules.
type SyncRequest struct {
	Event Event // or nil
	Sweep bool
	// Doubts are webhooks that may not have been acted on, oldest first.
	Doubts []UnconfirmedWebhook
}

// A UnconfirmedWebhook is a webhook that a server accepted, and may not have acted on before it died.
type UnconfirmedWebhook struct {
	Remedy Remedy
	At     time.Time
	// Either Event is known, or Read fetches it.
	Event Event
	Read  func(context.Context) (Delivery, error)
}

// Undone returns what is left in doubt if the errand fails. A sweep makes up for
// any event but a trigger.
func (e SyncRequest) Undone(now time.Time) []UnconfirmedWebhook {
	switch e.Event.(type) {
	case Pushed, IssueChanged:
		return append(e.Doubts, UnconfirmedWebhook{Remedy: ByPayload, At: now, Event: e.Event})
	default:
		return e.Doubts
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

// Heeds reports whether a push to a branch, other than the default one, may matter.
func (o NextSync) Heeds(branch string) bool {
	return slices.Contains(o.follows, branch) || slices.ContainsFunc(o.pushes, func(p spec.Push) bool { return p.Wants(branch, "") })
}

// Visit runs an errand. One part's trouble holds up no other.
func (r *Handler) Visit(ctx context.Context, errand SyncRequest) (NextSync, error) {
	began := time.Now()
	if err := r.FindDefault(ctx); err != nil {
		return NextSync{}, err
	}
	if err := r.survey(ctx); err != nil {
		return NextSync{}, err
	}
	shared, live, err := r.meet(ctx)
	if store.LostWrites(err) && !r.App.Memory.dispatchable {
		return NextSync{}, nil // the workflow is gone too, so looptick was removed
	}
	if err == nil && !live && errand.Event == nil && !errand.Sweep && len(errand.Doubts) == 0 && len(r.owed(shared, began)) == 0 {
		return r.outlook(shared, nil, began), nil
	}
	// If the state cannot be read, obeying a comment says so to its author.
	err = errors.Join(err, r.act(ctx, errand.Event))
	for _, doubt := range errand.Doubts {
		errand.Sweep = errand.Sweep || doubt.Remedy == BySweep || doubt.Remedy == ByComment
		err = errors.Join(err, r.replayWebhook(ctx, doubt, shared))
	}
	if errand.Sweep && shared.App.Bot != "" {
		if !r.App.Memory.selfServed {
			err = errors.Join(err, r.catchUpAll(ctx))
		}
		err = errors.Join(err, r.tendAll(ctx))
	} else {
		err = errors.Join(err, r.attend(ctx))
	}
	if len(shared.Queued()) > 0 {
		err = errors.Join(err, r.fireAllQueued(ctx))
	}
	for _, req := range r.owed(shared, began) {
		err = errors.Join(err, r.fire(ctx, req), r.flush(ctx))
	}
	var runs []loop.State
	readErr := r.eachLive(ctx, func(s loop.State) error {
		runs = append(runs, s)
		return nil
	})
	return r.outlook(shared, runs, began), errors.Join(err, readErr)
}

// meet records the App's first sight of the repository and of each loop. It
// writes nothing to a repository that does not use looptick.
func (r *Handler) meet(ctx context.Context) (shared ledger.Ledger, live bool, err error) {
	snap, shared, err := r.ledger(ctx)
	if err != nil || snap.Empty() && !r.App.Memory.dispatchable {
		return shared, false, err
	}
	loops := r.App.Memory.loops
	unseen := func(l standing) bool { return !shared.HasSeenTriggers(l.name, l.on) }
	if shared.App.Installation < r.App.Installation || slices.ContainsFunc(loops, unseen) {
		now := time.Now().UTC().Truncate(time.Millisecond)
		err = r.Store.Amend(ctx, func(l *ledger.Ledger) {
			l.RecordApp(ledger.App{Bot: r.App.Bot, Installation: r.App.Installation, Since: now})
			for _, standing := range loops {
				l.RecordTriggers(standing.name, standing.on, now)
			}
			shared = *l
		})
	}
	ids, liveErr := snap.Live()
	return shared, len(ids) > 0 || len(shared.Queued()) > 0, errors.Join(err, liveErr)
}

// act handles an event, and arms the run that a workflow would go on to tick.
func (r *Handler) act(ctx context.Context, event Event) error {
	if event == nil {
		return nil
	}
	if _, isComment := event.(Comment); isComment && r.App.Memory.selfServed {
		r.ignore("another workflow than " + r.Workflow + " answers comments here")
		return nil
	}
	_, err := r.Handle(ctx, event)
	if _, refused := errors.AsType[command.Refusal](err); refused {
		r.Log.Warn("No loop was started: " + err.Error()) // and trying again would start none
		err = nil
	}
	if push, isPush := event.(Pushed); isPush && push.Branch == r.Mirror.DefaultBranch {
		err = errors.Join(err, r.tryNewCap(ctx, push))
	}
	return errors.Join(err, r.flush(ctx))
}

// replayWebhook acts on a doubt's webhook, if no look or sweep would make up for it.
func (r *Handler) replayWebhook(ctx context.Context, doubt UnconfirmedWebhook, shared ledger.Ledger) error {
	if doubt.Event != nil {
		return r.act(ctx, doubt.Event)
	}
	// An old push or label must not start a loop that was defined after it.
	all := r.App.Memory.loops
	defer func() { r.App.Memory.loops = all }()
	r.App.Memory.loops = slices.DeleteFunc(slices.Clone(all), func(l standing) bool {
		return l.on.Push == nil && len(l.on.Labels) == 0 || doubt.At.Before(shared.WatchedSince(l.name).Truncate(time.Second))
	})
	beforeCursor := shared.App.Bot != "" && doubt.At.Before(shared.App.Since.Add(time.Minute))
	if needed := doubt.Remedy == ByPayload && len(r.App.Memory.loops) > 0 || doubt.Remedy == ByComment && beforeCursor; !needed {
		return nil
	}
	d, err := doubt.Read(ctx)
	if d.Need != Act || err != nil {
		return err
	}
	return r.act(ctx, d.Event)
}

// tryNewCap gives each run that waits for money a tick, as only a tick can read
// daily-cost from the workflow that a push has changed.
func (r *Handler) tryNewCap(ctx context.Context, push Pushed) error {
	var waiting []loop.State
	err := r.eachLive(ctx, func(s loop.State) error {
		if s.Waiting(time.Now()).For == loop.ForMoney {
			waiting = append(waiting, s)
		}
		return nil
	})
	for _, s := range waiting {
		if r.touches(ctx, push, spec.Globs{path.Join(ghapi.WorkflowDir, s.Origin.Workflow)}) {
			err = errors.Join(err, r.Mirror.Forge.Dispatch(ctx, s.Origin.Workflow, push.Branch, s.Here().String()))
		}
	}
	return err
}

// attend looks after the runs that have moved since they were shown, or that may
// be due. A tick at work shows its run itself.
func (r *Handler) attend(ctx context.Context) error {
	return r.tendIf(ctx, func(s loop.State) bool {
		return (!s.Shown() || s.Due(time.Now())) && !r.Mirror.Underway(ctx, s)
	})
}

// owed returns a request for each loop whose slot has come. Missed slots make one.
func (r *Handler) owed(shared ledger.Ledger, now time.Time) (requests []request) {
	for _, l := range r.App.Memory.loops {
		if slot, owed := shared.DueSlot(l.name, l.on, now); owed {
			requests = append(requests, named(l.name, "", loop.Trigger{Slot: slot}))
		}
	}
	return requests
}

// outlook counts from when the visit began, so that no time falls between two visits.
func (r *Handler) outlook(shared ledger.Ledger, runs []loop.State, began time.Time) NextSync {
	o := NextSync{Served: shared.App.Bot != ""}
	for _, l := range r.App.Memory.loops {
		o.Alarm = loop.Soonest(began, o.Alarm, l.on.NextSlot(began))
		if l.on.Push != nil {
			o.pushes = append(o.pushes, *l.on.Push)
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
