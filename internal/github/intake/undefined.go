package intake

import (
	"cmp"
	"context"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// beginUndefined records a run that its first tick will define, because the step's inputs are not at
// hand. It reports at once the mistakes that it can find without a runner.
func (h *Handler) beginUndefined(ctx context.Context, req request) (loop.State, error) {
	head, err := h.placer().Place(ctx, req.id, &req.origin, req.origin.Comment != 0)
	if err != nil {
		return loop.State{}, err
	}
	if h.App != nil && !h.App.CanDispatch() {
		return loop.State{}, ghapi.CannotDispatch(h.Workflow)
	}
	catalog, err := h.definitions().catalog(ctx)
	if err != nil {
		return loop.State{}, err
	}
	if name := cmp.Or(req.origin.Name, spec.DefaultName); catalog.Has(name) {
		if _, _, err := h.definitions().load(catalog, name); err != nil {
			return loop.State{}, err
		}
	}
	requested := loop.Requested{Goal: req.goal, Origin: req.origin}
	if requested.Base, err = h.Store.Commit(ctx, head); err != nil {
		return loop.State{}, err
	}
	return h.Commands.Request(ctx, req.id, requested, req.retry)
}

// Define gives a run that the App has requested its definition, with the step's
// inputs. If there is no valid one, it stops the run and returns the cause.
func (h *Handler) Define(ctx context.Context, s loop.State) (loop.State, error) {
	if s.Request == nil || s.Ending != nil || s.Origin.Workflow != h.Step.Running {
		return s, nil
	}
	// These fetches come first because their errors are temporary, and must not stop the run as a bad
	// definition would.
	if _, err := h.definitions().catalog(ctx); err != nil {
		return s, err
	}
	if _, err := h.Store.Commit(ctx, s.Base.SHA); err != nil {
		return s, err
	}
	req := request{id: s.ID, goal: s.Request.Goal, origin: s.Origin}
	def, cause := h.definitions().resolve(ctx, &req)
	started := loop.Started{Run: s.Run, Base: s.Base, Origin: req.origin}
	if cause == nil {
		started.Definition, cause = h.Commands.Vet(def, s.Base)
	}
	if err := h.placer().FindUpstream(ctx, def, &started.Origin); err != nil {
		return s, err
	}
	for _, warning := range started.Definition.Warnings() {
		h.Log.Warn(warning)
	}
	after, err := h.Commands.Define(ctx, s.Address(), started, cause)
	if err != nil {
		return s, err
	}
	return after, cause
}
