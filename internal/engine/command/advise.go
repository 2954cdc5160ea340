package command

import (
	"context"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
)

// Council asks several agents for advice on an escalated run.
func (svc Service) Council(ctx context.Context, at loop.Address, by Sender) (loop.State, error) {
	return svc.update(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		switch {
		case c.Phase() != loop.Escalated:
			return nil, refuse("%s is %s, and the council sits only for an escalated run", c.Name(), c.Phase())
		case c.CouncilRunning():
			return nil, refuse("the council for %s is sitting already", c.Name())
		case c.Unspent() == 0:
			return nil, refuse("%s has no money left for a council; `set cost` raises the limit", c.Name())
		case c.Lease != nil:
			return nil, refuse("a tick of %s is still ending; try again in a moment", c.Name())
		}
		return c.Convene(by.Name), requireDefinition(c.State)
	})
}

// Replan asks the agent to revise a run's plan according to a person's feedback.
func (svc Service) Replan(ctx context.Context, at loop.Address, by Sender, feedback string) (loop.State, error) {
	if err := checkLength(feedback); err != nil {
		return loop.State{}, err
	}
	return svc.update(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		switch {
		case c.Def.Supervises():
			return nil, refuse("%s is supervised, so its plans are its supervisor's; `reject REASON` answers one at its gate, and `continue GUIDANCE` an escalation", c.Name())
		case c.Revising():
			return nil, refuse("a revision of the plan of %s has been asked for already; `plan` shows it once it is made", c.Name())
		case !c.HasBudget():
			return nil, refuse("%s has no money, tokens or time left to revise its plan with; `set` raises a limit", c.Name())
		case c.Lease != nil && c.Lease.Work.Consults() && !c.Lease.Work.Optional():
			return nil, refuse("%s is at its %s stage, which would not see your feedback; `pause` it, and try again when that is over", c.Name(), c.Lease.Work)
		}
		return loop.Replanned{By: by.Name, Feedback: svc.sanitize(feedback)}, requireDefinition(c.State)
	})
}
