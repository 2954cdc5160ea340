package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
)

// An event about a kept pull request only makes its run look at what GitHub has now. So it does not matter
// whether events are lost, repeated or out of order.

const (
	// quiet is how long after the last of a burst of events the work begins.
	quiet = 30 * time.Second
	// mergeableWait is how long GitHub is given to work out whether a pull request conflicts.
	mergeableWait = 2 * time.Second
	maxLooks      = 4
)

// look brings a run that keeps a pull request up to date with it.
func (h *Handler) look(ctx context.Context, s loop.State) (loop.State, error) {
	for range maxLooks {
		events, err := h.news(ctx, s)
		if h.looked = s.Here(); len(events) == 0 || err != nil {
			return s, err
		}
		after, current, err := h.Commands.Notice(ctx, s, events)
		if err != nil {
			return s, err
		}
		// A dropped task leaves the run free for another.
		if _, yielded := events[0].(loop.TaskEnded); current && !yielded || !after.Live() {
			h.looked = after.Here()
			return after, nil
		}
		s = after
	}
	return s, nil
}

// news returns the events that the pull request's present state calls for.
func (h *Handler) news(ctx context.Context, s loop.State) ([]loop.Payload, error) {
	pull, err := h.pullState(ctx, s.Origin.PR)
	if err != nil {
		return nil, err
	}
	if !pull.Open || pull.Head == "" {
		return []loop.Payload{loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonClosed}}, nil
	}
	if yield, yields := s.Yield(); pull.Head != s.BranchHead() && s.Task != nil {
		if !yields {
			return nil, nil
		}
		return []loop.Payload{yield}, nil
	}
	if busy, err := h.othersAtWork(ctx, s); busy || err != nil {
		return nil, err
	}
	task, excuses, err := h.nextTask(ctx, s, pull)
	if task == nil || err != nil || s.Task != nil && !slices.ContainsFunc(task.Keys, func(key string) bool { return !slices.Contains(s.Task.Keys, key) }) {
		return excuses, err
	}
	tasked, err := h.taskedOn(ctx, s, pull.Pull)
	tasked.Task = *task
	return append(excuses, tasked), err
}

// pullState reads a pull request. Its head comes from git, because the API lags behind a push.
func (h *Handler) pullState(ctx context.Context, number int) (ghapi.PullState, error) {
	pull, err := h.Forge.PullState(ctx, number)
	if !pull.Open || pull.Fork || err != nil {
		return pull, err
	}
	tip, err := h.Store.Refs.Tip(ctx, git.BranchRef(pull.Branch))
	if tip != pull.Head {
		pull.Head, pull.Mergeable = tip, ghapi.MergeUnknown
	}
	return pull, err
}

// othersAtWork reports whether another loop's run is working on the same pull request.
func (h *Handler) othersAtWork(ctx context.Context, s loop.State) (bool, error) {
	runs, err := h.runsAt(ctx, s.Origin.PR)
	return slices.ContainsFunc(runs, func(other loop.State) bool { return other.ID != s.ID && other.Live() && !other.Resting() }), err
}

// nextTask returns what most stands in the pull request's way, if the run is free for it. A conflict comes first,
// because CI does not run until it is resolved. Being behind comes last, because the base may move again.
func (h *Handler) nextTask(ctx context.Context, s loop.State, pull ghapi.PullState) (task *loop.Task, excuses []loop.Payload, err error) {
	if s.Idle() && pull.Mergeable == ghapi.MergeConflict {
		if task, err := h.mergeTask(ctx, s, pull.Pull); task != nil || err != nil {
			return task, nil, err
		}
	}
	if s.Idle() || s.MayWiden(loop.AnswerReview) {
		if task := h.reviewTask(pull, s.Settled(), s.Origin.Keep); task != nil {
			return task, nil, nil
		}
	}
	if s.Idle() || s.MayWiden(loop.FixCI) {
		if task, excuses, err = h.ciTask(ctx, s, pull.Pull); task != nil || err != nil {
			return task, excuses, err
		}
	}
	if !s.Idle() {
		return nil, excuses, nil
	}
	if pull.Mergeable == ghapi.MergeUnknown {
		time.Sleep(mergeableWait)
		again, err := h.Forge.PullState(ctx, pull.Number)
		if err != nil || again.Head != pull.Head {
			return nil, excuses, err
		}
		pull.Mergeable = again.Mergeable
	}
	if pull.Mergeable == ghapi.MergeConflict || pull.Mergeable == ghapi.MergeBehind {
		task, err = h.mergeTask(ctx, s, pull.Pull)
	}
	return task, excuses, err
}

func (h *Handler) mergeTask(ctx context.Context, s loop.State, pull ghapi.Pull) (*loop.Task, error) {
	base, err := h.Store.Refs.Tip(ctx, git.BranchRef(pull.Base))
	key := fmt.Sprintf("merge %.12s %.12s", pull.Head, base)
	// GitHub may still report the conflict that the last task has just resolved.
	if last := s.LastTask(); base == "" || err != nil || s.Handled(key) || last != nil && slices.Contains(last.Keys, key) ||
		last != nil && last.Commit == pull.Head && s.MergedFrom == base {
		return nil, err
	}
	return &loop.Task{Kind: loop.MergeBase, Keys: []string{key}}, nil
}

// taskedOn returns the event for a task on a pull request as it is now, without the task.
func (h *Handler) taskedOn(ctx context.Context, s loop.State, pull ghapi.Pull) (tasked loop.Tasked, err error) {
	o := loop.Origin{Target: pull.Base}
	if tasked.Head, err = h.Store.Commit(ctx, pull.Head); err == nil {
		err = h.placer().FindUpstream(ctx, s.Def, &o)
	}
	tasked.Target, tasked.Upstream = o.Target, o.Upstream
	return tasked, err
}

// afterQuiet returns when a burst whose latest event was at a time by GitHub's clock is over.
func afterQuiet(latest time.Time) time.Time {
	return slices.MinFunc([]time.Time{latest, time.Now()}, time.Time.Compare).Add(quiet).UTC().Truncate(time.Second)
}

// lookIfIdle gives a run that has just become free its next task, since events during the last one were passed over.
// It reports whether the run has changed.
func (h *Handler) lookIfIdle(ctx context.Context, s loop.State) bool {
	if !s.Idle() || h.looked == s.Here() {
		return false
	}
	after, err := h.look(ctx, s)
	if err != nil {
		h.Log.Warn(err.Error()) // The next event or sweep looks again.
	}
	return after.Position != s.Position
}

// reconcileKept reconciles the runs that keep a pull request and match, and reports whether there was one.
func (h *Handler) reconcileKept(ctx context.Context, match func(loop.State) bool) (found bool, err error) {
	err = h.EachLive(ctx, func(s loop.State) error {
		if !s.Origin.Keep || !match(s) {
			return nil
		}
		found = true
		after, err := h.Notice(ctx, s)
		if after.Position == s.Position && err == nil {
			h.ignore("the pull request that " + s.Name() + " keeps needs no new task")
			return nil
		}
		_, finishErr := h.Finish(ctx, s.Address())
		return errors.Join(err, finishErr)
	})
	return found, err
}
