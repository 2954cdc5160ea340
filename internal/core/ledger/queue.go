package ledger

import (
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

// A QueuedRun is a run whose trigger arrived while the loop was live. A loop has at most one for each
// base branch, because a run starts from the branch's head and so covers every earlier push.
type QueuedRun struct {
	Origin loop.Origin `json:"origin"`
	// Definition is set if the triggered workflow step is not the one that ticks, and so has its own
	// inputs. Otherwise the run's first tick reads the definition.
	Definition *spec.Definition `json:"definition,omitempty"`
}

// Wants reports whether the loop has yet to act on the trigger of a new run.
func (r LoopRecord) Wants(o loop.Origin) bool {
	if o.Queued {
		return slices.ContainsFunc(r.Queue, func(q QueuedRun) bool { return q.Origin.Trigger.Equal(o.Trigger) })
	}
	return !r.Had(o.Trigger)
}

// Take marks the trigger of a new run as handled. It returns false if the trigger was handled before.
func (l *Ledger) Take(id string, o loop.Origin) bool {
	if !l.Loop(id).Wants(o) {
		return false
	}
	l.Fire(id, o.Trigger)
	if r := l.Loop(id); o.Queued {
		r.Queue = slices.DeleteFunc(slices.Clone(r.Queue), func(q QueuedRun) bool { return q.Origin.Trigger.Equal(o.Trigger) })
		l.put(r)
	}
	return true
}

// Enqueue keeps a trigger for later, in place of an earlier one for the same branch. Failures of CI on
// one commit are joined.
func (l *Ledger) Enqueue(id string, q QueuedRun) {
	r := l.Loop(id)
	q.Origin.Queued = true
	for _, old := range r.Queue {
		if had, task := old.Origin.Task, q.Origin.Task; had != nil && task != nil && had.FailedOn == task.FailedOn && old.Origin.SameTarget(q.Origin) {
			q.Origin.Task = new(had.With(*task))
		}
	}
	r.Queue = latest(append(r.queueWithout(q.Origin), q), maxQueued)
	l.put(r)
}

func (r LoopRecord) queueWithout(o loop.Origin) []QueuedRun {
	return slices.DeleteFunc(slices.Clone(r.Queue), func(q QueuedRun) bool { return q.Origin.SameTarget(o) })
}

// recordQueue returns the loop's queue after a write to one of its runs. A new run drops the queued
// trigger for its branch, because it starts from the head. A person's cancellation drops it too, so
// that no run follows unasked.
func (r LoopRecord) recordQueue(before, after loop.State) []QueuedRun {
	byPerson := after.Reason() == loop.ReasonCancelled || after.Reason() == loop.ReasonDismissed
	if before.Run != after.Run || before.Live() && byPerson {
		return r.queueWithout(after.Origin)
	}
	return r.Queue
}

// Due returns the queued run to start, given the loop's latest run, which must have ended or be
// watching the same branch. Nothing is due until that run's pull request is open, so that the next run
// can build on it.
func (r LoopRecord) Due(s loop.State, now time.Time) (QueuedRun, bool) {
	for _, q := range r.Queue {
		if !s.NeedsPull() && (!s.Live() || s.Waiting(now).For == loop.ForTrigger && q.Origin.SameTarget(s.Origin)) {
			return q, true
		}
	}
	return QueuedRun{}, false
}

// Queued returns the loops that have a queued trigger.
func (l Ledger) Queued() (ids []string) {
	for _, r := range l.Loops {
		if len(r.Queue) > 0 {
			ids = append(ids, r.ID)
		}
	}
	return ids
}
