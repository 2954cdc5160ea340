package intake

import (
	"context"
	"path"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// A Memory is what the App keeps of a repository between visits. It only saves
// calls: the zero Memory is always right.
type Memory struct {
	tip   string // of the default branch, which the next three are about
	loops []standing
	// dispatchable says that the App's workflow is there. If it is not,
	// selfServed says that another one runs looptick on comments.
	dispatchable, selfServed bool

	shown map[string]loop.Address // by loop
}

// survey reads the default branch's loops and workflows, if it has moved.
func (r *Handler) survey(ctx context.Context) error {
	m := r.App.Memory
	if m.tip == r.tip {
		return nil
	}
	found := Memory{tip: r.tip, shown: m.shown}
	if r.tip == "" {
		*m = found
		return nil
	}
	repo, err := r.Source.Folders(ctx, r.tip, spec.Dir, ghapi.WorkflowDir)
	if err != nil {
		return err
	}
	files, err := repo.ReadDir(r.tip, ghapi.WorkflowDir)
	if err != nil {
		return err
	}
	for _, name := range files {
		file, _ := repo.ReadFile(r.tip, path.Join(ghapi.WorkflowDir, name), spec.MaxSize) // a folder is no workflow
		found.dispatchable = found.dispatchable || name == r.Workflow && ghapi.TakesDispatch(file)
		found.selfServed = found.selfServed || scaffold.AnswersComments(file)
	}
	if found.loops, err = r.readStanding(ctx); err != nil {
		r.Log.Warn(err.Error())
	}
	if found.dispatchable {
		found.selfServed = false
	} else if len(found.loops) > 0 {
		r.Log.Warn("No trigger starts a loop here: " + ghapi.CannotDispatch(r.Workflow).Error())
		found.loops = nil
	}
	*m = found
	return nil
}

// remember notes that a run was shown in a wait. The log records that only of a
// run at rest, and the App comes by far more often than a sweep.
func (a *App) remember(s loop.State) {
	if a == nil {
		return
	}
	if a.Memory.shown == nil {
		a.Memory.shown = map[string]loop.Address{}
	}
	if delete(a.Memory.shown, s.ID); !s.Resting() && s.Lease == nil && s.Sticky.Claim == nil && s.Issue.Claim == nil {
		a.Memory.shown[s.ID] = s.Here()
	}
}

func (a *App) showed(s loop.State) bool { return a != nil && a.Memory.shown[s.ID] == s.Here() }
