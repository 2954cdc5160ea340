// Package cli implements the command line. Results go to standard output, and progress to standard error.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/view"
)

type app struct {
	stdout, stderr io.Writer
	secrets        secret.Set
	dir            string // where the repository is looked for
	remote         string
	json           bool
	noSandbox      bool
	exit           int
}

// Main runs the program, and returns its exit code.
func Main(args []string, stdout, stderr io.Writer) (code int) {
	defer func() {
		// Go's own code for a panic is 2, which would tell a script that the loop has ended.
		if r := recover(); r != nil {
			_, _ = fmt.Fprintf(stderr, "looptick: this is a bug: %v\n%s", r, debug.Stack())
			code = view.CodeError
		}
	}()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second Ctrl-C ends the process at once.
	context.AfterFunc(ctx, stop)

	a := &app{stdout: stdout, stderr: stderr, secrets: secret.FromEnv(os.Environ()), dir: "."}
	root := a.root()
	root.SetArgs(a.joinRemote(ctx, args))
	if err := root.ExecuteContext(ctx); err != nil {
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		}
		_, _ = fmt.Fprintln(stderr, "looptick:", markdown.LogText(a.secrets.Redact(err.Error())))
		return view.CodeError
	}
	return a.exit
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "looptick",
		Short: "Keep a coding agent working until checks that it cannot touch say the goal is met",
		Example: `  looptick demo
  looptick check --verify "go test ./..."   # why do the checks pass on this branch?
  looptick run --goal "Fix the failing test" --verify "go test ./..." --agent claude
  looptick init                             # write a workflow and a first definition
  looptick run deps                         # the loop in .github/loops/deps.yml`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(usageError)
	root.PersistentFlags().BoolVar(&a.noSandbox, "no-sandbox", false, "run the agent and the checks without the sandbox, on a system that lacks one")
	a.addCommands(root)
	// By default, cobra's completion command prints its help and exits 0 for an unknown shell.
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

func arguments(least, most int, want string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usageError(cmd, errors.New(cmd.Name()+" takes "+want))
		}
		return nil
	}
}

func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print the result as JSON")
}

// encoder escapes control characters, because untrusted text may reach a terminal or a workflow's log.
func (a *app) encoder() *json.Encoder { return json.NewEncoder(output.JSONWriter{To: a.stdout}) }

// oneOf makes a shell complete a flag with these values.
func oneOf(cmd *cobra.Command, flag string, values []string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // this fails only for an unknown flag
}

// catchSIGPIPE makes a write to a closed pipe return an error instead of ending the process.
func catchSIGPIPE() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// release is set by a release's build.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
