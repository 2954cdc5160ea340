package engine

import (
	"context"
	"slices"
	"strconv"

	"github.com/looptick/looptick/internal/agent/prompt"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/verify"
	"github.com/looptick/looptick/internal/workspace"
)

// A Worker does the work that a lease is for. The Spend in each result is valid with an error too.
type Worker interface {
	// Consult asks an agent that may only read.
	Consult(context.Context, loop.State) (Answer, error)
	// Execute makes the next attempt. With a refusedError all of the result is valid.
	// After an interruption its Commit, if it has one, holds the edits so far.
	Execute(context.Context, loop.State) (loop.Executed, error)
	// Verify judges the starting commit or, once that has a verdict, the open trial.
	Verify(context.Context, loop.State) (verdict.Verdict, error)
}

// local is the Worker that runs agents and checks on this machine.
type local struct{ *Engine }

func (w local) Consult(ctx context.Context, s loop.State) (Answer, error) { return w.consult(ctx, s) }

func (w local) Execute(ctx context.Context, s loop.State) (loop.Executed, error) {
	disk := w.Workspace.WatchDisk()
	done, err := w.execute(ctx, s)
	// The work is kept if the agent freed space and went on.
	if disk.Stop(); disk.Full() || (err != nil || done.Commit == s.Head()) && disk.Filled(err, done.Summary) {
		return done, w.Workspace.DiskFault("setup or the agent ran")
	}
	return done, err
}

func (w local) Verify(ctx context.Context, s loop.State) (verdict.Verdict, error) {
	if s.IsCampaign() {
		return w.verifyCampaign(ctx, s)
	}
	r := w.request(s)
	r.KeepLogs = true
	return w.Verifier.Verify(ctx, r)
}

// project returns the definition and base for a run's checkouts.
func (e *Engine) project(s loop.State) workspace.Project {
	p := workspace.Project{Def: s.Def, Base: s.Base.SHA, Branch: s.Origin.Target, Hosts: s.LearnedHosts(), Stage: func(text string) { e.Observer.Stage(s, text) }}
	// A file with conflict markers cannot judge the work, so the verifier compares it with the merge's two sides.
	p.Def.Allow = append(slices.Clip(p.Def.Allow), spec.Exactly(s.Conflicts)...)
	if s.IsItem() {
		p.Item = s.Origin.Parent.Item
	} else if s.IsChild() {
		p.AgentEnv = []string{"LOOPTICK_CHILD=" + strconv.Itoa(s.Address().Child())}
	}
	return p
}

// request asks for the verdict that a run awaits.
func (e *Engine) request(s loop.State) verify.Request {
	r := verify.Request{
		Project: e.project(s), Commit: s.Subject(), Baseline: s.Baseline, Best: s.BestVerdict(), Upstream: s.Origin.Upstream,
		Attempts: s.Attempts, Unchanged: s.Unchanged(), CIBranch: store.CIBranch(s), Issue: prompt.IssueOf(s.Origin), Task: prompt.TaskOf(s),
		BestCommit: s.Head().SHA,
		JudgeCost:  s.JudgeCap(),
		NoEvidence: s.Supervised(), // Its parent probes the work that it adopts.
	}
	if open := s.Open(); open != nil {
		r.Attempt, r.TestsAccepted, r.Pictures = open.Attempt, open.AcceptedBy != "", open.Pictures
	}
	if s.Common != "" {
		r.Merge = &verify.Merge{Common: s.Common, Ours: s.MergedInto, Theirs: s.MergedFrom, Conflicts: s.Conflicts}
	}
	if s.Partial != nil {
		r.Partial = new(s.Partial.Verdict)
		r.Partial.Unjudged = false
	}
	return r
}

func (e *Engine) changes(ctx context.Context, from, to string) (verdict.Changes, error) {
	stats, err := e.Store.Repo.Stats(ctx, from, to)
	return e.Workspace.Summarize(stats), err
}
