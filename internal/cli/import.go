package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/markdown"
)

func (a *app) importCommand() *cobra.Command {
	var flags spec.Inline
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Print another loop tool's file as a definition",
		Long: `Print a loop.json, a LoopDefinition or a StartConfig as a definition.

What it cannot honour is named, on standard error and in the definition's comments.
If that is something which decides whether the goal is met, it prints no definition.`,
		Example: "  looptick import .kbd-orchestrator/loops/deps/loop.json > .github/loops/deps.yml",
		Args:    arguments(1, 1, "one file"),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.importFile(cmd.Context(), args[0], flags) },
	}
	cmd.Flags().StringVar(&flags.Goal, "goal", "", "the goal, in place of the file's")
	cmd.Flags().StringVar(&flags.Agent, "agent", "", "the agent's `name`, as these files have none; default.yml's, or else claude")
	cmd.Flags().StringVar(&flags.AgentRun, "agent-run", "", "a `command` to use as the agent")
	return cmd
}

func (a *app) importFile(ctx context.Context, file string, flags spec.Inline) error {
	data, err := readDefinition(file)
	if err != nil {
		return err
	}
	in, err := foreign.Read(file, data)
	if err != nil {
		return err
	}
	if flags.Agent+flags.AgentRun == "" {
		catalog, _ := a.catalogHere(ctx)
		usual, _, _ := catalog.Load(spec.DefaultName) // without default.yml, the agent is claude
		usual.Agent.Role = cmp.Or(in.Definition.Agent.Role, usual.Agent.Role)
		if in.Definition.Agent = usual.Agent; usual.Agent.String() == "" {
			flags.Agent = spec.Claude
		}
	}
	def, err := flags.Over(in.Definition)
	if err != nil {
		return err
	}
	if def.Goal == "" {
		return fmt.Errorf("%s gives no goal; pass --goal", file)
	}
	text, err := vetted(file, def)
	if err != nil {
		return err
	}
	var head strings.Builder
	for _, note := range in.Unhonoured {
		note = markdown.LogText(strings.Join(strings.Fields(note), " "))
		head.WriteString("# Not honoured: " + note + ".\n")
		_, _ = fmt.Fprintln(a.stderr, "not honoured: "+note)
	}
	_, err = fmt.Fprintf(a.stdout, "# Imported from a %s.\n%s%s", in.Format, head.String(), text)
	return err
}

// vetted returns an imported definition as YAML, after checking it like any definition file.
func vetted(file string, def spec.Definition) (string, error) {
	text := scaffold.Write(def.Resolved())
	parsed, err := spec.Parse("as a definition, line", []byte(text))
	if err = errors.Join(err, parsed.Contradiction()); err != nil {
		return "", fmt.Errorf("%s cannot be imported: %w", file, err)
	}
	return text, nil
}
