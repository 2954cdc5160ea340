package engine

import (
	"context"
	"errors"
	"reflect"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/agent/prompt"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/workspace"
)

// An Answer is what an agent that was consulted said, before it is parsed.
type Answer struct {
	Text     string        `json:"text,omitempty"`
	TimedOut bool          `json:"timed_out,omitempty"`
	Capped   bool          `json:"capped,omitempty"`
	Spend    verdict.Spend `json:"spend"`
}

// consult calls the agent that the lease is for, in a checkout that is then thrown
// away. The answer's Spend is valid with an error too.
func (e *Engine) consult(ctx context.Context, s loop.State) (answer Answer, err error) {
	work := s.Lease.Work
	if work == loop.Review {
		return e.review(ctx, s)
	}
	who := s.Consultant(work)
	if reflect.DeepEqual(who, s.Executor()) {
		defer func() { err = ofExecutor(err) }()
	}
	// This agent's notes go to the executor, so it may see only what the executor sees.
	box, err := e.Site.Box(workspace.AgentBox)
	if err != nil {
		return answer, err
	}
	commit, err := e.adviserCheckout(ctx, s, box)
	if err != nil {
		return answer, err
	}
	job, brief, err := e.briefedJob(ctx, s, who, commit.SHA, box)
	if err != nil {
		return answer, err
	}
	if work == loop.Learn {
		if brief.Proposed, err = e.proposed(ctx, s); err != nil {
			return answer, err
		}
	}
	if s.Def.Supervises() {
		if brief.ChildStates, err = e.children(ctx, s); err != nil {
			return answer, err
		}
	}
	if job.Prompt, err = brief.Prompt(); err != nil {
		return answer, err
	}
	job.Env = append(job.Env, stageVariable+string(work.Stage()))

	e.Observer.Stage(s, "asking "+spec.Headline(who.String(), 40)+": "+string(work))
	text, report, err := agent.Consult(ctx, box, job)
	answer = Answer{Text: text, TimedOut: report.TimedOut, Capped: report.Capped, Spend: report.Spend(who, s.UnknownCost())}
	if report.Fault != nil && err == nil {
		err = *report.Fault
	}
	return answer, err
}

// adviserCheckout makes a checkout like the executor's, or one without setup if that fails.
func (e *Engine) adviserCheckout(ctx context.Context, s loop.State, box *sandbox.Box) (verdict.Commit, error) {
	from, err := e.agentCheckout(ctx, s, box)
	if _, fault := errors.AsType[verdict.Fault](err); fault && s.Lease.Work.Afterwards() {
		s.Def.Setup = nil
		from, err = e.agentCheckout(ctx, s, box)
	}
	return from.commit, err
}

func (e *Engine) proposed(ctx context.Context, s loop.State) ([]string, error) {
	snap, err := e.Store.Read(ctx)
	if err != nil {
		return nil, err
	}
	ledger, err := snap.Ledger()
	return ledger.Loop(s.DefinitionName()).Lessons, err
}

func (e *Engine) noted(s loop.State, answer Answer) loop.Noted {
	note := prompt.ReadNote(s, answer.Text, e.Workspace.SecretsOf(s.Def))
	if answer.TimedOut {
		note = loop.Noted{Failed: "The agent ran out of time."}
	} else if answer.Capped {
		note = loop.Noted{Failed: "The agent reached its cost cap."}
	}
	note.Work, note.Agent, note.Spend = s.Lease.Work, spec.Headline(s.Consultant(s.Lease.Work).String(), 60), answer.Spend
	return note
}
