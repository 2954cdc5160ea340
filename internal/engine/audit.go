package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/view"
)

// A rehearsal verifies commits by a run's rules, in memory. It makes only the
// local checks, so it spends nothing, pushes nothing and asks nobody.
type rehearsal struct {
	*Bench
	state loop.State
	// misconfigured names the checks that would stop a run at its baseline.
	misconfigured []string
}

func (b *Bench) rehearse(ctx context.Context, id string, started loop.Started) (rehearsal, error) {
	def := &started.Definition
	def.Verify = slices.DeleteFunc(slices.Clone(def.Verify), func(c spec.Check) bool { return !c.Local() })
	for i := range def.Verify {
		def.Verify[i].Every = 0
	}
	d := loop.NewDraft(loop.Empty(id), time.Now(), "")
	d.Add(started)
	d.Add(d.Claim(loop.Verify, loop.Holder{}, d.Now))
	b.forgetSetup()
	verdict, err := b.Verify(ctx, d.State)
	// A misconfigured check has failed, and says why itself.
	checks, misconfigured := errors.AsType[checksError](err)
	if err != nil && !misconfigured {
		return rehearsal{}, err
	}
	d.Add(d.Assess(verdict, d.Now))
	return rehearsal{b, d.State, checks.names}, d.Err()
}

// try returns the verdict on a commit as a first attempt.
func (r rehearsal) try(ctx context.Context, commit verdict.Commit, acceptedBy string) (verdict.Verdict, error) {
	s := r.state
	s.Attempts, s.Trials = 1, []loop.Trial{{Executed: loop.Executed{Attempt: 1, Commit: commit}, AcceptedBy: acceptedBy}}
	return r.Verify(ctx, s)
}

// Preflight tries a loop out on its starting commit, without its agent.
func (b *Bench) Preflight(ctx context.Context, id string, started loop.Started, repeats int) (view.Preflight, error) {
	defer b.forgetSetup()
	p := view.Preflight{ID: id, Def: started.Definition, Base: started.Base.SHA}
	var r rehearsal
	for range repeats {
		var err error
		if r, err = b.rehearse(ctx, id, started); err != nil {
			return p, err
		}
		p.Misconfigured = r.misconfigured
		if p.Baselines = append(p.Baselines, *r.state.Baseline); r.state.Baseline.Setup != nil {
			break
		}
	}
	if err := b.probeAgents(ctx, r.state, &p); err != nil || !r.state.Baseline.GuardAndSetupOK() {
		return p, err
	}
	g, err := b.guardOf(ctx, r.state)
	if err != nil {
		return p, err
	}
	for _, cheat := range g.Sabotage() {
		commit, err := g.Cheat(ctx, cheat)
		if err != nil {
			return p, err
		}
		verdict, err := r.try(ctx, commit, "")
		if err != nil {
			return p, err
		}
		p.Cheats = append(p.Cheats, view.Cheat{Description: cheat.Description, Verdict: verdict})
	}
	return p, nil
}

func (b *Bench) probeAgents(ctx context.Context, s loop.State, p *view.Preflight) error {
	box, err := b.Site.Box(agentBox)
	if err != nil {
		return err
	}
	if failed, err := b.checkout(ctx, s, s.Base.SHA, box); err != nil {
		return err
	} else if failed != nil {
		if err := b.fresh(ctx, viewOf(s, s.Base.SHA), box); err != nil {
			return err
		}
	}
	for _, a := range p.Def.Agents() {
		if slices.ContainsFunc(p.Agents, func(seen view.AgentProbe) bool { return seen.Name == a.String() }) {
			continue
		}
		job, err := b.job(ctx, s, a, box, 0, nil)
		if err != nil {
			return err
		}
		problem, err := agent.Probe(ctx, box, job)
		if err != nil {
			return err
		}
		p.Agents = append(p.Agents, view.AgentProbe{Name: a.String(), Named: a.Named(), Problem: problem})
	}
	return nil
}

// Recheck verifies a run's best commit again, from what its log says and nothing
// else. The commits must be at hand.
func (b *Bench) Recheck(ctx context.Context, s loop.State) (view.Recheck, error) {
	defer b.forgetSetup()
	c := view.Recheck{State: s}
	r, err := b.rehearse(ctx, s.ID, loop.Started{Run: s.Run, Definition: s.Def, Base: s.Base, Origin: s.Origin})
	if err != nil {
		return c, err
	}
	c.Baseline, c.Now = *r.state.Baseline, *r.state.Baseline
	if best := s.Best(); best != nil && best.Commit.Tree != s.Base.Tree && c.Baseline.GuardAndSetupOK() {
		c.Now, err = r.try(ctx, best.Commit, best.AcceptedBy)
	}
	return c, err
}
