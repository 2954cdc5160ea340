package tick

import (
	"context"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/store"
)

// LookAtBase runs an escalated run's checks on the new head of its branch, if one
// awaits that, and cancels the run if they pass.
func (e *Engine) LookAtBase(ctx context.Context, s loop.State) (loop.State, error) {
	head, moved := s.NewBase()
	if !moved {
		return s, nil
	}
	defer e.Bench.forgetSetup()
	fresh := loop.State{ID: s.ID, Run: s.Run, Seq: 1, Def: s.Def, Origin: s.Origin, Base: head, Began: s.Began}
	var verdict loop.Verdict
	err := e.Store.Restore(ctx, fresh)
	if err == nil {
		verdict, err = e.Bench.Verify(ctx, fresh)
	}
	if ctx.Err() != nil {
		return s, err
	}
	if err != nil {
		// The run is with a person already, so a fault only means "not green".
		e.Bench.Observer.Note(e.Bench.clean(err.Error()))
		verdict = loop.Unmade(s.Def)
	}
	return e.Store.Update(ctx, s.Address(), func(c *store.Change) error {
		if still, _ := c.NewBase(); still == head {
			c.Add(c.Looked(head, verdict))
		}
		return nil
	})
}
