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
func (r *Handler) onSchedule(ctx context.Context, cron string) error {
	loops, err := r.standing(ctx)
	_, ledger, ledgerErr := r.ledger(ctx)
	if ledgerErr != nil {
		return errors.Join(err, ledgerErr)
	}
	now, waker := time.Now(), spec.Triggers{Schedule: []spec.Schedule{{Cron: cron}}}
	// A loop that has never fired is owed the slots since this cron line's last turn, and no older ones.
	since := now.Add(-time.Hour)
	if last := waker.LastSlot(now); !last.IsZero() {
		since = waker.LastSlot(last.Add(-time.Second))
	}
	for _, l := range loops {
		slot, fired := l.on.LastSlot(now), ledger.Loop(l.name).Slot
		if !l.on.Any() {
			slot = cmp.Or(waker.LastSlot(now), now.UTC().Truncate(time.Minute))
		}
		if slot.After(cmp.Or(fired, since)) {
			err = errors.Join(err, r.fire(ctx, named(l.name, "", loop.Trigger{Slot: slot})))
		}
	}
	return err
}

func (r *Handler) onPush(ctx context.Context, push Pushed) error {
	loops, err := r.standing(ctx)
	wanted := 0
	for _, l := range loops {
		if on := l.on.Push; l.on.Any() && (on == nil || !on.Wants(push.Branch, r.Mirror.DefaultBranch) || !r.touches(ctx, push, on.Paths)) {
			continue
		}
		wanted++
		req := named(l.name, push.By, loop.Trigger{Event: fmt.Sprintf("push %s %.12s", push.Branch, push.After)})
		req.origin.Target, req.pushed = push.Branch, push.After
		err = errors.Join(err, r.fire(ctx, req))
	}
	if wanted == 0 {
		r.ignore("no loop's on.push matches this push")
	}
	return errors.Join(err, r.tendFollowers(ctx, push.Branch))
}

// touches reports whether a push changed a file that matches. An event lists
// few of its files, or none, so git is asked. If git cannot say, it did.
func (r *Handler) touches(ctx context.Context, push Pushed, paths spec.Globs) bool {
	if len(paths) == 0 {
		return true
	}
	if strings.Trim(push.Before, "0") == "" {
		if push.Branch == r.Mirror.DefaultBranch {
			return true
		}
		push.Before = r.tip
	}
	changed, err := r.Source.Changed(ctx, push.Before, push.After)
	return err != nil || slices.ContainsFunc(changed, paths.Match)
}

func (r *Handler) onIssue(ctx context.Context, e IssueChanged) error {
	loops, err := r.standing(ctx)
	loops = slices.DeleteFunc(loops, func(l standing) bool { return l.on.Any() && (e.Action != "labeled" || !l.on.HasLabel(e.Label)) })
	if len(loops) == 0 {
		r.ignore("no loop's on.issues matches what was done to the issue")
		return err
	}
	// The triage role may label, and an issue template labels in a stranger's name.
	if may, mayErr := r.Forge.CanWrite(ctx, e.By); !may {
		if mayErr == nil {
			r.ignore(e.By + " changed the issue, and only a writer starts a loop")
		}
		return errors.Join(err, mayErr)
	}
	if len(loops) > 1 {
		r.Log.Warn(fmt.Sprintf("%s have this label, and an issue has one run; %s gets it.", view.Count(len(loops), "loop"), loops[0].name))
	}
	trigger := loop.Trigger{Event: fmt.Sprintf("%s %s %d", e.Action, e.Label, e.Issue.Updated.Unix())}
	req := r.forIssue(e.Issue, loop.Origin{By: e.By, Name: loops[0].name, Trigger: trigger})
	req.changed = e.Issue.Updated
	return errors.Join(err, r.fire(ctx, req))
}

// onPull runs the step's own loop on the pull request that the event is about.
func (r *Handler) onPull(ctx context.Context, number int) error {
	if r.own() == "" {
		return r.onOther(ctx)
	}
	return r.fire(ctx, request{id: loop.ForPR(number), origin: loop.Origin{By: r.Step.Actor, PR: number, Name: r.Step.Loop}})
}

func (r *Handler) onOther(ctx context.Context) error {
	if r.own() == "" {
		r.ignore("the step has neither a `loop` nor a `goal` input")
		return nil
	}
	return r.fire(ctx, named(r.own(), r.Step.Actor, loop.Trigger{}))
}

// onAddress wakes the run at an address. Only a bare name starts one.
func (r *Handler) onAddress(ctx context.Context, text string) error {
	at, err := loop.ParseAddress(text)
	if err != nil {
		return err
	}
	run, err := r.Store.Load(ctx, at)
	if run.Seq > 0 {
		r.result.Run = run.Address()
	}
	switch {
	case err != nil:
		return err
	case at.Run == 0 && !run.Live() && spec.CheckName(at.ID) != nil:
		return fmt.Errorf("%s has no live run; comment /loop there to start one", at.ID)
	case at.Run == 0:
		req := named(at.ID, r.Step.Actor, loop.Trigger{})
		req.resumes = true
		return r.fire(ctx, req)
	case run.Seq == 0:
		return fmt.Errorf("there is no run %s; give the loop's name alone to start one", at)
	case run.Stale(at) && !r.heldByEarlierTry(run.State) && run.Ending == nil:
		r.ignore(fmt.Sprintf("the run has moved on since %s", at))
		return nil
	}
	return r.wake(ctx, run.Address())
}

// heldByEarlierTry reports whether this job is a re-run of one that died holding the lease.
func (r *Handler) heldByEarlierTry(s loop.State) bool {
	return s.Lease != nil && s.Lease.Holder.WorkflowRun != 0 && s.Lease.Holder.WorkflowRun == r.Mirror.Holder.WorkflowRun
}
