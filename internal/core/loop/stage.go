package loop

import "github.com/looptick/looptick/internal/core/spec"

// prepare returns what has to come before the next attempt, or else the attempt.
func (s State) prepare() Step {
	for _, stage := range s.Def.Preparations() {
		if stage.Name == spec.Plan && s.revising {
			break
		}
		if step, due := stageStep(stage, latestOf(s.Notes[s.planFrom:], Work(stage.Name))); due {
			return step
		}
	}
	if s.revising {
		return Do{Revise}
	}
	if s.condenseDue() {
		return Do{Condense}
	}
	return Do{Attempt}
}

// reflect returns what is left of the stage that follows the last attempt's verdict.
func (s State) reflect() (Step, bool) {
	stage, has := s.Def.Stage(spec.Reflect)
	if has == 0 || s.Attempts == 0 || s.Def.Supervises() {
		return nil, false
	}
	note := s.Latest(Reflect)
	if note != nil && note.Attempt < s.Attempts {
		note = nil
	}
	step, due := stageStep(stage, note)
	return step, due && (s.HasBudget() || step != Do{Reflect})
}

// stageStep returns the step that a stage still needs, given its latest note.
func stageStep(stage spec.Stage, note *Note) (Step, bool) {
	if note == nil || note.Rejected() {
		return Do{Work(stage.Name)}, true
	}
	return Wait{For: ForGate}, stage.Gate && note.Gate == nil
}

// AtGate returns the note that waits for a person, or nil.
func (s State) AtGate() *Note {
	if s.next() != (Wait{For: ForGate}) {
		return nil
	}
	if s.Def.Supervises() {
		return s.Latest(RoundPlan)
	}
	if _, due := s.reflect(); due {
		return s.Latest(Reflect)
	}
	for _, stage := range s.Def.Preparations() {
		if note := s.Latest(Work(stage.Name)); stage.Gate && note.Gate == nil {
			return note
		}
	}
	return nil
}

// StageNotes returns the latest note of each stage that has one, in the stages' order.
func (s State) StageNotes() (notes []Note) {
	for _, stage := range s.Def.Stages {
		if note := s.Latest(Work(stage.Name)); note != nil {
			notes = append(notes, *note)
		}
	}
	if _, staged := s.Def.Stage(spec.Plan); staged == 0 && s.Latest(Plan) != nil {
		notes = append(notes, *s.Latest(Plan)) // A person asked for this plan.
	}
	return notes
}

// Doing returns the stage that is under way, or next, or waits at its gate. It is "" if there is none.
func (s State) Doing() spec.StageName {
	if s.Def.Supervises() || s.Ending != nil {
		return "" // In a parent, only the children go through stages.
	}
	var work Work
	switch step := s.next().(type) {
	case Busy:
		work = s.Lease.Work
	case Do:
		work = step.Work
	}
	if note := s.AtGate(); note != nil {
		work = note.Work
	}
	if work == Attempt || work == Verify && s.Open() != nil {
		work = Work(spec.Execute)
	}
	stage, _ := s.Def.Stage(work.Stage())
	return stage.Name
}

// Current returns the number of the attempt that the current work belongs to.
func (s State) Current() int {
	if s.Open() != nil || s.Ending != nil || s.Doing() == spec.Reflect {
		return s.Attempts
	}
	return s.Attempts + 1
}
