package loop

import "slices"

// This file has the questions that a blocked agent puts to a person, and their answers.

// An Answer is a person's reply to an agent that said it was blocked.
type Answer struct {
	Question string `json:"question"` // in the agent's words
	By       string `json:"by"`
	Text     string `json:"text,omitempty"`
	// Approved says that the person accepted the work as it stood.
	Approved bool `json:"approved,omitempty"`
}

// recordAnswer keeps a person's reply together with the question, if the run is escalated over one.
func (s *State) recordAnswer(a Answer) {
	if s.Reason() == ReasonBlocked {
		a.Question = s.Ending.Detail
		s.Answers = append(slices.Clip(s.Answers), a)
	}
}

// OtherGuidance returns the guidance that answers no question.
func (s State) OtherGuidance() []string {
	return slices.DeleteFunc(slices.Clone(s.Guidance), func(text string) bool {
		return slices.ContainsFunc(s.Answers, func(a Answer) bool { return a.Text == text })
	})
}

// passesButBlocked reports whether the best commit passes its checks, but must not
// be delivered because the agent has said that it needs a person.
func (s State) passesButBlocked() bool {
	if s.blocked == "" || s.IsChild() || !s.passing() || s.Delivery != nil {
		return false
	}
	// A metric with no target ends when the agent can do no more, which casts no doubt on its earlier work.
	best := s.Best()
	return best.Review == nil && (best.Blocked != "" || !s.Def.OpenEnded())
}

// BlockedOnPassingWork reports whether the run is escalated over the agent's
// question although the checks pass, so that a person may also approve or reject.
func (s State) BlockedOnPassingWork() bool {
	return s.Reason() == ReasonBlocked && s.Open() == nil && s.passesButBlocked()
}
