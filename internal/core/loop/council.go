package loop

import (
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
)

// Advice is a council's synthesis. Only a person can act on it.
type Advice struct {
	Cause        string `json:"cause"`
	Disagreement string `json:"disagreement,omitempty"`
	// Verb and Words are the command that the council recommends.
	Verb  string `json:"verb,omitempty"`
	Words string `json:"words,omitempty"`
}

// A councilSession is the council for one escalation.
type councilSession struct {
	members []spec.Agent // none if no council was called
	from    int          // the index of its first note
}

func (w Work) council() bool { return w == Deliberate || w == Synthesize }

// Convene returns the event that calls the run's council. If the definition names none, the run's
// own agents are the members.
func (s State) Convene(by string) Convened {
	if members := s.Def.Escalate.Council; len(members) > 0 {
		return Convened{by, members}
	}
	return Convened{by, s.Def.Executors()}
}

// Council returns the notes of the council on the present escalation.
func (s State) Council() []Note {
	if s.Phase() != Escalated || len(s.council.members) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Notes[s.council.from:]), func(n Note) bool { return !n.Work.council() })
}

// CouncilRunning reports whether a council has been called, and has not finished.
func (s State) CouncilRunning() bool {
	_, due := s.councilWork()
	return due
}

func (s State) councilWork() (Work, bool) {
	notes, members := s.Council(), len(s.council.members)
	switch {
	case s.Phase() != Escalated, members == 0, latestOf(notes, Synthesize) != nil, s.councilShare() <= 0:
		return "", false
	case members == 1:
		return Synthesize, true
	case len(notes) < members:
		return Deliberate, true
	default:
		return Synthesize, slices.ContainsFunc(notes, func(n Note) bool { return n.Failed == "" })
	}
}

// councilMember returns the member who is asked next. The first member who gave an opinion writes
// the synthesis.
func (s State) councilMember(w Work) spec.Agent {
	notes, members := s.Council(), s.council.members
	turn := len(notes)
	if w == Synthesize {
		turn = slices.IndexFunc(notes, func(n Note) bool { return n.Failed == "" })
	}
	if len(members) == 0 {
		return spec.Agent{}
	}
	return members[min(max(turn, 0), len(members)-1)]
}

// CouncilLeft returns what remains of a council's budget, which is one attempt-cost if limits.cost allows.
func (s State) CouncilLeft() spec.USD {
	left := s.Def.Limits.AttemptCost
	for _, n := range s.Council() {
		left = left.Plus(-n.Spend.Charged())
	}
	return min(left, s.Unspent())
}

// councilShare divides the council's remaining budget among its remaining calls.
func (s State) councilShare() spec.USD {
	calls := len(s.council.members) + 1 - len(s.Council())
	if len(s.council.members) == 1 {
		calls = 1
	}
	return (s.CouncilLeft() / spec.USD(max(calls, 1))).Plus(0)
}

// aboutTheWork reports whether the reason concerns the agent's work. A council cannot help with
// any other.
func (r Reason) aboutTheWork() bool {
	return r != ReasonNoTick && r != ReasonSetup && r != ReasonUnanswered && r != ReasonRule
}
