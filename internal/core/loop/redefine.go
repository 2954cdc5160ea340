package loop

import (
	"cmp"

	"github.com/looptick/looptick/internal/core/spec"
)

// Aim sets the goal of a definition for a run with this origin. typed is the goal that a person
// typed, or "".
func (o Origin) Aim(def spec.Definition, typed string) spec.Definition {
	switch {
	case typed != "":
		return def.WithGoal(typed)
	case o.Keep, o.Task != nil:
		return def.WithGoal(cmp.Or(def.Goal, KeepGoal))
	case o.Issue == 0:
		return def
	case o.Name == "":
		// Nobody chose the definition, so its goal was not written with an issue in mind.
		return def.WithGoal(spec.IssueGoal)
	default:
		return def.WithGoal(cmp.Or(def.Goal, spec.IssueGoal))
	}
}

// TypedGoal returns the run's goal if a person typed it, and else "".
func (s State) TypedGoal() string {
	if s.Origin.Typed && !s.Origin.Keep || s.HasTask(TypedTask) {
		return s.Def.Goal
	}
	return ""
}

// Redefined returns the run's definition as its file now has it, with the typed goal if there is
// one. Whatever the file lacks came from flags or inputs, and is kept.
func (s State) Redefined(file spec.Definition, typed string) spec.Definition {
	if file.Agent.String() == "" {
		file.Agent, file.Next = s.Def.Agent, s.Def.Next
	}
	if len(file.Verify) == 0 {
		file.Verify = s.Def.Verify
	}
	if file.Goal == "" {
		file = file.WithGoal(s.Def.Goal)
	}
	return s.Origin.Aim(file, cmp.Or(typed, s.TypedGoal()))
}

// Regranted is Redefined for a loop that has no file. It restores the limits from before any
// `continue`.
func (s State) Regranted(typed string) spec.Definition {
	def := s.Def
	def.Limits = s.Granted()
	return s.Origin.Aim(def, cmp.Or(typed, s.TypedGoal()))
}
