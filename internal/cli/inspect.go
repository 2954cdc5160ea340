package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/view"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := a.aboutRun("status [ID]", "Say where a run stands, or list the loops")
	cmd.RunE = a.inRepository(func(ctx context.Context, s *repository, args []string) error {
		if len(args) == 0 {
			return s.list(ctx)
		}
		run, err := s.find(ctx, args[0])
		if err != nil {
			return err
		}
		return s.print(ctx, run)
	})
	cmd.Args = arguments(0, 1, "at most one loop's id")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) logCommand() *cobra.Command {
	return a.onRun("log ID", "Print a run's events as JSON Lines", func(_ context.Context, s *repository, run store.Run, _ []string) error {
		out := s.encoder()
		for _, e := range run.Events {
			if err := out.Encode(e); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a *app) reportCommand() *cobra.Command {
	return a.onRun("report ID", "Print a run's report as Markdown", func(ctx context.Context, s *repository, run store.Run, _ []string) error {
		_, err := fmt.Fprintln(s.stdout, markdown.LogText(s.reader(ctx, run).Report(run.State, run.Patch(), time.Now())))
		return err
	})
}

// list shows the live loops, and then those that ended last.
func (s *repository) list(ctx context.Context) error {
	now := time.Now()
	listing, err := s.store.List(ctx, now)
	if err != nil {
		return err
	}
	runs, rest := listing.Runs, listing.NotShown()
	if s.json {
		if rest != "" {
			s.progress.Note(rest)
		}
		return s.encoder().Encode(view.Summaries(runs, now))
	}
	for i, run := range runs {
		if run.Damage == nil && s.noteLost(ctx, run.State) {
			run.State.Lease = nil
			runs[i].Row = ledger.RowOf(run.State, run.Row.Dir, now)
		}
	}
	text := view.List(runs)
	if len(runs) == 0 {
		text = "No loop has had a run. `looptick run` starts one; --remote looks at the runs on GitHub.\n"
	} else if rest != "" {
		text += "\n" + rest + "\n"
	}
	_, err = fmt.Fprint(s.stdout, text)
	return err
}

// reader returns the view of a run, after fetching the commits that its suggested git commands need.
func (s *repository) reader(ctx context.Context, run store.Run) view.Reader {
	s.track(ctx, run)
	r := view.Reader{Remote: s.remote, Branch: store.Branch, Dir: run.Dir}
	if d := run.Delivery; d != nil && run.Origin.PR == 0 {
		tip, err := s.store.Refs.Tip(ctx, git.BranchRef(d.Branch))
		r.Superseded = err == nil && tip != d.Commit && s.store.Refs.Fetch(ctx, d.Commit) == nil
	}
	return r
}

// noteReplaced says where an earlier run's unmerged result is, if this run overwrote its branch.
func (s *repository) noteReplaced(ctx context.Context, run store.Run) {
	if run.Delivery == nil || run.Origin.Workflow != "" {
		return
	}
	for earlier, err := run.Before(); earlier.Seq > 0 && err == nil; earlier, err = earlier.Before() {
		if d := earlier.Pushed; d != nil && d.Branch == run.Delivery.Branch {
			if !s.clone.HasAncestor(ctx, d.Commit) {
				s.progress.Note(fmt.Sprintf("note: this result replaces that of %s on %s; the earlier one is kept as %s, and `looptick status '%[1]s'` says how to take it",
					earlier.Name(), d.Branch, view.Short(d.Commit)))
			}
			return
		}
	}
}

func (s *repository) show(ctx context.Context, at loop.Address) (loop.State, error) {
	s.progress.Stop()
	run, err := s.store.Load(context.WithoutCancel(ctx), at)
	if err != nil {
		return run.State, err
	}
	s.noteReplaced(context.WithoutCancel(ctx), run)
	return run.State, s.print(context.WithoutCancel(ctx), run)
}

func (s *repository) print(ctx context.Context, run store.Run) error {
	if s.json {
		return s.encoder().Encode(view.Summarize(run.State, time.Now()))
	}
	s.noteLost(ctx, run.State)
	_, err := fmt.Fprintln(s.stdout, s.reader(ctx, run).Status(run.State, run.Patch(), time.Now()))
	return err
}

// noteLost prints a note and returns true if the lease's holder is gone, which the log alone does not show.
func (s *repository) noteLost(ctx context.Context, state loop.State) bool {
	l := state.Lease
	lost := l != nil && state.Ending == nil && s.engine.Abandoned(ctx, l.Holder, l.Deadline)
	if lost {
		s.progress.Note("note: " + l.Holder.String() + " has ended or run out of time; the next `run` or `tick` takes " + state.Name() + " up again")
	}
	return lost
}
