package tick

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/sandbox"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/view"
)

// A start is what the agent begins an attempt from.
type start struct {
	commit loop.Commit // the work so far
	files  string      // the tree of its checkout: without what is hidden, and with what setup added
}

// Execute lets the agent make the run's next attempt on the best commit. The
// result's Spend is valid with an error too.
func (b *Bench) Execute(ctx context.Context, s loop.State) (loop.Executed, error) {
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
	done.Spend = s.SpendOf(s.Executor(), report.Cost, report.Tokens)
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

// startingPoint returns the commit that the next attempt builds on. Changes to
// the tests that the checks leaned on are not built upon, or a later honest fix
// would carry them into the result.
func (b *Bench) startingPoint(ctx context.Context, s loop.State) (loop.Commit, error) {
	g, err := b.guardOf(ctx, s)
	if err != nil || !s.Standing().Contested() {
		return s.Head(), err
	}
	found, err := g.Inspect(ctx, s.Head().SHA)
	if err != nil {
		return s.Head(), err
	}
	return g.Restore(ctx, found, found.Resets)
}

// agentCheckout makes the agent's checkout.
func (b *Bench) agentCheckout(ctx context.Context, s loop.State, box *sandbox.Box) (from start, err error) {
	g, err := b.guardOf(ctx, s)
	if err != nil {
		return from, err
	}
	if from.commit, err = b.startingPoint(ctx, s); err != nil {
		return from, err
	}
	base, visible, err := g.Visible(ctx, from.commit)
	if from.files = visible.Tree; err != nil {
		return from, err
	}
	b.conceal(g.Hidden())
	if len(s.Def.Setup) == 0 {
		return from, b.renewed(ctx, base, visible.SHA, box)
	}
	if failed, err := b.prepare(ctx, s, from.commit.SHA); err != nil {
		return from, err
	} else if failed != nil {
		// It has worked on this commit before, so the cause is outside, and may pass.
		return from, setupFault(failed, "")
	}
	if b.prepared.revealing {
		err = b.setUpAgain(ctx, s, base, visible.SHA, box)
	} else {
		err = b.copyPrepared(ctx, base, visible.SHA, box)
	}
	if err != nil {
		return from, err
	}
	from.files, err = b.Repo.Snapshot(ctx, b.Site.Work(), visible.Tree)
	return from, err
}

// setUpAgain runs setup for the agent alone, since a build or a cache can hold
// what it read of the hidden files.
func (b *Bench) setUpAgain(ctx context.Context, s loop.State, base, visible string, box *sandbox.Box) error {
	b.Observer.Stage(s, "running setup without the hidden files")
	if err := b.fresh(ctx, base, visible, box); err != nil {
		return err
	}
	failed, err := b.checks(s, box).Setup(ctx, s.Def.Setup)
	if failed != nil {
		return setupFault(failed, " in the agent's checkout; it must work without the files under `hide`")
	}
	return err
}

func setupFault(failed *loop.Result, where string) error {
	return faultError{loop.Fault{Message: fmt.Sprintf("%s failed (%s)%s.\n%s", failed.Name, failed.Cause, where, view.Excerpt(failed.Output, 1500))}}
}

// conceal keeps hidden files in the person's own working tree out of reach too.
func (b *Bench) conceal(hidden []string) {
	if b.Worktree == "" {
		return
	}
	for i, file := range hidden {
		hidden[i] = filepath.Join(b.Worktree, file)
	}
	b.Site.Hide(hidden)
}

// commit turns what the agent changed into one commit on the run's base, so that
// the commit that is verified is the one that is delivered.
func (b *Bench) commit(ctx context.Context, s loop.State, from start) (loop.Commit, error) {
	tree, err := b.snapshot(ctx, from.files)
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
		text, err := b.Repo.ReadFile(s.Base.SHA, file, maxContext)
		if err != nil {
			return job, faultError{loop.Fault{Permanent: true, Message: b.clean("The role cannot be read: " + err.Error())}}
		}
		brief.Role = string(text)
	}
	job.Prompt, err = brief.Prompt()
	return job, err
}

// stageVariable tells an agent that is a command what it is called for.
const stageVariable = "LOOPTICK_STAGE="

// briefedJob prepares a call that is told of the run, but for its prompt.
func (b *Bench) briefedJob(ctx context.Context, s loop.State, a spec.Agent, commit string, box *sandbox.Box) (agent.Job, agent.Brief, error) {
	brief := agent.Brief{State: s.ForAgent(), Context: b.context(s, commit), History: filepath.Join(box.Dir(), "history.md")}
	job, err := b.job(ctx, s, a, box, s.Current(), nil)
	if err == nil {
		err = errors.Join(sandbox.Remove(brief.History), os.WriteFile(brief.History, []byte(view.History(brief.State)), 0o444), box.Own(brief.History))
	}
	cost, limit := s.Caps()
	job.Cost, job.Timeout, job.Env = cost, limit.Std(), append(job.Env, "LOOPTICK_HISTORY="+brief.History)
	return job, brief, err
}

// maxContext is how much of the context files' text a prompt holds. The agent is
// told to read the rest.
const maxContext = 64 << 10

func (b *Bench) context(s loop.State, commit string) []agent.Document {
	var documents []agent.Document
	room := maxContext
	for _, path := range s.Def.Context {
		d := agent.Document{Path: path}
		data, err := b.Repo.ReadFile(commit, path, int64(room)+1)
		if err == nil && len(data) <= room && bytes.IndexByte(data, 0) < 0 {
			d.Text, room = string(data), room-len(data)
		}
		if err == nil || errors.Is(err, git.ErrNotFile) {
			documents = append(documents, d)
		}
	}
	return documents
}
