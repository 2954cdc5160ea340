package cli

import (
	"context"
	"fmt"

	"github.com/looptick/looptick/internal/setup/scaffold"
)

func (j *initJob) workflow(ctx context.Context, project scaffold.Survey, loops []scaffold.Loop) (initFile, error) {
	branch, existing := j.clone.DefaultBranch(ctx), scaffold.Workflows(j.files)
	f, err := j.workflowAt(ctx, scaffold.PlaceWorkflow(existing, loops, branch, j.given("action") || j.given("host")))
	if f.keep || err != nil {
		return f, err
	}
	runner, usual := project.Runner.Completed(j.files, loops), scaffold.UsualAction(existing)
	action, err := j.chooseAction(ctx, usual, usual.Host || !runner.Empty())
	if err == nil {
		f.text, err = scaffold.NewWorkflow(action, runner, loops, branch, scaffold.OtherWorkflows(j.files)...)
	}
	return f, err
}

// workflowAt decides whether to keep an existing workflow file, and asks the person if need be.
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

// chooseAction takes the action from --action, or else asks, with usual as the default.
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
