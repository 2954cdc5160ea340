package tick

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/sandbox"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/view"
)

// Execute lets the agent make the run's next attempt on the best commit. The
// result's Spend is valid with an error too.
func (b *Bench) Execute(ctx context.Context, s loop.State) (loop.Executed, error) {
	disk := watchDisk(b.Site.Root())
	done, err := b.execute(ctx, s)
	if disk.stop(); disk.spoilt(s, done, err) {
		return done, b.diskFault("setup or the agent ran")
	}
	return done, err
}

func (b *Bench) execute(ctx context.Context, s loop.State) (loop.Executed, error) {
	done := s.Attempting()
	box, err := b.Site.Box(agentBox)
	if err != nil {
		return done, err
	}
	from, err := b.agentCheckout(ctx, s, box)
	if err != nil {
		return done, err
	}
	job, err := b.executorJob(ctx, s, from, box)
	if err != nil {
		return done, ofExecutor(err)
	}

	b.Observer.Stage(s, "the agent is working")
	report, err := agent.Execute(ctx, box, job)
	done.Spend = report.Spend(s, s.Executor())
	done.Summary, done.Blocked, done.TimedOut = report.Summary, report.Blocked, report.TimedOut
	if err != nil {
		return done, err
	}
	if report.Fault != nil {
		return done, ofExecutor(faultError{*report.Fault})
	}

	// The work is paid for, so an interruption now does not throw it away.
	ctx = context.WithoutCancel(ctx)
	if done.Commit, err = b.commit(ctx, s, from); err != nil {
		return done, err
	}
	if done.Pictures, err = b.pictures(ctx, s.Def, job.Artifacts); err != nil {
		return done, err
	}
	// Each of the two is mostly the start of a git process.
	var counting sync.WaitGroup
	var countErr error
	if done.Commit != s.Head() {
		counting.Go(func() { done.Changes, countErr = b.changes(ctx, from.commit.SHA, done.Commit.SHA) })
	}
	err = b.setAside(ctx, s, done.Commit, box)
	counting.Wait()
	return done, errors.Join(err, countErr)
}

// ofExecutor marks a fault as one that another agent may not have.
func ofExecutor(err error) error {
	if fault, ok := errors.AsType[faultError](err); ok {
		fault.Executor = true
		return fault
	}
	return err
}

// commit turns what the agent changed into one commit on the run's base, so that
// the commit that is verified is the one that is delivered.
func (b *Bench) commit(ctx context.Context, s loop.State, from start) (loop.Commit, error) {
	tree, err := b.Repo.Snapshot(ctx, b.Site.Work(), from.files)
	if err != nil {
		return loop.Commit{}, faultError{loop.Fault{Message: b.clean("What the agent left cannot be committed: " + err.Error())}}
	}
	if from.files != from.commit.Tree {
		diff, err := b.Repo.Diff(ctx, from.files, tree)
		if err != nil {
			return loop.Commit{}, err
		}
		if tree, err = b.Repo.Apply(ctx, from.commit.Tree, diff); err != nil {
			return loop.Commit{}, err
		}
	}
	if tree == from.commit.Tree || tree == s.Head().Tree {
		return s.Head(), nil
	}
	sha, err := b.Repo.Commit(ctx, tree, s.Base.SHA, view.CommitMessage(s, s.Attempts+1))
	return loop.Commit{SHA: sha, Tree: tree}, err
}

func (b *Bench) executorJob(ctx context.Context, s loop.State, from start, box *sandbox.Box) (agent.Job, error) {
	job, brief, err := b.briefedJob(ctx, s, s.Executor(), from.commit.SHA, box)
	if err != nil {
		return job, err
	}
	job.Env = append(job.Env, stageVariable+string(spec.Execute))
	// Like the tests, the role is the starting commit's.
	if file := job.Agent.Role.File(); file != "" {
		text, err := b.Repo.ReadFile(s.Base.SHA, file, maxContext+1)
		if err == nil && len(text) > maxContext {
			err = fmt.Errorf("%s is over the limit of %d KB; shorten it, and `retry`", file, maxContext>>10)
		}
		if err != nil {
			return job, faultError{loop.Fault{Permanent: true, Message: b.clean("The role cannot be read: " + err.Error())}}
		}
		brief.Role = string(text)
	}
	job.Prompt, err = brief.Prompt()
	return job, err
}
