package intake

import (
	"context"
	"path"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// A Cache is what the App keeps of a repository between visits. It only saves
// calls: the zero Memory is always right.
type Cache struct {
	tip   string // of the default branch, which the next three are about
	loops []TriggeredLoop
	// dispatchable says that the App's workflow is there. If it is not,
	// selfServed says that another one runs looptick on comments.
	dispatchable, workflowAnswers bool

	shown map[string]loop.Address // by loop
}

// survey reads the default branch's loops and workflows, if it has moved.
func (h *Handler) survey(ctx context.Context) error {
	m := h.App.Cache
	if m.tip == h.tip {
		return nil
	}
	found := Cache{tip: h.tip, shown: m.shown}
	if h.tip == "" {
		*m = found
		return nil
	}
	repo, err := h.Source.Folders(ctx, h.tip, spec.Dir, ghapi.WorkflowDir)
	if err != nil {
		return err
	}
	files, err := repo.ReadDir(h.tip, ghapi.WorkflowDir)
	if err != nil {
		return err
	}
	for _, name := range files {
		file, _ := repo.ReadFile(h.tip, path.Join(ghapi.WorkflowDir, name), spec.MaxSize) // a folder is no workflow
		found.dispatchable = found.dispatchable || name == h.Workflow && ghapi.TakesDispatch(file)
		found.workflowAnswers = found.workflowAnswers || scaffold.AnswersComments(file)
	}
	if found.loops, err = h.ReadTriggeredLoops(ctx); err != nil {
		h.Log.Warn(err.Error())
	}
	if found.dispatchable {
		found.workflowAnswers = false
	} else if len(found.loops) > 0 {
		h.Log.Warn("No trigger starts a loop here: " + ghapi.CannotDispatch(h.Workflow).Error())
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
	if a.Cache.shown == nil {
		a.Cache.shown = map[string]loop.Address{}
	}
	if delete(a.Cache.shown, s.ID); !s.Resting() && s.Lease == nil && s.Sticky.Claim == nil && s.Issue.Claim == nil {
		a.Cache.shown[s.ID] = s.Here()
	}
}

func (a *App) showed(s loop.State) bool { return a != nil && a.Cache.shown[s.ID] == s.Here() }
