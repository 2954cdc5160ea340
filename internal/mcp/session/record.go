package session

import (
	"cmp"
	"time"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/mcp/journal"
)

// recordOf converts a loop's state to the form that advise evaluates.
func recordOf(st *journal.State, now time.Time) advise.Record {
	r := advise.Record{
		Name: st.ID, Goal: st.Goal(), Criteria: st.AddedCriteria(), Status: "It is " + string(st.Status),
		Steps: stepsOf(st), Spend: st.Spend, Worked: st.Elapsed(now),
	}
	r.Left, _ = st.IterationsLeft()
	verified, _ := st.Verified()
	if st.Config.Verifier != nil {
		r.Checks = 1
	}
	if verified {
		r.Passed = 1
	}
	switch stop := st.StopReason(now); {
	case verified && (st.Status == journal.Finished || stop != ""):
		r.Situation = advise.Finished
	case st.Status != journal.Running:
		r.Situation = advise.Ended
	case stop != "":
		r.Situation = advise.AtLimit
	}
	return r
}

// stepsOf returns a step for each result of the verifier, or for each action if there are no results.
// Only the latest steps have texts, because the state keeps few turns.
func stepsOf(st *journal.State) []advise.Step {
	steps := make([]advise.Step, cmp.Or(len(st.Outcomes), st.Iterations))
	for i, o := range st.Outcomes {
		steps[i].Outcome = o
	}
	for i, n := len(st.Turns)-1, len(steps)-1; i >= 0 && n >= 0; i-- {
		if t := st.Turns[i]; t.Checked != nil {
			steps[n].Action, steps[n].Result = string(t.Action)+"\n"+string(t.Observation), verifierFeedback(*t.Checked)
			n--
		} else if len(st.Outcomes) == 0 {
			steps[n].Action, steps[n].Result = string(t.Action), string(t.Observation)
			n--
		}
	}
	return steps
}
