package cli

import (
	"context"
	"fmt"

	"github.com/looptick/looptick/internal/setup/scaffold"
)

// workflow returns the workflow to write, or the one to keep.
func (j *initJob) workflow(ctx context.Context, project scaffold.Project, loops []scaffold.Loop) (initFile, error) {
	branch, existing := j.clone.DefaultBranch(ctx), scaffold.Workflows(j.files)
	f, err := j.workflowAt(ctx, scaffold.PlaceWorkflow(existing, loops, branch, j.given("action") || j.given("host")))
	if f.keep || err != nil {
		return f, err
	}
	action, err := j.chooseAction(ctx, scaffold.UsualAction(existing), scaffold.OnHost(existing, project, loops))
	if err == nil {
		f.text, err = scaffold.NewWorkflow(action, loops, branch)
	}
	return f, err
}

// workflowAt finds out whether the person lets a file at the place be replaced.
func (j *initJob) workflowAt(ctx context.Context, place scaffold.Place) (f initFile, err error) {
	f = initFile{path: place.File, keep: place.Fixed || !j.force, fixed: place.Fixed}
	if place.Why != "" {
		f.keep, err = j.keeps(ctx, f.path, place.Why)
	}
	if f.keep && place.Required && err == nil {
		err = fmt.Errorf("%s %s, so nothing was written; rename it, and run init again", f.path, place.Why)
	}
	return f, err
}

// chooseAction puts the flags, or else an answer, over what is usual.
func (j *initJob) chooseAction(ctx context.Context, usual scaffold.Action, onHost bool) (action scaffold.Action, err error) {
	if j.action != "" {
		action, err = scaffold.ParseAction(j.action)
	} else {
		action, err = j.ask.action(ctx, usual)
	}
	action.Host = action.Host || onHost
	if j.given("host") {
		action.Host = j.host
	}
	return action, err
}
