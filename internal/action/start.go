package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/control"
	"github.com/looptick/looptick/internal/github"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/store"
)

// A request asks for a new run.
type request struct {
	id       string
	name     string // of the definition; "" for the step's own
	goal     string // as a person typed it
	base     string
	upstream string // the pull request's base branch
	origin   loop.Origin
}

// startOnPull starts a run on a pull request's head.
func (st *step) startOnPull(ctx context.Context, r request) error {
	pull, err := st.api.Pull(ctx, r.origin.PR)
	switch {
	case err != nil:
		return err
	case pull.Fork:
		return control.Refusal("this pull request comes from a fork, and looptick does not run a fork's code with this repository's secrets; " +
			"once you have read the change, push it to a branch here and open a pull request from that")
	case !pull.Open:
		return control.Refusal("this pull request is closed; reopen it first")
	}
	r.id, r.base, r.origin.Branch = loop.ForPR(r.origin.PR), pull.Head, pull.Branch
	r.upstream = pull.Base
	return st.start(ctx, r)
}

// start begins a run and shows it, having made sure that it could go on. With
// control.ErrLive or ErrHeard, st.run is the loop's latest run.
func (st *step) start(ctx context.Context, r request) error {
	def, err := st.definition(ctx, r)
	if err != nil {
		return err
	}
	// With one attempt there is seldom a second tick, so a plain job can do without.
	if def.Limits.Attempts > 1 || def.Has(spec.KindCI) || st.stage != "" {
		if err := st.canRearm(ctx); err != nil {
			return err
		}
	}
	base, err := st.store.Commit(ctx, r.base)
	if err != nil {
		return err
	}
	r.origin.Workflow = st.workflow
	if def.Tolerant() {
		if r.origin.Upstream, err = st.store.Resolve(ctx, cmp.Or(r.upstream, st.mirror.DefaultBranch)); err != nil {
			return err
		}
	}
	for _, warning := range def.Warnings() {
		st.log.warn(warning)
	}
	s, err := st.desk.Start(ctx, r.id, loop.Started{Definition: def, Base: base, Origin: r.origin})
	if s.Seq > 0 {
		var loadErr error
		if st.run, loadErr = st.store.Load(ctx, s.Address()); loadErr != nil {
			return loadErr
		}
	}
	if err != nil {
		return err
	}
	_, err = st.mirror.Show(ctx, s.Address())
	if _, hopeless := errors.AsType[*github.SetupError](err); hopeless {
		return shownError{st.halt(ctx, s.Address(), err)}
	}
	return nil
}

// A shownError is one that the run's own comment tells of.
type shownError struct{ error }

func (e shownError) Unwrap() error { return e.error }

// catalog returns the definitions on the default branch, where a pull request
// cannot rewrite its own rules.
func (st *step) catalog(ctx context.Context) (spec.Catalog, error) {
	if st.tip == "" {
		return spec.Catalog{}, errors.New("this repository is empty; push a first commit to its default branch")
	}
	if _, err := st.store.Commit(ctx, st.tip); err != nil {
		return spec.Catalog{}, err
	}
	return st.store.Catalog(st.tip)
}

// definition finds the rules for a request. A step's inputs change the loop
// that its `loop` input names, and make one where there is no file.
func (st *step) definition(ctx context.Context, r request) (def spec.Definition, err error) {
	catalog, err := st.catalog(ctx)
	if err != nil {
		return def, err
	}
	own := cmp.Or(st.loop, spec.DefaultName)
	name := cmp.Or(r.name, own)
	def, source := spec.Blank(), ""
	if catalog.Has(name) || name != own || st.loop != "" && st.inline.Verify[0] == "" {
		if def, source, err = catalog.Load(name); err != nil {
			return def, fmt.Errorf("%w\n(definitions are read from the branch %s)", err, st.mirror.DefaultBranch)
		}
	}
	// A step with a goal of its own is a loop of its own, unless a person is asking.
	if source == "" || name == st.loop || name == own && st.inline.Goal != "" && r.origin.Comment == 0 {
		if def, err = st.inline.Over(def); err != nil {
			return def, fmt.Errorf("the step's inputs: %w", err)
		}
	}
	if r.goal != "" {
		def = def.WithGoal(r.goal)
	}
	switch missing := def.Missing(); {
	case len(missing) == 0:
		return def, nil
	case len(missing) == 1 && missing[0] == "goal" && r.origin.Comment != 0:
		return def, control.Refusal("the loop has no goal; write one after `/loop`, as in `/loop fix the failing test`")
	case source != "":
		return def, fmt.Errorf("%s has no %s; add what is missing", source, strings.Join(missing, " and no "))
	default:
		return def, fmt.Errorf("the loop has no %s; give the step those inputs, or write %s/%s.yml", strings.Join(missing, " and no "), spec.Dir, name)
	}
}

// canRearm finds out before any spend whether a second tick could be started.
func (st *step) canRearm(ctx context.Context) error {
	files, err := st.store.Repo.ReadDir(st.tip, github.WorkflowDir)
	if err != nil {
		return err
	}
	if slices.Contains(files, st.workflow) {
		file, err := st.store.Repo.ReadFile(st.tip, path.Join(github.WorkflowDir, st.workflow), spec.MaxSize)
		if err != nil {
			return err
		}
		if !github.TakesDispatch(file) {
			return github.CannotDispatch(st.workflow)
		}
	} else if st.workflow != st.running && len(files) > 0 {
		return github.CannotDispatch(st.workflow)
	}
	return st.api.MayDispatch(ctx, st.running)
}

// load makes the loop on a pull request the step's run.
func (st *step) load(ctx context.Context, pull int) (run store.Run, err error) {
	st.run, err = st.store.Load(ctx, loop.Address{ID: loop.ForPR(pull)})
	return st.run, err
}
