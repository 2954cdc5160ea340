package loop

import (
	"errors"
	"slices"

	"github.com/looptick/looptick/internal/core/verdict"
)

// This file has the events by which a parent's log tells of its children.

// RoundBegan opens a round.
type RoundBegan struct {
	// Finish is the reason with which a supervisor has called an end to the run.
	Finish string `json:"finish,omitempty"`
}

func (p RoundBegan) apply(s *State, _ Event) error {
	b := &s.Children
	b.Rounds = append(slices.Clip(b.Rounds), Round{RoundBegan: p, head: s.Head().Tree, notes: len(s.Notes)})
	b.read, b.returns = len(s.Notes), max(b.returns-1, 0)
	return nil
}

// RoundEnded records how much of the goal the checks find met after a round of evolve.
type RoundEnded struct {
	Met  float64 `json:"met"`
	Gain bool    `json:"gain,omitempty"` // the round changed the best commit
}

func (p RoundEnded) apply(s *State, _ Event) error {
	if len(s.Children.Rounds) == 0 {
		return errors.New("no round has begun")
	}
	s.Children.Rounds = slices.Clone(s.Children.Rounds)
	s.Children.Rounds[len(s.Children.Rounds)-1].Ended = &p
	return nil
}

// Spawned starts a child, and sets its limits aside.
type Spawned struct {
	ChildSpec
}

func (p Spawned) apply(s *State, _ Event) error {
	if s.Baseline == nil {
		return errors.New("a run cannot start a child before its base is verified")
	}
	b := &s.Children
	b.List = append(slices.Clip(b.List), Child{ChildSpec: p.ChildSpec, Number: len(b.List) + 1, Round: len(b.Rounds)})
	return nil
}

// Directed gives a child an order.
type Directed struct {
	Child int `json:"child"`
	Order
}

func (p Directed) apply(s *State, _ Event) error {
	c, err := s.child(p.Child)
	if err != nil {
		return err
	}
	c.Limits, c.Reason, c.order = p.Limits, "", &p.Order
	c.orders++
	if p.Direction != "" {
		c.Direction = p.Direction
	}
	if p.Agent.Given() {
		c.Agent = p.Agent
	}
	return nil
}

// Dropped gives up a child and its work.
type Dropped struct {
	Child int    `json:"child"`
	Why   string `json:"why"`
}

func (p Dropped) apply(s *State, _ Event) error {
	s.disown(p.Why, func(c Child) bool { return c.Number == p.Child })
	return nil
}

// Recalled cancels the children at work. What they have verified so far stays on offer.
type Recalled struct{}

func (Recalled) apply(s *State, _ Event) error {
	s.recall()
	return nil
}

// Tallied records where a child stands.
type Tallied struct {
	bookkeeping
	Child int `json:"child"`
	ChildStatus
}

func (p Tallied) apply(s *State, _ Event) error {
	c, err := s.child(p.Child)
	if err != nil {
		return err
	}
	s.Attempts, s.Worked = s.Attempts+p.Attempts-c.Attempts, s.Worked+p.Worked-c.Worked
	if p.Judged > c.Judged {
		s.Children.outcomes = append(slices.Clip(s.Children.outcomes), Outcome{Kept: p.Kept, Progress: p.Progress, Stall: p.Stall})
	}
	more := p.Spend.Minus(c.Spend)
	s.Spend, s.Children.Spend, c.ChildStatus = s.Spend.Plus(more), s.Children.Spend.Plus(more), p.ChildStatus
	return nil
}

// Returned is Tallied for a child that has just come to rest, which gives its parent something to do.
type Returned struct {
	Child int `json:"child"`
	ChildStatus
}

func (p Returned) apply(s *State, e Event) error {
	if err := (Tallied{Child: p.Child, ChildStatus: p.ChildStatus}).apply(s, e); err != nil {
		return err
	}
	s.Children.List[p.Child-1].rested = e.Seq
	if p.Phase != Cancelled {
		s.Children.returns++
	}
	return nil
}

// Adopted puts a child's work, merged with the parent's where it is a part, to the parent's checks.
type Adopted struct {
	Child    int               `json:"child"`
	Commit   verdict.Commit    `json:"commit"`
	Changes  verdict.Changes   `json:"changes"`
	Summary  string            `json:"summary,omitempty"`
	Pictures []verdict.Picture `json:"pictures,omitempty"`
}

func (p Adopted) apply(s *State, _ Event) error {
	c, err := s.child(p.Child)
	if err != nil || s.Baseline == nil || s.Open() != nil {
		return errors.Join(err, errors.New("no child's work was due"))
	}
	c.adopted = c.Work.SHA
	if c.Contested {
		s.blocked = c.Detail
	} else if c.Blocked != "" {
		s.blocked = c.Blocked
	}
	work := Executed{Attempt: s.Attempts, Commit: p.Commit, Changes: p.Changes, Summary: p.Summary, Blocked: c.Blocked, Pictures: p.Pictures}
	s.addTrial(Trial{Executed: work, Child: p.Child})
	return nil
}
