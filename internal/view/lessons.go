package view

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// LessonLines are what a run proposes to add to its lessons file. They are a
// prompt's text, and so are not escaped.
func LessonLines(s loop.State, lessons []loop.Lesson) string {
	var b strings.Builder
	for _, l := range lessons {
		numbers := make([]string, len(l.Attempts))
		for i, n := range l.Attempts {
			numbers[i] = strconv.Itoa(n)
		}
		fmt.Fprintf(&b, "- %s: %s (%s run %d, attempt %s)\n", l.Kind, l.Text, s.ID, s.Run, strings.Join(numbers, ", "))
	}
	return b.String()
}

// LessonsTitle is the subject of the commit and the pull request that propose a run's lessons.
func LessonsTitle(s loop.State) string {
	return fmt.Sprintf("Add lessons from run %d of %s", s.Run, s.ID)
}

// LessonsPull is the text of that pull request.
func (r Reader) LessonsPull(s loop.State) string {
	return withoutSkips(fmt.Sprintf("A model drew these from [the history](%s) of %s. Nothing has checked them.\n\n%s\n"+
		"**Merge** this, edited as you like, and later runs of %s get them in their prompt. **Close** it, and they are not proposed again.\n\n"+
		"It changes only %s. A proposal about limits, the definition or a skill is for you to carry out.\n",
		r.File(HistoryFile), markdown.Code(s.Name()), markdown.Block(LessonLines(s, s.Taught.Lessons), 8<<10), markdown.Code(s.DefinitionName()), markdown.Code(spec.LessonsFile(s.DefinitionName()))))
}

// lessons links a run's report to its lessons.
func (r Reader) lessons(s loop.State) string {
	switch t := s.Taught; {
	case s.LessonsPull.Number != 0:
		return fmt.Sprintf("**Lessons:** #%d", s.LessonsPull.Number)
	case t != nil && t.Commit != "":
		return "**Lessons:** on the branch " + markdown.Code(t.Branch)
	case whyNoLessons(s) != "":
		return "**No lessons were proposed:** " + markdown.Prose(whyNoLessons(s), 300)
	default:
		return ""
	}
}

// whyNoLessons says why a run proposed no lessons, if something prevented it.
func whyNoLessons(s loop.State) string {
	if s.Taught != nil {
		return s.Taught.Refused
	}
	if note := s.Latest(loop.Learn); note != nil {
		return note.Failed
	}
	return ""
}
