package loop

import (
	"cmp"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
)

// supervise returns a parent's next step, where another run would make an attempt. The step is End
// once nothing more can be tried.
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

// hasResult reports whether the parent's best commit meets the goal, so that it needs nothing more
// from its children.
func (s State) hasResult() bool { return s.passing() && !s.Def.OpenEnded() && !s.midRound() }

// midRound reports whether a round of evolve has begun and not ended.
func (s State) midRound() bool {
	rounds := s.rounds()
	return s.Def.Supervise.Mode == spec.Evolve && len(rounds) > 0 && rounds[len(rounds)-1].Ended == nil
}

// rounds returns the rounds that count against supervise.rounds.
func (s State) rounds() []Round { return s.Children.Rounds[s.Children.roundsFrom:] }

// RoundLimit returns the number of the last round that may begin.
func (s State) RoundLimit() int {
	limit := s.Children.roundsFrom + s.Def.Supervise.Rounds
	if s.Def.Supervise.Mode == spec.Bilevel {
		limit++ // The first round only starts the children, and needs no decision.
	}
	return limit
}

// adoptable returns the ended children whose work the parent could adopt, and has not.
func (s State) adoptable() []Child {
	return slices.DeleteFunc(slices.Clone(s.Children.List), func(c Child) bool {
		return !c.Resting() || c.Dropped != "" || c.Work.SHA == "" || c.Work.SHA == c.adopted
	})
}

// candidate returns the first child that ended with the work that it was asked for.
func (s State) candidate() (Child, bool) {
	offers := slices.DeleteFunc(s.adoptable(), func(c Child) bool {
		return !c.Passing && (!c.Contested || s.Def.Supervise.Mode != spec.Evolve)
	})
	if len(offers) == 0 {
		return Child{}, false
	}
	return slices.MinFunc(offers, func(a, b Child) int { return a.endedSeq - b.endedSeq }), true
}

// salvage adopts the best of the children's failing work, so that the next round or a person can
// build on it. It first recalls any working child. If there is nothing to adopt, it returns
// otherwise.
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
	// Between equal ranks, only the parent's own checks can tell which metric is better.
	measured := slices.ContainsFunc(s.Def.Verify, func(c spec.Check) bool { return c.Metric != nil })
	return slices.ContainsFunc(s.Children.List, func(other Child) bool {
		taken := other.adopted != "" && other.adopted == other.Work.SHA && other.Dropped == "" && !other.Passing && other.Round >= c.Round
		return taken && (other.rank() > c.rank() || other.rank() == c.rank() && !measured)
	})
}

// rank orders children for salvage. Work that only needs a person to accept its tests comes before
// any that fails.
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
	// A supervising model may find another way while it has rounds left. A race has no such model.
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
	// The parent keeps a share for later rounds, and to pay its own judges.
	return s.salvage(s.beginRace(s.Def.Supervise.Width*rounds, rounds > 1 || s.Def.Has(spec.KindJudge)))
}

// beginRace starts a round in which each child gets the whole goal. The children take the run's
// agents in turn.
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

// endRound has the supervisor reflect on a round of evolve, and then records the round's result.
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

// decision returns the supervisor's answer that has not been acted on, or else the step that asks
// for one. After a malformed answer, it asks once more.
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

// decisionEvents returns the events that carry out a decision of bilevel. The run may have changed
// since the decision, so whatever no longer applies is left out.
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

// Conflicted returns the event for a child whose work has a merge conflict. The child starts over
// if the limits allow, and is dropped otherwise.
func (s State) Conflicted(child int, detail string) Payload {
	takers := s.Def.Supervise.Width * max(s.RoundLimit()-len(s.Children.Rounds), 1)
	if limits, ok := s.grant(s.Children.List[child-1], 0, takers); ok {
		return Directed{child, Order{Limits: limits, Conflict: detail}}
	}
	return Dropped{child, "its work conflicts, and nothing is left to redo it with"}
}
