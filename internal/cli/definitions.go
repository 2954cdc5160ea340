package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/git"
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
func (s *repository) chooseLoop(ctx context.Context, name string, flags spec.Inline) (string, error) {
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

func (s *repository) definition(name string, flags spec.Inline) (spec.Definition, error) {
	catalog, err := catalogIn(s.clone.Top)
	def, source := spec.Blank(), ""
	if err := errors.Join(err, spec.CheckName(name)); err != nil {
		return def, err
	}
	if !catalog.Has(name) {
		if in, found, err := s.foreignLoop(name); err != nil {
			return def, err
		} else if found {
			return s.foreignDefinition(name, in, flags)
		}
	}
	// If the name has no file and the flags define no loop, Load reports the unknown name.
	if catalog.Has(name) || name != spec.DefaultName && flags.Goal == "" && len(flags.Verify) == 0 {
		if def, source, err = catalog.Load(name); err != nil {
			return def, err
		}
	}
	if def, err = withFlags(def, flags); err != nil {
		return def, err
	}
	switch missing := def.Missing(); {
	case len(missing) == 0:
		return def, nil
	case source != "":
		return def, fmt.Errorf("%s has no %s; add it there, or pass --%s", source, strings.Join(missing, " and no "), strings.Join(missing, " and --"))
	case flags.Empty():
		return def, fmt.Errorf("no loop is defined; pass --goal, --verify and --agent, or write them in %s/%s.yml (`looptick demo` shows a loop at work)", spec.Dir, name)
	default:
		return def, fmt.Errorf("the loop has no %s; pass --%s", strings.Join(missing, " and no "),
			strings.Replace(strings.Join(missing, " and --"), "agent", "agent claude (or --agent-run COMMAND)", 1))
	}
}

// withFlags overrides a definition with the flags. A --goal counts as typed by a person.
func withFlags(def spec.Definition, flags spec.Inline) (spec.Definition, error) {
	def, err := flags.Over(def)
	if flags.Goal != "" {
		def = def.WithGoal(def.Goal)
	}
	return def, err
}

// fileOf returns the definition in a loop's file, ours or another tool's, if it has one.
func (s *repository) fileOf(name string) (def spec.Definition, found bool, err error) {
	catalog, err := catalogIn(s.clone.Top)
	if err != nil {
		return def, false, err
	}
	if catalog.Has(name) {
		def, _, err = catalog.Load(name)
		return def, true, err
	}
	in, found, err := s.foreignLoop(name)
	return in.Definition, found, err
}

// catalogHere returns the working tree's definitions, or the current folder's outside a repository.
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
