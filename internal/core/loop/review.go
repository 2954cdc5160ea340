package loop

import (
	"time"

	"github.com/looptick/looptick/internal/core/verdict"
)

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
	overruled := s.Phase() == Escalated && s.Open() == nil && s.SentBackByReviewer()
	return wait.For == ForReview || wait.For == ForGate || overdue || overruled || s.FailsOnlyOriginalTests() || s.BlockedOnPassingWork()
}

// needsReview reports whether the best commit, which passes, needs a person's approval that it does not have.
func (s State) needsReview() bool {
	best := s.Best()
	if best.Review != nil {
		return false
	}
	// A person who accepted the commit's tests was shown its other doubts too.
	if best.AcceptedBy != "" {
		return !best.Verdict.Green()
	}
	// An item's pull request says so instead, since nobody could approve each of thousands.
	return s.Unjudged() && !s.IsItem() || !best.Verdict.Green() || best.Verdict.Grade() == verdict.Doubtful || best.Objected() || s.Unreviewed()
}

// sendBack prepares the run for another attempt, after a person or the reviewer has turned the best work down.
func (s *State) sendBack(why string) {
	s.Stalls = 0 // The reason gives the agent new information.
	s.dropChildren(why, func(c Child) bool { return c.adopted == "" && c.Phase != Stopped })
	s.resetRounds()
}
