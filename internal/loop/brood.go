package loop

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/spec"
)

// This file has what a parent's log says of its children. One write holds both
// sides of anything that passes between them, so they never disagree.

// A Brood is a parent's children and rounds.
type Brood struct {
	Children []Child
	Rounds   []Round
	Spend    Spend // the children's part of the run's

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
	Birth
	Tally
	Number, Round int
	// Dropped says why the parent no longer wants the child or its work.
	Dropped string

	order    *Order // the latest
	orders   int
	rested   int // the event that told of its ending
	recalled bool
	adopted  string // the last commit of its that was taken
}

// A Birth is what a child is started with.
type Birth struct {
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
	return slices.DeleteFunc(slices.Clone(s.Brood.Children), func(c Child) bool { return c.Resting() })
}

// child returns a child's record, in a slice that no copy of s shares.
func (s *State) child(number int) (*Child, error) {
	if number < 1 || number > len(s.Brood.Children) {
		return nil, fmt.Errorf("there is no child %d", number)
	}
	s.Brood.Children = slices.Clone(s.Brood.Children)
	return &s.Brood.Children[number-1], nil
}

// renew lets a parent have all its rounds again, after a person or the branch has given it something new.
func (s *State) renew() {
	s.Brood.from, s.Brood.read, s.Brood.returns = len(s.Brood.Rounds), 0, 0
	if s.Def.Supervises() {
		s.Brood.read = len(s.Notes)
	}
}

// disown drops the children that match.
func (s *State) disown(why string, match func(Child) bool) {
	s.Brood.Children = slices.Clone(s.Brood.Children)
	for i, c := range s.Brood.Children {
		if c.Dropped == "" && match(c) {
			s.Brood.Children[i].Dropped = why
		}
	}
}

// startOver drops all children, as their work is for another base or other checks.
func (s *State) startOver(why string) {
	s.disown(why, func(Child) bool { return true })
	s.renew()
}

// RoundBegan opens a round.
type RoundBegan struct {
	// Finish is the reason with which a supervisor has called an end to the run.
	Finish string `json:"finish,omitempty"`
}

// Type implements Payload.
func (RoundBegan) Type() string { return "round_began" }

func (p RoundBegan) apply(s *State, _ Event) error {
	if s.Ending != nil {
		return errAtRest
	}
	b := &s.Brood
	b.Rounds = append(slices.Clip(b.Rounds), Round{RoundBegan: p, head: s.Head().Tree, notes: len(s.Notes)})
	b.read, b.returns = len(s.Notes), max(b.returns-1, 0)
	return nil
}

// RoundEnded records how much of the goal the checks find met after a round of evolve.
type RoundEnded struct {
	Met  float64 `json:"met"`
	Gain bool    `json:"gain,omitempty"` // the round changed the best commit
}

// Type implements Payload.
func (RoundEnded) Type() string { return "round_ended" }

func (p RoundEnded) apply(s *State, _ Event) error {
	if len(s.Brood.Rounds) == 0 {
		return errors.New("no round has begun")
	}
	s.Brood.Rounds = slices.Clone(s.Brood.Rounds)
	s.Brood.Rounds[len(s.Brood.Rounds)-1].Ended = &p
	return nil
}

// Spawned starts a child, and sets its limits aside.
type Spawned struct {
	Birth
}

// Type implements Payload.
func (Spawned) Type() string { return "spawned" }

func (p Spawned) apply(s *State, _ Event) error {
	if s.Ending != nil || s.IsChild() || s.Baseline == nil {
		return errors.New("this run cannot start a child")
	}
	b := &s.Brood
	b.Children = append(slices.Clip(b.Children), Child{Birth: p.Birth, Number: len(b.Children) + 1, Round: len(b.Rounds)})
	return nil
}

// Directed gives a child an order.
type Directed struct {
	Child int `json:"child"`
	Order
}

// Type implements Payload.
func (Directed) Type() string { return "directed" }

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
	if p.Agent.String() != "" {
		c.Agent = p.Agent
	}
	return nil
}

// Dropped gives up a child and its work.
type Dropped struct {
	Child int    `json:"child"`
	Why   string `json:"why"`
}

// Type implements Payload.
func (Dropped) Type() string { return "dropped" }

