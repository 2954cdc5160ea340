package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/verify"
	"github.com/looptick/looptick/internal/view"
	"github.com/looptick/looptick/internal/workspace"
)

// localChecks returns a project with only its local checks, so that verifying it
// spends nothing, pushes nothing and asks nobody. It asks for no evidence.
func (e *Engine) localChecks(id string, started loop.Started) verify.Request {
	def := started.Definition.OnlyLocal()
	for i := range def.Verify {
		def.Verify[i].Every = 0
	}
	stage := func(text string) {
		e.Observer.Stage(loop.State{Header: loop.Header{ID: id, Run: started.Run, Def: def}}, text)
	}
	project := workspace.Project{Def: def, Base: started.Base.SHA, Branch: started.Origin.Target, Stage: stage}
	return verify.Request{Project: project, Commit: project.Base, Upstream: started.Origin.Upstream, NoEvidence: true}
}

// baseline verifies a request's starting commit, with setup run anew. It returns the request for later commits, and
// what is wrong with each misconfigured check.
func (e *Engine) baseline(ctx context.Context, r verify.Request) (_ verify.Request, misconfigured map[string]string, err error) {
	e.Workspace.Forget()
	r.Baseline, r.Best = nil, verdict.Verdict{}
	r.Best, err = e.Verifier.Verify(ctx, r)
	r.Baseline = new(r.Best)
	if bad, ok := errors.AsType[verify.MisconfiguredError](err); ok {
		return r, bad.Checks, nil
	}
	return r, nil, err
}

// Preflight tries a loop out on its starting commit, without its agent.
func (e *Engine) Preflight(ctx context.Context, id string, started loop.Started, repeats int) (p view.Preflight, err error) {
	defer e.Workspace.Forget()
	p = view.Preflight{ID: id, Def: started.Definition, Base: started.Base.SHA}
	started.Definition.NoCache = true // Preflight is to show that setup works.
	r := e.localChecks(id, started)
	if r.Def.IsCampaign() {
		if r, err = e.forFirstItem(ctx, r); err != nil {
			return p, err
		}
	}
	for range repeats {
		if r, p.Misconfigured, err = e.baseline(ctx, r); err != nil {
			return p, err
		}
		if p.Baselines = append(p.Baselines, *r.Baseline); r.Baseline.Setup != nil {
			break
		}
	}
	if p.Agents, err = e.probeAgents(ctx, r.Project, p.Def.Agents()); err != nil || !r.Baseline.GuardAndSetupOK() {
		return p, err
	}
	g, err := e.Verifier.Guard(ctx, r.Project)
	if err != nil {
		return p, err
	}
	for _, cheat := range g.Cheats() {
		commit, err := g.Cheat(ctx, cheat)
		if err != nil {
			return p, err
		}
		r.Commit, r.Unchanged = commit.SHA, commit.Tree == started.Base.Tree
		judged, err := e.Verifier.Verify(ctx, r)
		if err != nil {
			return p, err
		}
		p.Cheats = append(p.Cheats, view.Cheat{Description: cheat.Description, Verdict: judged})
	}
	return p, nil
}

func (e *Engine) probeAgents(ctx context.Context, p workspace.Project, agents []spec.Agent) (probes []view.AgentProbe, err error) {
	box, err := e.Site.Box(workspace.AgentBox)
	if err != nil {
		return nil, err
	}
	failed, err := e.Workspace.Checkout(ctx, p, p.Base, box)
	if failed != nil && err == nil {
		err = e.Workspace.Fresh(ctx, p.View(p.Base), box)
	}
	if err != nil {
		return nil, err
	}
	for _, a := range agents {
		if slices.ContainsFunc(probes, func(seen view.AgentProbe) bool { return seen.Name == a.String() }) {
			continue
		}
		job, err := agent.NewJob(ctx, e.Workspace, p, a, box, 0, nil)
		if err != nil {
			return nil, err
		}
		problem, err := agent.Probe(ctx, box, job)
		if err != nil {
			return nil, err
		}
		probes = append(probes, view.AgentProbe{Name: a.String(), Named: a.Named(), Problem: problem})
	}
	return probes, nil
}

// Recheck verifies a run's best commit again, using only its log. The commits must have been fetched. Someone else
// may have written the log, so its commands get only the variables and files that own, the reader's definition, names.
func (e *Engine) Recheck(ctx context.Context, s loop.State, own spec.Definition) (view.Recheck, error) {
	defer e.Workspace.Forget()
	var withheld []string
	s.Def.Readable, s.Def.NoCache = own.Readable, true
	if s.Def.Env, withheld = own.Passes(s.Def.Env); len(withheld) > 0 {
		e.Observer.Note(fmt.Sprintf("note: the log's commands do not get %s; to pass a variable on, list it under `env` in %s/%s.yml",
			strings.Join(withheld, ", "), spec.Dir, s.DefinitionName()))
	}
	r, _, err := e.baseline(ctx, e.localChecks(s.ID, loop.Started{Run: s.Run, Definition: s.Def, Base: s.Base, Origin: s.Origin}))
	c := view.Recheck{State: s, Baseline: r.Best, Now: r.Best}
	if best := s.Best(); err == nil && best != nil && best.Commit.Tree != s.Base.Tree && c.Baseline.GuardAndSetupOK() {
		r.Commit, r.TestsAccepted = best.Commit.SHA, best.AcceptedBy != ""
		c.Now, err = e.Verifier.Verify(ctx, r)
	}
	return c, err
}
