package loop

import (
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Header identifies a run and says how far its log goes.
//
// Seq counts the events with no gaps, and Position is never above it.
type Header struct {
	ID     string
	Run    int // counts from 1, and is 0 if the loop has never had a run
	Def    spec.Definition
	Origin Origin
	// Request is set until the run's first tick has replaced the placeholder in Def.
	Request *Requested

	Seq      int // the number of the last event
	Position int // the number of the last event that was not bookkeeping
	Began    time.Time
	Updated  time.Time // when Position last changed
}

// Name returns the run's name, such as "deps#3".
func (s State) Name() string { return fmt.Sprintf("%s#%d", s.ID, s.Run) }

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

// Started begins a run, or follows the request that did. It holds the whole
// definition, so that the run does not change when the file does.
type Started struct {
	Run        int             `json:"run"`
	Definition spec.Definition `json:"definition"`
	Base       verdict.Commit  `json:"base"`
	Origin     Origin          `json:"origin"`
	Guidance   []string        `json:"guidance,omitempty"` // for a child, the guidance that its parent has had
	Answers    []Answer        `json:"answers,omitempty"`  // for a child, the answers that its parent has had
}

func (p Started) apply(s *State, e Event) error {
	defer s.takeFirstTask()
	if s.Request != nil {
		s.Request, s.Def, s.Origin, s.granted = nil, p.Definition, p.Origin, p.Definition.Limits
		return nil
	}
	*s = State{
		Header:   Header{ID: e.Loop, Run: p.Run, Def: p.Definition, Origin: p.Origin, Began: e.At},
		Progress: Progress{Base: p.Base},
		Usage:    Usage{granted: p.Definition.Limits},
		Result:   Result{Trigger: p.Base.SHA},
		Steering: Steering{Guidance: p.Guidance, Answers: p.Answers},
	}
	return nil
}
