package loop

import (
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// A Children is a parent's children and rounds.
type Children struct {
	List   []Child
	Rounds []Round
	Spend  verdict.Spend // the children's part of the run's

	outcomes []Outcome // of all the children's attempts, in the order of their verdicts
	from     int       // rounds before this one no longer count against supervise.rounds
	read     int       // notes before this one have been acted on
	returns  int       // children that have come to rest, and that no round has answered
}

// A Round is a heat of a race, a plan of evolve, or a decision of bilevel.
type Round struct {
	RoundBegan
	Ended *RoundEnded
	head  string // the best tree when it began
	notes int    // how many there were then
}

// A Child is a parent's record of a child run.
type Child struct {
	ChildSpec
	ChildStatus
	Number, Round int
	// Dropped says why the parent no longer wants the child or its work.
	Dropped string

	order    *Order // the latest
	orders   int
	rested   int // the event that told of its ending
	recalled bool
	adopted  string // the last commit of its that was taken
}

// A ChildSpec is what a child is started with.
type ChildSpec struct {
	Agent     spec.Agent  `json:"agent,omitzero"` // zero for the parent's whole list
	Direction string      `json:"direction,omitempty"`
	Needs     []string    `json:"needs,omitempty"`
	Limits    spec.Limits `json:"limits"`
}

// AddressOf returns the address of a child, by its number.
func (s State) AddressOf(child int) Address {
	return Address{ID: fmt.Sprintf("%s%s%d", s.ID, childMark, child), Run: s.Run}
}

// Working returns the children that have not come to rest.
func (s State) Working() []Child {
	return slices.DeleteFunc(slices.Clone(s.Children.List), func(c Child) bool { return c.Resting() })
}

// child returns a child's record, in a slice that no copy of s shares.
func (s *State) child(number int) (*Child, error) {
	if number < 1 || number > len(s.Children.List) {
		return nil, fmt.Errorf("there is no child %d", number)
	}
	s.Children.List = slices.Clone(s.Children.List)
	return &s.Children.List[number-1], nil
}

// renew lets a parent have all its rounds again, after a person or the branch has given it something new.
func (s *State) renew() {
	s.Children.from, s.Children.read, s.Children.returns = len(s.Children.Rounds), 0, 0
	if s.Def.Supervises() {
		s.Children.read = len(s.Notes)
	}
}

// disown drops the children that match.
func (s *State) disown(why string, match func(Child) bool) {
	s.Children.List = slices.Clone(s.Children.List)
	for i, c := range s.Children.List {
		if c.Dropped == "" && match(c) {
			s.Children.List[i].Dropped = why
		}
	}
}

// startOver drops all children and unfinished edits, as their work is for another base or other checks.
func (s *State) startOver(why string) {
	s.Unfinished = verdict.Commit{}
	s.disown(why, func(Child) bool { return true })
	s.renew()
}

// recall marks the children at work, for Relate to cancel.
func (s *State) recall() {
	s.Children.List = slices.Clone(s.Children.List)
	for i, c := range s.Children.List {
		s.Children.List[i].recalled = c.recalled || !c.Resting()
	}
}

// TrialOf returns the parent's latest trial of a child's work, or nil.
func (s State) TrialOf(child int) *Trial {
	for i := len(s.Trials) - 1; i >= 0; i-- {
		if s.Trials[i].Child == child {
			return &s.Trials[i]
		}
	}
	return nil
}

// Stranded reports whether every child at work waits for the day's money.
func (s State) Stranded(now time.Time) bool {
	return s.Waiting(now).For == ForChildren && !slices.ContainsFunc(s.Working(), func(c Child) bool { return c.Waiting != ForMoney })
}
