package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// keepTrigger is the same for every start that nobody asked for, so that a pull request has at most one.
var keepTrigger = loop.Trigger{Event: "keep"}

// keepFrom carries out `/loop keep`.
func (h *Handler) keepFrom(ctx context.Context, c Comment, here []loop.State) error {
	if issue, err := h.issueOf(ctx, c); err != nil {
		return err
	} else if !issue.IsPull {
		return command.Refusal("`/loop keep` is for a pull request, and this is an issue; to make \"keep\" a goal, write `/loop -- keep`")
	}
	req := request{id: loop.ForPR(c.Issue), origin: loop.Origin{By: c.Author, Comment: c.ID, PR: c.Issue, Keep: true}}
	for _, s := range here {
		if s.ID == req.id && s.Live() && s.Origin.Comment != c.ID {
			after, err := h.Commands.Keep(ctx, s.Address(), c.sender())
			return h.showApplied(ctx, after, err)
		}
		req.origin.Name = s.Origin.Name // The loop that last worked here knows the pull request's checks.
	}
	return h.startFor(ctx, req)
}

// giveGoal makes a comment's goal the next task of the run that keeps the pull request.
func (h *Handler) giveGoal(ctx context.Context, c Comment, goal string, s loop.State) error {
	pull, err := h.pullState(ctx, s.Origin.PR)
	if err != nil {
		return err
	}
	on, err := h.taskedOn(ctx, s, pull.Pull)
	if err != nil {
		return err
	}
	after, err := h.Commands.GiveGoal(ctx, s.Address(), c.sender(), goal, on)
	return h.showApplied(ctx, after, err)
}

// showApplied follows up a command that is answered by the run's own comment.
func (h *Handler) showApplied(ctx context.Context, s loop.State, err error) error {
	if err != nil && !errors.Is(err, command.ErrDuplicateComment) {
		return err
	}
	if _, err := h.Finish(ctx, s.Address()); err != nil {
		h.Log.Warn(err.Error())
	}
	return nil
}

// keepers returns the loops that have on.pull-requests. An unreadable definition is reported where it is used.
func (h *Handler) keepers(ctx context.Context) []TriggeredLoop {
	loops, _ := h.triggeredLoops(ctx)
	return slices.DeleteFunc(loops, func(l TriggeredLoop) bool { return l.On.PullRequests == nil })
}

// keepLateFor is how long a sweep makes up for a job that died between opening a pull request and keeping it.
const keepLateFor = 48 * time.Hour

// KeepOpenPulls starts keeping each open pull request that a loop asks for, in case its event was lost.
func (h *Handler) KeepOpenPulls(ctx context.Context) error {
	snap, shared, err := h.Ledger(ctx)
	for _, row := range shared.Dashboard {
		if row.Pull != 0 && row.ID != loop.ForPR(row.Pull) && time.Since(row.Updated) < keepLateFor && !shared.Loop(loop.ForPR(row.Pull)).Had(keepTrigger) {
			if run, err := snap.Run(loop.Address{ID: row.ID}); err == nil {
				h.keepOwnPull(ctx, run.State)
			}
		}
	}
	if err != nil || len(h.keepers(ctx)) == 0 {
		return err
	}
	pulls, err := h.Forge.OpenPulls(ctx)
	for _, pull := range pulls {
		_, keepErr := h.keepIfWanted(ctx, pull.Number, func() (ghapi.Pull, error) { return pull, nil })
		err = errors.Join(err, keepErr)
	}
	return err
}

