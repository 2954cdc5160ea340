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

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/view"
	"github.com/looptick/looptick/internal/workspace/cache"
)

// A tick checks at these intervals whether it was cancelled.
const (
	localPoll  = 500 * time.Millisecond
	remotePoll = 5 * time.Second
)

// softMemoryLimit makes Go collect sooner in a large repository, instead of doubling its heap.
const softMemoryLimit = 72 << 20

// A repository is the person's clone, with the store and engine that one command uses on it.
type repository struct {
	*app
	clone    *git.Clone
	store    *store.Store
	commands command.Service
	engine   *engine.Engine
	progress *view.Progress
	// observing lets a loop.json run with no agent, as it does under `tick`.
	observing bool
	sample    int
}

func (a *app) inRepository(body func(ctx context.Context, s *repository, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return a.open(cmd.Context(), func(s *repository) error { return body(cmd.Context(), s, args) })
	}
}

func (a *app) open(ctx context.Context, use func(*repository) error) (err error) {
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), softMemoryLimit))
	clone, err := git.FindClone(ctx, a.dir)
	if err != nil {
		return err
	}
	cacheDir := ""
	if dir, err := os.UserCacheDir(); err == nil {
		cacheDir = filepath.Join(dir, "looptick")
	}
	site, err := sandbox.Open(sandbox.Options{For: clone.GitDir, Hide: []string{clone.Top, clone.GitDir, cacheDir}, NoFence: a.noSandbox})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, site.Close()) }()
	repo, err := git.NewRepo(ctx, filepath.Join(site.Private(), "git"), clone)
	if err != nil {
		return err
	}
	defer func() { _ = repo.Close() }()

	s := &repository{app: a, clone: clone, progress: view.NewProgress(a.stderr, terminalWidth(a.stderr))}
	defer s.progress.Stop()
	s.engine = engine.New(engine.Config{
		Repo: repo, Refs: clone, Site: site, Secrets: a.secrets, Observer: s.progress, Transcript: s.keepTranscript, Holder: engine.ThisProcess(), Poll: localPoll,
		Alive: func(_ context.Context, h loop.Holder) bool { return engine.ProcessAlive(h) },
	})
	if w := s.engine.Workspace; cacheDir != "" {
		w.Cache, w.Repository = cache.Folder{Dir: cacheDir}, clone.GitDir
		defer w.Save(ctx)
	}
	s.store, s.commands = s.engine.Store, command.Service{Store: s.engine.Store, Secrets: a.secrets}
	if a.remote != "" {
		if err := s.useRemote(ctx); err != nil {
			return err
		}
	}
	return use(s)
}

func (s *repository) beforeWriting(ctx context.Context) error {
	// The tick must finish even if the reader of its output exits, as `tee` does on Ctrl-C.
	catchSIGPIPE()
	if s.remote != "" {
		return nil
	}
	taken, err := s.clone.CheckedOut(ctx, store.Branch)
	if taken {
		return fmt.Errorf("the branch %s is checked out, and would move under you; switch to another branch", store.Branch)
	}
	return err
}

func terminalWidth(w io.Writer) int {
	f, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(f.Fd()))
	return max(width, 0)
}

func (s *repository) person(ctx context.Context) string {
	return cmp.Or(s.clone.User(ctx), os.Getenv("USER"), "a person")
}
