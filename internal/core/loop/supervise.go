package loop

import (
	"cmp"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
)

// This file has a parent's decision on what comes next, where another run would
// make an attempt. Whether it is done is decided as for any run.

// supervise returns a parent's next step, which is End once nothing more can be tried.
func (s State) supervise() Step {
	if c, due := s.candidate(); due {
		return Adopt{c.Number}
	}
	switch s.Def.Supervise.Mode {
	case spec.Evolve:
		return s.evolve()
	case spec.Bilevel:
		return s.bilevel()
	default:
		return s.race()
	}
}

// hasResult reports whether the parent has its result, and needs no more of any child.
func (s State) hasResult() bool { return s.passing() && !s.Def.OpenEnded() && !s.midRound() }

// midRound reports whether parts of evolve's plan may be yet to come.
func (s State) midRound() bool {
	rounds := s.rounds()
	return s.Def.Supervise.Mode == spec.Evolve && len(rounds) > 0 && rounds[len(rounds)-1].Ended == nil
}

// rounds returns those that count against supervise.rounds.
func (s State) rounds() []Round { return s.Children.Rounds[s.Children.roundsFrom:] }

// RoundLimit returns the number of the last round that may begin.
func (s State) RoundLimit() int {
	limit := s.Children.roundsFrom + s.Def.Supervise.Rounds
	if s.Def.Supervise.Mode == spec.Bilevel {
		limit++ // the first starts the children, and is no decision
	}
	return limit
}

// adoptable returns the children at rest whose work the parent could take, and has not.
func (s State) adoptable() []Child {
	return slices.DeleteFunc(slices.Clone(s.Children.List), func(c Child) bool {
		return !c.Resting() || c.Dropped != "" || c.Work.SHA == "" || c.Work.SHA == c.adopted
	})
}

// candidate returns the first child to have come back with what was asked of it.
func (s State) candidate() (Child, bool) {
	offers := slices.DeleteFunc(s.adoptable(), func(c Child) bool {
		return !c.Passing && (!c.Contested || s.Def.Supervise.Mode != spec.Evolve)
	})
	if len(offers) == 0 {
		return Child{}, false
	}
	return slices.MinFunc(offers, func(a, b Child) int { return a.endedSeq - b.endedSeq }), true
}

// salvage puts the best of the work that fell short to the parent's checks, so
// that the next round or a person can build on it. It recalls any child that
// is still at work. With nothing left to take, it returns otherwise.
func (s State) salvage(otherwise Step) Step {
	if len(s.Working()) > 0 {
		return Record{[]Payload{Recalled{}}}
	}
	offers := slices.DeleteFunc(s.adoptable(), s.outdone)
	if len(offers) == 0 || s.passing() {
		return otherwise
	}
	return Adopt{slices.MaxFunc(offers, func(a, b Child) int { return cmp.Compare(a.rank(), b.rank()) }).Number}
}

// outdone reports whether work that is no older than c's, and as good, has been salvaged already.
func (s State) outdone(c Child) bool {
	// Of equals, only the parent's own checks can tell which has the better metric.
	measured := slices.ContainsFunc(s.Def.Verify, func(c spec.Check) bool { return c.Metric != nil })
	return slices.ContainsFunc(s.Children.List, func(other Child) bool {
		taken := other.adopted != "" && other.adopted == other.Work.SHA && other.Dropped == "" && !other.Passing && other.Round >= c.Round
		return taken && (other.rank() > c.rank() || other.rank() == c.rank() && !measured)
	})
}

// rank puts work that only needs a person's word on its tests before any that fails.
func (c Child) rank() float64 {
	if c.Contested {
		return 2
	}
	return c.Met
}

// exhausted returns the ending, if no further round may begin.
func (s State) exhausted() (Step, bool) {
	switch spent := s.spentLimit(); {
	case s.blocked != "":
		return s.giveUp(ReasonBlocked, s.blocked), true
	case spent != "":
		return s.atLimit(spent), true
	case len(s.rounds()) == 0:
		return nil, false
	}
	last := slices.DeleteFunc(slices.Clone(s.Children.List), func(c Child) bool { return c.Round != len(s.Children.Rounds) })
	all := func(reasons ...Reason) bool {
		return len(last) > 0 && !slices.ContainsFunc(last, func(c Child) bool { return !slices.Contains(reasons, c.Reason) })
	}
	// A supervisor may know a way round what stopped its children.
	stuck := len(s.Children.Rounds) >= s.RoundLimit() || s.Def.Supervise.Mode == spec.Race
	switch {
	case all(ReasonFault) && (stuck || len(s.Def.Next) == 0):
		return s.giveUp(ReasonFault, last[0].Detail), true
	case stuck && all(ReasonBlocked):
		return s.giveUp(ReasonBlocked, last[0].Detail), true
	case stuck && all(ReasonNoChange) && !s.Undelivered():
		return end(Stopped, ReasonNoChange, last[0].Detail), true
	case len(s.Children.Rounds) >= s.RoundLimit():
		return s.atLimit(ReasonRounds), true
	default:
		return nil, false
	}
}

func (s State) race() Step {
	if len(s.Working()) > 0 {
		return Wait{For: ForChildren}
	}
	if ending, over := s.exhausted(); over {
		return s.salvage(ending)
	}
	rounds := s.RoundLimit() - len(s.Children.Rounds)
	// The parent's judges are paid from what is not shared out.
	return s.salvage(s.beginRace(s.Def.Supervise.Width*rounds, rounds > 1 || s.Def.Has(spec.KindJudge)))
}

