package engine

import (
	"context"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/view"
)

// Check guards, verifies and probes someone else's change from base to commit, with the local checks alone. Both
// commits must have been fetched. branch names the base branch.
func (e *Engine) Check(ctx context.Context, def spec.Definition, base, commit verdict.Commit, branch string) (view.Check, error) {
	defer e.Workspace.Forget()
	def = def.Resolved()
	c := view.Check{Def: def, Base: base.SHA, Commit: commit.SHA}
	r := e.localChecks("check", loop.Started{Definition: def, Base: base, Origin: loop.Origin{Target: branch, Upstream: base.SHA}})
	r.NoEvidence, r.Foreign = false, true
	r, _, err := e.baseline(ctx, r)
	if c.Baseline = r.Best; err != nil {
		return c, err
	}
	// The change may be what mends setup. No check has run without it then.
	if r.Baseline.Setup != nil {
		r.Best = verdict.AllSkipped(r.Def)
		r.Baseline = &r.Best
	}
	r.Commit = commit.SHA
	c.Verdict, err = e.Verifier.Verify(ctx, r)
	// Tests that were rewritten as they ran end the verification before any evidence is gathered.
	for _, b := range c.Verdict.Breaches {
		c.Verdict = c.Verdict.Doubted(b.AsDoubt())
	}
	return c, err
}
