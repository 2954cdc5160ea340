package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/control"
	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/view"
)

// A standing loop is one that starts by itself.
type standing struct {
	name string
	on   spec.Triggers
}

// standing returns the loops that have triggers, and then the step's own if it
// has none: the workflow's triggers are then its own. A definition that cannot
// be read is an error, but holds up no other.
func (r *Reception) standing(ctx context.Context) ([]standing, error) {
	if r.App != nil {
		return slices.Clone(r.App.Memory.loops), nil
	}
	return r.readStanding(ctx)
}

func (r *Reception) readStanding(ctx context.Context) (loops []standing, err error) {
	if r.tip == "" && r.own() == "" {
		return nil, nil
	}
	catalog, err := r.catalog(ctx)
	if err != nil {
		return nil, err
	}
	own := r.own()
	for _, name := range catalog.Names() {
		// A step that names its loop may sit in a job that has only what that loop needs.
		if r.own() != "" && name != r.own() {
			continue
		}
		def, _, loadErr := catalog.Load(name)
		if err = errors.Join(err, loadErr); loadErr != nil || def.On.Any() {
			own = ""
		}
		if loadErr == nil && def.On.Any() {
			loops = append(loops, standing{name, def.On})
		}
	}
	if own != "" {
		loops = append(loops, standing{name: own})
	}
	return loops, err
}

// fire starts a loop for a trigger that it has not had before. A loop that is
// live gets no second run.
func (r *Reception) fire(ctx context.Context, req request) error {
	snap, ledger, err := r.ledger(ctx)
	if err != nil {
		return err
	}
	run, err := snap.Run(loop.Address{ID: req.id})
	switch {
	case err != nil:
		return err
	case ledger.Memo(req.id).Had(req.origin.Trigger):
		r.ignore(req.id + " has had this trigger before")
		if run.Live() && run.Origin.Trigger == req.origin.Trigger {
			// This may be a re-run of the job that died.
			return r.wake(ctx, run.Address())
		}
		return nil
	case run.Live():
		if req.retry, err = r.reviewed(ctx, run.State); err != nil {
			return err
		} else if !req.retry {
			return r.nudge(ctx, run.State, req.origin.Trigger)
		}
	}
	err = r.start(ctx, req)
	if errors.Is(err, control.ErrLive) || errors.Is(err, control.ErrHeard) {
		r.ignore(req.id + " has just been started by another process")
		return nil
	}
	if refusal, refused := errors.AsType[control.Refusal](err); refused && req.origin.PR != 0 {
		r.Log.Warn("No loop was started: " + refusal.Error() + ".")
		return nil
	}
	return err
}

// reviewed reports whether a person has committed to a watching run's open pull
// request. The run follows the base, so it gives way to one that builds on that.
func (r *Reception) reviewed(ctx context.Context, s loop.State) (bool, error) {
	if s.Waiting(time.Now()).For != loop.ForTrigger || s.Origin.PR != 0 || s.Pull.Number == 0 {
		return false, nil
	}
	pull, err := r.Forge.Pull(ctx, s.Pull.Number)
	return pull.Open && pull.Head != s.Pull.Commit, err
}

// nudge tells a live run of a trigger, which may wake it.
func (r *Reception) nudge(ctx context.Context, s loop.State, t loop.Trigger) error {
	head, err := r.head(ctx, s)
	if err != nil {
		return err
	}
	if s, err = r.Desk.Nudge(ctx, s.Address(), t, head); err != nil {
		return err
	}
	r.Log.Note(fmt.Sprintf("%s is live, so no new run starts.", s.Name()))
	return r.wake(ctx, s.Address())
}

// head returns the head of the branch that a run follows, or its base if that is gone.
func (r *Reception) head(ctx context.Context, s loop.State) (loop.Commit, error) {
	sha, err := r.Store.Refs.Tip(ctx, git.BranchRef(cmp.Or(s.Origin.Follows(), r.Mirror.DefaultBranch)))
	if sha == "" || sha == s.Base.SHA || err != nil {
		return s.Base, err
	}
	return r.Store.Commit(ctx, sha)
}

func named(name, by string, t loop.Trigger) request {
	return request{id: name, origin: loop.Origin{By: by, Name: name, Trigger: t}}
}

// onSchedule starts each loop that has a slot due. Missed slots make one run.
func (r *Reception) onSchedule(ctx context.Context, cron string) error {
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
		slot, fired := l.on.LastSlot(now), ledger.Memo(l.name).Slot
		if !l.on.Any() {
			slot = cmp.Or(waker.LastSlot(now), now.UTC().Truncate(time.Minute))
		}
		if slot.After(cmp.Or(fired, since)) {
			err = errors.Join(err, r.fire(ctx, named(l.name, "", loop.Trigger{Slot: slot})))
		}
	}
	return err
}

func (r *Reception) onPush(ctx context.Context, push Pushed) error {
	loops, err := r.standing(ctx)
	wanted := 0
	for _, l := range loops {
		if on := l.on.Push; l.on.Any() && (on == nil || !on.Wants(push.Branch, r.Mirror.DefaultBranch) || !r.touches(ctx, push, on.Paths)) {
			continue
		}
		wanted++
		req := named(l.name, push.By, loop.Trigger{Event: fmt.Sprintf("push %s %.12s", push.Branch, push.After)})
		req.origin.Target = push.Branch
		err = errors.Join(err, r.fire(ctx, req))
	}
	if wanted == 0 {
		r.ignore("no loop's on.push matches this push")
	}
	return errors.Join(err, r.tendFollowers(ctx, push.Branch))
}

// touches reports whether a push changed a file that matches. An event lists
// few of its files, or none, so git is asked. If git cannot say, it did.
func (r *Reception) touches(ctx context.Context, push Pushed, paths spec.Globs) bool {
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

func (r *Reception) onIssue(ctx context.Context, e IssueChanged) error {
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
	return errors.Join(err, r.fire(ctx, r.forIssue(e.Issue, loop.Origin{By: e.By, Name: loops[0].name, Trigger: trigger})))
}

// onPull runs the step's own loop on the pull request that the event is about.
func (r *Reception) onPull(ctx context.Context, number int) error {
	if r.own() == "" {
		return r.onOther(ctx)
	}
	return r.fire(ctx, request{id: loop.ForPR(number), origin: loop.Origin{By: r.Step.Actor, PR: number, Name: r.Step.Loop}})
}

func (r *Reception) onOther(ctx context.Context) error {
	if r.own() == "" {
		r.ignore("the step has neither a `loop` nor a `goal` input")
		return nil
	}
	return r.onAddress(ctx, r.own())
}

// onAddress wakes the run at an address. Only a bare name starts one.
func (r *Reception) onAddress(ctx context.Context, text string) error {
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
		return r.fire(ctx, named(at.ID, r.Step.Actor, loop.Trigger{}))
	case run.Seq == 0:
		return fmt.Errorf("there is no run %s; give the loop's name alone to start one", at)
	case run.Stale(at) && !r.heldByEarlierTry(run.State) && run.Ending == nil:
		r.ignore(fmt.Sprintf("the run has moved on since %s", at))
		return nil
	}
	return r.wake(ctx, run.Address())
}

// heldByEarlierTry reports whether this job is a re-run of one that died holding the lease.
func (r *Reception) heldByEarlierTry(s loop.State) bool {
	return s.Lease != nil && s.Lease.Holder.WorkflowRun != 0 && s.Lease.Holder.WorkflowRun == r.Mirror.Holder.WorkflowRun
}
