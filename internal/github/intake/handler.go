// Package intake turns a GitHub event into a command, a new run or a tick of an existing run. The
// action and the App share it.
package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/github/mirror"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
)

// Forge is the part of GitHub's API that a Handler calls.
type Forge interface {
	Pulls
	CI
	PullState(ctx context.Context, number int) (ghapi.PullState, error)
	OpenPulls(ctx context.Context) ([]ghapi.Pull, error)
	Labeler(ctx context.Context, number int, label string) (string, error)
	Approvals(ctx context.Context, number int) ([]ghapi.Approval, error)
	Acknowledge(ctx context.Context, comment int64) error
	MayDispatch(ctx context.Context, running string) error
	FailedRuns(ctx context.Context) ([]ghapi.FailedRun, error)
}

// A Source reads the repository's branches.
type Source interface {
	// Default returns the default branch and its tip.
	Default(ctx context.Context) (branch, tip string, err error)
	Folders(ctx context.Context, commit string, dirs ...string) (git.Files, error)
	Changed(ctx context.Context, from, to string) ([]string, error)
}

// A Log receives the messages that belong in no run's event log.
type Log interface {
	Note(text string)
	Warn(text string)
}

// A Step is the workflow step in which an event is handled.
type Step struct {
	Loop   string // Loop is the `loop` input, or "".
	Inline spec.Inline
	Actor  string
	// Running is the file name of the step's workflow.
	Running string
	// Split says that the tick's stages are jobs of their own.
	Split bool
	// Check says that the step has `command: check`.
	Check bool
	// Invalid is an error in the step's inputs. It is held back so that a comment's author can be told of
	// it.
	Invalid error
}

// An App is what a Handler asks of the GitHub App, which caches the default branch
// between events and cannot see a step's inputs.
type App interface {
	// TriggeredLoops returns the loops that the current event may start.
	TriggeredLoops() []TriggeredLoop
	// CanDispatch reports whether the default branch has the workflow that runs ticks.
	CanDispatch() bool
	// Showed reports whether MarkShown was called for the run at its present position.
	Showed(loop.State) bool
	MarkShown(loop.State)
}

// A Handler acts on one event of one repository. It runs no check, and an agent
// only for advice.
type Handler struct {
	Forge    Forge
	Store    *store.Store
	Commands command.Service
	Mirror   *mirror.Mirror
	Log      Log
	Source   Source
	// Conclude records an outcome that needs no agent or check to run, such as a CI result.
	Conclude func(context.Context, loop.Address) (loop.State, error)
	// Engine asks agents for advice. It is nil in the App, which has no model key.
	Engine *engine.Engine
	// Workflow is the file that is dispatched for ticks.
	Workflow string
	Step     Step
	// App is nil in a workflow. In the GitHub App it is set, and Step is zero.
	App App

	tip    string // tip is the default branch's commit, or "" in an empty repository.
	result Result
	// sweeping is true while a sweep is about to dispatch every run, so none is dispatched singly.
	sweeping bool
	// defersDefinition is true while this job's inputs must not define a run, so that its first tick does.
	defersDefinition bool
	// looked is where a run stood when its pull request was last looked at.
	looked loop.Address
}

// A Result names the run that the caller must still see to. The Handler has already shown and
// dispatched every other run that the event changed.
type Result struct {
	// Run is the one that the event was about, if there was one.
	Run loop.Address
	// Tick says that the caller must tick the run, or dispatch a tick for it.
	Tick bool
	// Check, if set, is the pull request that the caller must check.
	Check *CheckRequest
}

// Handle does what an event asks for. The result is valid with an error too.
func (h *Handler) Handle(ctx context.Context, event Event) (Result, error) {
	h.result = Result{}
	err := h.route(ctx, event)
	return h.result, err
}

