package advise

import (
	"context"
	"errors"
	"fmt"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/view"
)

// A Recommendation is what a person should do with a loop.
type Recommendation string

// These are the possible recommendations.
const (
	Continue   Recommendation = "continue"
	Abort      Recommendation = "abort"
	RevisePlan Recommendation = "revise_plan"
)

// Metrics count what a loop has done.
type Metrics struct {
	Attempts     int       `json:"attempts"`
	AttemptsLeft int       `json:"attempts_left"`
	Progress     int       `json:"progress"`
	Stalls       int       `json:"stalls"`
	Regressions  int       `json:"regressions"`
	Errors       int       `json:"errors"`
	ChecksPassed int       `json:"checks_passed"`
	Checks       int       `json:"checks"`
	Cost         *spec.USD `json:"cost_usd"`
	CostKnown    bool      `json:"cost_known"`
	Tokens       int       `json:"tokens"`
	DurationMS   int64     `json:"duration_ms"`
}

// An Evaluation says how a loop is going.
type Evaluation struct {
	Metrics        Metrics        `json:"metrics"`
	Trend          loop.Trend     `json:"trend"`
	ShouldContinue bool           `json:"should_continue"`
	Recommendation Recommendation `json:"recommendation"`
	Reason         string         `json:"reason"`
	Analysis
	Consultation

	record Record
}

// An Analysis is the part of an evaluation that a model writes.
type Analysis struct {
	CausalAnalysis string `json:"causal_analysis"`
	NextStep       string `json:"next_step,omitempty"`
}

// A model is shown the latest MaxSteps steps, with each action and result cut to these sizes in bytes.
const (
	MaxSteps  = 8
	maxAction = 600
	MaxResult = 2000
)

// Evaluate measures a loop and makes a recommendation by rule. The model only adds an explanation.
func (a Adviser) Evaluate(ctx context.Context, r Record) Evaluation {
	e := Evaluation{record: r, Consultation: noCost()}
	e.Metrics, e.Trend = measure(r)
	e.Recommendation, e.Reason = recommend(r, e.Trend)
	e.ShouldContinue = e.Recommendation != Abort
	if len(r.Steps) == 0 || r.Situation == Finished {
		return e // there is nothing to explain
	}
	r.Goal, r.Criteria = a.Clean(r.Goal, MaxTask), a.cleanAll(r.Criteria)
	question := struct {
		Record
		Trend loop.Trend
		Shown map[int]Step // keyed by attempt number
	}{r, e.Trend, map[int]Step{}}
	for i := max(len(r.Steps)-MaxSteps, 0); i < len(r.Steps); i++ {
		question.Shown[i+1] = Step{Action: a.Clean(r.Steps[i].Action, maxAction), Result: a.Clean(r.Steps[i].Result, MaxResult+500)}
	}
	e.Consultation = a.Consult(ctx, prompts().Lookup("evaluate.md.tmpl"), question, func(answer string) (err error) {
		e.Analysis, err = a.readAnalysis(answer)
		return err
	})
	return e
}

func measure(r Record) (Metrics, loop.Trend) {
	m := Metrics{
		Attempts: len(r.Steps), AttemptsLeft: r.Left, Errors: r.Errors, ChecksPassed: r.Passed, Checks: r.Checks,
		Tokens: r.Spend.Tokens, DurationMS: r.Worked.Milliseconds(),
	}
	m.Cost, m.CostKnown = reported(r.Spend)
	var outcomes []loop.Outcome
	for _, step := range r.Steps {
		outcomes = append(outcomes, step.Outcome)
		switch {
		case step.Outcome.Progress:
			m.Progress++
		case step.Outcome.Stall == loop.Discarded:
			m.Regressions++
		case step.Outcome.Stall != "":
			m.Stalls++
		}
	}
	return m, loop.TrendOf(outcomes)
}

func (a Adviser) readAnalysis(answer string) (Analysis, error) {
	said, ok := agent.Decode[Analysis](answer)
	if !ok {
		return Analysis{}, ErrNotJSON
	}
	said = Analysis{a.Clean(said.CausalAnalysis, 2000), a.Clean(said.NextStep, 600)}
	if said.CausalAnalysis == "" {
		return Analysis{}, errors.New(`it has no "causal_analysis"`)
	}
	return said, nil
}

func recommend(r Record, trend loop.Trend) (Recommendation, string) {
	switch {
	case r.Situation == Finished:
		return Abort, "It is done, and needs no more attempts."
	case r.Situation == Ended:
		return Abort, "It has ended, and only a new run can take the goal up."
	case r.Situation == AtLimit:
		return Abort, "It has reached a limit. Finish it, unless a person raises that."
	case r.Situation == Passing:
		return Continue, "Its best work passes, and needs no more attempts unless a person rejects it."
	case trend == loop.Regressing:
		return Abort, "Its latest attempts made things worse."
	case r.Situation == Hindered:
		return Continue, "It was stopped by something other than the work. Mend that first."
	case r.Situation == Stuck:
		return RevisePlan, "It is stuck, and more of the same is unlikely to help."
	case trend == loop.Improving:
		return Continue, "Its latest attempts made progress."
	case len(r.Steps) < 2:
		return Continue, "It is too early to tell."
	default:
		return RevisePlan, "Its latest attempts got no further, as far as the checks can show."
	}
}

var headlines = map[Recommendation]string{Continue: "continue", Abort: "abort", RevisePlan: "revise the plan"}

// Sheet shows the evaluation to a person. program is the prefix of the commands that it suggests.
func (e Evaluation) Sheet(program string) *view.Sheet {
	s, m, r := new(view.Sheet), e.Metrics, e.record
	switch {
	case r.Situation == Finished || r.Situation == Ended:
		s.Heading(fmt.Sprintf("`%s` has ended", r.Name))
	case m.Attempts == 0:
		s.Heading(fmt.Sprintf("`%s` has no trend yet: %s", r.Name, headlines[e.Recommendation]))
	default:
		s.Heading(fmt.Sprintf("`%s` is %s: %s", r.Name, e.Trend, headlines[e.Recommendation]))
	}
	switch {
	case e.Recommendation == RevisePlan && r.Supervised:
		s.Say(fmt.Sprintf("%s Once it has escalated, `%s continue %s GUIDANCE` redirects its children.", e.Reason, program, r.Name))
	case e.Recommendation == RevisePlan:
		s.Say(fmt.Sprintf("%s `%s plan %s FEEDBACK` revises the plan.", e.Reason, program, r.Name))
	case e.Recommendation == Abort && r.Situation != Finished && r.Situation != Ended:
		s.Say(fmt.Sprintf("%s `%s cancel %s` ends it.", e.Reason, program, r.Name))
	default:
		s.Say(e.Reason)
	}
	s.List(r.Status+".", []string{
		fmt.Sprintf("Attempts: %d judged and %d left; %d made progress, %d stalled, %d regressed", m.Attempts, m.AttemptsLeft, m.Progress, m.Stalls, m.Regressions),
		fmt.Sprintf("Checks: %d of %d pass on the best work", m.ChecksPassed, m.Checks),
		fmt.Sprintf("Spent: %s in %s, with %s", view.Cost(r.Spend), spec.Duration(r.Worked).Rounded(), view.Count(m.Errors, "error")),
	})
	if e.CausalAnalysis != "" {
		s.Say("The model's account, which nothing has checked: " + e.CausalAnalysis)
	}
	if e.NextStep != "" {
		s.Say("What it would try next: " + e.NextStep)
	}
	return e.show(s)
}
