package prompt

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/view"
)

// maxDirection bounds what a supervisor tells one child. A whole plan then fits in a note.
const maxDirection = 2000

// readDecision returns the note for a supervisor's answer, which says why if that cannot be used.
func readDecision(s loop.State, answer string, clean cleaner) loop.Noted {
	said, ok := agent.Decode[loop.Decision](answer)
	if !ok {
		return loop.Noted{Failed: notJSON}
	}
	var d loop.Decision
	if s.Lease.Work == loop.RoundPlan {
		d.Gap = clean(said.Gap, 1000)
		for _, p := range said.Parts {
			d.Parts = append(d.Parts, loop.Part{Goal: clean(p.Goal, min(maxDirection, 4000/len(said.Parts))), Checks: p.Checks[:min(len(p.Checks), len(s.Def.Verify))]})
		}
	} else {
		d = loop.Decision{
			Action: loop.Action(strings.ToLower(clean(string(said.Action), 20))), Child: said.Child, Share: said.Share,
			Guidance: clean(said.Guidance, maxDirection), Agent: clean(said.Agent, 500), Reason: clean(said.Reason, 1000),
		}
	}
	if err := s.Vet(d); err != nil {
		return loop.Noted{Failed: clean(fmt.Sprintf("The answer cannot be used: %v.", err), 500)}
	}
	return loop.Noted{Decision: &d, Text: clean(view.Decision(s, d), view.MaxNote)}
}

// readRevision reads a revised plan. An answer in prose counts as a plan that leaves the criteria unchanged.
func readRevision(s loop.State, answer string, clean cleaner) loop.Noted {
	said, ok := agent.Decode[struct {
		Plan     *string
		Criteria []string
	}](answer)
	switch {
	case ok && said.Plan != nil:
		answer = *said.Plan
	case ok, strings.HasPrefix(strings.TrimSpace(answer), "{"):
		return loop.Noted{Failed: `The answer is not the JSON object that was asked for, with its "plan" as text.`}
	}
	const mostNew = 10
	criteria := said.Criteria[:min(len(said.Criteria), len(s.Def.Criteria)+mostNew)]
	for i, c := range criteria {
		if !s.HasCriterion(c) {
			criteria[i] = oneLine(clean(c, 300))
		}
	}
	return s.Revised(clean(answer, view.MaxNote), criteria)
}
