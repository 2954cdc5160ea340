package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
)

// CommitMessage is the message of an attempt's commit. It has none of the
// agent's words, since nobody has checked them.
func CommitMessage(s loop.State, attempt int) string {
	return fmt.Sprintf("%s\n\nLooptick-Loop: %s\nLooptick-Run: %d\nLooptick-Attempt: %d\n", subject(s), s.ID, s.Run, attempt)
}

var inertSubject = strings.NewReplacer(append([]string{"#", "#" + joiner}, references...)...)

// subject is a run's goal as a commit's first line, where GitHub would act on
// "Fixes #1" and on mentions.
func subject(s loop.State) string {
	goal := s.Def.Goal
	if s.Origin.Issue != 0 && !s.Origin.Typed {
		goal = cmp.Or(s.Origin.Title, goal)
	}
	return inertSubject.Replace(oneLine(spec.Headline(goal, 72), 300))
}
