package cli

import (
	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/action"
)

func (a *app) actionCommand() *cobra.Command {
	var restart bool
	cmd := &cobra.Command{
		Use: "action", Short: "Run as a workflow's step (the container action calls this)", Args: arguments(0, 0, "no argument"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if restart {
				return action.Restart(cmd.InOrStdin())
			}
			a.exit = action.Run(cmd.Context(), a.stdout)
			return nil
		},
	}
	cmd.Flags().BoolVar(&restart, "env-from-stdin", false, "take the environment from standard input, each variable ended by a NUL")
	return cmd
}