// beginRace starts a round in which each child takes the whole goal, with the agents in turn.
func (s State) beginRace(takers int, holdBack bool) Record {
	agents := s.Def.Executors()
	if s.Handed != nil {
		agents = []spec.Agent{s.Handed.To}
	}
	events := []Payload{RoundBegan{}}
	for i, limits := range s.shares(s.Def.Supervise.Width, takers, holdBack) {
		events = append(events, Spawned{ChildSpec{Agent: agents[(len(s.Children.List)+i)%len(agents)], Limits: limits}})
	}
	return Record{events}
}

func (s State) evolve() Step {
	if len(s.Working()) > 0 {
		return Wait{For: ForChildren}
	}
	if s.midRound() {
		return s.endRound()
	}
	if ending, over := s.exhausted(); over {
		return ending
	}
	if s.IdleRounds() >= s.Def.Limits.Stall {
		return s.giveUp(ReasonStall, "")
	}
	note, step := s.decision(RoundPlan)
	switch {
	case note == nil:
		return step
	case s.Def.Supervise.Gate && note.Gate == nil:
		return Wait{For: ForGate}
	default:
		return s.beginRound(note.Decision.Parts)
	}
}

// endRound has the supervisor reflect on a round of evolve, and then records what it came to.
func (s State) endRound() Step {
	round := s.Children.Rounds[len(s.Children.Rounds)-1]
	if latestOf(s.Notes[round.notes:], RoundReflect) == nil && s.HasBudget() {
		return Do{RoundReflect}
	}
	return Record{[]Payload{RoundEnded{Met: s.BestVerdict().Met(), Gain: s.Head().Tree != round.head}}}
}

// beginRound starts a child for each part of evolve's plan.
func (s State) beginRound(parts []Part) Record {
	events := []Payload{RoundBegan{}}
	for i, limits := range s.shares(len(parts), len(parts)*(s.RoundLimit()-len(s.Children.Rounds)), true) {
		child := ChildSpec{Direction: parts[i].Goal, Needs: parts[i].Checks, Limits: limits}
		if s.Handed != nil {
			child.Agent = s.Handed.To
		}
		events = append(events, Spawned{child})
	}
	return Record{events}
}

// IdleRounds counts the rounds in a row that merged nothing.
func (s State) IdleRounds() (n int) {
	for _, r := range slices.Backward(s.rounds()) {
		if r.Ended == nil || r.Ended.Gain {
			break
		}
		n++
	}
	return n
}

// decision returns the supervisor's answer that is yet to be acted on, or else
// the step that asks for one. One that is malformed is asked for once more.
func (s State) decision(w Work) (*Note, Step) {
	var malformed []Note
	for _, n := range s.Notes[s.Children.notesFrom:] {
		switch {
		case n.Work != w:
		case n.Failed != "":
			malformed = append(malformed, n)
		case n.Rejected():
			malformed = nil
		default:
			return &n, nil
		}
	}
	if len(malformed) > 1 {
		return nil, s.giveUp(ReasonSupervisor, malformed[len(malformed)-1].Failed)
	}
	return nil, Do{w}
}

func (s State) bilevel() Step {
	sup, rounds, working := s.Def.Supervise, s.rounds(), len(s.Working()) > 0
	if len(rounds) > 0 && rounds[len(rounds)-1].Finish != "" {
		return s.salvage(s.giveUp(ReasonFinished, rounds[len(rounds)-1].Finish))
	}
	note, ask := s.decision(Oversee)
	ending, over := s.exhausted()
	switch {
	case note != nil:
		return Record{s.decisionEvents(*note.Decision)}
	case working && (over || s.Children.unhandled == 0):
		return Wait{For: ForChildren}
	case over:
		return s.salvage(ending)
	case len(rounds) == 0:
		return s.beginRace(sup.Width+sup.Rounds, true)
	case ask != Do{Oversee}:
		return s.salvage(ask)
	default:
		return ask
	}
}

// decisionEvents returns the events for a decision of bilevel's. The run may have moved on
// since it was made, and what no longer applies is left out.
func (s State) decisionEvents(d Decision) []Payload {
	events := []Payload{RoundBegan{}}
	if d.Action == Finish {
		return []Payload{RoundBegan{Finish: cmp.Or(d.Reason, "It gave no reason.")}}
	}
	if s.Vet(d) != nil {
		return events
	}
	takers := s.RoundLimit() - len(s.Children.Rounds)
	if d.Action == Spawn {
		if limits, ok := s.grant(Child{}, d.Share, takers); ok {
			agent, _ := s.agentOf(d)
			events = append(events, Spawned{ChildSpec{Agent: agent.Or(s.Executor()), Direction: d.Guidance, Limits: limits}})
		}
		return events
	}
	switch c := s.Children.List[d.Child-1]; {
	case d.Action == Kill:
		return append(events, Dropped{c.Number, "the supervisor killed it"})
	case d.Action == Resume && !c.Resting():
		return events
	case d.Action == Resume:
		d.Guidance, d.Agent = "", ""
	}
	if limits, ok := s.grant(s.Children.List[d.Child-1], d.Share, takers); ok {
		agent, _ := s.agentOf(d)
		events = append(events, Directed{d.Child, Order{Direction: d.Guidance, Agent: agent, Limits: limits}})
	}
	return events
}

// Conflicted returns the event for a child whose work does not merge: it is
// told so and starts over, if anything is left for that.
func (s State) Conflicted(child int, detail string) Payload {
	takers := s.Def.Supervise.Width * max(s.RoundLimit()-len(s.Children.Rounds), 1)
	if limits, ok := s.grant(s.Children.List[child-1], 0, takers); ok {
		return Directed{child, Order{Limits: limits, Conflict: detail}}
	}
	return Dropped{child, "its work conflicts, and nothing is left to redo it with"}
}
