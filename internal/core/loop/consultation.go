package loop

import (
	"errors"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Consultation holds the notes of agents that may only read: plans, reflections,
// councils and lessons.
//
// Notes only grows, so an index into it stays valid. No note changes a verdict.
type Consultation struct {
	Notes    []Note
	Feedback string  // what a person said when asking for a new plan
	Taught   *Taught // set once the run's lessons have been proposed

	revising      bool     // true from a request for a new plan until the agent returns one
	addedCriteria []string // the criteria that revised plans have added
	planFrom      int      // notes before this index belong to an earlier plan
	council       councilSession
	councilSpend  verdict.Spend // what councils have spent since the run was last continued
}

// callCouncil replaces the council. With no members, none meets.
func (c *Consultation) callCouncil(members []spec.Agent) {
	c.council = councilSession{members, len(c.Notes)}
}

func (c *Consultation) resetCouncilSpend() { c.councilSpend = verdict.Spend{} }

// Noted records the answer of an agent that may only read. Each such call has a lease of its own.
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
	Opinion  *Opinion  `json:"opinion,omitempty"`
}

func (p Noted) apply(s *State, e Event) error {
	// A failed note needs no lease, because it may record that no tick ever came.
	if p.Failed == "" && (s.Lease == nil || s.Lease.Work != p.Work) {
		return errors.New("no tick holds the lease for this note's work")
	}
	if decides := p.Work == RoundPlan || p.Work == Oversee; decides && p.Failed == "" && p.Decision == nil {
		return errors.New("this note has no decision")
	}
	if !p.Work.Optional() {
		s.Signals.clearFaults()
	}
	s.addNote(p, e.At)
	return nil
}

// A Note is a Noted with its time, and a person's review of it.
type Note struct {
	Noted
	Attempt int // the number of attempts before the note
	At      time.Time
	Gate    *Gated
}

// Rejected reports whether a person has rejected the note.
func (n Note) Rejected() bool { return n.Gate != nil && !n.Gate.Approved }

func (s *State) addNote(p Noted, at time.Time) {
	s.charge(p.Spend)
	if p.Work == Review {
		s.addReview(p)
		return
	}
	s.Notes = append(slices.Clip(s.Notes), Note{Noted: p, Attempt: s.Attempts, At: at})
	if p.Work == Revise {
		s.applyRevision()
	}
	if p.Work.council() {
		s.councilSpend = s.councilSpend.Plus(p.Spend)
	}
	if stage, _ := s.Def.Stage(spec.Reflect); p.Replan && !stage.Gate {
		s.planFrom = len(s.Notes)
	}
}

// skipOptionalWork records the leased work as a failed note if it is optional, so that the failure
// does not count against the run. It reports whether it did.
func (s *State) skipOptionalWork(why string, spend verdict.Spend, at time.Time) bool {
	if s.Lease == nil || !s.Lease.Work.Optional() {
		return false
	}
	s.addNote(Noted{Work: s.Lease.Work, Agent: s.Consultant(s.Lease.Work).String(), Failed: why, Spend: spend}, at)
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

// Gated records that a person has approved or rejected a stage's note.
type Gated struct {
	Stage    Work   `json:"stage"`
	By       string `json:"by"`
	Approved bool   `json:"approved"`
	Reason   string `json:"reason,omitempty"`
}

func (p Gated) apply(s *State, _ Event) error {
	s.Notes = slices.Clone(s.Notes)
	note := s.Latest(p.Stage)
	if note == nil {
		return errors.New("this stage has no note")
	}
	note.Gate = &p
	if p.Approved && note.Replan {
		s.planFrom = len(s.Notes)
	}
	return nil
}

// Replanned asks for a revised plan. The stages before the plan are repeated first, unless the run
// is escalated.
type Replanned struct {
	By       string `json:"by"`
	Feedback string `json:"feedback"`
}

func (p Replanned) apply(s *State, _ Event) error {
	s.Feedback, s.revising = p.Feedback, true
	if s.Ending == nil {
		s.planFrom = len(s.Notes)
	}
	return nil
}

// Convened records that a person has called the council for an escalated run.
type Convened struct {
	By      string       `json:"by"`
	Members []spec.Agent `json:"members"`
}

func (p Convened) apply(s *State, _ Event) error {
	s.callCouncil(p.Members)
	return nil
}

// Taught records the branch that proposes a run's new lessons. It has no commit
// if none was new, or if the branch was refused.
type Taught struct {
	Lessons []Lesson `json:"lessons,omitempty"`
	Branch  string   `json:"branch,omitempty"`
	Commit  string   `json:"commit,omitempty"`
	Refused string   `json:"refused,omitempty"`
}

func (p Taught) apply(s *State, _ Event) error {
	s.Taught = &p
	return nil
}
