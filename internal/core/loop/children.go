package loop

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Children holds a parent's records of its children and its rounds.
//
// Under supervision, List and Rounds only grow, and a child's number is its index in List plus one. A campaign
// removes those that it has finished with. SyncChild keeps each record equal to the child's own log.
type Children struct {
	List   []Child
	Rounds []Round
	// These are the children's part of the run's.
	Spend    verdict.Spend
	Attempts int
	Worked   spec.Duration

	outcomes   []Outcome // of all the children's attempts, in the order of their verdicts
	roundsFrom int       // rounds before this index no longer count against supervise.rounds
	notesFrom  int       // notes before this index have been acted on
	unhandled  int       // how many children have ended without a round to follow
}

// A Round is one set of racing children, one plan of evolve, or one decision of bilevel.
type Round struct {
	RoundBegan
	Ended *RoundEnded
	head  string // the best tree when the round began
	notes int    // the number of notes when the round began
}

// A Child is a parent's record of a child run.
type Child struct {
	ChildSpec
	ChildStatus
	Number, Round int
	// Dropped says why the parent no longer wants the child or its work.
	Dropped string
	// Item is set in a campaign, where the child starts from base.
	Item Item
	base verdict.Commit

	order    *Order // the latest order
	orders   int
	endedSeq int // the event that recorded the child's ending
	recalled bool
	adopted  string // the child's last commit that the parent adopted
}

// A ChildSpec is what a child is started with.
type ChildSpec struct {
	Agent     spec.Agent  `json:"agent,omitzero"` // zero means all the parent's agents
	Direction string      `json:"direction,omitempty"`
	Needs     []string    `json:"needs,omitempty"`
	Limits    spec.Limits `json:"limits"`
}

// AddressOf returns the address of a child, by its number.
func (s State) AddressOf(child int) Address {
	return Address{ID: fmt.Sprintf("%s%s%d", s.ID, childMark, child), Run: s.Run}
}

// Working returns the children that have not ended.
func (s State) Working() []Child {
	return slices.DeleteFunc(slices.Clone(s.Children.List), func(c Child) bool { return c.Resting() })
}

// child returns a child's record, in a slice that no copy of s shares.
func (s *State) child(number int) (*Child, error) {
	i := s.childIndex(number)
	if i < 0 {
		return nil, fmt.Errorf("there is no child %d", number)
	}
	s.Children.List = slices.Clone(s.Children.List)
	return &s.Children.List[i], nil
}

func (s State) childIndex(number int) int {
	return slices.IndexFunc(s.Children.List, func(c Child) bool { return c.Number == number })
}

// resetRounds gives a parent all its rounds again, because a person or the branch has given it
// something new to work on.
func (s *State) resetRounds() {
	s.Children.roundsFrom, s.Children.notesFrom, s.Children.unhandled = len(s.Children.Rounds), 0, 0
	if s.Def.Supervises() {
		s.Children.notesFrom = len(s.Notes)
	}
}

func (s *State) dropChildren(why string, match func(Child) bool) {
	s.Children.List = slices.Clone(s.Children.List)
	for i, c := range s.Children.List {
		if c.Dropped == "" && match(c) {
			s.Children.List[i].Dropped = why
		}
	}
}

// dropPendingWork drops all children and unfinished edits, because their work was for another base
// or other checks.
func (s *State) dropPendingWork(why string) {
	s.Unfinished = verdict.Commit{}
	s.dropChildren(why, func(Child) bool { return true })
	s.resetRounds()
}

// recallChildren marks the working children, so that SyncChild cancels them.
func (s *State) recallChildren() {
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

// Stranded reports whether every working child waits for the daily budget.
func (s State) Stranded(now time.Time) bool {
	return s.Waiting(now).For == ForChildren && !slices.ContainsFunc(s.Working(), func(c Child) bool { return c.Waiting != ForMoney })
}

// RoundBegan opens a round.
type RoundBegan struct {
	// Finish is the supervisor's reason for ending the run, if it has decided to.
	Finish string `json:"finish,omitempty"`
}

func (p RoundBegan) apply(s *State, _ Event) error {
	b := &s.Children
	b.Rounds = append(slices.Clip(b.Rounds), Round{RoundBegan: p, head: s.Head().Tree, notes: len(s.Notes)})
	b.notesFrom, b.unhandled = len(s.Notes), max(b.unhandled-1, 0)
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

// Spawned starts a child, and reserves its limits out of the parent's.
type Spawned struct {
	ChildSpec
}

func (p Spawned) apply(s *State, _ Event) error {
	if s.Baseline == nil || len(s.Children.Rounds) == 0 {
		return errors.New("a run can start a child only in a round, and once its base is verified")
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
	s.dropChildren(p.Why, func(c Child) bool { return c.Number == p.Child })
	return nil
}

// Recalled cancels the working children. The parent may still adopt what they have verified.
type Recalled struct{}

func (Recalled) apply(s *State, _ Event) error {
	s.recallChildren()
	return nil
}

// Tallied records a child's status, and charges the parent what the child has used since the last
// one.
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
	s.Children.Attempts, s.Children.Worked = s.Children.Attempts+p.Attempts-c.Attempts, s.Children.Worked+p.Worked-c.Worked
	if p.Judged > c.Judged {
		s.Children.outcomes = append(slices.Clip(s.Children.outcomes), Outcome{Kept: p.Kept, Progress: p.Progress, Stall: p.Stall})
	}
	more := p.Spend.Minus(c.Spend)
	s.Spend, s.Children.Spend, c.ChildStatus = s.Spend.Plus(more), s.Children.Spend.Plus(more), p.ChildStatus
	return nil
}

// Returned is Tallied for a child that has just ended. It changes the parent's position, because
// the parent now has something to do.
type Returned struct {
	Child int `json:"child"`
	ChildStatus
}

func (p Returned) apply(s *State, e Event) error {
	if err := (Tallied{Child: p.Child, ChildStatus: p.ChildStatus}).apply(s, e); err != nil {
		return err
	}
	if s.IsCampaign() {
		s.takeResult(s.Children.List[s.childIndex(p.Child)])
		return nil
	}
	s.Children.List[p.Child-1].endedSeq = e.Seq
	if p.Phase != Cancelled {
		s.Children.unhandled++
	}
	return nil
}

// Adopted opens a trial of a child's work in the parent. If the child had only a part of the goal,
// Commit merges its work with the parent's.
type Adopted struct {
	Child    int               `json:"child"`
	Commit   verdict.Commit    `json:"commit"`
	Changes  verdict.Changes   `json:"changes"`
	Summary  string            `json:"summary,omitempty"`
	Pictures []verdict.Picture `json:"pictures,omitempty"`
	// Description is the child's, if its work is the whole change.
	Description verdict.Description `json:"description,omitzero"`
}

func (p Adopted) apply(s *State, _ Event) error {
	c, err := s.child(p.Child)
	if err != nil || s.Baseline == nil || s.Open() != nil {
		return errors.Join(err, errors.New("a child's work cannot be adopted before the run's own commits are verified"))
	}
	c.adopted = c.Work.SHA
	if c.Contested {
		s.blocked = c.Detail
	} else if c.Blocked != "" {
		s.blocked = c.Blocked
	}
	work := Executed{Attempt: s.Attempts, Commit: p.Commit, Changes: p.Changes, Summary: p.Summary, Blocked: c.Blocked, Pictures: p.Pictures, Description: p.Description}
	s.addTrial(Trial{Executed: work, Child: p.Child})
	return nil
}
