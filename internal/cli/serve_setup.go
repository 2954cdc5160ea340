package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/server/setup"
	"github.com/looptick/looptick/internal/sys/markdown"
)

func (a *app) setupCommand() *cobra.Command {
	var o setup.Options
	cmd := &cobra.Command{
		Use: "setup --url ADDRESS", Short: "Register the GitHub App in a browser, and write its credentials to a file", Args: arguments(0, 0, "no argument"),
		Example: `  looptick serve setup --url https://loops.example.com --org acme
  GITHUB_SERVER_URL=https://github.example.com looptick serve setup --url https://loops.example.com`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.ServerURL, o.APIURL = os.Getenv("GITHUB_SERVER_URL"), os.Getenv("GITHUB_API_URL")
			registered, err := setup.Register(cmd.Context(), o, setupProgress{a.stderr})
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(a.stdout, markdown.LogText(afterSetup(registered, o.Out)))
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.URL, "url", "", "the `address` at which GitHub will reach the server (required)")
	flags.StringVar(&o.Org, "org", "", "the `organisation` that will own the App (default: your own account)")
	flags.StringVar(&o.Name, "name", "", "the App's `name` (default: GitHub asks for one)")
	flags.StringVar(&o.Out, "out", "looptick.env", "the `file` to create")
	flags.BoolVar(&o.Public, "public", false, "let any account install the App")
	return cmd
}

func afterSetup(registered setup.App, file string) string {
	source := file
	if filepath.Base(file) == file {
		source = "./" + file // a shell looks for a bare name on PATH
	}
	return fmt.Sprintf(`Registered %s (App %d). Its credentials are in %s; keep that file out of git.

Still to do:
1. Start the server:
   (set -a; . %s; exec looptick serve)
2. Install the App on your repositories:
   %s`, registered.Name, registered.ID, file, setup.Quote(source), registered.InstallURL)
}

type setupProgress struct{ out io.Writer }

func (p setupProgress) Ready(address string) {
	_, _ = fmt.Fprintf(p.out, "Open this address in a browser on this machine, within an hour:\n\n  %s\n\n", address)
}

func (p setupProgress) Setback(err error) {
	_, _ = fmt.Fprintf(p.out, "%s\nReload the page to try again.\n", markdown.LogText(err.Error()))
}
