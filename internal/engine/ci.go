package engine

import (
	"context"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/verify"
	"github.com/looptick/looptick/internal/verify/check"
)

// readCI adds CI's answer to a run that waits for it, if CI has finished.
func (e *Engine) readCI(ctx context.Context, c *store.Change) error {
	pending, waits := c.Pending()
	if !waits || c.Lease != nil {
		return nil
	}
	if e.Verifier.Forge == nil {
		return verify.ErrNoForge
	}
	i := slices.IndexFunc(c.Def.Verify, func(check spec.Check) bool { return check.Name == pending.Name })
	r, err := check.LookAtCI(ctx, e.Verifier.Forge, c.Def.Verify[i], store.CIBranch(c.State), pending)
	if err == nil && r.Status != verdict.Pending {
		r.Output = e.Secrets.Redact(r.Output)
		c.Add(loop.Reported{Result: r})
	}
	// Once the answer is overdue, the run must escalate even if the answer cannot be read.
	if c.Now.After(c.Partial.Deadline) {
		return nil
	}
	return err
}
