package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/markdown"
)

const reportOpinion = 600

// council shows a council's advice in Markdown, or says why there is none.
func (r Reader) council(s loop.State) string {
	var opinions strings.Builder
	text := ""
	for _, n := range s.Council() {
		if a := n.Advice; a != nil {
			text = "**The council's advice** (a model's view, not verified)\n\nThe likely cause:\n\n" + markdown.Block(a.Cause, 1500)
			if a.Disagreement != "" {
				text += "\nWhere they disagree:\n\n" + markdown.Block(a.Disagreement, 1000)
			}
			if a.Verb != "" {
				text += "\nIf you agree:\n\n" + markdown.Block(r.advisedCommand(s, *a), 2000)
			}
		} else {
			fmt.Fprintf(&opinions, "%s:\n\n%s\n", markdown.Code(cmp.Or(n.Agent, string(n.Work))), Opening(said(n), reportOpinion))
		}
	}
	switch {
	case s.CouncilRunning():
		return "The council is reading the evidence, and its advice will appear here. You need not wait for it."
	case text == "" && opinions.Len() > 0:
		text = "The council came to no advice.\n"
	}
	return strings.TrimSpace(text + "\n" + folded("What each member said", opinions.String(), false))
}

// advisedCommand returns the advised command, ready to paste. For a shell, the model's words are quoted as one
// argument.
func (r Reader) advisedCommand(s loop.State, a loop.Advice) string {
	words := a.Words
	if words != "" && !r.comments(s) {
		words = "'" + strings.ReplaceAll(words, "'", `'\''`) + "'"
	}
	if a.Verb == "retry" && r.comments(s) {
		words = s.Name() + " " + words // Otherwise the first word could name another loop.
	}
	return r.command(s, a.Verb, strings.TrimRight(" "+words, " "))
}

// advised shows the council's advice and the lessons in a terminal.
func (r Reader) advised(s loop.State) string {
	var b strings.Builder
	part := func(title, text string) {
		if text != "" {
			b.WriteString("\n" + title + "\n" + indent(text, "  │ ") + "\n")
		}
	}
	if notes := s.Council(); s.CouncilRunning() {
		fmt.Fprintf(&b, "\nThe council has not finished; `%s` lets it.\n", r.command(s, "tick", ""))
	} else if len(notes) > 0 && notes[len(notes)-1].Advice != nil {
		a := *notes[len(notes)-1].Advice
		part("The council's view of the cause (not verified):", a.Cause)
		part("Where they disagree:", a.Disagreement)
		if a.Verb != "" {
			b.WriteString("\nIf you agree:\n  " + r.advisedCommand(s, a) + "\n")
		}
	} else {
		for _, n := range notes {
			part("The council came to no advice. "+plain(n.Agent)+" said:", markdown.Excerpt(said(n), reportOpinion))
		}
	}
	if s.Learning() {
		fmt.Fprintf(&b, "\nThe run has yet to propose its lessons; `%s` lets it.\n", r.command(s, "tick", ""))
	} else if t := s.Taught; t != nil && t.Commit != "" {
		fmt.Fprintf(&b, "\nThe branch %s proposes %s, which later runs get only if you merge it.\n", plain(r.ref(t.Branch)), Count(len(t.Lessons), "lesson"))
	} else if why := whyNoLessons(s); why != "" {
		part("No lessons were proposed:", markdown.Excerpt(why, reportOpinion))
	}
	return b.String()
}
