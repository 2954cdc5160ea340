package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/stats"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/view"
)

// A selection is the runs that `stats` or `runs` was asked about.
type selection struct {
	runs       []stats.Run
	since      time.Time // zero for all runs
	unreadable int
	local      bool
}

func (a *app) statsCommand() *cobra.Command {
	return a.onRuns("stats", "Show what the runs cost and what was merged, by loop and by agent", func(sel selection) (err error) {
		switch report := stats.ReportOf(sel.runs); {
		case a.json:
			err = a.encoder().Encode(view.SummarizeStats(report, sel.since, sel.unreadable))
		case len(sel.runs) == 0:
			_, err = fmt.Fprint(a.stdout, view.NoRuns(sel.since, sel.local))
		default:
			_, err = fmt.Fprint(a.stdout, view.Stats(report, sel.since))
		}
		return err
	})
}

func (a *app) runsCommand() *cobra.Command {
	var asCSV bool
	cmd := a.onRuns("runs", "List every run, newest first, with its cost and what became of its work", func(sel selection) (err error) {
		switch {
		case a.json:
			err = a.encoder().Encode(view.RunRows(sel.runs))
		case asCSV:
			err = view.WriteRunsCSV(a.stdout, sel.runs)
		case len(sel.runs) == 0:
			_, err = fmt.Fprint(a.stdout, view.NoRuns(sel.since, sel.local))
		default:
			_, err = fmt.Fprint(a.stdout, view.RunTable(sel.runs))
		}
		return err
	})
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print the result as CSV")
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	return cmd
}

// onRuns makes a command that shows the runs which its flags select.
func (a *app) onRuns(name, short string, show func(selection) error) *cobra.Command {
	var since string
	var repos []string
	cmd := &cobra.Command{
		Use: name, Short: short, Args: arguments(0, 0, "no arguments"),
		Example: fmt.Sprintf("  looptick %s --since 7d\n  looptick %[1]s --repo acme/web --repo acme/api", name),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			sel := selection{local: len(repos) == 0 && a.remote == ""}
			if sel.since, err = parseSince(since, time.Now()); err != nil {
				return err
			}
			if len(repos) == 0 {
				err = a.open(cmd.Context(), func(s *repository) error { return s.selectHere(cmd.Context(), &sel) })
			} else {
				err = a.selectOnGitHub(cmd.Context(), repos, &sel)
			}
			if err != nil {
				return err
			}
			sel.runs = stats.Select(sel.runs, sel.since)
			return show(sel)
		},
	}
	a.jsonFlag(cmd)
	a.remoteFlag(cmd)
	cmd.Flags().Lookup("remote").Usage = "read the runs on this `remote`, not those in the local repository"
	cmd.Flags().StringVar(&since, "since", "", "only the runs that changed in this `period`, such as 7d or 12h, or since a date such as 2026-01-31")
	cmd.Flags().StringArrayVar(&repos, "repo", nil, "read this repository on GitHub, given as `OWNER/NAME`; repeat it for several")
	cmd.MarkFlagsMutuallyExclusive("repo", "remote")
	return cmd
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if date, err := time.Parse(time.DateOnly, text); err == nil || text == "" {
		return date, nil
	}
	var period spec.Duration
	if period.UnmarshalText([]byte(text)) != nil || period <= 0 {
		return time.Time{}, fmt.Errorf("--since %q is neither a period, such as 7d or 12h, nor a date, such as 2026-01-31", text)
	}
	return now.Add(-period.Std()).UTC().Truncate(time.Second), nil
}

// selectHere reads the clone's runs, or its remote's. A result with no pull request is merged if HEAD contains it.
func (s *repository) selectHere(ctx context.Context, sel *selection) error {
	if err := s.readRuns(ctx, s.store, "", sel); err != nil {
		return err
	}
	tip, _ := s.clone.Head(ctx)
	if store.Owns(s.clone.Branch(ctx)) {
		tip = s.clone.BaseBranch(ctx) // A person who only looks at a result has not taken it.
	}
	if tip == "" {
		return nil
	}
	taken, err := s.engine.Repo.Contained(ctx, tip, stats.BranchResults(sel.runs))
	stats.MarkMerged(sel.runs, taken)
	return err
}

var repositoryName = lazyregexp.MustCompile(`^\w[\w-]*/[\w.-]*[\w-]$`)

// selectOnGitHub reads the runs of several repositories, and needs no clone. If one cannot be read it fails, since
// totals without that one would mislead.
func (a *app) selectOnGitHub(ctx context.Context, names []string, sel *selection) (err error) {
	if i := slices.IndexFunc(names, func(name string) bool { return !repositoryName.MatchString(name) }); i >= 0 {
		return fmt.Errorf("--repo %q is not of the form OWNER/NAME", names[i])
	}
	dir, err := os.MkdirTemp("", "looptick-stats-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for i, name := range names {
		if slices.ContainsFunc(names[:i], func(other string) bool { return strings.EqualFold(other, name) }) {
			continue
		}
		if err := a.readRepository(ctx, filepath.Join(dir, name), name, sel); errors.Is(err, git.ErrDenied) {
			return fmt.Errorf("%s: check its name, and that GITHUB_TOKEN or else your git credentials can read it: %w", name, err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (a *app) readRepository(ctx context.Context, dir, name string, sel *selection) error {
	server, token := os.Getenv("GITHUB_SERVER_URL"), cmp.Or(os.Getenv("GITHUB_TOKEN"), os.Getenv("GH_TOKEN"))
	if api := os.Getenv("GITHUB_API_URL"); server == "" && api != "" && strings.TrimSuffix(api, "/") != strings.TrimSuffix(ghapi.PublicAPI, "/") {
		// The token must not go to a server that it is not for.
		return errors.New("GITHUB_API_URL names another server than github.com; set GITHUB_SERVER_URL to that server's address")
	}
	repo, err := git.NewRepo(ctx, dir, nil)
	if err != nil {
		return err
	}
	defer func() { _ = repo.Close() }()
	address := strings.TrimSuffix(cmp.Or(server, "https://github.com"), "/") + "/" + name + ".git"
	remote := repo.RemoteAsUser(address)
	if token != "" {
		remote = repo.Remote(address, token)
	}
	return a.readRuns(ctx, &store.Store{Repo: repo, Refs: remote, Remote: true}, name, sel)
}

// readRuns adds a store's runs to a selection, and says which cannot be read.
func (a *app) readRuns(ctx context.Context, from *store.Store, repository string, sel *selection) error {
	snap, err := from.Read(ctx)
	if err != nil {
		return err
	}
	runs, damage, err := snap.Runs(ctx)
	for i := range runs {
		runs[i].Repository = repository
	}
	for _, cause := range damage {
		_, _ = fmt.Fprintln(a.stderr, markdown.LogText(a.secrets.Redact(view.LeftOut(repository, cause))))
	}
	sel.runs, sel.unreadable = append(sel.runs, runs...), sel.unreadable+len(damage)
	return err
}
