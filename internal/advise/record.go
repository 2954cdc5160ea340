package advise

import (
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/view"
)

// A Record describes a run or an MCP loop for Evaluate. A model may be shown all of it.
type Record struct {
	Name      string
	Goal      string
	Criteria  []string
	Status    string // in a few words
	Situation Situation
	Steps     []Step
	// Passed is how many of the Checks pass on the best work.
	Passed, Checks int
	Left           int // attempts
	Errors         int
	Spend          verdict.Spend
	Worked         time.Duration
	Supervised     bool // a supervisor makes the plans, so a person cannot revise them
}

// A Situation is the condition of a loop, which decides the recommendation together with the trend.
type Situation int

// These are the situations that a loop can be in.
const (
	Working  Situation = iota
	Stuck              // it has stalled, or its agent sees no way on
	Hindered           // it is stopped by something other than the work, such as a rejected key
	Passing            // only a person's approval or the delivery is left
	AtLimit            // it has reached a limit, and its host has yet to finish it
	Finished
	Ended // it ended without being done
)

// A Step is an attempt that has a verdict.
type Step struct {
	Action  string // what was done
	Result  string // what the checks said
	Outcome loop.Outcome
}

// RecordOf returns a run's record, without what its quiet checks printed.
func RecordOf(s loop.State) Record {
	s = s.ForAgent()
	r := Record{
		Name: s.Name(), Goal: s.Def.Goal, Criteria: s.Def.Criteria, Status: view.Title(s, s.Updated), Situation: situationOf(s),
		Passed: s.BestVerdict().Passed(), Checks: len(s.Def.Verify), Left: s.Left().Attempts,
		Errors: s.Signals.Errors, Spend: s.Spent(), Worked: s.Worked.Std(), Supervised: s.Def.Supervises(),
	}
	if r.Supervised {
		r.Left += s.Reserved().Attempts
		for _, o := range s.Outcomes() {
			r.Steps = append(r.Steps, Step{Action: "A child made an attempt.", Result: string(o.Stall), Outcome: o})
		}
		if n := len(r.Steps); n > 0 {
			r.Steps[n-1].Result = view.Tree(s) + "\n" + view.Failures(s.BestVerdict(), MaxResult)
		}
		return r
	}
	for _, t := range s.Trials {
		if t.Verdict != nil && !t.Repeat() {
			action := view.Count(t.Changes.Files, "file") + " changed. " + t.Summary + " " + t.Blocked
			r.Steps = append(r.Steps, Step{action, view.Outcome(t) + "\n\n" + view.Failures(*t.Verdict, MaxResult), t.Outcome})
		}
	}
	return r
}

func situationOf(s loop.State) Situation {
	switch s.Phase() {
	case loop.Done:
		return Finished
	case loop.Stopped, loop.Cancelled:
		return Ended
	}
	switch s.Reason() {
	case loop.ReasonStall, loop.ReasonBlocked, loop.ReasonTimeouts, loop.ReasonFinished:
		return Stuck
	case loop.ReasonErrors, loop.ReasonFault, loop.ReasonSetup, loop.ReasonUnanswered, loop.ReasonConflict,
		loop.ReasonRefused, loop.ReasonRule, loop.ReasonPermission, loop.ReasonDefinition, loop.ReasonNoTick, loop.ReasonSupervisor:
		return Hindered
	}
	if best := s.Best(); best != nil && !best.Rejected() && best.Verdict.PassedExceptManual() && !s.Def.OpenEnded() {
		return Passing
	}
	return Working
}
