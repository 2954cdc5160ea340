package loop

import (
	"cmp"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Execution says which tick and which agent work on a run, and how they have failed.
//
// At most one tick holds the lease, and agentReplaced is true only while one does.
type Execution struct {
	Lease   *Lease
	Signals Signals
	// Sections are what the agent is told of its pull request and its issue, as the latest claim found them.
	Sections []Section
	// askedHosts are the blocked hosts that a person has been asked about.
	askedHosts verdict.Hosts
	RetryAt    time.Time // when the back-off after a fault ends
	Handed     *Handed   // the latest change of agent
	// agentReplaced is true if the run was handed to another agent during the
	// lease. The old agent's stalls and faults then do not count against the new one.
	agentReplaced bool
}

func (x *Execution) cancelBackOff() { x.RetryAt = time.Time{} }

func (x *Execution) handOver(h Handed) { x.Handed, x.agentReplaced = &h, x.Lease != nil }

// requireLease returns an error unless a tick holds the lease.
func (x *Execution) requireLease() error {
	if x.Lease == nil {
		return errors.New("no tick holds the lease")
	}
	return nil
}

// releaseLease ends the lease. A council's time does not count against the run's limit.
func (s *State) releaseLease(worked spec.Duration) {
	if !s.Lease.Work.council() {
		s.Worked += worked
	}
	s.Lease, s.agentReplaced = nil, false
}

// Claimed gives one tick the lease for one piece of work.
type Claimed struct {
	Holder   Holder    `json:"holder"`
	Work     Work      `json:"work"`
	Deadline time.Time `json:"deadline"`
	// Charge is what the work is taken to have cost if the tick never reports.
	Charge spec.USD `json:"charge_usd,omitempty"`
	// Room is what daily-cost leaves for the work, or 0 if there is no such cap.
	Room spec.USD `json:"room_usd,omitempty"`
	// NewSections replace the run's sections of the same titles.
	NewSections []Section `json:"sections,omitempty"`
}

func (p Claimed) apply(s *State, e Event) error {
	if s.Lease != nil {
		return errors.New("another tick holds the lease")
	}
	s.Lease, s.RetryAt, s.Deferred, s.ticked = &Lease{Claimed: p, ID: e.ID, Since: e.At}, time.Time{}, nil, true
	s.setSections(p.NewSections)
	return nil
}

// Settled releases the lease.
type Settled struct {
	Worked spec.Duration `json:"worked"`
}

func (p Settled) apply(s *State, _ Event) error {
	if err := s.requireLease(); err != nil {
		return err
	}
	s.releaseLease(p.Worked)
	return nil
}

// Lost takes the lease from a tick that ended without settling.
type Lost struct {
	Spend  verdict.Spend `json:"spend,omitzero"`
	Worked spec.Duration `json:"worked"`
}

func (p Lost) apply(s *State, e Event) error {
	if err := s.requireLease(); err != nil {
		return err
	}
	why := "A tick was lost: " + s.Lease.Holder.String() + " ended or ran out of time without reporting."
	if !s.skipOptionalWork(why, p.Spend, e.At) {
		s.Signals.record(verdict.Fault{Message: why}, e.At)
		s.charge(p.Spend)
	}
	s.releaseLease(p.Worked)
	return nil
}

// Interrupted records work that a person stopped. It does not count as an error.
type Interrupted struct {
	Spend verdict.Spend `json:"spend,omitzero"`
	// Unfinished holds the agent's edits so far, from which its next call starts.
	Unfinished verdict.Commit `json:"unfinished,omitzero"`
}

func (p Interrupted) apply(s *State, _ Event) error {
	s.Spend, s.Unfinished = s.Spend.Plus(p.Spend), cmp.Or(p.Unfinished, s.Unfinished)
	return nil
}

// Faulted records a fault, and when to try again.
type Faulted struct {
	Fault   verdict.Fault `json:"fault"`
	Spend   verdict.Spend `json:"spend,omitzero"`
	RetryAt time.Time     `json:"retry_at,omitzero"`
	// Hosts are the blocked hosts that the fault asks a person about.
	Hosts verdict.Hosts `json:"hosts,omitempty"`
}

func (p Faulted) apply(s *State, e Event) error {
	s.askedHosts = s.askedHosts.Plus(p.Hosts)
	if s.skipOptionalWork(p.Fault.Message, p.Spend, e.At) {
		return nil
	}
	s.charge(p.Spend)
	if !s.agentReplaced || !p.Fault.Executor {
		s.Signals.record(p.Fault, e.At)
		s.RetryAt = p.RetryAt
	}
	return s.requireLease()
}

// Signals count the failures of the agent's program and of the infrastructure, as opposed to
// failed checks.
type Signals struct {
	Errors      int // faults, lost ticks and time-outs, over the whole run
	InARow      int // faults and lost ticks since the last verdict
	Timeouts    int // attempts in a row that ran out of time
	LastErrorAt time.Time
	Fault       *verdict.Fault // the latest, until a verdict shows that it has passed
}

func (g *Signals) record(f verdict.Fault, at time.Time) {
	g.Errors++
	g.InARow++
	g.LastErrorAt, g.Fault = at, &f
}

func (g *Signals) clearFaults() { g.InARow, g.Fault = 0, nil }

// reset clears the consecutive faults and timeouts of a run that gets a fresh start.
func (g *Signals) reset() {
	g.clearFaults()
	g.Timeouts = 0
}

// The back-off is 15s, 1m, 4m, 16m and then 1h. The first steps outlast a brief outage, and the
// later ones a provider's usage limit.
const (
	firstBackOff = 15 * time.Second
	maxBackOff   = time.Hour
)

// FaultEvent returns the event that records a fault, with its back-off.
func (s State) FaultEvent(f verdict.Fault, spend verdict.Spend, now time.Time) Faulted {
	event := Faulted{Fault: f, Spend: spend}
	if !f.Permanent {
		event.RetryAt = now.Add(min(firstBackOff<<(2*min(s.Signals.InARow, 4)), maxBackOff))
	}
	return event
}

// Handed gives the run, with its history, to another agent.
type Handed struct {
	From string     `json:"from"`
	To   spec.Agent `json:"to"`
	// Place is how many of the definition's further agents have had their turn.
	Place int `json:"place"`
	// By is set if a person changed the agent, and Reason otherwise.
	By     string `json:"by,omitempty"`
	Reason Reason `json:"reason,omitempty"`
}

func (p Handed) apply(s *State, _ Event) error {
	s.handOver(p)
	s.cancelBackOff()
	s.Stalls = 0
	if s.Ending == nil {
		s.Signals.reset()
	}
	return nil
}

// Executor returns the agent that makes the run's attempts.
func (s State) Executor() spec.Agent {
	if s.Handed != nil {
		return s.Handed.To
	}
	return s.Def.Agent
}

func (s State) agentIndex() int {
	if s.Handed == nil {
		return 0
	}
	return s.Handed.Place
}

// nextAgent hands a run that is stuck to its next agent, if there is one and it
// could make an attempt. Otherwise it returns the step that was to be taken.
func (s State) nextAgent(reason Reason, otherwise Step) Step {
	if s.agentIndex() >= len(s.Def.Next) || s.spentLimit() != "" {
		return otherwise
	}
	return Hand{Handed{From: s.Executor().String(), To: s.Def.Next[s.agentIndex()], Place: s.agentIndex() + 1, Reason: reason}}
}

// HandTo returns the event by which a person hands the run to another agent. name is the name or
// command of one of the run's agents, or else a known program.
func (s State) HandTo(by, name string) (Handed, error) {
	event, own := Handed{From: s.Executor().String(), Place: s.agentIndex(), By: by}, s.Def.Executors()
	// If several agents match, such as two models of one program, the next in turn is chosen.
	for step := range own {
		if i := (s.agentIndex() + 1 + step) % len(own); own[i].Is(name) {
			event.To, event.Place = own[i], i
			return event, nil
		}
	}
	var err error
	event.To, err = spec.AgentNamed(name)
	event.To.Role = s.Executor().Role
	return event, err
}

// Attempting returns the next attempt's event with its number and agent filled in.
func (s State) Attempting() Executed {
	done := Executed{Attempt: s.Attempts + 1}
	if s.Handed != nil || len(s.Def.Next) > 0 {
		done.Agent = s.Executor().String()
	}
	return done
}
