package mirror

import (
	"context"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// GitHub creates a dispatch's workflow run within this span of the reservation, by its own clock.
const (
	dispatchEarly = 5 * time.Second
	dispatchLate  = 2 * time.Minute
)

// due reports whether a tick that started now would have something to do.
func (m *Mirror) due(ctx context.Context, s loop.State) bool {
	if s.Origin.Workflow == "" {
		return false
	}
	switch step := s.Next(time.Now()).(type) {
	case loop.Busy:
		return m.Abandoned(ctx, s.Lease.Holder, s.Lease.Deadline)
	case loop.Wait:
		if step.OnClock() && m.Self != "" {
			return false // The App has a timer, so no runner needs to wait.
		}
	}
	return s.Due(time.Now())
}

// Underway reports whether a run's tick is at work, or on its way to a runner.
func (m *Mirror) Underway(ctx context.Context, s loop.State) bool {
	if s.Arming().Tries > 0 {
		_, lost := m.dispatchLost(ctx, s)
		return !lost
	}
	_, busy := s.Next(time.Now()).(loop.Busy)
	return busy && !m.due(ctx, s)
}

// dispatchLost reports whether a run's last dispatch failed to produce a tick, and returns the
// workflow run that failed, if any. A dispatch's reply may be lost, and on GitHub Enterprise Server names no run, so any
// from that time may be the one.
func (m *Mirror) dispatchLost(ctx context.Context, s loop.State) (died ghapi.Run, dispatchLost bool) {
	a := s.Arming()
	if a.Tries == 0 {
		return died, true
	}
	runs, err := m.Forge.Dispatched(ctx, s.Origin.Workflow, a.At.Add(-dispatchEarly), a.At.Add(dispatchLate))
	if err != nil {
		return died, time.Now().After(a.Deadline)
	}
	for _, run := range runs {
		switch {
		case run.ID <= a.After, run.ID == m.Holder.WorkflowRun:
		case run.Conclusion == "":
			return died, false
		case ghapi.Died(run.Conclusion) && run.ID > died.ID:
			died = run
		}
	}
	return died, died.ID != 0 || m.Abandoned(ctx, a.Holder, a.Deadline)
}

// dispatch starts a run's next tick. It first reserves the dispatch in the log when several processes
// may try at once: where an App serves the repository, and for a child that its parent has just
// started. gaveUp says that too many dispatches were lost, and the run now waits for a person.
func (m *Mirror) dispatch(ctx context.Context, s loop.State) (gaveUp bool, err error) {
	if m.App != "" || s.Undispatched() || s.IsItem() && s.Lease != nil {
		died, lost := m.dispatchLost(ctx, s)
		if !lost {
			return false, nil
		}
		var claimed bool
		_, err = m.Store.Update(ctx, s.Address(), func(c *store.Change) error {
			claimed, gaveUp = false, false // An update may be tried more than once.
			if c.Position != s.Position || c.Arming().Tries != s.Arming().Tries {
				return nil
			}
			var armed loop.Armed
			if armed, claimed = c.ReserveDispatch(m.Holder, died.ID, c.Now); claimed {
				c.Add(armed)
			} else {
				gaveUp = true
				c.Add(c.Disarm(died.URL, c.Now)...)
			}
			return nil
		})
		if !claimed || err != nil {
			return gaveUp && err == nil, err
		}
	}
	return false, m.Forge.Dispatch(ctx, s.Origin.Workflow, m.DefaultBranch, s.Here().String())
}