// keepIfWanted starts keeping a pull request that a definition asks for, and reports whether it did. One that was kept
// before is left alone, since a person has ended that. read is called only if the pull request itself decides.
func (h *Handler) keepIfWanted(ctx context.Context, number int, read func() (ghapi.Pull, error)) (bool, error) {
	req := request{id: loop.ForPR(number), origin: loop.Origin{PR: number, Keep: true, Trigger: keepTrigger}}
	_, shared, err := h.Ledger(ctx)
	if err != nil || !shared.Loop(req.id).Wants(req.origin) {
		return false, err
	}
	runs, err := h.runsAt(ctx, number)
	wanted := false
	for _, s := range runs {
		if s.ID == req.id && (s.Live() || s.Origin.Keep) {
			return false, err
		}
		if s.WantsKeeping() && s.Pull.Number == number {
			wanted, req.origin.Name, req.origin.By = true, s.Origin.Name, s.Origin.By
		}
	}
	if !wanted && err == nil {
		req.origin.Name, err = h.keeperOf(ctx, read)
	}
	if !wanted && req.origin.Name == "" || err != nil {
		return false, err
	}
	return true, h.startAside(ctx, req)
}

// keeperOf returns the loop whose on.pull-requests matches a pull request, or "".
func (h *Handler) keeperOf(ctx context.Context, read func() (ghapi.Pull, error)) (string, error) {
	loops := h.keepers(ctx)
	if len(loops) == 0 {
		return "", nil
	}
	pull, err := read()
	if !pull.Open || pull.Fork || err != nil {
		return "", err
	}
	for _, l := range loops {
		if l.On.PullRequests.HasAuthor(pull.Author) {
			return l.Name, nil
		}
		i := slices.IndexFunc(pull.Labels, l.On.PullRequests.HasLabel)
		if i < 0 {
			continue
		}
		// The triage role may label, and so may a bot in a stranger's name.
		by, err := h.Forge.Labeler(ctx, pull.Number, pull.Labels[i])
		if err != nil {
			return "", err
		} else if by == "" {
			continue
		}
		if may, err := h.Forge.CanWrite(ctx, by); may || err != nil {
			return l.Name, err
		}
		h.Log.Note(fmt.Sprintf("%s labelled #%d, and only a writer starts a loop.", by, pull.Number))
	}
	return "", nil
}

// startAside starts a run and dispatches its first tick, and leaves the event's own result alone.
func (h *Handler) startAside(ctx context.Context, req request) error {
	defer func(result Result) { h.result = result }(h.result)
	h.result = Result{}
	err := errors.Join(h.start(ctx, req), h.Flush(ctx))
	if errors.Is(err, command.ErrLive) || errors.Is(err, command.ErrDuplicateComment) {
		return nil // Another process has just started it.
	}
	if refusal, refused := errors.AsType[command.Refusal](err); refused {
		h.Log.Warn("No loop was started: " + refusal.Error() + ".")
		return nil
	}
	return err
}

// keepOwnPull starts keeping the pull request that a run has opened, if its definition has `keep`.
func (h *Handler) keepOwnPull(ctx context.Context, s loop.State) {
	if !s.WantsKeeping() {
		return
	}
	if _, err := h.keepIfWanted(ctx, s.Pull.Number, func() (ghapi.Pull, error) { return ghapi.Pull{}, nil }); err != nil {
		h.Log.Warn(err.Error()) // The pull request's next event tries again.
	}
}

// onPullEvent takes in a change to a pull request or to its reviews, and reports whether that concerned keeping.
func (h *Handler) onPullEvent(ctx context.Context, e PullChanged) (bool, error) {
	// This job runs the pull request's own copy of the workflow, perhaps without the secrets.
	defer func(was bool) { h.defersDefinition = was }(h.defersDefinition)
	h.defersDefinition = true
	// A new head gives an idle run nothing to do until CI has run on it.
	concerned := func(s loop.State) bool { return s.Origin.PR == e.Number && (e.NewHead.Commit == "" || s.Task != nil) }
	if kept, err := h.reconcileKept(ctx, concerned); kept || err != nil {
		return true, err
	}
	if kept, err := h.keepIfWanted(ctx, e.Number, func() (ghapi.Pull, error) { return h.Forge.Pull(ctx, e.Number) }); kept || err != nil {
		return true, err
	}
	if e.Ask != 0 {
		return true, h.onAsk(ctx, e)
	}
	return false, nil
}
