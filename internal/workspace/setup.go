package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

// Forget drops what may serve only one tick: the learned hosts, and any result of setup that is not to be cached.
func (w *Workspace) Forget() {
	if w.forgetSetup(); w.trusted != nil {
		w.trusted.expire()
	}
	w.learned, w.lineageOf = nil, ""
}

// DistrustSetup drops a result of setup that an agent's code may have had a hand in, before commands that may reach any host.
func (w *Workspace) DistrustSetup() {
	if w.other != nil && !w.other.untouched {
		w.forgetSetup()
	}
}

func (w *Workspace) forgetSetup() {
	if w.other != nil {
		// Closing the site removes whatever is left.
		_ = treecopy.Remove(w.other.dir)
		w.other = nil
	}
}

// prepare returns a snapshot for a commit. It runs setup unless one was made from the same inputs.
func (w *Workspace) prepare(ctx context.Context, p Project, commit string) (*snapshot, *verdict.Result, error) {
	trusted, err := w.trustedCommit(ctx, p) // This also fetches the history that has the snapshot's commit.
	if err != nil {
		return nil, nil, err
	}
	if warming := commit == p.Trusted; warming && commit == trusted {
		w.forgetSetup() // Another commit's result would leave the cache empty.
	}
	for _, s := range []*snapshot{w.trustedSnapshot(ctx, p), w.other} {
		if served, err := w.serves(ctx, s, commit); served || err != nil {
			return s, nil, err
		}
	}
	w.forgetSetup()
	made, failed, err := w.runSetup(ctx, p, commit)
	s := w.trustedSnapshot(ctx, p)
	if failed != nil && s != nil && commit == trusted && s.has(cachesTree) {
		return nil, nil, cacheError{errors.New("setup fails with it")}
	} else if failed != nil || err != nil {
		return nil, failed, err
	}
	if s != nil && commit == trusted {
		if err := w.keepSetup(p, s); err != nil {
			return nil, nil, cacheError{err}
		}
		s.Commit, s.Inputs, s.OneTick, s.Hosts = commit, made.Inputs, made.OneTick, s.Hosts.Plus(made.Hosts)
		w.renewed = w.renewed || s.worthSaving()
		return s, nil, nil
	}
	if err := w.keepSetup(p, made); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("copying a checkout: %w", err), treecopy.Remove(made.dir))
	}
	w.other = made
	return made, nil, nil
}

// runSetup runs setup in a new checkout, and describes the result in a snapshot that has no files yet.
func (w *Workspace) runSetup(ctx context.Context, p Project, commit string) (*snapshot, *verdict.Result, error) {
	s := newSnapshot(filepath.Join(w.Site.Private(), "other"))
	s.Commit, s.untouched = commit, true
	box, err := w.Site.Box(CheckBox)
	if err != nil {
		return nil, nil, err
	}
	if len(p.Def.Setup) == 0 {
		return s, nil, w.withoutSetup(ctx, p, p.View(commit), box)
	}
	p.Stage("running setup")
	if err := w.resetCheckout(ctx, p, p.View(commit), box); err != nil {
		return nil, nil, err
	}
	trace, err := traceReads(w.Site.Work())
	if err != nil {
		return nil, nil, err
	}
	if err := w.restoreCaches(w.trustedSnapshot(ctx, p), box); err != nil {
		return nil, nil, err
	}
	sh, err := w.Shell(ctx, p, box, commit)
	if err != nil {
		return nil, nil, err
	}
	failed, outside, err := sh.setup(ctx, p.Def.Setup)
	if failed != nil || err != nil {
		return nil, failed, err
	}
	s.Inputs, s.Hosts, s.untouched = trace.inputs(p.Def.Setup), *sh.Fence.reached, sh.Fence.learn || !w.fences(p)
	// A service container, whose name has no dot, starts empty in each job.
	usesService := outside || slices.ContainsFunc(s.Hosts, func(host string) bool { return !strings.Contains(host, ".") })
	// A file from outside the repository may change unnoticed, or be a secret.
	s.OneTick = usesService || len(p.Def.Readable)+len(sandbox.LoginFiles(sh.Env)) > 0
	// Only a new checkout leaves the hidden files out of submodules.
	s.revealing = len(p.Def.Hide) > 0 && (s.Inputs.All || s.Inputs.touch(p.Def.Hide) || w.Repo.Has(commit+":.gitmodules"))
	return s, nil, nil
}

// keepSetup copies what setup has just left into a snapshot.
func (w *Workspace) keepSetup(p Project, s *snapshot) error {
	box, err := w.Site.Box(CheckBox)
	if err == nil {
		err = w.keepCaches(p, s, time.Now())
	}
	inspect := w.inspector(p, s)
	if err == nil {
		err = w.keepCheckout(s, inspect)
	}
	for _, tree := range []string{homeTree, tempTree, slashTree} {
		if err == nil {
			err = s.keep(tree, w.placeOf(tree, box), inspect)
		}
	}
	return err
}

// setUpAgain runs setup for the agent alone, since a build or a cache can hold
// what it read of the hidden files.
func (w *Workspace) setUpAgain(ctx context.Context, p Project, visible git.View, box *sandbox.Box) error {
	p.Stage("running setup without the hidden files")
	if err := w.resetCheckout(ctx, p, visible, box); err != nil {
		return err
	}
	sh, err := w.Shell(ctx, p, box, "")
	if err != nil {
		return err
	}
	failed, _, err := sh.setup(ctx, p.Def.Setup)
	if failed != nil {
		return setupFault(failed, " in the agent's checkout; it must work without the files under `hide`")
	}
	return err
}

func setupFault(failed *verdict.Result, where string) error {
	return verdict.Fault{Message: fmt.Sprintf("%s failed (%s)%s.%s\n%s", failed.Name, failed.Cause, where, failed.Blocked.Advice(), markdown.Excerpt(failed.Output, 1500))}
}
