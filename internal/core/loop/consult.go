package loop

import "github.com/looptick/looptick/internal/core/spec"

// The kinds of work that consult an agent. The first four are stages.
const (
	Assess          = Work(spec.Assess)
	Analyze         = Work(spec.Analyze)
	Plan            = Work(spec.Plan)
	Reflect         = Work(spec.Reflect)
	Condense   Work = "condense"
	Deliberate Work = "council"   // one member's opinion
	Synthesize Work = "synthesis" // the summary of the opinions
	Learn      Work = "lessons"
)

// Consults reports whether the work leaves a note, and no commit or verdict.
func (w Work) Consults() bool { return w != Attempt && w != Verify }

// Afterwards reports whether the work is done after a run has ended or escalated.
func (w Work) Afterwards() bool { return w.council() || w == Learn }

// Optional reports whether the run goes on without the work if it fails.
func (w Work) Optional() bool {
	return w == Reflect || w == RoundReflect || w == Revise || w == Condense || w == Review || w.Afterwards()
}

// WaitsForMoney reports whether the work is put off, rather than left out, while the daily budget is spent.
func (s State) WaitsForMoney(w Work) bool { return s.Paid(w) && !w.Optional() || w == Review }

// Consultant returns the agent that is to do some work.
func (s State) Consultant(w Work) spec.Agent {
	if w.council() {
		return s.councilMember(w)
	}
	if w == Review {
		return s.Reviewer()
	}
	if w.Supervisory() {
		return s.Def.Supervise.Agent.Or(s.Executor())
	}
	stage, _ := s.Def.Stage(w.Stage())
	return stage.Agent.Or(s.Executor())
}

// Digest returns the latest note that condenses the earlier attempts, or nil.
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

// workAfterEnding returns the work that remains for a run that has ended or escalated.
func (s State) workAfterEnding() (Work, bool) {
	if s.Observes() {
		return "", false
	}
	if s.Revising() && s.HasBudget() {
		return Revise, true
	}
	if w, due := s.councilWork(); due {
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
