package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/view"
)

// checkFlags are the flags of `looptick check`.
type checkFlags struct {
	base, loop string
	spec.Inline
}

func (a *app) checkCommand() *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use: "check [REV]", Short: "Run the checks on anyone's change, and show why they pass",
		Long: `Run the checks on anyone's change, and show why they pass. It needs no agent, and stores nothing.

The change is what REV (by default HEAD) adds to its merge base with --base. The
checks are those of a loop in the base's .github/loops, or else --verify.

Exit 0: the checks pass, with no doubt. 1: a check fails, or the grade is doubtful. 3: error.`,
		Example: `  looptick check --verify "go test ./..."
  looptick check HEAD --base HEAD~1 --json`,
		Args: arguments(0, 1, "at most one revision; the other goes in --base"),
		RunE: a.inRepository(func(ctx context.Context, s *repository, args []string) error {
			c, err := s.check(ctx, cmp.Or(strings.Join(args, ""), "HEAD"), flags)
			if err != nil {
				return err
			}
			if s.progress.Stop(); !c.OK() {
				s.exit = exitNotDone
			}
			if s.json {
				return s.encoder().Encode(c.Summary())
			}
			_, err = fmt.Fprintln(s.stdout, c.Sheet())
			return err
		}),
	}
	f := cmd.Flags()
	f.StringVar(&flags.base, "base", "", "the `revision` that the change is to be merged into (default: the default branch)")
	f.StringVar(&flags.loop, "loop", "", "the `name` of the loop whose checks to use")
	f.StringArrayVar(&flags.Verify, "verify", nil, "a `command` that must pass; repeat it for more")
	f.StringVar(&flags.Setup, "setup", "", "a `command` that prepares the checkout")
	f.StringSliceVar(&flags.Env, "env", nil, "the `names` of variables to pass on")
	a.jsonFlag(cmd)
	return cmd
}

func (s *repository) check(ctx context.Context, revision string, flags checkFlags) (c view.Check, err error) {
	head, err := s.head(ctx)
	if err != nil {
		return c, err
	}
	sha, err := s.clone.Resolve(ctx, revision)
	if err != nil {
		return c, err
	}
	branch, tip := s.clone.DefaultBranch(ctx), s.clone.BaseBranch(ctx)
	if flags.base != "" {
		branch = flags.base
		if tip, err = s.clone.Resolve(ctx, branch); err != nil {
			return c, fmt.Errorf("--base: %w", err)
		}
	}
	common, err := s.clone.MergeBase(ctx, tip, sha)
	switch {
	case err != nil:
		return c, err
	case common == "":
		return c, fmt.Errorf("%s and %s have no commit in common; give another --base, or in a shallow clone run `git fetch --unshallow`", revision, branch)
	case common == sha:
		return c, fmt.Errorf("%s adds no commit to %s; commit your change, or check the last commit with `--base %[1]s~1`", revision, branch)
	}
	base, baseErr := s.store.Commit(ctx, common)
	commit, err := s.store.Commit(ctx, sha)
	if err := errors.Join(err, baseErr, s.clone.Fetch(ctx, tip)); err != nil {
		return c, err
	}
	catalog, err := store.Catalog(s.store.Repo, tip)
	if err != nil {
		return c, err
	}
	def, err := catalog.ForCheck(flags.loop, flags.Inline)
	if err != nil {
		return c, fmt.Errorf("%w\n(definitions are read from %s)", err, branch)
	}
	if dirty, _ := s.clone.Dirty(ctx, spec.Dir); dirty && sha == head.SHA {
		s.progress.Note("note: this checks HEAD (" + view.Short(sha) + "), without your uncommitted changes")
	}
	return s.engine.Check(ctx, def, base, commit, branch)
}
