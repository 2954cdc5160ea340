package tick

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/guard"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/sandbox"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/view"
)

// Execute lets the agent make the run's next attempt on the best commit. The
// result's Spend is valid with an error too, and all of it with a refusedError.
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
	index, err := b.Repo.Index(ctx, b.Site.Work(), from.view)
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
	var breaches []loop.Breach
	if done.Commit, breaches, err = b.commit(ctx, s, from, index); err != nil {
		return done, err
	}
	if done.Pictures, err = b.pictures(ctx, s.Def, job.Artifacts); err != nil || done.Commit == s.Head() {
		return done, err
	}
	if done.Changes, err = b.changes(ctx, from.commit.SHA, done.Commit.SHA); err != nil {
		return done, err
	}
	if len(breaches) == 0 {
		breaches, err = b.breaches(ctx, s, done.Commit)
	}
	if len(breaches) == 0 && err == nil {
		breaches, err = b.guard.Outside(ctx, done.Commit.SHA, box.Owns)
	}
	if len(breaches) > 0 {
		return done, refusedError(breaches)
	}
	return done, err
}

// A refusedError is the rules that an attempt broke. Its commit may hold a secret, so it is never stored.
type refusedError []loop.Breach

func (refusedError) Error() string { return "the attempt broke a rule" }

// ofExecutor marks a fault as one that another agent may not have.
func ofExecutor(err error) error {
	if fault, ok := errors.AsType[faultError](err); ok {
		fault.Executor = true
		return fault
	}
	return err
}

// commitTime ends git's wait on something that the agent left, such as a pipe named .gitignore.
const commitTime = 5 * time.Minute

// commit turns what the agent changed into one commit on the run's base, so that
// the commit that is verified is the one that is delivered.
func (b *Bench) commit(ctx context.Context, s loop.State, from start, index *git.Index) (_ loop.Commit, breaches []loop.Breach, err error) {
	ctx, cancel := context.WithTimeout(ctx, commitTime)
	defer cancel()
	changes, leftOut, err := index.Changes(ctx, guard.MaxChange)
	if large, ok := errors.AsType[*git.TooLargeError](err); ok {
		// The commit of this attempt only names the file, so that none of it is stored.
		var blob string
		blob, err = b.Repo.WriteBlob(ctx, []byte(large.Error()+"\n"))
		changes = []git.Change{{Path: large.Largest, New: git.Entry{Mode: git.ModeFile, SHA: blob}}}
		breaches = []loop.Breach{b.guard.TooLarge(large.Largest)}
	}
	if err != nil {
		return loop.Commit{}, nil, faultError{loop.Fault{Message: b.clean("What the agent left cannot be committed: " + err.Error())}}
	}
	for _, left := range leftOut[:min(len(leftOut), maxPaths)] {
		b.Observer.Note(b.clean("note: left out of the commit: " + left.Path + " " + left.Why))
	}
	tree, err := b.Repo.Apply(ctx, from.commit.Tree, changes)
	if tree == from.commit.Tree || tree == s.Head().Tree || err != nil {
		return s.Head(), nil, err
	}
	sha, err := b.Repo.Commit(ctx, tree, s.Base.SHA, view.CommitMessage(s, s.Attempts+1))
	return loop.Commit{SHA: sha, Tree: tree}, breaches, err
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
