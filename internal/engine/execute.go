package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/workspace"
)

// execute lets the agent make the run's next attempt on the best commit.
func (e *Engine) execute(ctx context.Context, s loop.State) (loop.Executed, error) {
	done := s.Attempting()
	box, err := e.Site.Box(workspace.AgentBox)
	if err != nil {
		return done, err
	}
	from, err := e.agentCheckout(ctx, s, box)
	if err != nil {
		return done, err
	}
	index, err := e.Repo.Index(ctx, e.Site.Work(), from.view)
	if err != nil {
		return done, err
	}
	job, err := e.executorJob(ctx, s, from, box)
	if err != nil {
		return done, ofExecutor(err)
	}

	e.Observer.Stage(s, "the agent is working")
	report, err := agent.Execute(ctx, box, job)
	if e.Transcript != nil {
		e.Transcript(s, done.Attempt, report.Transcript)
	}
	done.Spend = report.Spend(s.Executor(), s.UnknownCost())
	done.Summary, done.Blocked, done.TimedOut, done.Capped = report.Summary, report.Blocked, report.TimedOut, report.Capped
	done.BlockedHosts, done.Description = report.BlockedHosts, report.Description
	for _, a := range report.Threads {
		done.Answers = append(done.Answers, loop.ThreadAnswer(a))
	}
	if err != nil && ctx.Err() != nil && !errors.Is(context.Cause(ctx), errRevoked) {
		// The edits are kept only if they can be committed.
		if e.collect(context.WithoutCancel(ctx), s, from, index, box, &done) != nil {
			done.Commit = verdict.Commit{}
			e.Observer.Note("note: the agent's unfinished edits break a rule, or cannot be committed, so they are dropped")
		}
	}
	if err != nil {
		return done, err
	}
	if report.Fault != nil {
		return done, ofExecutor(*report.Fault)
	}

	// The work is paid for, so an interruption now does not throw it away.
	ctx = context.WithoutCancel(ctx)
	if done.Pictures, err = e.Workspace.Pictures(ctx, s.Def, job.Artifacts); err != nil {
		return done, err
	}
	err = e.collect(ctx, s, from, index, box, &done)
	return done, err
}

// ofExecutor marks a fault as this agent's own, so that the next agent may be tried.
func ofExecutor(err error) error {
	if fault, ok := errors.AsType[verdict.Fault](err); ok {
		fault.Executor = true
		return fault
	}
	return err
}

func (e *Engine) executorJob(ctx context.Context, s loop.State, from start, box *sandbox.Box) (agent.Job, error) {
	job, brief, err := e.briefedJob(ctx, s, s.Executor(), from.commit.SHA, box)
	if err != nil {
		return job, err
	}
	job.Env = append(job.Env, stageVariable+string(spec.Execute))
	// Like the tests, the role is read from the starting commit.
	if file := job.Agent.Role.File(); file != "" {
		text, err := e.Repo.ReadFile(s.Base.SHA, file, maxContext+1)
		if err == nil && len(text) > maxContext {
			err = fmt.Errorf("%s is over the limit of %d KB; shorten it, and `retry`", file, maxContext>>10)
		}
		if err != nil {
			return job, verdict.Fault{Permanent: true, Message: e.Workspace.Clean("The role cannot be read: " + err.Error())}
		}
		brief.Role = string(text)
	}
	brief.Convention = e.convention(ctx, s)
	job.Prompt, err = brief.Prompt()
	return job, err
}
