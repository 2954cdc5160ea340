package cli

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/scaffold"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/view"
)

// say prints progress, and tell a result.
func (j *initJob) say(format string, args ...any) {
	_, _ = fmt.Fprintln(j.stderr, view.LogText(fmt.Sprintf(format, args...)))
}

func (j *initJob) tell(format string, args ...any) error {
	_, err := fmt.Fprintln(j.stdout, view.LogText(fmt.Sprintf(format, args...)))
	return err
}

// nextSteps says what is left for a person to do, going by the files as they now are.
func (j *initJob) nextSteps(ctx context.Context, definition initFile, loops []scaffold.Loop) error {
	var steps []string
	add := func(format string, args ...any) { steps = append(steps, fmt.Sprintf(format, args...)) }

	text, _ := fs.ReadFile(j.files, definition.path) // a kept file that cannot be read has had its warning
	for _, edit := range scaffold.Edits(string(text)) {
		add("Edit %s:%s.", definition.path, edit)
	}
	workflows, branch := scaffold.Workflows(j.files), j.clone.DefaultBranch(ctx)
	for _, gap := range scaffold.Gaps(workflows, loops, branch) {
		add("%s: %s.", gap.File, gap.Text)
	}
	for _, w := range workflows {
		if w.Action.Placeholder() {
			add("Replace OWNER in %s. looptick is not published:\n   push a copy of it to your account, and tag that %s.", w.File, w.Action.Ref)
		}
		if w.Action != (scaffold.Action{}) && !w.Action.Host && scaffold.NeedsHost(commandsOf(loops)) {
			w.Action.Host = true
			add("The container has neither Rust nor Java; for those, use %s in %s.", w.Action, w.File)
		}
	}
	for _, name := range scaffold.Secrets(loops) {
		add("Add the secret %s, under Settings > Secrets and variables > Actions,\n   or with `gh secret set %[1]s`.", name)
		if len(workflows) > 0 && !slices.ContainsFunc(workflows, func(w scaffold.Workflow) bool { return w.Mentions(name) }) {
			add("Pass it to the step in %s: under `env`, add `%s: ${{ secrets.%[2]s }}`.", workflows[0].File, name)
		}
	}
	if j.values.AgentRun != "" && !definition.keep {
		add("If your agent needs a key, name its variable under `agent.env` in the definition,\n   and pass it under the step's `env` in the workflow.")
	}
	if slices.ContainsFunc(workflows, func(w scaffold.Workflow) bool { return w.Token != scaffold.OtherToken }) {
		add("Under Settings > Actions > General, turn on\n   \"Allow GitHub Actions to create and approve pull requests\".")
	}
	add("Commit the files, and push them to %s.", branch)

	var b strings.Builder
	for i, step := range steps {
		fmt.Fprintf(&b, "%d. %s\n", i+1, step)
	}
	command := "/loop " + j.values.Name
	if j.values.Name == spec.DefaultName {
		command = "/loop GOAL"
	}
	return j.tell("\nStill to do:\n%s\nThen comment `%s` on an issue or a pull request.\n`looptick preflight %s` tries the loop here first, at no cost.",
		b.String(), command, j.values.Name)
}
