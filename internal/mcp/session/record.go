package session

import (
	"cmp"
	"time"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/mcp/journal"
)

// recordOf returns a hosted loop's record.
func recordOf(h *journal.State, now time.Time) advise.Record {
	r := advise.Record{
		Name: h.ID, Goal: h.Goal(), Criteria: h.AddedCriteria(), Status: "It is " + string(h.Status),
		Steps: stepsOf(h), Spend: h.Spend, Worked: h.Elapsed(now),
	}
	r.Left, _ = h.Left()
	verified, _ := h.Verified()
	if h.Config.Verifier != nil {
		r.Checks = 1
	}
	if verified {
		r.Passed = 1
	}
	switch stop := h.StopReason(now); {
	case verified && (h.Status == journal.Finished || stop != ""):
		r.Standing = advise.Finished
	case h.Status != journal.Running:
		r.Standing = advise.Ended
	case stop != "":
		r.Standing = advise.Spent
	}
	return r
}

// stepsOf returns a step for each of the verifier's answers, or for each action
// if it has given none. Only the latest have texts, as a loop keeps few turns.
func stepsOf(h *journal.State) []advise.Step {
	steps := make([]advise.Step, cmp.Or(len(h.Outcomes), h.Iterations))
	for i, o := range h.Outcomes {
		steps[i].Outcome = o
	}
	for i, n := len(h.Turns)-1, len(steps)-1; i >= 0 && n >= 0; i-- {
		if t := h.Turns[i]; t.Checked != nil {
			steps[n].Action, steps[n].Result = string(t.Action)+"\n"+string(t.Observation), verifierSaid(t.Checked.Result)
			n--
		} else if len(h.Outcomes) == 0 {
			steps[n].Action, steps[n].Result = string(t.Action), string(t.Observation)
			n--
		}
	}
	return steps
}