func (p Dropped) apply(s *State, _ Event) error {
	s.disown(p.Why, func(c Child) bool { return c.Number == p.Child })
	return nil
}

// Recalled cancels the children at work. What they have verified so far stays on offer.
type Recalled struct{}

// Type implements Payload.
func (Recalled) Type() string { return "recalled" }

func (Recalled) apply(s *State, _ Event) error {
	s.recall()
	return nil
}

func (s *State) recall() {
	s.Brood.Children = slices.Clone(s.Brood.Children)
	for i, c := range s.Brood.Children {
		s.Brood.Children[i].recalled = c.recalled || !c.Resting()
	}
}

// reshare follows a person's change of the limits. A race has only its heats in which to share them out.
func (s *State) reshare(before spec.Limits) {
	overdrawn, l := s.overdrawn(), s.Def.Limits
	if overdrawn {
		s.recall()
	}
	raised := l.Attempts > before.Attempts || l.Cost > before.Cost || l.Time > before.Time || l.Tokens > before.Tokens
	if s.Def.Supervise.Mode == spec.Race && (overdrawn || raised) {
		s.renew()
	}
}

// Tallied records where a child stands.
type Tallied struct {
	bookkeeping
	Child int `json:"child"`
	Tally
}

// Type implements Payload.
func (Tallied) Type() string { return "tallied" }

func (p Tallied) apply(s *State, _ Event) error {
	c, err := s.child(p.Child)
	if err != nil {
		return err
	}
	s.Attempts, s.Worked = s.Attempts+p.Attempts-c.Attempts, s.Worked+p.Worked-c.Worked
	if p.Judged > c.Judged {
		s.Brood.outcomes = append(slices.Clip(s.Brood.outcomes), Outcome{Kept: p.Kept, Progress: p.Progress, Stall: p.Stall})
	}
	more := p.Spend.minus(c.Spend)
	s.Spend, s.Brood.Spend, c.Tally = s.Spend.Plus(more), s.Brood.Spend.Plus(more), p.Tally
	return nil
}

// Returned is Tallied for a child that has just come to rest, which gives its parent something to do.
type Returned struct {
	Child int `json:"child"`
	Tally
}

// Type implements Payload.
func (Returned) Type() string { return "returned" }

func (p Returned) apply(s *State, e Event) error {
	if err := (Tallied{Child: p.Child, Tally: p.Tally}).apply(s, e); err != nil {
		return err
	}
	if s.Brood.Children[p.Child-1].rested = e.Seq; p.Phase != Cancelled {
		s.Brood.returns++
	}
	return nil
}

// Adopted puts a child's work, merged with the parent's where it is a part, to the parent's checks.
type Adopted struct {
	Child    int       `json:"child"`
	Commit   Commit    `json:"commit"`
	Changes  Changes   `json:"changes"`
	Summary  string    `json:"summary,omitempty"`
	Pictures []Picture `json:"pictures,omitempty"`
}

// Type implements Payload.
func (Adopted) Type() string { return "adopted" }

