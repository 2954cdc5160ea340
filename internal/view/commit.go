package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// CommitMessage is the message of an attempt's commit. It has none of the
// agent's words, since nobody has checked them.
func CommitMessage(s loop.State, attempt int) string {
	return fmt.Sprintf("%s\n\nLooptick-Loop: %s\nLooptick-Run: %d\nLooptick-Attempt: %d\n", subject(s), s.ID, s.Run, attempt)
}

var inertSubject = strings.NewReplacer(append([]string{"#", "#" + markdown.Joiner}, markdown.References...)...)

// subject turns a run's goal into a commit's first line, in which GitHub must not act on "Fixes #1", mentions or skip
// markers.
func subject(s loop.State) string {
	goal := s.Def.Goal
	if s.Origin.Issue != 0 && !s.Origin.Typed {
		goal = cmp.Or(s.Origin.Title, goal)
	}
	return withoutSkips(inertSubject.Replace(markdown.OneLine(spec.Headline(goal, 72), 300)))
}

// skipMarker matches what makes GitHub skip a commit's workflows, in two halves.
var skipMarker = lazyregexp.MustCompile(`(?i)(\[)(skip ci|ci skip|no ci|skip actions|actions skip)|(skip-)(checks)`)

// withoutSkips breaks GitHub's skip markers in a commit message, or in a pull request's text, which a merge turns into
// one. GitHub honours them inside code too.
func withoutSkips(text string) string {
	return skipMarker.ReplaceAllString(text, "${1}${3}"+markdown.Joiner+"${2}${4}")
}
