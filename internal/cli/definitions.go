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
	"github.com/looptick/looptick/internal/spec/foreign"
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

var errEndedElsewhere = errors.New(`its status says that the loop has ended; set that to "active" to tick it again`)

// definition returns a loop's file with the flags over it, or the flags alone.
func (s *session) definition(name string, flags spec.Inline) (spec.Definition, error) {
	catalog, err := catalogIn(s.clone.Top)
	def, source := spec.Blank(), ""
	if err := errors.Join(err, spec.CheckName(name)); err != nil {
		return def, err
	}
	in, isForeign := foreign.Import{}, false
	if !catalog.Has(name) {
		if in, isForeign, err = s.foreignLoop(name); err != nil {
			return def, err
		}
	}
	if in.Ended && s.observing {
		return def, fmt.Errorf("%s: %w", foreign.LoopJSONPath(name), errEndedElsewhere)
	}
	if isForeign {
		def = in.Definition
		for _, note := range in.Unhonoured {
			s.progress.Note("not honoured: " + note)
		}
	} else if catalog.Has(name) || name != spec.DefaultName && flags.Goal == "" && len(flags.Verify) == 0 {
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
	case len(missing) == 0, isForeign && s.observing:
		return def, nil
	case isForeign:
		return def, fmt.Errorf("%s has no agent; pass --agent, or only evaluate its sources with `looptick tick %s`", foreign.LoopJSONPath(name), name)
	case source != "":
		return def, fmt.Errorf("%s has no %s; add it there, or pass --%s", source, strings.Join(missing, " and no "), strings.Join(missing, " and --"))
	case reflect.ValueOf(flags).IsZero():
		return def, fmt.Errorf("no loop is defined; pass --goal, --verify and --agent, or write them in %s/%s.yml (`looptick demo` shows a loop at work)", spec.Dir, name)
	default:
		return def, fmt.Errorf("the loop has no %s; pass --%s", strings.Join(missing, " and no "),
			strings.Replace(strings.Join(missing, " and --"), "agent", "agent claude (or --agent-run COMMAND)", 1))
	}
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
