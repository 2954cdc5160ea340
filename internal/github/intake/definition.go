package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/engine/store"
)

// catalog returns the definitions on the default branch, where a pull request
// cannot rewrite its own rules.
func (h *Handler) catalog(ctx context.Context) (spec.Catalog, error) {
	if h.tip == "" {
		return spec.Catalog{}, errors.New("this repository is empty; push a first commit to its default branch")
	}
	repo, err := h.Source.Folders(ctx, h.tip, spec.Dir)
	if err != nil {
		return spec.Catalog{}, err
	}
	return store.Catalog(repo, h.tip)
}

func (h *Handler) load(catalog spec.Catalog, name string) (spec.Definition, string, error) {
	def, source, err := catalog.Load(name)
	if err != nil {
		err = fmt.Errorf("%w\n(definitions are read from the branch %s)", err, h.Mirror.DefaultBranch)
	}
	return def, source, err
}

// ownLoop returns the name of the loop that the step runs on any event, or "".
func (h *Handler) ownLoop() string {
	if h.Step.Loop == "" && h.Step.Inline.Goal == "" {
		return ""
	}
	return cmp.Or(h.Step.Loop, spec.DefaultName)
}

// definition finds the rules for a request. A step's inputs change the loop
// that its `loop` input names, and make one where there is no file. The
// request's origin is told whether they did.
func (h *Handler) definition(ctx context.Context, req *request) (def spec.Definition, err error) {
	catalog, err := h.catalog(ctx)
	if err != nil {
		return def, err
	}
	step, asked := h.Step, req.origin.Comment != 0
	own := cmp.Or(step.Loop, spec.DefaultName)
	name := cmp.Or(req.origin.Name, own)
	def, source := spec.Blank(), ""
	if catalog.Has(name) || name != own || step.Loop != "" && strings.Join(step.Inline.Verify, "") == "" {
		if def, source, err = h.load(catalog, name); err != nil {
			return def, err
		}
	}
	// A step with a goal of its own is a loop of its own, unless a person is asking.
	applies := source == "" || name == step.Loop || name == own && step.Inline.Goal != "" && !asked
	if req.origin.Inputs = applies && !step.Inline.Empty(); req.origin.Inputs {
		if def, err = step.Inline.Over(def); err != nil {
			return def, fmt.Errorf("the step's inputs: %w", err)
		}
	}
	def = req.origin.Aim(def, req.goal)
	switch missing := def.Missing(); {
	case len(missing) == 0:
		return def, nil
	case len(missing) == 1 && missing[0] == "goal" && asked:
		return def, command.Refusal("the loop has no goal; write one after `/loop`, as in `/loop fix the failing test`")
	case source != "":
		return def, fmt.Errorf("%s has no %s; add what is missing", source, strings.Join(missing, " and no "))
	default:
		return def, fmt.Errorf("the loop has no %s; give the step those inputs, or write %s/%s.yml", strings.Join(missing, " and no "), spec.Dir, name)
	}
}

// retryRequest returns the request for a run like s, from today's definition.
func retryRequest(s loop.State, by command.Sender, goal string) request {
	return request{id: s.ID, goal: cmp.Or(goal, s.TypedGoal()), origin: s.Origin.Again(by.Name, by.Comment)}
}

// today returns a run's definition as it would be if the run started now.
func (h *Handler) today(ctx context.Context) command.Today {
	return func(s loop.State) (spec.Definition, error) {
		if h.App != nil && s.Origin.Inputs {
			return spec.Definition{}, command.Refusal("this run's definition comes partly from the step's inputs, which the App cannot see; `/loop retry` starts a run that reads them")
		}
		// Its context is looked for in the starting commit.
		if _, err := h.Store.Commit(ctx, s.Base.SHA); err != nil {
			return spec.Definition{}, err
		}
		return h.definition(ctx, new(retryRequest(s, command.Sender{Comment: s.Origin.Comment}, "")))
	}
}
