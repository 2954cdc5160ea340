package intake

import (
	"cmp"
	"context"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// beginUndefined logs a run for its first tick to define, since the App cannot see a
// step's inputs. What it can tell is wrong, it tells without a runner.
func (r *Handler) beginUndefined(ctx context.Context, req request) (loop.State, error) {
	head, err := r.placer().Place(ctx, req.id, &req.origin, req.origin.Comment != 0)
	if err != nil {
		return loop.State{}, err
	}
	if !r.App.Memory.dispatchable {
		return loop.State{}, ghapi.CannotDispatch(r.Workflow)
	}
	catalog, err := r.catalog(ctx)
	if err != nil {
		return loop.State{}, err
	}
	if name := cmp.Or(req.origin.Name, spec.DefaultName); catalog.Has(name) {
		if _, _, err := r.load(catalog, name); err != nil {
			return loop.State{}, err
		}
	}
	requested := loop.Requested{Goal: req.goal, Origin: req.origin}
	if requested.Base, err = r.Store.Commit(ctx, head); err != nil {
		return loop.State{}, err
	}
	return r.Commands.Request(ctx, req.id, requested, req.retry)
}

// Define gives a run that the App has requested its definition, with the step's
// inputs. If there is no valid one, it stops the run and returns the cause.
func (r *Handler) Define(ctx context.Context, s loop.State) (loop.State, error) {
	if s.Request == nil || s.Ending != nil || s.Origin.Workflow != r.Step.Running {
		return s, nil
	}
	// What fails here may work next time, and is no fault of the definition.
	if _, err := r.catalog(ctx); err != nil {
		return s, err
	}
	if _, err := r.Store.Commit(ctx, s.Base.SHA); err != nil {
		return s, err
	}
	req := request{id: s.ID, goal: s.Request.Goal, origin: s.Origin}
	def, cause := r.definition(ctx, &req)
	started := loop.Started{Run: s.Run, Base: s.Base, Origin: req.origin}
	if cause == nil {
		started.Definition, cause = r.Commands.Vet(def, s.Base)
	}
	if err := r.placer().FindUpstream(ctx, def, &started.Origin); err != nil {
		return s, err
	}
	for _, warning := range started.Definition.Warnings() {
		r.Log.Warn(warning)
	}
	after, err := r.Commands.Define(ctx, s.Address(), started, cause)
	if err != nil {
		return s, err
	}
	return after, cause
}
