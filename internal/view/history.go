package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// The latest attempts keep all their stored output, and older ones a little.
const (
	recentTrials   = 20
	recentEvidence = 16 << 10
	olderEvidence  = 500
)

// History tells every attempt of a run: what changed, the verdict, and the
// useful part of the failing output. The agent reads it, and so may a person.
func History(s loop.State) string {
	var b strings.Builder
	code := style(markdown.Code)
	fmt.Fprintf(&b, "# History of %s\n\n%s. Spent: %s.\n\n## Goal\n\n%s", markdown.Code(s.Name()), Title(s, s.Updated), spent(s), markdown.Block(s.Def.Goal, 8<<10))
	section := func(text string) {
		if text != "" {
			b.WriteString("\n" + strings.TrimSpace(text) + "\n")
		}
	}
	section(titled("## Failed items", code.failures(s, loop.MaxItems, loop.MaxItems)))
	if s.Baseline != nil && !s.IsCampaign() {
		section(fmt.Sprintf("## Starting commit %s\n\n- Verdict: %s", Short(s.Base.SHA), code.verdict(*s.Baseline)))
		section(Failures(*s.Baseline, recentEvidence))
	}
	if notes := stageNotes(s, MaxNote); notes != "" {
		section("## " + notesTitle(s) + ", which nothing has checked\n\n" + notes)
	}
	if len(s.Answers) > 0 {
		section("## Questions and answers\n\n" + answers(s.Answers, recentEvidence))
	}
	section(code.family(s, "## Children (%s)\n\n"))
	for i, t := range s.Trials {
		section(fmt.Sprintf("## %s\n\n- Changed: %s\n- Verdict: %s", heading(t)+code.by(t), code.changes(t.Changes, 20), code.outcome(t)))
		if !t.Repeat() && t.Child == 0 {
			fmt.Fprintf(&b, "- Cost: %s\n", Cost(t.Cost()))
		}
		limit := recentEvidence
		if i < len(s.Trials)-recentTrials {
			limit = olderEvidence
		}
		if t.Summary != "" {
			section("The agent's own account, which nothing has checked:\n\n" + markdown.Block(t.Summary, limit))
		}
		if t.Blocked != "" && !slices.ContainsFunc(s.Answers, func(a loop.Answer) bool { return a.Question == t.Blocked }) {
			section("The agent said that it was blocked:\n\n" + markdown.Block(t.Blocked, limit))
		}
		if t.Rejected() {
			section("The person's reason:\n\n" + markdown.Block(t.Review.Reason, limit))
		}
		if t.Verdict != nil {
			section(Failures(*t.Verdict, limit))
			section(Evidence(*t.Verdict))
			section(review(&t, limit))
		}
	}
	return b.String()
}
