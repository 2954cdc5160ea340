package engine

import (
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// holdOnCI says what keeps the repository's workflows from a commit that the workflow's own token pushes to a branch. Their
// runs appear only later, so it reads their files.
func (e *Engine) holdOnCI(s loop.State, branch string) (hold loop.Hold) {
	base := s.Origin.Target
	if branch != s.Origin.Branch {
		base = s.Origin.Follows()
	}
	// A pull request that the App opens starts its workflows as a person's does.
	openedByApp := s.LeftToApp() && branch != s.Origin.Branch && s.Pull.Number == 0
	names, _ := e.Store.Repo.ReadDir(s.Head().SHA, workflow.Dir)
	for _, name := range slices.DeleteFunc(names, func(name string) bool {
		return name == s.Origin.Workflow || !strings.HasSuffix(name, ".yml") && !strings.HasSuffix(name, ".yaml")
	}) {
		data, _ := e.Store.Repo.ReadFile(s.Head().SHA, path.Join(workflow.Dir, name), spec.MaxSize)
		switch file, _ := workflow.Parse(data); { // GitHub does not run one that cannot be read.
		case file.RunsOnPull(base) && openedByApp:
			return ""
		case file.RunsOnPull(base):
			return loop.AwaitsApproval
		case file.RunsOnPush(branch):
			hold = loop.NotStarted
		}
	}
	return hold
}
