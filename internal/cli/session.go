package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/looptick/looptick/internal/control"
	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/sandbox"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/store"
	"github.com/looptick/looptick/internal/tick"
	"github.com/looptick/looptick/internal/view"
)

// How often a tick looks whether it was cancelled.
const (
	localPoll  = 500 * time.Millisecond
	remotePoll = 5 * time.Second
)

// softMemoryLimit makes Go collect sooner in a large repository, instead of doubling its heap.
const softMemoryLimit = 72 << 20

// A session is a command's hold on the person's repository.
type session struct {
	*app
	clone    *git.Clone
	store    *store.Store
	desk     control.Desk
	engine   *tick.Engine
	progress *view.Progress
}

// inRepository makes a command's body from a function that needs the repository.
func (a *app) inRepository(body func(ctx context.Context, s *session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return a.open(cmd.Context(), func(s *session) error { return body(cmd.Context(), s, args) })
	}
}

func (a *app) open(ctx context.Context, use func(*session) error) (err error) {
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), softMemoryLimit))
	clone, err := git.FindClone(ctx, a.dir)
	if err != nil {
		return err
	}
	site, err := sandbox.Open(sandbox.Options{Hide: personalPaths(clone), ReadOnly: []string{clone.Top}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, site.Close()) }()
	repo, err := git.NewRepo(ctx, filepath.Join(site.Private(), "git"), clone)
	if err != nil {
		return err
	}
	defer func() { _ = repo.Close() }()

	s := &session{app: a, clone: clone, progress: view.NewProgress(a.stderr, terminalWidth(a.stderr))}
	defer s.progress.Stop()
	s.store = &store.Store{Repo: repo, Refs: clone, Views: view.Files(), Dashboard: view.Dashboard}
	s.desk = control.Desk{Store: s.store, Secrets: a.secrets}
	s.engine = &tick.Engine{
		Store: s.store, Holder: tick.ThisProcess(), Poll: localPoll, CheckedOut: clone.CheckedOut,
		Alive: func(_ context.Context, h loop.Holder) bool { return tick.ProcessAlive(h) },
		Bench: &tick.Bench{Site: site, Repo: repo, Secrets: a.secrets, Observer: s.progress, Worktree: clone.Top},
	}
	if a.remote != "" {
		if err := s.useRemote(ctx); err != nil {
			return err
		}
	}
	return use(s)
}

// useRemote moves the session's state and results to its remote.
func (s *session) useRemote(ctx context.Context) error {
	remote, err := s.clone.Remote(ctx, s.remote)
	if err == nil {
		s.store.Refs, s.store.Remote, s.engine.Bench.Remote = remote, true, remote
		s.engine.Poll, s.engine.CheckedOut = remotePoll, nil
	}
	return err
}

// beforeWriting readies a command that will add to the log.
func (s *session) beforeWriting(ctx context.Context) error {
	// A reader that goes away, as `tee` does on Ctrl-C, must not cost a tick.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if s.remote != "" {
		return nil
	}
	taken, err := s.clone.CheckedOut(ctx, store.Branch)
	if taken {
		return fmt.Errorf("the branch %s is checked out, and would move under you; switch to another branch", store.Branch)
	}
	return err
}

// personalPaths are where a person keeps what can push to their repositories.
func personalPaths(clone *git.Clone) []string {
	paths := append(sandbox.DockerSockets(os.Environ()), clone.GitDir)
	if agent := os.Getenv("SSH_AUTH_SOCK"); agent != "" {
		paths = append(paths, agent)
	}
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range []string{".ssh", ".netrc", ".git-credentials", ".gitconfig", ".config/git", ".config/gh"} {
			paths = append(paths, filepath.Join(home, name))
		}
	}
	return paths
}

func terminalWidth(w io.Writer) int {
	f, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(f.Fd()))
	return max(width, 0)
}

