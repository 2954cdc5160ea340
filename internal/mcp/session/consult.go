package session

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/view"
)

// maxTurnBytes is how much of the last action and of its observation a model is shown. It is large,
// because a model that cannot read files has nothing else to judge.
const maxTurnBytes = 32 << 10

// An adviser asks a model the questions that only an MCP loop has. Its methods that return an error
// need a Model, and their spend is valid even with an error.
type adviser struct{ advise.Adviser }

// A brief is the data of a prompt about a loop.
type brief struct {
	Goal, History string
	Plan          journal.Plan
	Added         []string // the criteria that revisions have added
	// Request is the text that this prompt asks about, such as the judge's question or a person's
	// feedback.
	Request string
}

func (a adviser) brief(st *journal.State, turns int, request string) brief {
	return brief{a.Clean(st.Goal(), advise.MaxTask), history(st, turns, maxTurnBytes), st.Plan(), st.AddedCriteria(), request}
}

// Judge asks the model whether the work so far meets the llm_judge verifier's prompt.
func (a adviser) Judge(ctx context.Context, st *journal.State) (verdict.Result, verdict.Spend, error) {
	asked := st.Config.Check()
	r := verdict.Result{Name: asked.Name, Status: verdict.Passed}
	c := a.Consult(ctx, prompts().Lookup("judge.md.tmpl"), a.brief(st, advise.MaxSteps, asked.Judge), func(answer string) error {
		o, err := agent.ParseOpinion(answer, false)
		if err != nil {
			return err
		}
		r.Output, r.Score = a.Clean(o.Reason, advise.MaxResult), o.Score
		if o.Passed {
			return nil
		}
		r.Status, r.Cause = verdict.Failed, "the judge says no"
		if o.SuggestedFix != "" {
			r.Output += "\nSuggested fix: " + a.Clean(o.SuggestedFix, advise.MaxResult)
		}
		return nil
	})
	return r, c.Spend(), c.Err()
}

// ruleSummary summarizes a loop without a model.
func ruleSummary(st *journal.State) journal.Summary {
	_, how := st.Verified()
	text := fmt.Sprintf("%s so far, at a cost of %s. %s", view.Count(st.Iterations, "action"), view.Cost(st.Spend), how)
	for _, t := range st.Turns[max(len(st.Turns)-5, 0):] {
		text += fmt.Sprintf("\nAction %d: %s", t.Iteration, output.Cut(string(t.Action), 200))
	}
	return journal.Summary{Through: st.Seq, Text: text}
}

// Summarize asks the model to summarize a loop, and falls back to ruleSummary.
func (a adviser) Summarize(ctx context.Context, st *journal.State) (journal.Summary, verdict.Spend) {
	summary := ruleSummary(st)
	c := a.Consult(ctx, prompts().Lookup("summary.md.tmpl"), a.brief(st, len(st.Turns), ""), func(answer string) error {
		if answer = a.Clean(answer, view.MaxNote); answer == "" {
			return errors.New("it is empty")
		}
		summary.Text, summary.ByModel = answer, true
		return nil
	})
	return summary, c.Spend()
}

// Revise asks the model to revise the loop's plan according to a person's feedback.
func (a adviser) Revise(ctx context.Context, st *journal.State, feedback string) (plan journal.Plan, _ verdict.Spend, _ error) {
	c := a.Consult(ctx, prompts().Lookup("plan.md.tmpl"), a.brief(st, advise.MaxSteps, feedback), func(answer string) error {
		said, ok := agent.Decode[journal.Plan](answer)
		if !ok {
			return advise.ErrNotJSON
		}
		const most = 30
		for _, list := range []*[]string{&said.Steps, &said.Criteria} {
			*list = (*list)[:min(len(*list), most)]
			for i, text := range *list {
				(*list)[i] = a.Clean(text, 600)
			}
		}
		plan = said
		_, err := st.Revise(feedback, plan)
		return err
	})
	return plan, c.Spend(), c.Err()
}

// Oversee asks an outer judge what to do with its inner loops.
func (a adviser) Oversee(ctx context.Context, o journal.Outer) (d loop.Decision, _ verdict.Spend, _ error) {
	var inner strings.Builder
	for i, st := range o.Inner {
		_, how := st.Verified()
		fmt.Fprintf(&inner, "Inner loop %d is %s, after %s. %s Its guidance: %s\n", i+1, st.Status, view.Count(st.Iterations, "step"), how, spec.Headline(o.Guidance[i], 300))
	}
	fmt.Fprintf(&inner, "Steps left, for all of them together: %d.", o.Remaining)
	c := a.Consult(ctx, prompts().Lookup("outer.md.tmpl"), a.brief(o.State, advise.MaxSteps, inner.String()), func(answer string) error {
		said, ok := agent.Decode[loop.Decision](answer)
		if !ok {
			return advise.ErrNotJSON
		}
		d = loop.Decision{
			Action: loop.Action(strings.ToLower(a.Clean(string(said.Action), 20))), Child: said.Child, Share: said.Share,
			Guidance: a.Clean(said.Guidance, 2000), Agent: a.Clean(said.Agent, 100), Reason: a.Clean(said.Reason, 1000),
		}
		return o.Validate(d)
	})
	return d, c.Spend(), c.Err()
}
