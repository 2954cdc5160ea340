package tick

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/sandbox"
	"github.com/looptick/looptick/internal/view"
)

// Execute lets the agent make the run's next attempt on the best commit. The
// result's Spend is valid with an error too.
func (b *Bench) Execute(ctx context.Context, s loop.State) (loop.Executed, error) {
	done := loop.Executed{Attempt: s.Attempts + 1}
	box, err := b.Site.Box(agentBox)
	if err != nil {
		return done, err
	}
	before, err := b.agentCheckout(ctx, s, box)
	if err != nil {
		return done, err
	}
	job, err := b.job(ctx, s, box)
	if err != nil {
		return done, err
	}

	b.Observer.Stage(s, "the agent is working")
	report, err := agent.Execute(ctx, box, job)
	done.Spend = s.SpendOf(s.Def.Agent, report.Cost, report.Tokens)
	done.Summary, done.Blocked, done.TimedOut = report.Summary, report.Blocked, report.TimedOut
	if err != nil {
		return done, err
	}
	if report.Fault != nil {
		return done, faultError{*report.Fault}
	}
	// The work is paid for, so an interruption now does not throw it away.
	done.Commit, done.Changes, err = b.commit(context.WithoutCancel(ctx), s, before)
	return done, err
}

// agentCheckout makes the agent's checkout, and returns its tree with whatever
// setup added that git does not ignore.
func (b *Bench) agentCheckout(ctx context.Context, s loop.State, box *sandbox.Box) (string, error) {
	head := s.Head()
	failed, err := b.checkout(ctx, s, head.SHA, box)
	switch {
	case err != nil:
		return "", err
	case failed != nil:
		// It has worked on this commit before, so the cause is outside, and may pass.
		return "", faultError{loop.Fault{Message: fmt.Sprintf("%s failed (%s).\n%s", failed.Name, failed.Cause, view.Excerpt(failed.Output, 1500))}}
	case len(s.Def.Setup) == 0:
		return head.Tree, nil
	default:
		return b.Repo.Snapshot(ctx, b.Site.Work(), head.Tree)
	}
}

// commit turns what the agent changed since the tree before into one commit on
// the run's base, so that the commit that is verified is the one that is delivered.
func (b *Bench) commit(ctx context.Context, s loop.State, before string) (commit loop.Commit, changes loop.Changes, err error) {
	head := s.Head()
	tree, err := b.Repo.Snapshot(ctx, b.Site.Work(), before)
	if err != nil {
		return commit, changes, faultError{loop.Fault{Message: b.clean("What the agent left cannot be committed: " + err.Error())}}
	}
	if before != head.Tree {
		diff, err := b.Repo.Diff(ctx, before, tree)
		if err != nil {
			return commit, changes, err
		}
		if tree, err = b.Repo.Apply(ctx, head.Tree, diff); err != nil {
			return commit, changes, err
		}
	}
	if tree == head.Tree {
		return head, changes, nil
	}
	sha, err := b.Repo.Commit(ctx, tree, s.Base.SHA, view.CommitMessage(s, s.Attempts+1))
	if err != nil {
		return commit, changes, err
	}
	changes, err = b.changes(ctx, head.SHA, sha)
	return loop.Commit{SHA: sha, Tree: tree}, changes, err
}

// job prepares the agent's call, and the files that it has outside its checkout.
func (b *Bench) job(ctx context.Context, s loop.State, box *sandbox.Box) (agent.Job, error) {
	history, out := filepath.Join(box.Dir(), "history.md"), filepath.Join(box.Dir(), "out")
	artifacts := filepath.Join(out, "artifacts")
	err := errors.Join(
		sandbox.Remove(out), os.MkdirAll(artifacts, 0o755), box.Own(out),
		sandbox.Remove(history), os.WriteFile(history, []byte(view.History(s)), 0o444), box.Own(history),
	)
	if err != nil {
		return agent.Job{}, err
	}
	job := agent.Job{
		Agent: s.Def.Agent, Dir: b.Site.Work(), Result: filepath.Join(out, "result.json"),
		Secrets: b.secretsOf(s.Def), Getenv: os.Getenv,
	}
	cost, limit := s.Caps()
	job.Cost, job.Timeout = cost, limit.Std()
	job.Env = append(b.variables(slices.Concat(s.Def.Env, s.Def.Agent.Env)),
		"LOOPTICK_ATTEMPT="+strconv.Itoa(s.Attempts+1), "LOOPTICK_HISTORY="+history,
		"LOOPTICK_ARTIFACTS="+artifacts, "LOOPTICK_RESULT="+job.Result)
	if job.Prompt, err = agent.Prompt(s, b.context(s), history); err != nil {
		return job, err
	}
	if b.Install && s.Def.Agent.Named() {
		err = b.install(ctx, s, &job)
	}
	return job, err
}

// maxContext is how much of the context files' text a prompt holds. The agent is
// told to read the rest.
const maxContext = 64 << 10

func (b *Bench) context(s loop.State) []agent.Document {
	var documents []agent.Document
	room := maxContext
	for _, path := range s.Def.Context {
		d := agent.Document{Path: path}
		data, err := b.Repo.ReadFile(s.Head().SHA, path, int64(room)+1)
		if err == nil && len(data) <= room && bytes.IndexByte(data, 0) < 0 {
			d.Text, room = string(data), room-len(data)
		}
		if err == nil || errors.Is(err, git.ErrNotFile) {
			documents = append(documents, d)
		}
	}
	return documents
}

// install puts a named agent on the job's PATH, if it is not there already.
func (b *Bench) install(ctx context.Context, s loop.State, job *agent.Job) error {
	if agent.OnPath(job.Agent) {
		return nil
	}
	b.Observer.Stage(s, "installing "+job.Agent.Use)
	box, err := b.Site.Box(installBox)
	if err != nil {
		return err
	}
	dir := filepath.Join(b.Site.Tools(), job.Agent.Use)
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o755), box.Own(dir)); err != nil {
		return err
	}
	bin, fault, err := agent.Install(ctx, box, *job, dir)
	if fault != nil {
		return faultError{*fault}
	}
	job.Env = append(job.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return err
}
