package command

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
)

var leadingCount = regexp.MustCompile(`^([-+]?\d+(?:\.\d+)?)[,:.]?(?:\s+|$)`)

// Continue gives an escalated run more attempts. text is "[N] [guidance]".
func (svc Service) Continue(ctx context.Context, at loop.Address, by Sender, text string) (loop.State, error) {
	if err := checkLength(text); err != nil {
		return loop.State{}, err
	}
	attempts, text := 0, strings.TrimSpace(text)
	if m := leadingCount.FindStringSubmatch(text); m != nil {
		n, err := strconv.Atoi(m[1])
		if err != nil || n < 1 || n > maxMore {
			return loop.State{}, refuse("continue takes a number of attempts from 1 to %d; if the number is part of your guidance, put a word before it", maxMore)
		}
		attempts, text = n, text[len(m[0]):]
	}
	return svc.update(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		if c.Phase() != loop.Escalated {
			return nil, refuse("%s is %s, and only an escalated run can be continued; `resume` ends a pause, and `set attempts N` changes the limit", c.Name(), c.Phase())
		}
		return c.Continue(by.Name, attempts, svc.sanitize(text)), nil
	})
}

// maxMore keeps "continue 404 is the real problem" from granting 404 attempts.
const maxMore = 100

// Pause keeps a run from starting more work.
func (svc Service) Pause(ctx context.Context, at loop.Address, by Sender) (loop.State, error) {
	return svc.update(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		switch {
		case c.Ending != nil:
			return nil, refuse("%s is escalated, and does nothing until a person continues it", c.Name())
		case c.PausedBy != "":
			return nil, refuse("%s is paused already", c.Name())
		}
		return loop.Paused{By: by.Name}, nil
	})
}

// Resume ends a pause.
func (svc Service) Resume(ctx context.Context, at loop.Address, by Sender) (loop.State, error) {
	return svc.update(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		if c.PausedBy == "" || c.Ending != nil {
			return nil, refuse("%s is %s, and not paused; `continue` answers an escalation", c.Name(), c.Phase())
		}
		return loop.Resumed{By: by.Name}, nil
	})
}

// ForcePass delivers the run's best work although the checks have not passed.
func (svc Service) ForcePass(ctx context.Context, at loop.Address, by Sender, reason string) (loop.State, error) {
	if err := checkLength(reason); err != nil {
		return loop.State{}, err
	}
	if reason = svc.sanitize(reason); reason == "" {
		return loop.State{}, refuse("force-pass needs a reason, which is shown with your name; add one after it")
	}
	return svc.update(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		if c.IsCampaign() {
			return nil, refuse("%s is a campaign, and delivers only items that pass; an item's own run has its patch", c.Name())
		}
		if c.BetweenTasks() {
			return nil, refuse("%s has no task, and so no work to deliver", c.Name())
		}
		if len(c.Working()) > 0 || c.Open() != nil && c.Open().Child != 0 {
			return nil, refuse("%s has yet to take up its children's work, which this would lose; wait until it rests, or `cancel` it", c.Name())
		}
		if best := c.Best(); best != nil && !by.couldKnow(best.Judged) {
			return nil, refuse("the best work has changed since this was written; read it, and say it again")
		}
		return loop.Forced{By: by.Name, Reason: reason}, requireDefinition(c.State)
	})
}

// Cancel ends a live run.
func (svc Service) Cancel(ctx context.Context, at loop.Address, by Sender) (loop.State, error) {
	return svc.update(ctx, at, by, func(*store.Change) (loop.Payload, error) {
		return loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonCancelled, By: by.Name}, nil
	})
}

// Approve accepts the commit that awaits a review.
func (svc Service) Approve(ctx context.Context, at loop.Address, by Sender) (loop.State, error) {
	return svc.review(ctx, at, by, true, "")
}

// Reject fails the commit that awaits a review. The reason goes to the agent.
func (svc Service) Reject(ctx context.Context, at loop.Address, by Sender, reason string) (loop.State, error) {
	if err := checkLength(reason); err != nil {
		return loop.State{}, err
	}
	if reason = strings.TrimSpace(reason); reason == "" {
		return loop.State{}, refuse("reject needs a reason, which goes to the agent; add one after it")
	}
	return svc.review(ctx, at, by, false, svc.sanitize(reason))
}

func (svc Service) review(ctx context.Context, at loop.Address, by Sender, approved bool, reason string) (loop.State, error) {
	return svc.update(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		event, applies := c.Review(by.Name, approved, reason)
		if !applies {
			return nil, refuse("%s is not waiting for a review; `status` says where it stands", c.Name())
		}
		if !by.couldKnow(c.Asked()) {
			return nil, refuse("this was written before the change that now waits for a review was ready; read that, and say it again")
		}
		return event, nil
	})
}
