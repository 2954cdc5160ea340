package engine

import (
	"context"
	"os"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/verify/check"
)

// Observe is the tick of a run with no agent. The checks need no protection then, so they run as the person, in the
// person's working tree.
func (e *Engine) Observe(ctx context.Context, s loop.State, worktree string) error {
	verdict := verdict.AllSkipped(s.Def)
	tree := check.AsPerson(worktree, os.Environ(), e.Workspace.Secrets)
	for _, c := range s.Def.Verify {
		e.Observer.Stage(s, "checking: "+c.Name)
		c.Timeout = min(c.Timeout, s.Def.Limits.AttemptTime)
		answer, err := tree.Run(ctx, c, check.Past{Best: s.BestVerdict().Result(c.Name)})
		if err != nil {
			return err
		}
		verdict = verdict.With(answer.Result)
	}
	_, _, err := e.advance(ctx, s.Address(), claimable{}, func(c *store.Change) (bool, error) {
		// If two ticks run at once, only the first is recorded.
		if c.Position == s.Position {
			c.Add(c.Evaluate(verdict))
		}
		return true, nil
	})
	return err
}
