package mirror

import (
	"context"
	"errors"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
)

// finishChild dispatches a child's next tick, and then finishes the parent, which the child may have
// woken.
func (m *Mirror) finishChild(ctx context.Context, at loop.Address) (store.Run, error) {
	child, err := m.Store.Load(ctx, at)
	if child.Seq == 0 || err != nil {
		return child, err
	}
	ledger, err := child.Ledger()
	m.App = ledger.App.Bot
	if err == nil && !m.leftToApp(child.State) && m.due(ctx, child.State) {
		_, err = m.dispatch(ctx, child.State)
	}
	parent, parentErr := m.Finish(ctx, child.Root())
	return parent, errors.Join(err, parentErr)
}

// dispatchChildren dispatches the first tick of each child that the parent has started. gaveUp says
// that a child was stopped instead.
func (m *Mirror) dispatchChildren(ctx context.Context, parent store.Run) (gaveUp bool, err error) {
	children, err := parent.ChildRuns(parent.Working())
	for _, child := range children {
		// A campaign would otherwise lose a worker with each job that dies, until the next sweep.
		if (child.Undispatched() || child.IsItem() && child.Lease != nil) && !m.leftToApp(child.State) && m.due(ctx, child.State) {
			stopped, dispatchErr := m.dispatch(ctx, child.State)
			gaveUp, err = gaveUp || stopped, errors.Join(err, dispatchErr)
		}
	}
	return gaveUp, err
}
