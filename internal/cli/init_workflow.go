package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/looptick/looptick/internal/scaffold"
)

// workflow returns the workflow to write, or the one to keep.
func (j *initJob) workflow(ctx context.Context, project scaffold.Project, loops []scaffold.Loop) (initFile, error) {
	branch, existing := j.clone.DefaultBranch(ctx), scaffold.Workflows(j.files)
	f, err := j.placeWorkflow(ctx, existing, len(scaffold.Gaps(existing, loops, branch)) > 0)
	if f.keep || err != nil {
		return f, err
	}
	usual := scaffold.Unpublished
	if len(existing) > 0 {
		usual = cmp.Or(existing[0].Action, usual)
	}
	action, err := j.chooseAction(ctx, usual, scaffold.NeedsHost(slices.Concat(project.Verify, commandsOf(loops))))
	if err == nil {
		f.text, err = scaffold.NewWorkflow(action, loops, branch)
	}
	return f, err
}

// placeWorkflow decides which file is the workflow, and whether it stays as it is.
func (j *initJob) placeWorkflow(ctx context.Context, existing []scaffold.Workflow, lacking bool) (f initFile, err error) {
	f.path = scaffold.WorkflowFile
	switch {
	case len(existing) == 0:
		const why = "exists, and does not run looptick"
		if f.keep, err = j.keeps(ctx, f.path, why); f.keep && err == nil {
			err = fmt.Errorf("%s %s, so nothing was written; rename it, or pass --force to replace it", f.path, why)
		}
	case existing[0].File != f.path:
		// A workflow of another name may have other jobs, and a second would answer every comment twice.
		f.path, f.keep = existing[0].File, true
	case j.given("action") || j.given("host"):
		f.keep, err = j.keeps(ctx, f.path, "exists")
	case lacking:
		f.keep, err = j.keeps(ctx, f.path, "lacks some of what the loops need")
	default:
		f.keep = !j.force
	}
	return f, err
}

// chooseAction settles on the copy of the action, and on whether it runs on the host.
func (j *initJob) chooseAction(ctx context.Context, usual scaffold.Action, needsHost bool) (action scaffold.Action, err error) {
	if j.action != "" {
		action, err = scaffold.ParseAction(j.action)
	} else {
		action, err = j.ask.action(ctx, usual)
	}
	action.Host = action.Host || usual.Host || needsHost
	if j.given("host") {
		action.Host = j.host
	}
	return action, err
}

func commandsOf(loops []scaffold.Loop) (commands []string) {
	for _, l := range loops {
		commands = append(commands, l.Setup...)
		for _, c := range l.Verify {
			commands = append(commands, c.Run, c.Serve)
		}
	}
	return commands
}
