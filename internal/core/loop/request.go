package loop

import (
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Requested begins a run whose definition is not known yet, because a step's
// inputs are part of it and the App cannot see them. The first tick adds Started.
type Requested struct {
	Run    int            `json:"run"`
	Goal   string         `json:"goal,omitempty"` // as a person typed it
	Base   verdict.Commit `json:"base"`
	Origin Origin         `json:"origin"`
}

func (p Requested) apply(s *State, e Event) error {
	def := spec.Blank()
	def.Goal = p.Goal
	err := Started{Run: p.Run, Definition: def, Base: p.Base, Origin: p.Origin}.apply(s, e)
	s.Request = &p
	return err
}
