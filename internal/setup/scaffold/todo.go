package scaffold

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// ToDo returns the steps left for a person after init. newCommand is true if the new definition's agent is a command.
func ToDo(repository fs.FS, definition string, loops []Loop, defaultBranch string, newCommand bool) (steps []string) {
	add := func(format string, args ...any) { steps = append(steps, fmt.Sprintf(format, args...)) }
	for _, edit := range Edits(folder{repository, "."}.text(definition)) {
		add("Edit %s:%s.", definition, edit)
	}
	workflows := Workflows(repository)
	for _, gap := range slices.Concat(lacks(workflows, loops, defaultBranch), mistakes(workflows), workflowSet(workflows).unmet(loops), ToolchainGaps(repository, workflows, loops)) {
		add("%s: %s%s", gap.File, gap.Text, when(!strings.HasSuffix(gap.Text, "?"), "."))
	}
	for _, w := range workflows {
		if w.Action.Placeholder() {
			add("Replace OWNER in %s. looptick is not published:\n   push a copy of it to your account, and tag that %s.", w.File, w.Action.Ref)
		}
	}
	for _, name := range secretsFor(loops, workflows) {
		add("Add the secret %s, under Settings > Secrets and variables > Actions,\n   or with `gh secret set %[1]s`.", name)
	}
	if newCommand {
		add("If your agent needs a key, name its variable under `agent.env` in the definition,\n   and pass it under the step's `env` in the workflow.")
	}
	if slices.ContainsFunc(workflows, func(w Workflow) bool { return w.Token != OtherToken }) {
		add("Under Settings > Actions > General, turn on\n   \"Allow GitHub Actions to create and approve pull requests\".\n   CI will wait for your click after each of looptick's pushes, unless you give the step a `github-token`.")
	}
	add("Commit the files, and push them to %s.", defaultBranch)
	return steps
}
