package loop

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/looptick/looptick/internal/core/spec"
)

// A Lesson is what a model proposes that later runs be told. It is only text
// until a person merges it, and only text after.
type Lesson struct {
	Kind     string `json:"kind"`
	Text     string `json:"text"`
	Attempts []int  `json:"attempts"` // that show it
}

// maxLessons is how many of a loop's lessons are remembered as proposed.
const maxLessons = 200

// DefinitionName returns the name of the run's definition, whose lessons it shares.
func (s State) DefinitionName() string { return cmp.Or(s.Origin.Name, spec.DefaultName) }

// RecordLessons returns those lessons that have not been proposed for a loop before,
// whatever became of them, and remembers them.
func (l *Ledger) RecordLessons(name string, lessons []Lesson) (fresh []Lesson) {
	m := l.Loop(name)
	for _, lesson := range lessons {
		if !slices.ContainsFunc(m.Lessons, func(old string) bool { return gist(old) == gist(lesson.Text) }) {
			fresh, m.Lessons = append(fresh, lesson), latest(append(slices.Clip(m.Lessons), lesson.Text), maxLessons)
		}
	}
	if len(fresh) > 0 {
		l.keep(m)
	}
	return fresh
}

// gist is a text without its case, spacing and punctuation.
func gist(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
}

// Taught records the branch that proposes a run's new lessons. It has no commit
// if none was new, or if the branch was refused.
type Taught struct {
	Lessons []Lesson `json:"lessons,omitempty"`
	Branch  string   `json:"branch,omitempty"`
	Commit  string   `json:"commit,omitempty"`
	Refused string   `json:"refused,omitempty"`
}

// Type implements Payload.
func (Taught) Type() string { return "taught" }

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
