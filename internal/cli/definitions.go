package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/view"
)

// catalogIn returns the definitions in a working tree, committed or not.
func catalogIn(top string) (spec.Catalog, error) {
	c := spec.Catalog{Read: func(path string) ([]byte, error) { return readDefinition(filepath.Join(top, path)) }}
	entries, err := os.ReadDir(filepath.Join(top, spec.Dir))
	for _, e := range entries {
		c.Files = append(c.Files, e.Name())
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return c, err
}

func readDefinition(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, spec.MaxSize+1))
}

// chooseLoop finds the loop that `run` means when it names none.
func (s *session) chooseLoop(ctx context.Context, name string, flags spec.Inline) (string, error) {
	catalog, err := catalogIn(s.clone.Top)
	if name != "" || err != nil {
		return name, err
	}
	if catalog.Has(spec.DefaultName) || flags.Goal != "" {
		return spec.DefaultName, nil
	}
	snap, err := s.store.Read(ctx)
	if err != nil {
		return "", err
	}
	live, err := snap.Live()
	switch names := catalog.Names(); {
	case slices.Contains(live, spec.DefaultName), len(names) == 0:
		return spec.DefaultName, err
	case len(names) == 1:
		return names[0], err
	default:
		return "", fmt.Errorf("name the loop to run; %s defines %s", spec.Dir, strings.Join(names, ", "))
	}
}

// definition returns a loop's file with the flags over it, or the flags alone.
func (s *session) definition(name string, flags spec.Inline) (spec.Definition, error) {
	catalog, err := catalogIn(s.clone.Top)
	def, source := spec.Blank(), ""
	if err := errors.Join(err, spec.CheckName(name)); err != nil {
		return def, err
	}
	if catalog.Has(name) || name != spec.DefaultName && flags.Goal == "" && len(flags.Verify) == 0 {
		if def, source, err = catalog.Load(name); err != nil {
			return def, err
		}
	}
	if def, err = flags.Over(def); err != nil {
		return def, err
	}
	if flags.Goal != "" {
		def = def.WithGoal(def.Goal)
	}
	switch missing := def.Missing(); {
	case len(missing) == 0:
		return def, nil
	case source != "":
		return def, fmt.Errorf("%s has no %s; add it there, or pass --%s", source, strings.Join(missing, " and no "), strings.Join(missing, " and --"))
	case reflect.ValueOf(flags).IsZero():
		return def, fmt.Errorf("no loop is defined; pass --goal, --verify and --agent, or write them in %s/%s.yml (`looptick demo` shows a loop at work)", spec.Dir, name)
	default:
		return def, fmt.Errorf("the loop has no %s; pass --%s", strings.Join(missing, " and no "),
			strings.Replace(strings.Join(missing, " and --"), "agent", "agent claude (or --agent-run COMMAND)", 1))
	}
}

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

// catalogHere also works outside a repository, where it looks in the current folder.
func (a *app) catalogHere(ctx context.Context) (spec.Catalog, error) {
	if clone, err := git.FindClone(ctx, a.dir); err == nil {
		return catalogIn(clone.Top)
	}
	return catalogIn(a.dir)
}

func (a *app) completeDefined(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	catalog, _ := a.catalogHere(cmd.Context())
	return catalog.Names(), cobra.ShellCompDirectiveNoFileComp
}
