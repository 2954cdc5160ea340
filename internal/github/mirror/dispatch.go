package mirror

import (
	"context"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// A dispatch's workflow run is made within this span of its claim, by GitHub's clock.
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
		if step.For == loop.ForBackOff && m.Self != "" {
			return false // the App keeps time, so no runner has to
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

// dispatchLost reports whether a run's last dispatch has come to nothing, and returns the
// workflow run that died of it, if one did. GitHub does not tell which workflow
// run a dispatch made, so any from that time may be the one.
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

// dispatch dispatches a run's next tick. Where an App serves the repository, several
// processes hear of each write, so the dispatch is first claimed in the log. So is
// one that a parent has caused, which each of its children's ticks would see.
// gaveUp says that the run has been handed to a person instead.
func (m *Mirror) dispatch(ctx context.Context, s loop.State) (gaveUp bool, err error) {
	if m.App != "" || s.Undispatched() {
		died, lost := m.dispatchLost(ctx, s)
		if !lost {
			return false, nil
		}
		var claimed bool
		_, err = m.Store.Update(ctx, s.Address(), func(c *store.Change) error {
			claimed, gaveUp = false, false // an update may be tried more than once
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
