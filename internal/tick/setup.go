package tick

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/sandbox"
	"github.com/looptick/looptick/internal/view"
)

// prepared is a checkout in which setup has run, parked where no command can reach it.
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
func (b *Bench) prepare(ctx context.Context, s loop.State, commit string) (*loop.Result, error) {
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
	if err := b.fresh(ctx, s.Base.SHA, commit, box); err != nil {
		return nil, err
	}
	trace, err := traceReads(b.Site.Work())
	if err != nil {
		return nil, err
	}
	if failed, err := b.checks(s, box).Setup(ctx, s.Def.Setup); failed != nil || err != nil {
		return failed, err
	}
	parked := filepath.Join(b.Site.Private(), "prepared")
	in := trace.inputs(s.Def.Setup, parked)
	b.prepared = &prepared{parked, commit, in, in.touch(s.Def.Hide)}
	if err := os.Rename(b.Site.Work(), b.prepared.dir); err != nil {
		return nil, err
	}
	return nil, b.seed(ctx, box)
}

func (b *Bench) copyPrepared(ctx context.Context, base, commit string, box *sandbox.Box) error {
	work := b.Site.Work()
	if err := sandbox.Remove(work); err != nil {
		return err
	}
	if err := copyTree(ctx, b.prepared.dir, work); err != nil {
		return err
	}
	if b.prepared.commit != commit {
		if err := b.Repo.Switch(ctx, work, base, b.prepared.commit, commit); err != nil {
			return err
		}
	}
	return box.Own(work)
}

// seed gives the agent a copy of what setup installed under HOME. It happens
// once, before any check has run there.
func (b *Bench) seed(ctx context.Context, from *sandbox.Box) error {
	skip := b.seeded || b.prepared.revealing
	if b.seeded = true; skip {
		return nil
	}
	to, err := b.Site.Box(agentBox)
	if err != nil {
		return err
	}
	if err := copyTree(ctx, from.Home()+"/.", to.Home()); err != nil {
		return err
	}
	return to.Own(to.Home())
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
func (b *Bench) setUpAgain(ctx context.Context, s loop.State, base, visible string, box *sandbox.Box) error {
	b.Observer.Stage(s, "running setup without the hidden files")
	if err := b.fresh(ctx, base, visible, box); err != nil {
		return err
	}
	failed, err := b.checks(s, box).Setup(ctx, s.Def.Setup)
	if failed != nil {
		return setupFault(failed, " in the agent's checkout; it must work without the files under `hide`")
	}
	return err
}

func setupFault(failed *loop.Result, where string) error {
	return faultError{loop.Fault{Message: fmt.Sprintf("%s failed (%s)%s.\n%s", failed.Name, failed.Cause, where, view.Excerpt(failed.Output, 1500))}}
}
