package app

import (
	"context"
	"path"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// A Cache holds what the App remembers of a repository between visits. It only saves API calls, so the
// zero Cache is always correct. It implements intake.App.
type Cache struct {
	tip   string // The next three fields describe this commit of the default branch.
	loops []intake.TriggeredLoop
	// dispatchable says that the App's workflow exists. workflowAnswers says that it does not, and that
	// another workflow runs looptick on comments.
	dispatchable, workflowAnswers bool

	shown map[string]loop.Address // The key is the loop's id.
}

// survey refreshes the cached loops and workflows if the default branch has moved.
func (v *Visitor) survey(ctx context.Context) error {
	m := v.Cache
	if m.tip == v.Handler.DefaultTip() {
		return nil
	}
	found := Cache{tip: v.Handler.DefaultTip(), shown: m.shown}
	if v.Handler.DefaultTip() == "" {
		*m = found
		return nil
	}
	repo, err := v.Handler.Source.Folders(ctx, v.Handler.DefaultTip(), spec.Dir, workflow.Dir)
	if err != nil {
		return err
	}
	files, err := repo.ReadDir(v.Handler.DefaultTip(), workflow.Dir)
	if err != nil {
		return err
	}
	for _, name := range files {
		file, _ := repo.ReadFile(v.Handler.DefaultTip(), path.Join(workflow.Dir, name), spec.MaxSize) // A folder cannot be read, and is no workflow.
		found.dispatchable = found.dispatchable || name == v.Handler.Workflow && workflow.TakesDispatch(file)
		found.workflowAnswers = found.workflowAnswers || scaffold.AnswersComments(file)
	}
	if found.loops, err = v.Handler.ReadTriggeredLoops(ctx); err != nil {
		v.Handler.Log.Warn(err.Error())
	}
	if found.dispatchable {
		found.workflowAnswers = false
	} else if len(found.loops) > 0 {
		v.Handler.Log.Warn("No trigger starts a loop here: " + ghapi.CannotDispatch(v.Handler.Workflow).Error())
		found.loops = nil
	}
	*m = found
	return nil
}

// TriggeredLoops returns a copy of the cached loops.
func (c *Cache) TriggeredLoops() []intake.TriggeredLoop { return slices.Clone(c.loops) }

// CanDispatch reports whether the default branch has the App's workflow.
func (c *Cache) CanDispatch() bool { return c.dispatchable }

// MarkShown remembers that GitHub shows a waiting run as it is. The log records that
// only for a run at rest, so every visit would otherwise show a waiting run again.
func (c *Cache) MarkShown(s loop.State) {
	if c.shown == nil {
		c.shown = map[string]loop.Address{}
	}
	if delete(c.shown, s.ID); !s.Resting() && s.Lease == nil && s.Sticky.Claim == nil && s.Issue.Claim == nil && !s.OwesReplies() {
		c.shown[s.ID] = s.Here()
	}
}

// Showed reports whether MarkShown has remembered the run at its present position.
func (c *Cache) Showed(s loop.State) bool { return c.shown[s.ID] == s.Here() }
