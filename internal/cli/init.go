package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/git"
)

// An initJob is one call of init. It writes no file until every question is answered.
type initJob struct {
	*app
	given func(flag string) bool
	ask   *asker // nil when there is nobody to ask

	values           scaffold.Values
	template, action string
	host, force, yes bool

	clone *git.Clone
	files fs.FS // the working tree
}

type initFile struct {
	path, text string
	keep       bool // the existing file is not replaced
	fixed      bool // not even --force replaces it
}

func (a *app) initCommand() *cobra.Command {
	j := &initJob{app: a}
	var names []string
	for _, t := range scaffold.Templates() {
		names = append(names, t.Name)
	}
	cmd := &cobra.Command{
		Use: "init", Short: "Write a workflow and a first loop for this project",
		Long: "Write a workflow and a first definition for this project. On a terminal it asks about what no flag gives.\n\nTemplates:\n" + templateMenu(),
		Example: `  looptick init
  looptick init --yes --template dependency-update --action my-org/looptick@v1`,
		Args: arguments(0, 0, "no argument; a template goes in --template"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if j.given = cmd.Flags().Changed; !j.yes {
				j.ask = newAsker(os.Stdin, a.stderr)
			}
			return j.run(cmd.Context())
		},
	}
	f := cmd.Flags()
	f.StringVar(&j.template, "template", scaffold.DefaultTemplate, "the `name` of the example to start from")
	f.StringVar(&j.values.Name, "name", "", "the loop's `name` (default: the template's, but \"default\" for "+scaffold.DefaultTemplate+")")
	f.StringVar(&j.values.Goal, "goal", "", "what the agent is to achieve (default: the template's)")
	f.StringArrayVar(&j.values.Verify, "verify", nil, "a `command` that must pass; repeat it for more (default: detected)")
	f.StringArrayVar(&j.values.Setup, "setup", nil, "a `command` that prepares a checkout; repeat it for more, or give \"\" for none (default: detected)")
	f.StringVar(&j.values.Agent, "agent", "", "the agent's `name` (default claude)")
	f.StringVar(&j.values.AgentRun, "agent-run", "", "a `command` to use as the agent")
	f.StringVar(&j.action, "action", "", "your copy of the action, as `OWNER/looptick@REF`")
	f.BoolVar(&j.host, "host", false, "run on the runner itself, not in the container (default: if the checks need toolchains or services that it lacks)")
	f.BoolVar(&j.force, "force", false, "replace the definition and "+path.Base(scaffold.WorkflowFile)+" if they exist")
	f.BoolVarP(&j.yes, "yes", "y", false, "ask nothing, and take the defaults; this replaces no file")
	oneOf(cmd, "template", names)
	return cmd
}

func (j *initJob) run(ctx context.Context) (err error) {
	if j.clone, err = git.FindClone(ctx, j.dir); err != nil {
		return err
	}
	j.files = os.DirFS(j.clone.Top)
	if err := j.checkFlags(); err != nil {
		return err
	}
	project := scaffold.Explore(j.files, j.clone.Folder(ctx))
	for _, found := range project.Found {
		j.say("Found %s.", found)
	}
	if len(project.LeftOut) > 0 {
		j.say("Left out of what CI does there: %s.", strings.Join(project.LeftOut, "; "))
	}
	definition, err := j.definition(ctx, project)
	if err != nil {
		return err
	}
	loops, err := j.loops(definition)
	if err != nil {
		return err
	}
	workflow, err := j.workflow(ctx, project, loops)
	if err != nil {
		return err
	}
	if err := j.write(definition, workflow); err != nil {
		return err
	}
	if err := j.write(workflow, definition); err != nil {
		return err
	}
	return j.nextSteps(ctx, definition, loops)
}

// checkFlags validates the flags before any question is asked.
func (j *initJob) checkFlags() error {
	_, templateErr := scaffold.FindTemplate(j.template)
	_, agentErr := spec.Inline{Agent: j.values.Agent, AgentRun: j.values.AgentRun}.Over(spec.Blank())
	_, actionErr := scaffold.ParseAction(cmp.Or(j.action, scaffold.Unpublished.String()))
	return errors.Join(templateErr, agentErr, actionErr, checkNewName(cmp.Or(j.values.Name, spec.DefaultName)))
}

