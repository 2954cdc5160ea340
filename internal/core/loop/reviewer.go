package loop

import (
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
)

// Review is the work of the reviewer, a fresh agent that reads a result before it is delivered.
const Review Work = "review"

const (
	// reviewTries is how often the reviewer is asked for an answer that can be used.
	reviewTries = 2
	reviewTime  = spec.Duration(10 * time.Minute)
)

// An Opinion is the reviewer's answer. It can send work back, but it cannot clear a doubt.
type Opinion struct {
	Passed bool   `json:"passed"`
	Reason string `json:"reason,omitempty"`
	// Repeated says that the reviewer has objected to the same thing before.
	Repeated bool `json:"repeated,omitempty"`
}

// Reviewer returns the agent that reviews the run's results, which is not Given if there is none.
func (s State) Reviewer() spec.Agent { return s.Def.ReviewerFor(s.Executor()) }

// Opine returns the reviewer's answer as it is recorded. An objection is a repeat if the reviewer says so, or if it
// is word for word the last one.
func (s State) Opine(passed bool, reason string, repeated bool) *Opinion {
	last := s.LastObjection()
	return &Opinion{passed, reason, !passed && last != nil && (repeated || normalized(reason) == normalized(last.Reason))}
}

// LastObjection returns the reviewer's latest objection in the run or its task, or nil.
func (s State) LastObjection() *Opinion {
	for _, t := range slices.Backward(s.TaskTrials()) {
		if t.Objected() {
			return t.Opinion()
		}
	}
	return nil
}

// Opinion returns the reviewer's answer on the trial, or nil.
func (t Trial) Opinion() *Opinion {
	if len(t.Reviews) == 0 {
		return nil
	}
	return t.Reviews[len(t.Reviews)-1].Opinion
}

// Objected reports whether the reviewer has objected to the trial.
func (t Trial) Objected() bool { return t.Opinion() != nil && !t.Opinion().Passed }

// addReview records a call of the reviewer on the best trial.
func (s *State) addReview(p Noted) {
	if s.best == 0 {
		return
	}
	trial := s.editTrial(s.best)
	if trial.Reviews = append(slices.Clip(trial.Reviews), p); trial.Objected() {
		s.sendBack("the reviewer asked for something else")
	}
}

// Unreviewed reports whether the best work needs the reviewer's answer, and lacks it. A person's answer replaces it.
func (s State) Unreviewed() bool {
	best := s.Best()
	return s.Reviewer().Given() && s.Undelivered() && best.Opinion() == nil && best.Review == nil && best.AcceptedBy == ""
}

// reviewDue reports whether the reviewer is to be asked about the best work.
func (s State) reviewDue() bool {
	return s.Unreviewed() && len(s.Best().Reviews) < reviewTries && s.reviewBudget() > 0
}

// reviewBudget is what the next review may spend.
func (s State) reviewBudget() spec.USD {
	if s.Def.Limits.Tokens > 0 && s.Spend.Tokens >= s.Def.Limits.Tokens {
		return 0
	}
	return min(s.Unspent(), s.readerShare())
}

// SentBackByReviewer reports whether the agent is to answer an objection to the best work. A person decides instead
// if the objection is a repeat, if the agent has left its work as it was, or if no attempt can follow.
func (s State) SentBackByReviewer() bool {
	best := s.Best()
	if best == nil || !best.Objected() || best.Review != nil || best.Opinion().Repeated || s.leftAsItWas() || s.Def.OpenEnded() {
		return false
	}
	return s.Def.Supervises() || s.Open() != nil || s.spentLimit() == ""
}
