package view

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// BatchTitle is the title of a batch's pull request.
func BatchTitle(s loop.State, p loop.Pushed) string {
	if len(p.Entries) == 1 {
		return p.Entries[0].Subject
	}
	if s.Def.Goal == spec.IssueGoal {
		return "Resolve " + Count(len(p.Entries), "issue")
	}
	goal := strings.TrimSuffix(strings.TrimSpace(s.Def.Goal), ".")
	if !strings.Contains(goal, spec.ItemMark) {
		return subject(s, fmt.Sprintf("%s (%s)", spec.Headline(goal, 72), Count(len(p.Entries), "item")))
	}
	return subject(s, strings.ReplaceAll(goal, spec.ItemMark, fmt.Sprintf("%s and %d more", spec.Headline(p.Entries[0].Item.Name, 40), len(p.Entries)-1)))
}

// BatchPull is the text of a batch's pull request.
func (r Reader) BatchPull(s loop.State, p loop.Pushed) string {
	var rows, closes strings.Builder
	for _, e := range p.Entries {
		name, evidence := cell(spec.Headline(e.Item.Name, 120)), string(e.Grade)
		if e.Item.Issue != 0 {
			name = fmt.Sprintf("#%d", e.Item.Issue)
			fmt.Fprintf(&closes, "Closes #%d\n", e.Item.Issue)
		}
		if e.Unjudged {
			evidence = "**unproven, and nobody has read it**"
		}
		if e.ChangesTests {
			evidence += "; **changes a test**"
		}
		fmt.Fprintf(&rows, "| %s | %s | %s | %s |\n", name, cell(e.Subject), evidence, cell(s.AddressOf(e.Child).ID))
	}
	var together, alone []string
	for _, c := range s.Def.Verify {
		if c.Local() {
			together = append(together, c.Name)
		} else {
			alone = append(alone, c.Name)
		}
	}
	checks := func(when string, names []string) string {
		if len(names) == 0 {
			return ""
		}
		return "**Checks that pass** " + when + ": " + style(markdown.Code).list(names, 20, len(names))
	}
	s.Def.Goal = strings.ReplaceAll(s.Def.Goal, spec.ItemMark, "each item")
	goal, tracked := goalLine(s), ""
	if s.Def.Goal == spec.IssueGoal {
		goal = ""
	}
	if s.Issue.Number != 0 {
		tracked = fmt.Sprintf(" · tracked in #%d", s.Issue.Number)
	}
	return withoutSkips(paragraphs(
		goal,
		"| Item | Commit | Evidence | Run |\n|---|---|---|---|\n"+rows.String(),
		"Each item has one commit. *Proven* says that a check failed without that commit, and passes with it. *Unproven* says that the checks pass either way.",
		checks("for each item alone, and again on all of them together", together), checks("for each item alone", alone),
		holdText(p.Hold), closes.String(),
		"`/loop status RUN` says more of an item. If you close this pull request, its items do not come back.",
		"<sub>looptick · "+markdown.Code(s.Name())+tracked+"</sub>",
	))
}
