package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/engine/command"
)

// Help lists the commands in the order in which they are added, which puts the common ones first.
func init() { cobra.EnableCommandSorting = false }

// addCommands adds every command, under its heading in --help.
func (a *app) addCommands(root *cobra.Command) {
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	var steering, forLongTasks []*cobra.Command
	for _, cmd := range a.controlCommands() {
		if verb := command.Verb(cmd.Name()); verb == command.Plan || verb == command.Council {
			forLongTasks = append(forLongTasks, cmd)
		} else {
			steering = append(steering, cmd)
		}
	}
	group("Start here", a.demoCommand(), a.initCommand(), a.checkCommand(), a.runCommand())
	group("See what happened", a.statusCommand(), a.reportCommand(), a.transcriptCommand(), a.statsCommand(), a.runsCommand())
	group("Answer or steer a run", steering...)
	group("Test your set-up", a.validateCommand(), a.preflightCommand(), a.doctorCommand())
	group("Editors and servers", a.installCommand(), a.uninstallCommand(), a.mcpCommand(), a.serveCommand(), a.actionCommand())
	const rare = "Seldom needed"
	group(rare, slices.Concat(
		[]*cobra.Command{a.tickCommand(), a.logCommand(), a.recheckCommand()},
		forLongTasks, a.adviceCommands(), []*cobra.Command{a.importCommand(), a.schemaCommand()},
	)...)
	root.SetHelpCommandGroupID(rare)
	root.SetCompletionCommandGroupID(rare)
}