func (a *app) remoteFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.remote, "remote", "", "keep the state and the result on this `remote`, not in the local repository")
	cmd.Flags().Lookup("remote").NoOptDefVal = "origin"
}

// joinRemote lets `--remote upstream` mean `--remote=upstream`. A flag whose
// value is optional would otherwise take the word for a loop's name.
func (a *app) joinRemote(ctx context.Context, args []string) []string {
	i := slices.Index(args, "--remote")
	if i < 0 || i+1 == len(args) {
		return args
	}
	clone, err := git.FindClone(ctx, a.dir)
	if err != nil {
		return args
	}
	if remotes, _ := clone.Remotes(ctx); !slices.Contains(remotes, args[i+1]) {
		return args
	}
	return slices.Concat(args[:i], []string{"--remote=" + args[i+1]}, args[i+2:])
}

func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print the result as JSON")
}

// find returns the run that a person named, which must exist.
func (s *session) find(ctx context.Context, name string) (store.Run, error) {
	at, err := loop.ParseAddress(name)
	if err != nil {
		return store.Run{}, err
	}
	snap, err := s.store.Read(ctx)
	if err != nil {
		return store.Run{}, err
	}
	run, err := snap.Run(at)
	if run.Seq > 0 || err != nil {
		return run, err
	}
	if err := s.store.Intact(ctx); err != nil {
		return run, err
	}
	ids, err := snap.Loops()
	switch nearest, near := spec.Nearest(at.ID, ids); {
	case err != nil:
		return run, err
	case slices.Contains(ids, at.ID):
		return run, fmt.Errorf("%s has no run %d; `looptick status %[1]s` shows its latest", at.ID, at.Run)
	case near:
		return run, fmt.Errorf("the loop %s has had no run; did you mean %s?", at.ID, nearest)
	case s.remote == "":
		return run, fmt.Errorf("the loop %s has had no run here; `looptick run %[1]s` starts one, and --remote looks at the runs on GitHub", at.ID)
	default:
		return run, fmt.Errorf("the loop %s has had no run on %s; `looptick run %[1]s --remote` starts one", at.ID, s.remote)
	}
}

func (s *session) reader(run store.Run) view.Reader {
	return view.Reader{Remote: s.remote, Branch: store.Branch, Dir: run.Dir}
}

// show prints where a run stands.
func (s *session) show(ctx context.Context, at loop.Address) (loop.State, error) {
	s.progress.Stop()
	run, err := s.store.Load(context.WithoutCancel(ctx), at)
	if err != nil {
		return run.State, err
	}
	return run.State, s.print(context.WithoutCancel(ctx), run)
}

func (s *session) print(ctx context.Context, run store.Run) error {
	if s.json {
		return json.NewEncoder(s.stdout).Encode(view.Summarize(run.State, time.Now()))
	}
	if l := run.Lease; l != nil && run.Ending == nil && s.engine.Abandoned(ctx, l.Holder, l.Deadline) {
		s.progress.Note("note: " + l.Holder.String() + " has ended or run out of time; the next `run` or `tick` takes the run up again")
	}
	s.track(ctx, run)
	_, err := fmt.Fprintln(s.stdout, s.reader(run).Status(run.State, run.Patch(), time.Now()))
	return err
}

// track brings up to date the remote's branches that a run's advice names, so
// that its git commands work as they stand. A failure only leaves them as they were.
func (s *session) track(ctx context.Context, run store.Run) {
	if s.remote == "" {
		return
	}
	branch := store.Branch
	if run.Delivery != nil {
		branch = run.Delivery.Branch
	}
	if sha, err := s.store.Resolve(ctx, branch); sha != "" && err == nil {
		_ = s.clone.Track(ctx, s.remote, branch, sha)
	}
}

// person names whoever is typing, for the log.
func (s *session) person(ctx context.Context) string {
	return cmp.Or(s.clone.User(ctx), os.Getenv("USER"), "a person")
}
