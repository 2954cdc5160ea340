package loop

import (
	"github.com/looptick/looptick/internal/core/spec"
)

// Executor returns the agent that has the run.
func (s State) Executor() spec.Agent {
	if s.Handed != nil {
		return s.Handed.To
	}
	return s.Def.Agent
}

// Handed gives the run, with its history, to another agent.
type Handed struct {
	From string     `json:"from"`
	To   spec.Agent `json:"to"`
	// Place is how many of the definition's further agents have had their turn.
	Place int `json:"place"`
	// Either a person did it, or it had a reason.
	By     string `json:"by,omitempty"`
	Reason Reason `json:"reason,omitempty"`
}

func (p Handed) apply(s *State, _ Event) error {
	s.handOver(p)
	s.cancelBackOff()
	s.Stalls = 0
	if s.Ending == nil {
		s.Signals.forgive()
	}
	return nil
}

func (s State) place() int {
	if s.Handed == nil {
		return 0
	}
	return s.Handed.Place
}

// nextAgent hands a run that is stuck to its next agent, if there is one and it
// could make an attempt. Otherwise it returns the step that was to be taken.
func (s State) nextAgent(reason Reason, otherwise Step) Step {
	if s.place() >= len(s.Def.Next) || s.spentLimit() != "" {
		return otherwise
	}
	return Hand{Handed{From: s.Executor().String(), To: s.Def.Next[s.place()], Place: s.place() + 1, Reason: reason}}
}

// HandTo returns the event by which a person gives the run to one of its own
// agents, by name or command, or else to a known program.
func (s State) HandTo(by, name string) (Handed, error) {
	event, own := Handed{From: s.Executor().String(), Place: s.place(), By: by}, s.Def.Executors()
	// Of several with one name, such as two models of one program, it is the next.
	for step := range own {
		if i := (s.place() + 1 + step) % len(own); own[i].Is(name) {
			event.To, event.Place = own[i], i
			return event, nil
		}
	}
	var err error
	event.To, err = spec.AgentNamed(name)
	event.To.Role = s.Executor().Role
	return event, err
}

// Attempting returns the start of the next attempt's event.
func (s State) Attempting() Executed {
	done := Executed{Attempt: s.Attempts + 1}
	if s.Handed != nil || len(s.Def.Next) > 0 {
		done.Agent = s.Executor().String()
	}
	return done
}
