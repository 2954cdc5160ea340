package advise

import (
	"context"
	"errors"
	"fmt"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/view"
)

// Threshold is the lowest score at which a task is worth a loop.
const Threshold = 0.5

// Traits has a value for each thing that makes a task suit a loop.
type Traits[T float64 | string] struct {
	Longevity  T `json:"longevity"`
	Verifiable T `json:"verifiable"`
	Repetitive T `json:"repetitive"`
	Convergent T `json:"convergent"`
}

// A Diagnosis says whether a task suits a loop.
type Diagnosis struct {
	ShouldLoop bool `json:"should_loop"`
	// Campaign says that the task suits a definition with `each`.
	Campaign  bool            `json:"campaign,omitempty"`
	Score     float64         `json:"score"`
	Threshold float64         `json:"threshold"`
	Scores    Traits[float64] `json:"scores"`
	Why       Traits[string]  `json:"why"`
	Reason    string          `json:"reason"`
	Forecast
	Consultation
}

// A Forecast is the part of a diagnosis that a model writes.
type Forecast struct {
	Plan       *Plan    `json:"plan,omitempty"`
	Confidence *float64 `json:"confidence,omitempty"`
	BlindSpots []string `json:"blind_spots,omitempty"`
}

// A Plan is how a model would go about a task.
type Plan struct {
	Steps    []string    `json:"steps"`
	Criteria []Criterion `json:"completion_criteria"`
	Estimate Estimate    `json:"cost_estimate"`
}

// A Criterion is one condition for being done, with a way to check it.
type Criterion struct {
	Criterion string `json:"criterion"`
	Check     string `json:"check"`
}

// An Estimate is a model's guess at the attempts and cost of a whole run.
type Estimate struct {
	Attempts int      `json:"attempts"`
	Cost     spec.USD `json:"usd"`
}

// Diagnose scores a task by rule, and asks the model for a forecast only if the task is worth a loop.
func (a Adviser) Diagnose(ctx context.Context, task string) (Diagnosis, error) {
	task, err := a.task(task)
	if err != nil {
		return Diagnosis{}, err
	}
	d := score(task)
	if d.ShouldLoop {
		d.Consultation = a.Consult(ctx, prompts().Lookup("diagnose.md.tmpl"), task, func(answer string) (err error) {
			d.Forecast, err = a.readForecast(answer)
			return err
		})
	}
	return d, nil
}

func score(task string) Diagnosis {
	d := Diagnosis{Threshold: Threshold, Consultation: noCost()}
	s := &d.Scores
	s.Longevity, d.Why.Longevity = longevity.of(task)
	s.Verifiable, d.Why.Verifiable = verifiable.of(task)
	s.Repetitive, d.Why.Repetitive = repetitive.of(task)
	s.Convergent, d.Why.Convergent = convergent.of(task)
	if d.Campaign = isMigration(task); d.Campaign {
		const enough = 0.8
		s.Verifiable, d.Why.Verifiable = max(s.Verifiable, enough), "a search can tell whether a file still has the old form, and the tests are a safety net"
		s.Convergent, d.Why.Convergent = max(s.Convergent, enough), "it ends when no file is left"
		s.Repetitive, d.Why.Repetitive = max(s.Repetitive, enough), fmt.Sprintf("the same step applies to each file (%q)", spec.Headline(perFile.FindString(task), 40))
	}
	// Verifiability and convergence each cap the score, because a loop needs both a check and an end.
	d.Score = hundredths(min((s.Longevity+s.Verifiable+s.Repetitive+s.Convergent)/4, s.Verifiable, s.Convergent))
	switch d.ShouldLoop = d.Score >= Threshold; {
	case d.Campaign:
		d.Reason = "It is one small change in many files. Run it as a campaign, in which `each` gives every file a loop of its own; `suggest` drafts one."
	case d.ShouldLoop:
		d.Reason = "It can be checked, it has an end, and it may take several attempts."
	case d.Why == Traits[string]{longevity.noSign, verifiable.noSign, repetitive.noSign, convergent.noSign}:
		d.Reason = "The rules, which read English, find no check and no repetition in it. If a command can tell when it is done, say so in the task."
	case question.MatchString(task):
		d.Reason = "It wants an answer, which no check can test. Ask an agent once."
	case s.Longevity < longevity.start:
		d.Reason = "One attempt should do. Make the change, or ask an agent once."
	case s.Convergent < Threshold:
		d.Reason = "Attempts would not close in on an end. Give it a target within the repository, or leave it to a person."
	case s.Verifiable < Threshold:
		d.Reason = "Nothing could tell a loop that it is done. Name a test, a command or a number."
	default:
		d.Reason = "It can be checked, but one attempt should do. Ask an agent once."
	}
	return d
}

func (a Adviser) readForecast(answer string) (Forecast, error) {
	f, ok := agent.Decode[Forecast](answer)
	if !ok || f.Plan == nil {
		return Forecast{}, ErrNotJSON
	}
	p := f.Plan
	p.Steps, p.Criteria, f.BlindSpots = a.cleanAll(p.Steps), p.Criteria[:min(len(p.Criteria), 10)], a.cleanAll(f.BlindSpots)
	for i, c := range p.Criteria {
		c = Criterion{a.Clean(c.Criterion, 400), a.Clean(c.Check, 300)}
		if c.Criterion == "" || c.Check == "" {
			return Forecast{}, errors.New(`each of "completion_criteria" needs a "criterion" and a "check"`)
		}
		p.Criteria[i] = c
	}
	switch {
	case len(p.Steps) == 0 || len(p.Criteria) == 0:
		return Forecast{}, errors.New(`the plan needs "steps" and "completion_criteria"`)
	case p.Estimate.Attempts < 1 || p.Estimate.Cost <= 0 || p.Estimate.Cost > 1e6:
		return Forecast{}, errors.New(`"cost_estimate" needs "attempts" and "usd", both above 0`)
	case f.Confidence == nil || *f.Confidence < 0 || *f.Confidence > 1:
		return Forecast{}, errors.New(`"confidence" must be from 0 to 1`)
	}
	return f, nil
}

// Sheet shows the diagnosis to a person.
func (d Diagnosis) Sheet() *view.Sheet {
	s := new(view.Sheet)
	if d.ShouldLoop {
		s.Heading("Worth a loop")
	} else {
		s.Heading("Do not loop this")
	}
	s.Say(d.Reason)
	s.List(fmt.Sprintf("It scores %.2f, and a loop needs %.2f:", d.Score, d.Threshold), []string{
		fmt.Sprintf("Longevity %.1f: %s", d.Scores.Longevity, d.Why.Longevity),
		fmt.Sprintf("Verifiability %.1f: %s", d.Scores.Verifiable, d.Why.Verifiable),
		fmt.Sprintf("Repetitiveness %.1f: %s", d.Scores.Repetitive, d.Why.Repetitive),
		fmt.Sprintf("Convergence %.1f: %s", d.Scores.Convergent, d.Why.Convergent),
	})
	if p := d.Plan; p != nil {
		var criteria []string
		for _, c := range p.Criteria {
			criteria = append(criteria, fmt.Sprintf("%s (check: `%s`)", c.Criterion, c.Check))
		}
		s.List("The model's plan, which nothing has checked:", p.Steps)
		s.List("It is done when:", criteria)
		s.List("Blind spots:", d.BlindSpots)
		s.Say(fmt.Sprintf("The model expects %s and %s, with a confidence of %.2f.", view.Count(p.Estimate.Attempts, "attempt"), p.Estimate.Cost, *d.Confidence))
	}
	return d.show(s)
}