// checkNewName also refuses a name that /loop would read as a command. Existing files with such names still run.
func checkNewName(name string) error {
	if err := spec.CheckName(name); err != nil {
		return err
	}
	if command, err := intake.Parse(name, []string{name}); err != nil || command.Name != name {
		return fmt.Errorf("`/loop %s` is a command, so it would never start a loop of that name; choose another, as in --name %[1]s-loop", name)
	}
	return nil
}

func (j *initJob) definition(ctx context.Context, project scaffold.Survey) (f initFile, err error) {
	if !j.given("template") {
		if j.template, err = j.ask.template(ctx); err != nil {
			return f, err
		}
	}
	template, err := scaffold.FindTemplate(j.template)
	if err != nil {
		return f, err
	}
	catalog, err := catalogIn(j.clone.Top)
	if err != nil {
		return f, err
	}
	v := &j.values
	v.Name = cmp.Or(v.Name, template.LoopName())
	f.path = path.Join(spec.Dir, v.Name+".yml")
	for _, file := range catalog.Files {
		if name, ok := spec.NameOf(file); ok && name == v.Name {
			f.path = path.Join(spec.Dir, file)
		}
	}
	if f.keep, err = j.keeps(ctx, f.path, "exists"); f.keep || err != nil {
		return f, err
	}
	if template.RunsTests() {
		if err := j.commands(ctx, project); err != nil {
			return f, err
		}
	}
	if f.text, err = template.Fill(*v); err == nil && j.secrets.Redact(f.text) != f.text {
		err = errors.New("the definition would hold the value of a secret; write $NAME in its place, and list NAME under env")
	}
	return f, err
}

func (j *initJob) commands(ctx context.Context, project scaffold.Survey) (err error) {
	v := &j.values
	if !j.given("verify") {
		if v.Verify, err = j.ask.commands(ctx, "Command that must pass", project.Commands(), true); err != nil {
			return err
		}
		if len(v.Verify) == 0 {
			return errors.New(`found no tests to run; pass the command that must pass, as in --verify "make test"`)
		}
		if slices.Equal(v.Verify, project.Commands()) {
			v.Verify, v.Checks = nil, project.Checks
		}
	}
	if !j.given("setup") {
		v.Setup, err = j.ask.commands(ctx, `Command that prepares a checkout, or "none"`, project.Setup, false)
	}
	return err
}

// loops returns the definitions that the workflow must run, with the new one first.
func (j *initJob) loops(definition initFile) ([]scaffold.Loop, error) {
	catalog, err := catalogIn(j.clone.Top)
	if err != nil {
		return nil, err
	}
	var loops []scaffold.Loop
	if !definition.keep {
		def, err := spec.Parse(definition.path, []byte(definition.text))
		if err != nil {
			return nil, err
		}
		loops = append(loops, scaffold.Loop{File: definition.path, Definition: def})
	}
	for _, name := range catalog.Names() {
		if name == j.values.Name && !definition.keep {
			continue
		}
		if def, file, err := catalog.Load(name); err == nil {
			loops = append(loops, scaffold.Loop{File: file, Definition: def})
		} else {
			j.say("warning: the loop %s is ignored, because its definition is invalid; `looptick validate` shows why", name)
		}
	}
	return loops, nil
}

// keeps reports whether a file exists and the person has not agreed to replace it.
func (j *initJob) keeps(ctx context.Context, file, why string) (bool, error) {
	if _, err := fs.Lstat(j.files, file); errors.Is(err, fs.ErrNotExist) || j.force {
		return false, nil
	} else if err != nil {
		return false, err
	}
	replace, err := j.ask.confirm(ctx, file+" "+why+". Replace it?")
	return !replace, err
}

// write writes f, or says that it was kept. The hint names other too, because --force replaces both.
func (j *initJob) write(f, other initFile) error {
	switch {
	case !f.keep:
	case f.fixed || j.ask != nil:
		return j.tell("Kept %s as it is.", f.path)
	case other.fixed:
		return j.tell("Kept %s as it is; --force replaces it.", f.path)
	default:
		return j.tell("Kept %s as it is; --force replaces it, and %s too.", f.path, other.path)
	}
	// os.Root keeps a symbolic link from leading the write out of the repository.
	root, err := os.OpenRoot(j.clone.Top)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err = root.MkdirAll(filepath.Dir(f.path), 0o777); err == nil {
		err = root.WriteFile(f.path, []byte(f.text), 0o666)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", f.path, err)
	}
	return j.tell("Wrote %s.", f.path)
}
