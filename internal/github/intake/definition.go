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

// definitions reads loops from one commit of the default branch, and applies a step's inputs to them.
type definitions struct {
	source      Source
	step        Step
	branch, tip string
}

// definitions must be called after FindDefault.
func (h *Handler) definitions() definitions {
	return definitions{source: h.Source, step: h.Step, branch: h.Mirror.DefaultBranch, tip: h.tip}
}

// catalog returns the definitions on the default branch, where a pull request
// cannot rewrite its own rules.
func (d definitions) catalog(ctx context.Context) (spec.Catalog, error) {
	if d.tip == "" {
		return spec.Catalog{}, errors.New("this repository is empty; push a first commit to its default branch")
	}
	repo, err := d.source.Folders(ctx, d.tip, spec.Dir)
	if err != nil {
		return spec.Catalog{}, err
	}
	return store.Catalog(repo, d.tip)
}

func (d definitions) load(catalog spec.Catalog, name string) (spec.Definition, string, error) {
	def, source, err := catalog.Load(name)
	if err != nil {
		err = fmt.Errorf("%w\n(definitions are read from the branch %s)", err, d.branch)
	}
	return def, source, err
}

// ownLoop returns the name of the loop that the step runs on any event, or "".
func (s Step) ownLoop() string {
	if s.Loop == "" && s.Inline.Goal == "" {
		return ""
	}
	return cmp.Or(s.Loop, spec.DefaultName)
}

// resolve returns the definition for a request. A step's inputs override the loop that its `loop`
// input names, and define one where there is no file. req.origin.Inputs records whether they were
// used.
func (d definitions) resolve(ctx context.Context, req *request) (def spec.Definition, err error) {
	catalog, err := d.catalog(ctx)
	if err != nil {
		return def, err
	}
	step, asked := d.step, req.origin.Comment != 0
	own := cmp.Or(step.Loop, spec.DefaultName)
	name := cmp.Or(req.origin.Name, own)
	def, source := spec.Blank(), ""
	if catalog.Has(name) || name != own || step.Loop != "" && strings.Join(step.Inline.Verify, "") == "" {
		if def, source, err = d.load(catalog, name); err != nil {
			return def, err
		}
	}
	// A step's goal overrides the default loop's file, except when a comment starts the run.
	applies := source == "" || name == step.Loop || name == own && step.Inline.Goal != "" && !asked
	if req.origin.Inputs = applies && !step.Inline.Empty(); req.origin.Inputs {
		if def, err = step.Inline.Over(def); err != nil {
			return def, fmt.Errorf("the step's inputs: %w", err)
		}
	}
	def = req.origin.Aim(def, req.goal)
	switch missing := def.Missing(); {
	case def.IsCampaign() && (req.id == loop.ForPR(req.origin.PR) || req.origin.Issue != 0):
		return def, command.Refusal(fmt.Sprintf("`%s` is a campaign, and works on no one issue or pull request; `/loop %[1]s` starts it", name))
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

// triggered returns the loops that have triggers. The step's own loop is added if it has
// none, because the workflow's triggers then start it. An unreadable definition is
// an error, but the other loops are still returned.
func (d definitions) triggered(ctx context.Context) (loops []TriggeredLoop, err error) {
	if d.tip == "" && d.step.ownLoop() == "" {
		return nil, nil
	}
	catalog, err := d.catalog(ctx)
	if err != nil {
		return nil, err
	}
	own := d.step.ownLoop()
	for _, name := range catalog.Names() {
		// A step that names its loop may sit in a job that has only what that loop needs.
		if d.step.ownLoop() != "" && name != d.step.ownLoop() {
			continue
		}
		def, _, loadErr := catalog.Load(name)
		if err = errors.Join(err, loadErr); loadErr != nil || def.On.Any() {
			own = ""
		}
		if loadErr == nil && def.On.Any() {
			loops = append(loops, TriggeredLoop{name, def.On})
		}
	}
	if own != "" {
		loops = append(loops, TriggeredLoop{Name: own})
	}
	return loops, err
}
