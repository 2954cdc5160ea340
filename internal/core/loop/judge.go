package loop

import "github.com/looptick/looptick/internal/core/spec"

// mayJudge reports whether the next verdict may ask a judge, and so cost money.
func (s State) mayJudge() bool {
	return s.Baseline != nil && s.Def.Has(spec.KindJudge) && !s.IsCampaign()
}

// AwaitsJudge reports whether the open trial's verdict has stopped at a judge, for lack of money.
func (s State) AwaitsJudge() bool { return s.Partial != nil && s.Partial.Verdict.Unjudged }

// JudgeCap is the most that the judges of the next verdict may spend together.
func (s State) JudgeCap() spec.USD {
	if !s.mayJudge() {
		return 0
	}
	most := min(s.Unspent(), s.Def.Limits.AttemptCost*spec.USD(len(s.Def.Checks(spec.KindJudge))))
	if s.Lease == nil || s.Lease.Room == 0 {
		return most
	}
	room := s.Lease.Room
	if open := s.Open(); open != nil && s.Lease.Work == Attempt {
		room = room.Plus(-open.Spend.Charged())
	}
	return max(0, min(most, room))
}

// verifyOpen verifies the open trial even if its attempt used up a limit, unless only a judge is left to ask.
func (s State) verifyOpen() Step {
	switch {
	case s.AwaitsJudge() && s.Unspent() == 0:
		return s.atLimit(ReasonCost)
	case s.AwaitsJudge() && s.Left().Time == 0:
		return s.atLimit(ReasonTime)
	default:
		return Do{Verify}
	}
}
