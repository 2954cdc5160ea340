package advise

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/view"
)

// This file has what a model is asked about a hosted loop. The calls that
// return an error need a Model, and their spend is valid with an error too.

// maxAccount is how much of the last action, and of its observation, a model is shown.
// One that cannot read files has nothing else to judge.
const maxAccount = 32 << 10

// A brief is a hosted loop, as a prompt shows it.
type brief struct {
	Goal, History string
	Plan          loop.HostPlan
	Added         []string // the criteria that revisions have added
	// Request is what this prompt is about.
	Request string
}

func (a Adviser) brief(h *loop.Hosted, turns int, request string) brief {
	return brief{a.Clean(h.Goal(), MaxTask), view.HostedHistory(h, turns, maxAccount), h.Plan(), h.AddedCriteria(), request}
}

// Judge puts the work so far to the loop's llm_judge.
func (a Adviser) Judge(ctx context.Context, h *loop.Hosted) (verdict.Result, verdict.Spend, error) {
	asked := h.Config.Check()
	r := verdict.Result{Name: asked.Name, Status: verdict.Passed}
	c := a.Consult(ctx, prompts().Lookup("hosted_judge.md.tmpl"), a.brief(h, MaxSteps, asked.Judge), func(answer string) error {
		o, err := agent.ParseOpinion(answer, false)
		if err != nil {
			return err
		}
		r.Output, r.Score = a.Clean(o.Reason, MaxResult), o.Score
		if o.Passed {
			return nil
		}
		r.Status, r.Cause = verdict.Failed, "the judge says no"
		if o.SuggestedFix != "" {
			r.Output += "\nSuggested fix: " + a.Clean(o.SuggestedFix, MaxResult)
		}
		return nil
	})
	return r, c.Spend(), c.Err()
}

// RuleSummary sums a loop up without a model.
func RuleSummary(h *loop.Hosted) loop.Summed {
	_, how := h.Verified()
	text := fmt.Sprintf("%s so far, at a cost of %s. %s", view.Count(h.Iterations, "action"), view.Cost(h.Spend), how)
	for _, t := range h.Turns[max(len(h.Turns)-5, 0):] {
		text += fmt.Sprintf("\nAction %d: %s", t.Iteration, output.Cut(string(t.Action), 200))
	}
	return loop.Summed{Through: h.Seq, Text: text}
}

// Summarize sums a loop up, by rule where the model does not.
func (a Adviser) Summarize(ctx context.Context, h *loop.Hosted) (loop.Summed, verdict.Spend) {
	summary := RuleSummary(h)
	c := a.Consult(ctx, prompts().Lookup("hosted_summary.md.tmpl"), a.brief(h, len(h.Turns), ""), func(answer string) error {
		if answer = a.Clean(answer, view.MaxNote); answer == "" {
			return errors.New("it is empty")
		}
		summary.Text, summary.ByModel = answer, true
		return nil
	})
	return summary, c.Spend()
}

// Revise has the model revise the loop's plan by a person's feedback.
func (a Adviser) Revise(ctx context.Context, h *loop.Hosted, feedback string) (plan loop.HostPlan, _ verdict.Spend, _ error) {
	c := a.Consult(ctx, prompts().Lookup("hosted_plan.md.tmpl"), a.brief(h, MaxSteps, feedback), func(answer string) error {
		said, ok := agent.Decode[loop.HostPlan](answer)
		if !ok {
			return ErrNotJSON
		}
		const most = 30
		for _, list := range []*[]string{&said.Steps, &said.Criteria} {
			*list = (*list)[:min(len(*list), most)]
			for i, text := range *list {
				(*list)[i] = a.Clean(text, 600)
			}
		}
		plan = said
		_, err := h.Revise(feedback, plan)
		return err
	})
	return plan, c.Spend(), c.Err()
}

// Oversee asks an outer judge what to do with its inner loops.
func (a Adviser) Oversee(ctx context.Context, o loop.Outer) (d loop.Decision, _ verdict.Spend, _ error) {
	var inner strings.Builder
	for i, h := range o.Inner {
		_, how := h.Verified()
		fmt.Fprintf(&inner, "Inner loop %d is %s, after %s. %s Its guidance: %s\n", i+1, h.Status, view.Count(h.Iterations, "step"), how, spec.Headline(o.Guidance[i], 300))
	}
	fmt.Fprintf(&inner, "Steps left, for all of them together: %d.", o.Steps)
	c := a.Consult(ctx, prompts().Lookup("hosted_outer.md.tmpl"), a.brief(o.Hosted, MaxSteps, inner.String()), func(answer string) error {
		said, ok := agent.Decode[loop.Decision](answer)
		if !ok {
			return ErrNotJSON
		}
		d = loop.Decision{
			Action: loop.Action(strings.ToLower(a.Clean(string(said.Action), 20))), Child: said.Child, Share: said.Share,
			Guidance: a.Clean(said.Guidance, 2000), Agent: a.Clean(said.Agent, 100), Reason: a.Clean(said.Reason, 1000),
		}
		return o.Vet(d)
	})
	return d, c.Spend(), c.Err()
}
