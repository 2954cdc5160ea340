package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/server"
)

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App's server, which wakes loops and opens their issues and pull requests",
		Long: `Run the GitHub App's server. It takes webhooks at POST /webhook, and logs JSON lines to standard error.

  LOOPTICK_APP_ID             the App's number
  LOOPTICK_PRIVATE_KEY        its key; or LOOPTICK_PRIVATE_KEY_FILE, the .pem file's path
  LOOPTICK_WEBHOOK_SECRET     its webhook secret
  LOOPTICK_ADDR               where to listen (default :8080)
  LOOPTICK_WORKFLOW           the workflow that runs ticks (default loop.yml)
  LOOPTICK_RECONCILE          how often to look for what was missed (default 10m)
  LOOPTICK_LOG                debug, info (default), warn or error
  GITHUB_SERVER_URL, GITHUB_API_URL   for GitHub Enterprise Server`,
		Args: arguments(0, 0, "no argument, or the command setup"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := server.ConfigFrom(os.Getenv)
			if err != nil {
				return err
			}
			s, err := server.New(cmd.Context(), config, a.stderr)
			if err != nil {
				return err
			}
			return s.Run(cmd.Context())
		},
	}
	cmd.AddCommand(a.setupCommand())
	return cmd
}
