package cli

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/view"
)

func (a *app) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate [FILE...]",
		Short: "Check definitions (the given files, or all in .github/loops), and that the workflow serves them",
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) > 0 {
				return a.validate(cmd.Context(), files, func(file string) (spec.Definition, string, error) {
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
				err = fmt.Errorf("there is no definition in %s; `looptick init` writes one, or name a file", spec.Dir)
			}
			if err != nil {
				return err
			}
			return a.validate(cmd.Context(), catalog.Names(), catalog.Load)
		},
	}
}

func (a *app) validate(ctx context.Context, items []string, load func(string) (spec.Definition, string, error)) error {
	var valid []scaffold.Loop
	for _, item := range items {
		def, file, err := load(item)
		if err == nil && def.OnlyForCheck(file) {
			// It runs no loop, so it needs none of a loop's triggers or permissions.
			if _, err := fmt.Fprintln(a.stdout, markdown.LogText(file+": ok (it has no agent, so it serves `check` and runs no loop)")); err != nil {
				return err
			}
			continue
		}
		if err == nil {
			for _, warning := range def.Warnings() {
				_, _ = fmt.Fprintln(a.stderr, markdown.LogText(file+": warning: "+warning))
			}
			err = def.Usable(file)
		}
		note := ""
		if def.Goal == "" {
			note = " (it has no goal, so /loop or --goal must give one)"
		}
		if err != nil {
			a.exit = view.CodeError
			_, err = fmt.Fprintln(a.stderr, markdown.LogText(a.secrets.Redact(err.Error())))
		} else {
			valid = append(valid, scaffold.Loop{File: file, Definition: def})
			_, err = fmt.Fprintln(a.stdout, markdown.LogText(file+": ok"+note))
		}
		if err != nil {
			return err
		}
	}
	a.checkWorkflows(ctx, valid)
	return nil
}

// checkWorkflows warns of what the workflows lack. It ignores definitions outside .github/loops, which they never run.
func (a *app) checkWorkflows(ctx context.Context, loops []scaffold.Loop) {
	top, branch := a.dir, "main"
	if clone, err := git.FindClone(ctx, a.dir); err == nil {
		top, branch = clone.Top, clone.DefaultBranch(ctx)
	}
	own, _ := os.Stat(filepath.Join(top, spec.Dir))
	loops = slices.DeleteFunc(loops, func(l scaffold.Loop) bool {
		dir, _ := os.Stat(filepath.Dir(l.File))
		return path.Dir(l.File) != spec.Dir && !os.SameFile(own, dir)
	})
	if len(loops) == 0 {
		return
	}
	workflows := scaffold.Workflows(os.DirFS(top))
	for _, gap := range scaffold.Gaps(workflows, loops, branch) {
		_, _ = fmt.Fprintln(a.stderr, markdown.LogText(gap.File+": warning: "+gap.Text))
	}
}
