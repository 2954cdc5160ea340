package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/view"
)

// onSchedule starts each loop that has a slot due. Missed slots make one run.
func (h *Handler) onSchedule(ctx context.Context, cron string) error {
	loops, err := h.triggeredLoops(ctx)
	_, ledger, ledgerErr := h.Ledger(ctx)
	if ledgerErr != nil {
		return errors.Join(err, ledgerErr)
	}
	now, waker := time.Now(), spec.Triggers{Schedule: []spec.Schedule{{Cron: cron}}}
	// A loop that has never started counts only the slots since this cron line's previous run.
	since := now.Add(-time.Hour)
	if last := waker.LastSlot(now); !last.IsZero() {
		since = waker.LastSlot(last.Add(-time.Second))
	}
	for _, l := range loops {
		slot, fired := l.On.LastSlot(now), ledger.Loop(l.Name).Slot
		if !l.On.Any() {
			slot = cmp.Or(waker.LastSlot(now), now.UTC().Truncate(time.Minute))
		}
		if slot.After(cmp.Or(fired, since)) {
			err = errors.Join(err, h.fire(ctx, triggerRequest(l.Name, "", loop.Trigger{Slot: slot})))
		}
	}
	return err
}

func (h *Handler) onPush(ctx context.Context, push Pushed) error {
	loops, err := h.triggeredLoops(ctx)
	wanted := 0
	for _, l := range loops {
		if on := l.On.Push; l.On.Any() && (on == nil || !on.Wants(push.Branch, h.Mirror.DefaultBranch) || !h.Touches(ctx, push, on.Paths)) {
			continue
		}
		wanted++
		req := triggerRequest(l.Name, push.By, loop.Trigger{Event: fmt.Sprintf("push %s %.12s", push.Branch, push.After)})
		req.origin.Target, req.pushed = push.Branch, push.After
		err = errors.Join(err, h.fire(ctx, req))
	}
	if wanted == 0 {
		h.ignore("no loop's on.push matches this push")
	}
	_, keptErr := h.reconcileKept(ctx, func(s loop.State) bool {
		return s.Origin.Branch == push.Branch || s.Origin.Target == push.Branch && s.Idle()
	})
	return errors.Join(err, keptErr, h.reconcileFollowers(ctx, push.Branch))
}

// Touches reports whether a push changed a file that matches. It asks git, because the event lists few
// files or none. If git fails, the answer is true.
func (h *Handler) Touches(ctx context.Context, push Pushed, paths spec.Globs) bool {
	if len(paths) == 0 {
		return true
	}
	if strings.Trim(push.Before, "0") == "" {
		if push.Branch == h.Mirror.DefaultBranch {
			return true
		}
		push.Before = h.tip
	}
	changed, err := h.Source.Changed(ctx, push.Before, push.After)
	return err != nil || slices.ContainsFunc(changed, paths.Match)
}

func (h *Handler) onIssue(ctx context.Context, e IssueChanged) error {
	loops, err := h.triggeredLoops(ctx)
	loops = slices.DeleteFunc(loops, func(l TriggeredLoop) bool { return l.On.Any() && (e.Action != "labeled" || !l.On.HasLabel(e.Label)) })
	if len(loops) == 0 {
		h.ignore("no loop's on.issues matches what was done to the issue")
		return err
	}
	// The triage role may label, and an issue template labels in a stranger's name.
	if may, mayErr := h.Forge.CanWrite(ctx, e.By); !may {
		if mayErr == nil {
			h.ignore(e.By + " changed the issue, and only a writer starts a loop")
		}
		return errors.Join(err, mayErr)
	}
	if len(loops) > 1 {
		h.Log.Warn(fmt.Sprintf("%s have this label, and an issue has one run; %s gets it.", view.Count(len(loops), "loop"), loops[0].Name))
	}
	trigger := loop.Trigger{Event: fmt.Sprintf("%s %s %d", e.Action, e.Label, e.Issue.Updated.Unix())}
	req := h.forIssue(e.Issue, loop.Origin{By: e.By, Name: loops[0].Name, Trigger: trigger})
	req.changed = e.Issue.Updated
	return errors.Join(err, h.fire(ctx, req))
}

// onPull passes the event to whatever keeps its pull request, or else runs the step's own loop on that.
func (h *Handler) onPull(ctx context.Context, e PullChanged) error {
	if e.Matters {
		if taken, err := h.onPullEvent(ctx, e); taken || err != nil {
			return err
		}
	}
	if h.Step.ownLoop() == "" || len(h.keepers(ctx)) > 0 {
		h.ignore("no loop has a use for what was done to the pull request")
		return nil
	}
	number := e.Number
	return h.fire(ctx, request{id: loop.ForPR(number), origin: loop.Origin{By: h.Step.Actor, PR: number, Name: h.Step.Loop}})
}

func (h *Handler) onOther(ctx context.Context) error {
	if h.Step.ownLoop() == "" {
		h.ignore("the step has neither a `loop` nor a `goal` input")
		return nil
	}
	return h.fire(ctx, triggerRequest(h.Step.ownLoop(), h.Step.Actor, loop.Trigger{}))
}

// onAddress wakes the run at an address. Only a bare name starts one.
func (h *Handler) onAddress(ctx context.Context, text string) error {
	at, err := loop.ParseAddress(text)
	if err != nil {
		return err
	}
	run, err := h.Store.Load(ctx, at)
	if run.Seq > 0 {
		h.result.Run = run.Address()
	}
	switch {
	case err != nil:
		return err
	case at.Run == 0 && !run.Live() && spec.CheckName(at.ID) != nil:
		return fmt.Errorf("%s has no live run; comment /loop there to start one", at.ID)
	case at.Run == 0:
		req := triggerRequest(at.ID, h.Step.Actor, loop.Trigger{})
		req.resumes = true
		return h.fire(ctx, req)
	case run.Seq == 0:
		return fmt.Errorf("there is no run %s; give the loop's name alone to start one", at)
	case run.Stale(at) && !h.heldByEarlierTry(run.State) && run.Ending == nil:
		h.ignore(fmt.Sprintf("the run has moved on since %s", at))
		return nil
	}
	return h.wake(ctx, run.Address())
}

// heldByEarlierTry reports whether this job is a re-run of one that died holding the lease.
func (h *Handler) heldByEarlierTry(s loop.State) bool {
	return s.Lease != nil && s.Lease.Holder.WorkflowRun != 0 && s.Lease.Holder.WorkflowRun == h.Mirror.Holder.WorkflowRun
}
