package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/looptick/looptick/internal/control"
	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/sandbox"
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
	// observing lets a loop.json run with no agent, as it does under `tick`.
	observing bool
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
		Bench: &tick.Bench{Site: site, Repo: repo, Secrets: a.secrets, Observer: s.progress, Worktree: clone.Top, Copies: clone.CopiesOf},
	}
	if a.remote != "" {
		if err := s.useRemote(ctx); err != nil {
			return err
		}
	}
	return use(s)
}

// beforeWriting readies a command that will add to the log.
func (s *session) beforeWriting(ctx context.Context) error {
	// A reader that goes away, as `tee` does on Ctrl-C, must not cost a tick.
	outliveReader()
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

// person names whoever is typing, for the log.
func (s *session) person(ctx context.Context) string {
	return cmp.Or(s.clone.User(ctx), os.Getenv("USER"), "a person")
}
