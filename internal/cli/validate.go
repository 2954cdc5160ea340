package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/view"
)

func (a *app) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate [FILE...]",
		Short: "Check definitions: the given files, or all in .github/loops",
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) > 0 {
				return a.validate(files, func(file string) (spec.Definition, string, error) {
					data, err := readDefinition(file)
					if err != nil {
						return spec.Definition{}, file, err
					}
					def, err := spec.Parse(file, data)
					return def, file, err
				})
			}
			catalog, err := a.catalogHere(cmd.Context())
			if err == nil && len(catalog.Names()) == 0 {
				err = fmt.Errorf("there is no definition in %s; write one as NAME.yml, or name a file", spec.Dir)
			}
			if err != nil {
				return err
			}
			return a.validate(catalog.Names(), catalog.Load)
		},
	}
}

func (a *app) validate(items []string, load func(string) (spec.Definition, string, error)) error {
	for _, item := range items {
		def, file, err := load(item)
		missing, note := def.Missing(), ""
		if name, _ := spec.NameOf(file); name == spec.DefaultName && slices.Equal(missing, []string{"goal"}) {
			missing, note = nil, " (it has no goal, so /loop or --goal must give one)"
		}
		if err == nil && len(missing) > 0 {
			err = fmt.Errorf("%s:1: there is no %s; a definition needs goal, agent and verify", file, strings.Join(missing, " and no "))
		}
		if err == nil && def.Contradiction() != nil {
			err = fmt.Errorf("%s: %w", file, def.Contradiction())
		}
		for _, warning := range def.Warnings() {
			_, _ = fmt.Fprintln(a.stderr, view.LogText(file+": warning: "+warning))
		}
		if err != nil {
			a.exit = view.CodeError
			_, err = fmt.Fprintln(a.stderr, view.LogText(a.secrets.Redact(err.Error())))
		} else {
			_, err = fmt.Fprintln(a.stdout, view.LogText(file+": ok"+note))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
