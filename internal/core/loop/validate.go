package loop

import (
	"cmp"
	"errors"
)

const (
	hasEnded = "the run has ended"
	isAtRest = "the run has ended or waits for a person"
)

// validate returns an error if today's rules forbid adding p to the run. It sees
// the state before p, and only payloads that apply has accepted. Fold never calls
// it, so a rule here may be tightened freely.
func (s State) validate(p Payload) error {
	switch p := p.(type) {
	case Started, Deferred, Paused, RoundBegan, Adopted, Listed, ItemStarted, Gathered, BatchDelivered:
		return require(s.Ending == nil, isAtRest)
	case Ended, Forced, Handed, Replanned, Reviewed, Drafted, Accepted, Kept, TaskEnded, Excused, Retriggered, Requeued, BatchClosed:
		return require(s.Live(), hasEnded)
	case Continued, Convened, BaseMoved:
		return require(s.Phase() == Escalated, "the run is not escalated")
	case Claimed:
		return require(s.Ending == nil || p.Work.Afterwards() || p.Work == Revise, isAtRest)
	case Executed, Verified, Suspended, BatchVerified:
		return require(!s.LeaseObsolete(), isAtRest)
	case Faulted:
		return require(s.Lease.Work.Optional() || !s.LeaseObsolete(), isAtRest)
	case Noted:
		return require(p.Failed != "" || !s.LeaseObsolete(), "this note is no longer wanted")
	case Tasked:
		return require(s.Idle() || s.MayWiden(p.Task.Kind), "the run is not free for a task")
	case Woken:
		return require(s.watching(), "the run is not watching")
	case Evaluated:
		return require(s.Observes() && s.Ending == nil, "no evaluation was due")
	case Changed:
		return cmp.Or(require(s.Live(), hasEnded), require(s.Lease == nil || s.Def.JudgesAs(p.After), "a tick is still working with the old definition"))
	case Gated:
		return require(s.Ending == nil && s.Latest(p.Stage).Gate == nil, "this stage was not waiting for a person")
	case Spawned:
		return require(s.Ending == nil && !s.IsChild(), "this run cannot start a child")
	case Ordered:
		return require(s.Phase() != Cancelled, "a cancelled child takes no orders")
	default:
		return nil
	}
}

func require(holds bool, otherwise string) error {
	if holds {
		return nil
	}
	return errors.New(otherwise)
}
