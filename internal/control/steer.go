package control

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/output"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/store"
)

// said makes a person's words fit for the log and for a prompt.
func (d Desk) said(text string) string {
	return output.Cut(d.Secrets.Redact(strings.TrimSpace(text)), maxReason)
}

var leadingCount = regexp.MustCompile(`^([-+]?\d+)[,:.]?(?:\s+|$)`)

// Continue sets an escalated run to work again. text is "[N] [guidance]".
func (d Desk) Continue(ctx context.Context, at loop.Address, by Sender, text string) (loop.State, error) {
	attempts, text := 0, strings.TrimSpace(text)
	if m := leadingCount.FindStringSubmatch(text); m != nil {
		n, err := strconv.Atoi(m[1])
		if err != nil || n < 1 || n > maxMore {
			return loop.State{}, refuse("continue takes a number of attempts from 1 to %d; if the number is part of your guidance, put a word before it", maxMore)
		}
		attempts, text = n, text[len(m[0]):]
	}
	return d.command(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		if c.Phase() != loop.Escalated {
			return nil, refuse("%s is %s, and only an escalated run can be continued; `resume` ends a pause, and `set attempts N` changes the limit", c.Name(), c.Phase())
		}
		return c.Continue(by.Name, attempts, d.said(text)), nil
	})
}

// maxMore keeps "continue 404 is the real problem" from granting 404 attempts.
const maxMore = 100

// Pause keeps a run from starting more work.
func (d Desk) Pause(ctx context.Context, at loop.Address, by Sender) (loop.State, error) {
	return d.command(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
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
func (d Desk) Resume(ctx context.Context, at loop.Address, by Sender) (loop.State, error) {
	return d.command(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		if c.PausedBy == "" || c.Ending != nil {
			return nil, refuse("%s is %s, and not paused; `continue` answers an escalation", c.Name(), c.Phase())
		}
		return loop.Resumed{By: by.Name}, nil
	})
}

// ForcePass overrides the checks.
func (d Desk) ForcePass(ctx context.Context, at loop.Address, by Sender, reason string) (loop.State, error) {
	if reason = d.said(reason); reason == "" {
		return loop.State{}, refuse("force-pass needs a reason, which is shown with your name; add one after it")
	}
	return d.command(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		if len(c.Working()) > 0 || c.Open() != nil && c.Open().Child != 0 {
			return nil, refuse("%s has yet to take up its children's work, which this would lose; wait until it rests, or `cancel` it", c.Name())
		}
		if best := c.Best(); best != nil && !by.saw(best.Judged) {
			return nil, refuse("the best work has changed since this was written; read it, and say it again")
		}
		return loop.Forced{By: by.Name, Reason: reason}, defined(c.State)
	})
}

// Today returns a run's definition as it would be if the run started now.
type Today func(loop.State) (spec.Definition, error)

// Set changes a live run. text is "KEY VALUE" for a limit, "agent NAME", or "definition".
func (d Desk) Set(ctx context.Context, at loop.Address, by Sender, text string, today Today) (loop.State, error) {
	key, value, _ := strings.Cut(strings.Join(strings.Fields(strings.NewReplacer("=", " ", ":", " ").Replace(text)), " "), " ")
	key = strings.ToLower(key)
	return d.command(ctx, at, by, func(c *store.Change) (_ loop.Payload, err error) {
		if err := defined(c.State); err != nil {
			return nil, err
		}
		if key == "agent" && value != "" {
			return hand(c.State, by, strings.TrimLeft(strings.TrimSpace(text)[len(key):], " \t=:"))
		}
		after, key := c.Def, strings.TrimPrefix(key, "limits.")
		if key != "definition" || value != "" {
			if value == "" || key == "definition" {
				return nil, refuse("set takes a limit and its value, as in `set cost 20`, or `agent` and a name, or the word `definition` alone")
			}
			if after.Limits, err = after.Limits.With(key, value); err != nil {
				return nil, Refusal(err.Error())
			}
			return loop.Changed{By: by.Name, Key: key, Before: c.Def, After: after}, nil
		}
		if after, err = today(c.State); err != nil {
			return nil, err
		}
		switch after, err = d.Vet(after, c.Base); {
		case err != nil:
			return nil, err
		case after.Tolerant() && c.Origin.Upstream == "":
			return nil, refuse("`tolerate` cannot be added to a live run; `retry` starts a new one with it")
		case c.Lease != nil && !c.Def.JudgesAs(after):
			return nil, refuse("the checks have changed, and a tick is at work by the old ones; `pause` the run, and try again when the tick is over")
		}
		return loop.Changed{By: by.Name, Key: key, Before: c.Def, After: after}, nil
	})
}

// Retry cancels a loop's live run, if it has one, and starts the next. Nothing is
// cancelled unless the new run can start.
func (d Desk) Retry(ctx context.Context, id string, started loop.Started) (loop.State, error) {
	if _, err := d.Vet(started.Definition, started.Base); err != nil {
		return loop.State{}, err
	}
	if s, err := d.makeWay(ctx, id, started.Origin); err != nil {
		return s, err
	}
	return d.Start(ctx, id, started)
}

// makeWay cancels a loop's live run for the one that is to follow.
func (d Desk) makeWay(ctx context.Context, id string, next loop.Origin) (loop.State, error) {
	return d.Store.Update(ctx, loop.Address{ID: id}, func(c *store.Change) error {
		if c.Ledger.Inbox.Has(next.Comment) || c.Ledger.Memo(id).Had(next.Trigger) {
			return ErrHeard
		}
		if c.IsChild() {
			return errChild(id)
		}
		if c.Live() {
			c.Add(loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonCancelled, By: next.By})
		}
		return nil
	})
}
