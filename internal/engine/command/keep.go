package command

import (
	"context"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
)

// Keep makes the live run on a pull request keep it.
func (svc Service) Keep(ctx context.Context, at loop.Address, by Sender) (loop.State, error) {
	return svc.update(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		switch {
		case c.Origin.Keep:
			return nil, refuse("%s keeps this pull request already; `cancel` ends that", c.Name())
		case c.Origin.Branch == "" || c.Def.Supervises():
			return nil, refuse("%s cannot go on to keep this pull request; say it again when that run has ended", c.Name())
		}
		return loop.Kept{By: by.Name}, requireDefinition(c.State)
	})
}

// GiveGoal makes a person's goal the next task of a run that keeps a pull request.
func (svc Service) GiveGoal(ctx context.Context, at loop.Address, by Sender, goal string, on loop.Tasked) (loop.State, error) {
	if err := checkLength(goal); err != nil {
		return loop.State{}, err
	}
	on.Task = loop.Task{Kind: loop.TypedTask, By: by.Name, Goal: svc.sanitize(goal)}
	return svc.update(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		if !c.Idle() {
			return nil, refuse("%s has another task on this pull request; when that has ended, or you have answered what its comment asks, say this again", c.Name())
		}
		return on, nil
	})
}

// Notice adds the events that were worked out from the run as it was in s, and reports whether it still was.
func (svc Service) Notice(ctx context.Context, s loop.State, events []loop.Payload) (after loop.State, current bool, err error) {
	after, err = svc.Store.Update(ctx, s.Address(), func(c *store.Change) error {
		if current = c.Position == s.Position; current {
			c.Add(events...)
		}
		return nil
	})
	return after, current, err
}
