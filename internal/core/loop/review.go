package loop

import "time"

// FailsOnlyOriginalTests reports whether the agent has said that the tests had to change,
// and only a person can let the best commit's own tests judge it.
func (s State) FailsOnlyOriginalTests() bool {
	best := s.Best()
	return s.Reason() == ReasonBlocked && best != nil && best.Verdict.FailsOnlyOriginalTests()
}

// Review returns the event for a person's approval or rejection, and whether the run is waiting
// for one.
func (s State) Review(by string, approved bool, reason string) (Payload, bool) {
	if note := s.AtGate(); note != nil {
		return Gated{Stage: note.Work, By: by, Approved: approved, Reason: reason}, true
	}
	if approved && s.FailsOnlyOriginalTests() {
		return Accepted{Commit: s.Head().SHA, By: by}, true
	}
	return Reviewed{Commit: s.Head().SHA, By: by, Approved: approved, Reason: reason}, s.AwaitsPerson()
}

// Asked returns when the note or commit that awaits review became ready.
func (s State) Asked() time.Time {
	if note := s.AtGate(); note != nil {
		return note.At
	}
	return s.Best().Judged
}

// AwaitsPerson reports whether approve and reject apply to the run.
func (s State) AwaitsPerson() bool {
	wait, _ := s.next().(Wait)
	overdue := s.Reason() == ReasonUnanswered && s.Open() == nil && s.passing()
	return wait.For == ForReview || wait.For == ForGate || overdue || s.FailsOnlyOriginalTests() || s.BlockedOnPassingWork()
}
