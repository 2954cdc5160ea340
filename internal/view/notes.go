package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/output"
	"github.com/looptick/looptick/internal/spec"
)

// MaxNote bounds a note, so that a person at its gate is shown all of it.
const MaxNote = 6 << 10

// Place says where a run with stages stands, as in "plan, stage 3 of 5, attempt 2 of 3".
func Place(s loop.State) string {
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

// stageNotes shows the start of each stage's note, but for one that waits at its gate.
func stageNotes(s loop.State, limit int) string {
	var b strings.Builder
	for _, n := range s.StageNotes() {
		if gate := s.AtGate(); gate != nil && gate.Work == n.Work && limit < MaxNote {
			continue
		}
		fmt.Fprintf(&b, "%s%s:\n\n%s\n", Code(string(n.Work)), gated(n), Opening(said(n), limit))
	}
	return b.String()
}

func gated(n loop.Note) string {
	switch {
	case n.Gate == nil:
		return ""
	case n.Gate.Approved:
		return ", approved by " + Code(n.Gate.By)
	default:
		return ", rejected by " + Code(n.Gate.By)
	}
}

// Opening is Block for prose, of which the start matters most.
func Opening(text string, limit int) string { return Block(output.Cut(text, limit), limit) }

// Plan shows a run's plan, or else the note of its last stage before execute.
func Plan(s loop.State) string {
	stages := s.Def.Preparations()
	if len(stages) == 0 {
		return fmt.Sprintf("%s has no stage that plans. `stages: [%s, %s]` in its definition adds one.", Code(s.Name()), spec.Plan, spec.Execute)
	}
	note := s.Latest(loop.Work(stages[len(stages)-1].Name))
	if note == nil {
		return Code(s.Name()) + " has no plan yet."
	}
	return fmt.Sprintf("The plan of %s%s, in the agent's own words:\n\n%s", Code(s.Name()), gated(*note), Block(said(*note), MaxNote))
}
