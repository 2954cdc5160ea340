package loop

import "time"

// Arming is what the log knows of the dispatches for one position.
type Arming struct {
	Armed // the latest
	At    time.Time
	Tries int
}

// Arming returns the dispatches for where the run stands. Its Tries is 0 if there were none.
func (s State) Arming() Arming {
	if s.arming.Position != s.Position {
		return Arming{}
	}
	return s.arming
}

// dispatchTimeouts are how long each dispatch has to show up as a workflow run. They
// grow, to outlast an outage, and they end, so that a broken workflow does not
// start runners for ever.
var dispatchTimeouts = []time.Duration{time.Minute, 8 * time.Minute, time.Hour}

// ReserveDispatch returns the event that reserves a dispatch, unless too many have come to
// nothing. failedRun is the latest workflow run that is known to have.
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

// Disarm returns the events for a run whose tick never comes.
func (s State) Disarm(detail string, now time.Time) (events []Payload) {
	if head, moved := s.NewBase(); moved {
		return []Payload{BaseChecked{head.SHA}} // a person has been asked already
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

// LeftToApp reports whether the App opens the run's issue and pull request and
// dispatches its ticks. Once a sweep has had to, the workflow carries on.
func (s State) LeftToApp() bool { return s.Origin.App && s.arming.Holder.WorkflowRun == 0 }
