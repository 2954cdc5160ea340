package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/mcp"
	"github.com/looptick/looptick/internal/setup/editor"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// An installJob is one call of install or uninstall.
type installJob struct {
	*app
	editor.Request
	host         string
	user, dryRun bool
}

func (a *app) installJobCommand(name, short, long string, body func(*installJob, *cobra.Command) error) (*cobra.Command, *installJob) {
	w, hosts := &installJob{app: a}, strings.Join(editor.Names(), ", ")
	cmd := &cobra.Command{
		Use: name + " --host HOST", Short: short, Long: short + ".\n\n" + long,
		Args: arguments(0, 0, "no argument; name the host with --host"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if w.host == "" {
				return errors.New(name + " needs --host, with one of " + hosts)
			}
			if w.Host, err = editor.Find(w.host); err != nil {
				return err
			}
			if err := w.locate(cmd.Context()); err != nil {
				return err
			}
			return body(w, cmd)
		},
	}
	cmd.Flags().StringVar(&w.host, "host", "", "the program's `name`: "+hosts)
	cmd.Flags().BoolVar(&w.user, "user", false, "use your own files, which serve every project, and not this project's")
	cmd.Flags().BoolVar(&w.dryRun, "dry-run", false, "say what would change, and write nothing")
	cmd.Flags().BoolVar(&w.Force, "force", false, "do it even to a skill or a server's entry that was edited by hand")
	oneOf(cmd, "host", editor.Names())
	return cmd, w
}

// locate sets the project to the top of the repository, or to the current folder outside one.
func (w *installJob) locate(ctx context.Context) (err error) {
	if w.Place, err = editor.Here(""); err != nil || w.user {
		return err
	}
	if clone, err := git.FindClone(ctx, w.dir); err == nil {
		w.Place.Project = clone.Top
	} else if w.Place.Project, err = os.Getwd(); err != nil {
		return err
	}
	if w.Place.Project == w.Place.Home {
		return errors.New("this is your home folder; change to a project, or add --user for every project")
	}
	return nil
}

func (a *app) installCommand() *cobra.Command {
	cmd, w := a.installJobCommand("install", "Give an editor's agent the MCP server and the skills",
		"It changes this project's files for that host, and keeps all else in them as it is.\nRun it again after an upgrade.", (*installJob).install)
	cmd.Example = "  looptick install --host claude\n  looptick install --host codex --user --prospect --dry-run"
	cmd.Flags().BoolVar(&w.Prospect, "prospect", false, "add a start-up hook that looks for recurring chores, at most weekly")
	cmd.Flags().StringVar(&w.Agent, "agent", "", "the `name` of an agent for the server's judges and advice: "+strings.Join(spec.AgentNames(), ", "))
	oneOf(cmd, "agent", spec.AgentNames())
	return cmd
}

func (w *installJob) install(cmd *cobra.Command) error {
	if w.Agent != "" && !slices.Contains(spec.AgentNames(), w.Agent) {
		return fmt.Errorf("there is no agent %q; --agent takes one of %s", w.Agent, strings.Join(spec.AgentNames(), ", "))
	}
	caveat, err := w.findProgram()
	if err != nil {
		return err
	}
	w.Known = editor.Vocabulary{Tools: mcp.Tools(), Commands: flagsByCommand(cmd.Root())}
	plan, err := editor.Install(w.Request)
	if err != nil {
		return err
	}
	next := "Next, restart " + w.Host.Title
	if !w.user && w.Host.Trust != "" {
		next += ", and " + w.Host.Trust
	}
	next += `. Then ask it to "set up a loop" for a goal of yours.`
	if !w.user && caveat == "" {
		next += "\nCommit these files to share them with everyone who has looptick on PATH."
	}
	plan.Notes = append(plan.Notes, caveat)
	return w.applyPlan(plan, "Nothing needed to change.", next)
}

