package ledger

import (
	"slices"
	"strings"
	"unicode"

	"github.com/looptick/looptick/internal/core/loop"
)

// maxLessons is how many of a loop's lessons are remembered as proposed.
const maxLessons = 200

// RecordLessons records and returns the lessons that were never proposed for the loop before.
func (l *Ledger) RecordLessons(name string, lessons []loop.Lesson) (fresh []loop.Lesson) {
	r := l.Loop(name)
	for _, lesson := range lessons {
		if !slices.ContainsFunc(r.Lessons, func(old string) bool { return normalize(old) == normalize(lesson.Text) }) {
			fresh, r.Lessons = append(fresh, lesson), latest(append(slices.Clip(r.Lessons), lesson.Text), maxLessons)
		}
	}
	if len(fresh) > 0 {
		l.put(r)
	}
	return fresh
}

// normalize drops a text's case, spacing and punctuation, so that trivial rewordings compare equal.
func normalize(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
}