func (p Adopted) apply(s *State, _ Event) error {
	c, err := s.child(p.Child)
	if err != nil || s.Baseline == nil || s.Open() != nil || s.Ending != nil {
		return errors.Join(err, errors.New("no child's work was due"))
	}
	if c.adopted = c.Work.SHA; c.Contested {
		s.blocked = c.Detail
	}
	work := Executed{Attempt: s.Attempts, Commit: p.Commit, Changes: p.Changes, Summary: p.Summary, Pictures: p.Pictures}
	s.Trials = append(slices.Clip(s.Trials), Trial{Executed: work, Child: p.Child})
	return nil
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

// Relate brings a child in line with its parent, and then the parent's record in
// line with the child. It is called in each write to either.
func Relate(parent, child *Draft) {
	number := child.Address().Child()
	if number < 1 || number > len(parent.Brood.Children) {
		return
	}
	record := parent.Brood.Children[number-1]
	child.Add(parent.directions(record, child.State)...)
	child.Add(parent.bounds(child.State)...)
	child.Add(parent.restraints(record, child.State)...)
	switch tally := child.tally(); {
	case tally.Resting() && !record.Resting():
		parent.Add(Returned{Child: number, Tally: tally})
	case tally != record.Tally:
		parent.Add(Tallied{Child: number, Tally: tally})
	}
}

// directions returns the events that start a child, or give it the order that it has not had.
func (s State) directions(record Child, child State) []Payload {
	switch {
	case child.Seq == 0:
		started := s.beginning(record)
		return []Payload{started, s.seed(started.Definition), Ordered{Order{Direction: record.Direction, Limits: record.Limits}}}
	case child.orders > record.orders: // its first came with its birth
		return nil
	case record.order.Conflict != "":
		return []Payload{Ordered{*record.order}, s.seed(child.Def)}
	default:
		return []Payload{Ordered{*record.order}}
	}
}

// bounds returns the event that passes on a person's change of the limits on single attempts.
func (s State) bounds(child State) []Payload {
	after, own := child.Def, s.Def.Limits
	l := &after.Limits
	l.Stall, l.Errors, l.AttemptTime, l.AttemptCost = own.Stall, own.Errors, own.AttemptTime, min(l.AttemptCost, own.AttemptCost)
	if *l == child.Def.Limits || child.Ending != nil || s.Changed == nil {
		return nil
	}
	return []Payload{Changed{By: s.Changed.By, Key: s.Changed.Key, Before: child.Def, After: after}}
}

// restraints returns the events that cancel a child, or pause and resume it with its parent.
func (s State) restraints(record Child, child State) []Payload {
	switch {
	case child.Ending != nil:
		return nil
	case s.Ending != nil, s.Forced != nil, record.Dropped != "", record.recalled, s.won():
		return []Payload{Ended{Phase: Cancelled, Reason: ReasonCancelled, By: s.Name()}}
	case s.PausedBy == child.PausedBy:
		return nil
	case s.PausedBy != "":
		return []Payload{Paused{By: s.PausedBy}}
	default:
		return []Payload{Resumed{}}
	}
}

// beginning returns a child's first event. It has its parent's guard, and of a
// part, those of its checks that can be made before the whole is there.
func (s State) beginning(c Child) Started {
	def, o := s.Def, s.Origin
	parent := &Parent{ID: s.ID, Part: def.Supervise.Mode == spec.Evolve, Needs: c.Needs}
	def.Supervise, def.On, def.Learn, def.WhenGreen, def.Limits = spec.Supervise{}, spec.Triggers{}, false, spec.GreenWork, c.Limits
	def.Escalate = spec.Escalate{OnRegression: def.Escalate.OnRegression, After: def.Escalate.After}
	if c.Agent.String() != "" {
		def.Agent, def.Next = c.Agent, nil
	}
	if parent.Part {
		def.Verify = s.PartChecks()
	}
	guidance := slices.Clone(s.Guidance)
	for _, t := range s.Trials {
		if t.Rejected() {
			guidance = append(guidance, t.Review.Reason)
		}
	}
	return Started{Run: s.Run, Definition: def, Base: s.Base, Guidance: guidance, Origin: Origin{
		By: o.By, Parent: parent, Upstream: o.Upstream, Issue: o.Issue, Title: o.Title, Text: o.Text, Typed: o.Typed, Workflow: o.Workflow, App: o.App,
	}}
}

// PartChecks returns the checks that a child with a part of the goal is held to.
func (s State) PartChecks() []spec.Check {
	return slices.DeleteFunc(slices.Clone(s.Def.Verify), func(c spec.Check) bool { return !c.Local() })
}

func (s State) seed(def spec.Definition) Seeded {
	only := func(v Verdict) Verdict {
		v.Spend, v.Results = Spend{}, slices.DeleteFunc(slices.Clone(v.Results), func(r Result) bool {
			return !slices.ContainsFunc(def.Verify, func(c spec.Check) bool { return c.Name == r.Name })
		})
		if len(v.Results) == 0 {
			v.Results = nil
		}
		return v
	}
	seeded := Seeded{Baseline: only(*s.Baseline)}
	if best := s.Best(); best != nil && s.Head().Tree != s.Base.Tree {
		seeded.Work = &Seed{Commit: best.Commit, Changes: best.Changes, Verdict: only(*best.Verdict)}
	}
	return seeded
}

// Stranded reports whether every child at work waits for the day's money.
func (s State) Stranded(now time.Time) bool {
	return s.Waiting(now).For == ForChildren && !slices.ContainsFunc(s.Working(), func(c Child) bool { return c.Waiting != ForMoney })
}
