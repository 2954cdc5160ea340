package loop

import (
	"cmp"

	"github.com/looptick/looptick/internal/core/spec"
)

// A Lesson is what a model proposes that later runs be told. It is only text
// until a person merges it, and only text after.
type Lesson struct {
	Kind     string `json:"kind"`
	Text     string `json:"text"`
	Attempts []int  `json:"attempts"` // that show it
}

// DefinitionName returns the name of the run's definition, whose lessons it shares.
func (s State) DefinitionName() string { return cmp.Or(s.Origin.Name, spec.DefaultName) }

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

// Learning reports whether a run that has ended has yet to propose its lessons.
func (s State) Learning() bool { return s.Ending != nil && !s.Live() && !s.Resting() }

func (s State) teachDue() bool {
	note := s.Latest(Learn)
	return note != nil && len(note.Lessons) > 0 && s.Taught == nil
}

// NeedsLessonsPull reports whether lessons are on a branch, and no pull request tells of them yet.
func (s State) NeedsLessonsPull() bool {
	return s.Taught != nil && s.LessonsPull.Commit != s.Taught.Commit
}
