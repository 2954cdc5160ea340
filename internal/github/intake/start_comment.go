package intake

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// startFrom starts the loop that a comment asks for.
func (h *Handler) startFrom(ctx context.Context, c Comment, cmd Command, here []loop.State) error {
	for _, s := range here {
		if s.Live() && s.Origin.Keep && s.Origin.PR == c.Issue && cmd.Text != "" && (cmd.Name == "" || cmd.Name == s.Origin.Name) {
			return h.giveGoal(ctx, c, cmd.Text, s)
		}
	}
	req, err := h.requestIn(ctx, c, cmd, here)
	if err != nil {
		return err
	}
	req.goal = cmd.Text
	return h.startFor(ctx, req)
}

// startFor starts a run that a comment asks for, unless that comment has started one before.
func (h *Handler) startFor(ctx context.Context, req request) error {
	err := h.start(ctx, req)
	if !errors.Is(err, command.ErrLive) && !errors.Is(err, command.ErrDuplicateComment) {
		return err
	}
	run, loadErr := h.Store.Load(ctx, loop.Address{ID: req.id})
	switch {
	case loadErr != nil:
		return loadErr
	case errors.Is(err, command.ErrLive):
		return command.Refusal(fmt.Sprintf("`%s` is still %s; `/loop retry GOAL` starts over, and `/loop cancel` ends it", run.Name(), run.Phase()))
	}
	h.Log.Note("The comment has been acted on before.")
	if run.Seq == 0 || run.Lease != nil && !h.heldByEarlierTry(run.State) {
		return nil
	}
	return h.wake(ctx, run.Address())
}

// requestIn returns the request that a comment makes, given the runs where it was written.
func (h *Handler) requestIn(ctx context.Context, c Comment, cmd Command, here []loop.State) (request, error) {
	origin := loop.Origin{By: c.Author, Comment: c.ID, Name: cmd.Name}
	if h.isCampaign(ctx, cmd.Name) {
		return request{id: cmd.Name, origin: origin}, nil // It has an issue of its own, wherever it is asked for.
	}
	issue, err := h.issueOf(ctx, c)
	if err != nil {
		return request{}, err
	}
	for _, s := range here {
		// A campaign's pull request is as anyone's.
		if s.ID == loop.ForPR(c.Issue) || s.ID == loop.ForIssue(c.Issue) || s.IsCampaign() && issue.IsPull {
			continue
		}
		if !issue.IsPull {
			return request{}, command.Refusal(fmt.Sprintf("this issue is for answers to `%s`; `/loop continue GUIDANCE` lets it go on, and `/loop retry GOAL` starts it over", s.ID))
		}
		if cmd.Name == "" || cmd.Name == s.Origin.Name {
			// This is that loop's own pull request.
			return request{id: s.ID, origin: s.Origin.Again(c.Author, c.ID)}, nil
		}
	}
	switch {
	case issue.IsPull:
		origin.PR = c.Issue
		return request{id: loop.ForPR(c.Issue), origin: origin}, nil
	case !issue.Open:
		return request{}, command.Refusal("this issue is closed; reopen it first")
	}
	return h.forIssue(issue, origin), nil
}

// issueOf returns the issue or pull request as the comment's author saw it. For a missed comment, it
// refuses an issue that someone without write access may have edited since.
func (h *Handler) issueOf(ctx context.Context, c Comment) (ghapi.Issue, error) {
	if c.On != nil {
		return *c.On, nil
	}
	issue, err := h.Forge.Issue(ctx, c.Issue)
	if issue.IsPull || !issue.Updated.After(c.Written.Add(time.Second)) || err != nil {
		return issue, err
	}
	may, err := h.Forge.CanWrite(ctx, issue.Author)
	if !may && err == nil {
		err = command.Refusal("this command was not received in time, and the issue's author may have edited it since; read it again, and repeat the command")
	}
	return issue, err
}
