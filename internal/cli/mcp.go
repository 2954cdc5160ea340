package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/mcp"
	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/mcp/session"
)

func (a *app) mcpCommand() *cobra.Command {
	var flags spec.Inline
	var model string
	server := mcp.Server{Version: version()}
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve the loop tools to an editor's agent, over standard input and output",
		Long: `Serve the loop tools to an editor's agent, over standard input and output.

The host starts this command; ` + "`looptick install`" + ` tells it to. Loops are kept in
LOOP_STORAGE_DIR, or else in looptick under your state folder.`,
		Args: arguments(0, 0, "no argument"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			def, err := flags.Over(spec.Blank())
			if err != nil {
				return err
			}
			if def.Agent.Model = model; model != "" && !def.Agent.Named() {
				return usageError(cmd, errors.New("--model needs --agent"))
			}
			root, err := filepath.Abs(a.dir)
			if err != nil {
				return err
			}
			storage, err := storageDir()
			if err != nil {
				return err
			}
			if terminalWidth(os.Stdin) > 0 {
				_, _ = fmt.Fprintln(a.stderr, "looptick: waiting for an MCP host on standard input; Ctrl-C ends it")
			}
			// If the host exits, running commands must still be stopped and logged.
			catchSIGPIPE()
			server.Loops = &session.Session{
				Folder: journal.Folder(storage), Root: root, Environ: os.Environ(), Secrets: a.secrets, Agent: def.Resolved().Agent,
			}
			// The terminal is the host's, so git must not ask for a password there.
			if err := os.Setenv("GIT_TERMINAL_PROMPT", "0"); err != nil {
				return err
			}
			return server.Serve(cmd.Context(), os.Stdin, a.stdout)
		},
	}
	cmd.Flags().StringVar(&flags.Agent, "agent", "", "judge and advise with this agent where the host offers no sampling, by `name`: "+strings.Join(spec.AgentNames(), ", "))
	cmd.Flags().StringVar(&flags.AgentRun, "agent-run", "", "the same, with a `command`")
	cmd.Flags().StringVar(&model, "model", "", "the `model` of --agent")
	cmd.Flags().BoolVar(&server.Underscores, "underscores", false, "name the tools loop_start and so on, for a host that refuses a dot")
	oneOf(cmd, "agent", spec.AgentNames())
	return cmd
}

func storageDir() (string, error) {
	dir := os.Getenv("LOOP_STORAGE_DIR")
	if state := os.Getenv("XDG_STATE_HOME"); dir == "" && filepath.IsAbs(state) {
		dir = filepath.Join(state, "looptick")
	} else if dir == "" {
		dir = "~/.local/state/looptick"
	}
	// No shell expands ~ in a host's config.
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("there is no HOME to keep loops in; set LOOP_STORAGE_DIR to a folder")
		}
		dir = filepath.Join(home, rest)
	}
	return filepath.Abs(dir)
}