func (h *Handler) route(ctx context.Context, event Event) error {
	switch e := event.(type) {
	case Ignored:
		h.ignore(e.Why)
		return nil
	case StateChanged:
		h.ignore(ownBranch)
		return nil
	case Comment:
		return h.onComment(ctx, e)
	}
	if err := errors.Join(h.Step.Invalid, h.FindDefault(ctx)); err != nil {
		return err
	}
	switch e := event.(type) {
	case Dispatched:
		if asked := ParseCheck(e.Address); asked != nil {
			return h.onDispatchedCheck(ctx, *asked)
		}
		if address := cmp.Or(e.Address, h.Step.ownLoop()); address != "" {
			return h.onAddress(ctx, address)
		}
	case Closed:
		return h.onClosed(ctx, e.Number)
	case Approved:
		return h.onApproved(ctx, e)
	case Pushed:
		return h.onPush(ctx, e)
	case IssueChanged:
		return h.onIssue(ctx, e)
	case MergeQueued:
		return h.onMergeQueued(ctx, e)
	case PullChanged:
		h.passUntouched(ctx, e.Number, e.NewHead)
		return h.onPull(ctx, e)
	case Scheduled:
		return errors.Join(h.sweep(ctx), h.onSchedule(ctx, e.Cron))
	case WorkflowEnded:
		// The end of one run's CI check must not start or wake another run.
		if e.Ours {
			return h.ReconcileAll(ctx)
		}
		if taken, err := h.onCI(ctx, e); taken || err != nil {
			return err
		}
		// The workflow run may have been a tick that died.
		if err := h.ReconcileIf(ctx, func(s loop.State) bool { return !s.Resting() }); h.Step.ownLoop() == "" || err != nil {
			return err
		}
	}
	return h.onOther(ctx)
}

func (h *Handler) ignore(why string) { h.Log.Note("Nothing to do: " + why + ".") }

// FindDefault looks up the default branch, from which definitions are read and on which ticks are
// dispatched.
func (h *Handler) FindDefault(ctx context.Context) (err error) {
	if h.tip == "" {
		h.Mirror.DefaultBranch, h.tip, err = h.Source.Default(ctx)
	}
	return err
}

// DefaultTip returns the default branch's commit as FindDefault found it, or "" in an empty repository.
func (h *Handler) DefaultTip() string { return h.tip }

// wake makes a run the one that the caller ticks. A job ticks only one run, so the previous choice is
// dispatched.
func (h *Handler) wake(ctx context.Context, at loop.Address) (err error) {
	if h.result.Run != at {
		err = h.Flush(ctx)
	}
	h.result = Result{Run: at, Tick: true}
	return err
}

// Flush dispatches the tick that the result asks for, and clears the result.
func (h *Handler) Flush(ctx context.Context) (err error) {
	if h.result.Tick && !h.sweeping {
		_, err = h.Finish(ctx, h.result.Run)
	}
	h.result = Result{}
	return err
}

// Finish shows a run on GitHub and dispatches its next tick, or starts a queued trigger if the run is
// at rest. If the workflow cannot be dispatched, Finish stops the run, whose comment then names the
// fix.
func (h *Handler) Finish(ctx context.Context, at loop.Address) (store.Run, error) {
	run, err := h.Mirror.Finish(ctx, at)
	if ghapi.IsPermanent(err) && run.Ending == nil {
		return h.halt(ctx, at, err)
	}
	if run.Seq == 0 || !run.Resting() {
		return run, err
	}
	if h.lookIfIdle(ctx, run.State) {
		return h.Finish(ctx, at)
	}
	h.keepOwnPull(ctx, run.State)
	shared, queueErr := run.Ledger()
	if run.Origin.Keep && (run.Idle() || !run.Live()) {
		queueErr = h.FireAllQueued(ctx) // Other loops wait for a task to end.
	} else if queueErr == nil {
		queueErr = h.fireQueued(ctx, shared.Loop(run.ID), run.State)
	}
	if queueErr != nil {
		h.Log.Warn(queueErr.Error()) // The trigger stays queued for the next sweep.
	}
	return run, err
}

func (h *Handler) halt(ctx context.Context, at loop.Address, cause error) (store.Run, error) {
	if _, err := h.Commands.Halt(ctx, at, cause.Error()); err != nil {
		return store.Run{}, errors.Join(cause, err)
	}
	// An error here would only repeat cause.
	run, _ := h.Mirror.Finish(ctx, at)
	return run, cause
}

// Ledger reads the state branch and its ledger, and tells the mirror which App serves the repository.
func (h *Handler) Ledger(ctx context.Context) (store.Snapshot, ledger.Ledger, error) {
	snap, err := h.Store.Read(ctx)
	if err != nil {
		return snap, ledger.Ledger{}, err
	}
	shared, err := snap.Ledger()
	h.Mirror.App = shared.App.Bot
	if h.App != nil && shared.App.Since.After(shared.Inbox.Since) {
		shared.Inbox.Since = shared.App.Since
	}
	return snap, shared, err
}

// runsAt returns the latest run of each loop that belongs to an issue or pull request.
func (h *Handler) runsAt(ctx context.Context, number int) (runs []loop.State, err error) {
	snap, shared, err := h.Ledger(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range shared.At(number) {
		if run, err := snap.Run(loop.Address{ID: id}); err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		} else if run.Seq > 0 {
			runs = append(runs, run.State)
		}
	}
	return runs, nil
}
