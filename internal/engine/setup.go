package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// prepared is the checkout, HOME and TMPDIR that setup left, kept where no command can reach them.
type prepared struct {
	dir    string
	commit string
	inputs inputs
	// revealing says that setup may have read a hidden file, so its result is not for the agent.
	revealing bool
}

func (b *Bench) forgetSetup() {
	if b.prepared != nil {
		// Closing the site removes whatever is left.
		_ = sandbox.Remove(b.prepared.dir)
		b.prepared = nil
	}
}

// prepare runs setup on a commit, unless this tick has run it on the same inputs.
func (b *Bench) prepare(ctx context.Context, s loop.State, commit string) (*verdict.Result, error) {
	if p := b.prepared; p != nil {
		changes, err := b.Repo.Diff(ctx, p.commit, commit)
		if err != nil || !slices.ContainsFunc(changes, p.inputs.include) {
			return nil, err
		}
	}
	b.forgetSetup()
	b.Observer.Stage(s, "running setup")
	box, err := b.Site.Box(checkBox)
	if err != nil {
		return nil, err
	}
	if err := b.fresh(ctx, viewOf(s, commit), box); err != nil {
		return nil, err
	}
	trace, err := traceReads(b.Site.Work())
	if err != nil {
		return nil, err
	}
	if failed, err := b.checks(s, box).Setup(ctx, s.Def.Setup); failed != nil || err != nil {
		return failed, err
	}
	dir := filepath.Join(b.Site.Private(), "prepared")
	in := trace.inputs(s.Def.Setup, filepath.Join(dir, filepath.Base(b.Site.Work())))
	// Only a new checkout leaves the hidden files out of submodules.
	revealing := len(s.Def.Hide) > 0 && (in.all || in.touch(s.Def.Hide) || b.Repo.Has(commit+":.gitmodules"))
	err = os.Mkdir(dir, 0o700)
	for _, folder := range b.foldersOf(box) {
		err = errors.Join(err, os.Rename(folder, filepath.Join(dir, filepath.Base(folder))))
	}
	if err != nil {
		return nil, errors.Join(err, sandbox.Remove(dir))
	}
	b.prepared = &prepared{dir, commit, in, revealing}
	return nil, nil
}

// foldersOf returns the folders in which setup leaves its result.
func (b *Bench) foldersOf(box *sandbox.Box) []string {
	return []string{b.Site.Work(), box.Home(), box.Temp()}
}

// copyPrepared gives a box its own copy of setup's result, moved to a view.
func (b *Bench) copyPrepared(ctx context.Context, view git.View, box *sandbox.Box) error {
	if err := box.Reset(); err != nil {
		return err
	}
	for _, folder := range b.foldersOf(box) {
		if err := sandbox.Remove(folder); err != nil {
			return err
		}
		if err := copyTree(ctx, filepath.Join(b.prepared.dir, filepath.Base(folder)), folder); err != nil {
			return err
		}
	}
	if b.prepared.commit != view.Commit || view.Hidden != nil {
		if err := b.Repo.Switch(ctx, b.Site.Work(), b.prepared.commit, view); err != nil {
			return b.checkoutFault(ctx, err)
		}
	}
	return errors.Join(box.Own(b.Site.Work()), box.Own(box.Home()), box.Own(box.Temp()))
}

// copyTree keeps links, modes and times, on which build tools rely.
func copyTree(ctx context.Context, from, to string) error {
	cmd := exec.CommandContext(ctx, "cp", "-a", from, to)
	cmd.Env = []string{}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("copying setup's result: %w: %s", err, out)
	}
	return nil
}

// setUpAgain runs setup for the agent alone, since a build or a cache can hold
// what it read of the hidden files.
func (b *Bench) setUpAgain(ctx context.Context, s loop.State, visible git.View, box *sandbox.Box) error {
	b.Observer.Stage(s, "running setup without the hidden files")
	if err := b.fresh(ctx, visible, box); err != nil {
		return err
	}
	failed, err := b.checks(s, box).Setup(ctx, s.Def.Setup)
	if failed != nil {
		return setupFault(failed, " in the agent's checkout; it must work without the files under `hide`")
	}
	return err
}

func setupFault(failed *verdict.Result, where string) error {
	return faultError{verdict.Fault{Message: fmt.Sprintf("%s failed (%s)%s.\n%s", failed.Name, failed.Cause, where, markdown.Excerpt(failed.Output, 1500))}}
}
