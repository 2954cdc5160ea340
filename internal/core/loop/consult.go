package loop

import (
	"errors"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// This file has the calls of agents that may only read. Each has a lease of its
// own and leaves a note, which changes no verdict and no rule.

// The kinds of work that consult an agent. The first four are stages.
const (
	Assess          = Work(spec.Assess)
	Analyze         = Work(spec.Analyze)
	Plan            = Work(spec.Plan)
	Reflect         = Work(spec.Reflect)
	Condense   Work = "condense"
	Deliberate Work = "council"   // one member's opinion
	Synthesize Work = "synthesis" // of the opinions
	Learn      Work = "lessons"
)

// Consults reports whether the work leaves a note, and no commit or verdict.
func (w Work) Consults() bool { return w != Attempt && w != Verify }

// Afterwards reports whether the work is for a run that has ended or escalated.
func (w Work) Afterwards() bool { return w.council() || w == Learn }

// Optional reports whether the run goes on without the work if it fails.
func (w Work) Optional() bool {
	return w == Reflect || w == RoundReflect || w == Revise || w == Condense || w.Afterwards()
}

// Noted records what came of consulting an agent.
type Noted struct {
	Work  Work   `json:"work"`
	Agent string `json:"agent,omitempty"`
	Text  string `json:"text,omitempty"`
	// Failed says why there is no text.
	Failed string        `json:"failed,omitempty"`
	Spend  verdict.Spend `json:"spend,omitzero"`

	Replan   bool      `json:"replan,omitempty"` // reflect asks for a new plan
	Advice   *Advice   `json:"advice,omitempty"`
	Lessons  []Lesson  `json:"lessons,omitempty"`
	Decision *Decision `json:"decision,omitempty"`
	Revision *Revision `json:"revision,omitempty"`
}

func (p Noted) apply(s *State, e Event) error {
	// Work that is given up needs no lease.
	if p.Failed == "" && (s.Lease == nil || s.Lease.Work != p.Work) {
		return errors.New("this note was not asked for")
	}
	if decides := p.Work == RoundPlan || p.Work == Oversee; decides && p.Failed == "" && p.Decision == nil {
		return errors.New("this note has no decision")
	}
	if !p.Work.Optional() {
		s.Signals.clear()
	}
	s.note(p, e.At)
	return nil
}

// A Note is a Noted, with what has become of it.
type Note struct {
	Noted
	Attempt int // how many had been made
	At      time.Time
	Gate    *Gated
}

// Rejected reports whether a person has turned the note down.
func (n Note) Rejected() bool { return n.Gate != nil && !n.Gate.Approved }

func (s *State) note(p Noted, at time.Time) {
	s.charge(p.Spend)
	s.Notes = append(slices.Clip(s.Notes), Note{Noted: p, Attempt: s.Attempts, At: at})
	if p.Work == Revise {
		s.revised()
	}
	if p.Work.council() {
		s.councilSpend = s.councilSpend.Plus(p.Spend)
	}
	if stage, _ := s.Def.Stage(spec.Reflect); p.Replan && !stage.Gate {
		s.planFrom = len(s.Notes)
	}
}

// excuse gives up the work under the lease if it is optional, and reports whether it was.
func (s *State) excuse(why string, spend verdict.Spend, at time.Time) bool {
	if s.Lease == nil || !s.Lease.Work.Optional() {
		return false
	}
	s.note(Noted{Work: s.Lease.Work, Agent: s.Consultant(s.Lease.Work).String(), Failed: why, Spend: spend}, at)
	return true
}

// Latest returns the last note of a kind, or nil.
func (s State) Latest(w Work) *Note { return latestOf(s.Notes, w) }

func latestOf(notes []Note, w Work) *Note {
	for i := len(notes) - 1; i >= 0; i-- {
		if notes[i].Work == w {
			return &notes[i]
		}
	}
	return nil
}

// Consultant returns the agent that is to do some work.
func (s State) Consultant(w Work) spec.Agent {
	if w.council() {
		return s.speaker(w)
	}
	if w.Supervisory() {
		return s.Def.Supervise.Agent.Or(s.Executor())
	}
	stage, _ := s.Def.Stage(w.Stage())
	return stage.Agent.Or(s.Executor())
}

// Digest returns a model's latest account of the earlier attempts, or nil.
func (s State) Digest() *Note {
	for i := len(s.Notes) - 1; i >= 0; i-- {
		if n := &s.Notes[i]; n.Work == Condense && n.Failed == "" {
			return n
		}
	}
	return nil
}

func (s State) condenseDue() bool {
	since := 0
	if last := s.Latest(Condense); last != nil {
		since = last.Attempt
	}
	return s.Def.Condense.Every > 0 && s.Attempts-since >= s.Def.Condense.Every
}

// afterwards returns the work that is left to do for a run that has come to an ending.
func (s State) afterwards() (Work, bool) {
	if s.Observes() {
		return "", false
	}
	if s.Revising() && s.HasBudget() {
		return Revise, true
	}
	if w, sits := s.councilWork(); sits {
		return w, true
	}
	finished := s.Phase() == Done || s.Phase() == Stopped
	return Learn, finished && s.Def.Learn && s.Attempts > 0 && s.Latest(Learn) == nil && s.HasBudget()
}

// HasBudget reports whether money, tokens and time are left.
func (s State) HasBudget() bool {
	spent := s.spentLimit()
	return spent == "" || spent == ReasonAttempts
}
