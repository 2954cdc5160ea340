package cli

import (
	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/spec"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of a definition, for editors", Args: arguments(0, 0, "no argument"),
		Example: `  looptick schema >.github/loops/schema.json
  # then start a definition with:  # yaml-language-server: $schema=schema.json`,
		RunE: func(*cobra.Command, []string) error {
			out := a.encoder()
			out.SetIndent("", "  ")
			return out.Encode(spec.Schema())
		},
	}
}
