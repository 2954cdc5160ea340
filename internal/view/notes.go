package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/sys/output"
)

// MaxNote bounds a note, so that the person who must approve it sees all of it.
const MaxNote = 6 << 10

// Place says where a run with stages stands, as in "plan, stage 3 of 5, attempt 2 of 3".
func Place(s loop.State) string {
	if s.Def.Supervises() {
		return fmt.Sprintf("the plan for round %d", len(s.Children.Rounds)+1)
	}
	_, n := s.Def.Stage(s.Doing())
	return fmt.Sprintf("%s, stage %d of %d, attempt %d of %d", s.Doing(), n, len(s.Def.Stages), s.Current(), s.Def.Limits.Attempts)
}

func said(n loop.Note) string {
	if n.Failed != "" {
		return "(There is no note. " + n.Failed + ")"
	}
	return cmp.Or(n.Text, Count(len(n.Lessons), "lesson"))
}

func detailSize(s loop.State) int {
	if s.AtGate() != nil {
		return MaxNote
	}
	return 2000
}

// stageNotes shows the start of each stage's note, except one that awaits approval.
func stageNotes(s loop.State, limit int) string {
	var b strings.Builder
	if rounds := Rounds(s, 4*limit); rounds != "" {
		b.WriteString(rounds + "\n\n")
	}
	for _, n := range s.StageNotes() {
		if gate := s.AtGate(); gate != nil && gate.Work == n.Work && limit < MaxNote {
			continue
		}
		fmt.Fprintf(&b, "%s%s:\n\n%s\n", markdown.Code(string(n.Work)), gated(n), Opening(said(n), limit))
	}
	return b.String()
}

func notesTitle(s loop.State) string {
	if s.Def.Supervises() {
		return "The supervisor's notes"
	}
	return "The stages' notes"
}

func gated(n loop.Note) string {
	switch {
	case n.Gate == nil:
		return ""
	case n.Gate.Approved:
		return ", approved by " + markdown.Code(n.Gate.By)
	default:
		return ", rejected by " + markdown.Code(n.Gate.By)
	}
}

// Opening is like Block, but keeps the start of the text, which matters most in prose.
func Opening(text string, limit int) string { return markdown.Block(output.Cut(text, limit), limit) }
