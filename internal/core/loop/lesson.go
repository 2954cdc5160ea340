package loop

import (
	"cmp"

	"github.com/looptick/looptick/internal/core/spec"
)

// A Lesson is advice that a model proposes for later runs. It takes effect only once a person
// merges it, and it never changes a check or a limit.
type Lesson struct {
	Kind     string `json:"kind"`
	Text     string `json:"text"`
	Attempts []int  `json:"attempts"` // the attempts that support it
}

// DefinitionName returns the name of the run's definition, whose lessons it shares.
func (s State) DefinitionName() string { return cmp.Or(s.Origin.Name, spec.DefaultName) }

// Learning reports whether a run that has ended has yet to propose its lessons.
func (s State) Learning() bool { return s.Ending != nil && !s.Live() && !s.Resting() }

func (s State) lessonsDue() bool {
	note := s.Latest(Learn)
	return note != nil && len(note.Lessons) > 0 && s.Taught == nil
}

// NeedsLessonsPull reports whether lessons have been pushed to a branch that has no pull request
// for them yet.
func (s State) NeedsLessonsPull() bool {
	return s.Taught != nil && s.LessonsPull.Commit != s.Taught.Commit
}
