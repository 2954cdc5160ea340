package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/sys/programs"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// prepared is the checkout, HOME and TMPDIR that setup left, kept where no command can reach them.
type prepared struct {
	dir    string
	commit string
	inputs inputs
	// untouched says that setup ran on a commit that no agent wrote, or that nothing depends on that.
	untouched bool
	// revealing says that setup may have read a hidden file, so its result is not for the agent.
	revealing bool
}

// Forget drops setup's result and the learned hosts, so that neither serves another run.
func (w *Workspace) Forget() {
	w.forgetSetup()
	w.learned, w.lineageOf = nil, ""
}

// DistrustSetup drops a result of setup that an agent's code may have had a hand in, before commands that may reach any host.
func (w *Workspace) DistrustSetup() {
	if w.prepared != nil && !w.prepared.untouched {
		w.forgetSetup()
	}
}

func (w *Workspace) forgetSetup() {
	if w.prepared != nil {
		// Closing the site removes whatever is left.
		_ = sandbox.Remove(w.prepared.dir)
		w.prepared = nil
	}
}

// prepare runs setup on a commit, unless this tick has run it on the same inputs.
func (w *Workspace) prepare(ctx context.Context, p Project, commit string) (*verdict.Result, error) {
	if was := w.prepared; was != nil {
		changes, err := w.Repo.Diff(ctx, was.commit, commit)
		if err != nil || !slices.ContainsFunc(changes, was.inputs.include) {
			return nil, err
		}
	}
	w.forgetSetup()
	p.Stage("running setup")
	box, err := w.Site.Box(CheckBox)
	if err != nil {
		return nil, err
	}
	if err := w.Fresh(ctx, p.View(commit), box); err != nil {
		return nil, err
	}
	trace, err := traceReads(w.Site.Work())
	if err != nil {
		return nil, err
	}
	sh, err := w.Shell(ctx, p, box, commit)
	if err != nil {
		return nil, err
	}
	if failed, err := sh.setup(ctx, p.Def.Setup); failed != nil || err != nil {
		return failed, err
	}
	dir := filepath.Join(w.Site.Private(), "prepared")
	in := trace.inputs(p.Def.Setup, filepath.Join(dir, filepath.Base(w.Site.Work())))
	// Only a new checkout leaves the hidden files out of submodules.
	revealing := len(p.Def.Hide) > 0 && (in.all || in.touch(p.Def.Hide) || w.Repo.Has(commit+":.gitmodules"))
	err = os.Mkdir(dir, 0o700)
	for _, folder := range w.foldersOf(box) {
		err = errors.Join(err, os.Rename(folder, filepath.Join(dir, filepath.Base(folder))))
	}
	if err != nil {
		return nil, errors.Join(err, sandbox.Remove(dir))
	}
	w.prepared = &prepared{dir, commit, in, sh.Fence.learn || !w.fences(p), revealing}
	return nil, nil
}

// foldersOf returns the folders in which setup leaves its result.
func (w *Workspace) foldersOf(box *sandbox.Box) []string {
	return []string{w.Site.Work(), box.Home(), box.Temp(), box.SlashTmp()}
}

// copyPrepared gives a box its own copy of setup's result, with the checkout switched to a view.
func (w *Workspace) copyPrepared(ctx context.Context, view git.View, box *sandbox.Box) error {
	if err := box.Reset(); err != nil {
		return err
	}
	for _, folder := range w.foldersOf(box) {
		if err := sandbox.Remove(folder); err != nil {
			return err
		}
		if err := copyTree(ctx, filepath.Join(w.prepared.dir, filepath.Base(folder)), folder); err != nil {
			return err
		}
	}
	if w.prepared.commit != view.Commit || view.Hidden != nil {
		if err := w.Repo.Switch(ctx, w.Site.Work(), w.prepared.commit, view); err != nil {
			return w.checkoutFault(ctx, err)
		}
	}
	return errors.Join(box.Own(w.Site.Work()), box.Own(box.Home()), box.Own(box.Temp()), box.Own(box.SlashTmp()))
}

// copyTree keeps links, modes and times, on which build tools rely.
func copyTree(ctx context.Context, from, to string) error {
	cmd := programs.Copy.Command(ctx, nil, "-a", from, to)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("copying a checkout: %w: %s", err, out)
	}
	return nil
}

// setUpAgain runs setup for the agent alone, since a build or a cache can hold
// what it read of the hidden files.
func (w *Workspace) setUpAgain(ctx context.Context, p Project, visible git.View, box *sandbox.Box) error {
	p.Stage("running setup without the hidden files")
	if err := w.Fresh(ctx, visible, box); err != nil {
		return err
	}
	sh, err := w.Shell(ctx, p, box, "")
	if err != nil {
		return err
	}
	failed, err := sh.setup(ctx, p.Def.Setup)
	if failed != nil {
		return setupFault(failed, " in the agent's checkout; it must work without the files under `hide`")
	}
	return err
}

func setupFault(failed *verdict.Result, where string) error {
	return verdict.Fault{Message: fmt.Sprintf("%s failed (%s)%s.%s\n%s", failed.Name, failed.Cause, where, failed.Blocked.Advice(), markdown.Excerpt(failed.Output, 1500))}
}