// findProgram chooses the command that the host runs. A project's config is shared, so it gets no path. The user's
// config gets one, because an editor's PATH often differs from the shell's.
func (w *installJob) findProgram() (caveat string, err error) {
	if w.Program, err = exec.LookPath("looptick"); err == nil {
		if !w.user {
			w.Program = "looptick"
		}
		return "", nil
	}
	if w.Program, err = os.Executable(); strings.Contains(w.Program, "/go-build") {
		return "", errors.New("`go run` leaves no program for the host to start; run `go install ./cmd/looptick`, and then `looptick install`")
	}
	if !w.user {
		caveat = "looptick is not on PATH, so its path on this machine is used. Put it on PATH and run this again before you share these files."
	}
	return caveat, err
}

func flagsByCommand(cmd *cobra.Command) map[string][]string {
	commands := map[string][]string{}
	var visit func(*cobra.Command)
	visit = func(c *cobra.Command) {
		c.InitDefaultHelpFlag()
		c.InitDefaultVersionFlag()
		var flags []string
		add := func(f *pflag.Flag) { flags = append(flags, "--"+f.Name) }
		c.LocalFlags().VisitAll(add)
		c.InheritedFlags().VisitAll(add)
		commands[strings.TrimSpace(strings.TrimPrefix(c.CommandPath(), cmd.Name()))] = flags
		for _, sub := range c.Commands() {
			visit(sub)
		}
	}
	visit(cmd)
	return commands
}

func (a *app) uninstallCommand() *cobra.Command {
	cmd, _ := a.installJobCommand("uninstall", "Remove the MCP server and the skills from an editor", "Your loops and their history stay.",
		func(w *installJob, _ *cobra.Command) error {
			plan, err := editor.Uninstall(w.Request)
			if err != nil {
				return err
			}
			idle := "Nothing was removed."
			if len(plan.Steps) == 0 && w.user {
				idle = "Nothing of looptick's is there. Without --user, this looks in the project's files."
			} else if len(plan.Steps) == 0 {
				idle = "Nothing of looptick's is there. With --user, this looks in your own files."
			}
			return w.applyPlan(plan, idle, "Your loops are untouched. Restart "+w.Host.Title+" to stop the server.")
		})
	return cmd
}

var (
	doneWords = map[editor.Action]string{
		editor.Add: "added", editor.Update: "updated", editor.Remove: "removed", editor.Same: "unchanged", editor.Keep: "kept",
	}
	dryWords = map[editor.Action]string{
		editor.Add: "would add", editor.Update: "would update", editor.Remove: "would remove", editor.Same: "unchanged", editor.Keep: "would keep",
	}
)

// applyPlan applies and prints a plan. The last line is idle if nothing changes, and next otherwise.
func (w *installJob) applyPlan(plan *editor.Plan, idle, next string) (err error) {
	var backups []string
	words, where := dryWords, "for every project"
	if !w.dryRun {
		if backups, err = plan.Apply(); err != nil {
			return err
		}
		words = doneWords
	}
	if !w.user {
		where = "in " + w.Place.Project
	}
	switch {
	case !plan.Changes():
		next = idle
	case w.dryRun:
		next = "This was a dry run: nothing was written."
	}
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, s := range plan.Steps {
		_, _ = fmt.Fprintf(table, "  %s\t%s\n", words[s.Action], strings.TrimSuffix(s.Path+": "+s.What, ": "))
	}
	_ = table.Flush()
	paragraphs := []string{w.Host.Title + ", " + where + ":\n" + out.String()}
	for _, text := range slices.Concat([]string{strings.Join(backups, "\n")}, plan.Notes, []string{next}) {
		if text != "" {
			paragraphs = append(paragraphs, text+"\n")
		}
	}
	_, err = fmt.Fprintln(w.stdout, markdown.LogText(strings.TrimSuffix(strings.Join(paragraphs, "\n"), "\n")))
	return err
}
