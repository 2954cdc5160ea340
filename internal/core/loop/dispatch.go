package loop

import "time"

// Arming is what the log knows of the dispatches for one position.
type Arming struct {
	Armed // the latest reservation
	At    time.Time
	Tries int
}

// Arming returns the dispatches for the run's current position. Tries is 0 if there were none.
func (s State) Arming() Arming {
	if s.arming.Position != s.Position {
		return Arming{}
	}
	return s.arming
}

// dispatchTimeouts say how long each dispatch has to appear as a workflow run. They grow in order
// to outlast an outage, and there are only three so that a broken workflow does not start runners
// forever.
var dispatchTimeouts = []time.Duration{time.Minute, 8 * time.Minute, time.Hour}

// ReserveDispatch returns the event that reserves a dispatch, unless too many have failed.
// failedRun is the latest workflow run that is known to have failed.
func (s State) ReserveDispatch(holder Holder, failedRun int64, now time.Time) (Armed, bool) {
	last := s.Arming()
	if last.Tries >= len(dispatchTimeouts) {
		return Armed{}, false
	}
	if s.Lease != nil {
		failedRun = max(failedRun, s.Lease.Holder.WorkflowRun)
	}
	return Armed{Position: s.Position, Holder: holder, Deadline: now.Add(dispatchTimeouts[last.Tries]), After: max(failedRun, last.After)}, true
}

// Disarm returns the events that give up on a run whose dispatches never led to a tick.
func (s State) Disarm(detail string, now time.Time) (events []Payload) {
	if head, moved := s.NewBase(); moved {
		return []Payload{BaseChecked{head.SHA}} // The run is escalated already.
	}
	if s.Lease != nil {
		events = append(events, s.Lose(now))
	}
	if s.Ending == nil {
		return append(events, s.adaptEnding(Ended{Phase: Escalated, Reason: ReasonNoTick, Detail: detail}))
	}
	const why = "No tick came of the workflow's dispatches."
	switch work, due := s.workAfterEnding(); {
	case !due:
		return append(events, Taught{Refused: why})
	case work.council():
		return append(events, Noted{Work: Synthesize, Failed: why})
	default:
		return append(events, Noted{Work: work, Failed: why})
	}
}

// LeftToApp reports whether the App opens the run's issue and pull request and dispatches its
// ticks. Once a workflow run has had to dispatch one, the workflow takes over.
func (s State) LeftToApp() bool { return s.Origin.App && s.arming.Holder.WorkflowRun == 0 }
