package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
)

// scratch is the remote, with every write held to one trial's refs. What the store takes for the state branch and its
// witness are such refs too, so the repository's real loops are neither read nor changed.
type scratch struct {
	*git.Remote
	id string
}

func (s scratch) loopID() string            { return "trial-" + s.id }
func (s scratch) branch(name string) string { return "looptick-trial/" + s.id + "/" + name }
func (s scratch) head(name string) string   { return git.BranchRef(s.branch(name)) }

// ref is beside those that the store names after the trial's loop.
func (s scratch) ref(name string) string { return "refs/looptick/" + s.loopID() + "/" + name }

func (s scratch) renamed(ref string) string {
	switch ref {
	case git.BranchRef(store.Branch):
		return s.head("state")
	case store.WitnessRef:
		return s.ref("_state")
	}
	return ref
}

func (s scratch) Tip(ctx context.Context, ref string) (string, error) {
	return s.Remote.Tip(ctx, s.renamed(ref))
}

func (s scratch) Update(ctx context.Context, updates []git.RefUpdate) error {
	updates = slices.Clone(updates)
	for i, u := range updates {
		ref := s.renamed(u.Ref)
		if updates[i].Ref = ref; !strings.HasPrefix(ref, s.head("")) && !strings.HasPrefix(ref, s.ref("")) {
			return fmt.Errorf("%w: %s is not one of the trial's refs", git.ErrDenied, ref)
		}
	}
	return s.Remote.Update(ctx, updates)
}

func (s scratch) set(ctx context.Context, ref, old, commit string) error {
	return s.Update(ctx, []git.RefUpdate{{Ref: ref, Old: old, New: commit}})
}

// expect fails unless a ref is at a commit, or is absent if that is "".
func (s scratch) expect(ctx context.Context, ref, want string) error {
	got, err := s.Tip(ctx, ref)
	if err == nil && got != want {
		err = fmt.Errorf("%s is at %q, and should be at %q", ref, got, want)
	}
	return err
}

func (s scratch) list(ctx context.Context) ([]string, error) {
	return s.Under(ctx, s.head(""), s.ref(""))
}

// removeAll deletes the trial's refs one at a time, so that a rule that keeps one does not keep the others.
func (s scratch) removeAll(ctx context.Context) (int, error) {
	refs, err := s.list(ctx)
	if err != nil {
		return 0, err
	}
	var failed error
	for _, ref := range refs {
		failed = errors.Join(failed, s.Update(ctx, []git.RefUpdate{{Ref: ref, Force: true}}))
	}
	left, err := s.list(ctx)
	if len(left) > 0 {
		err = errors.Join(fmt.Errorf("remove these with `git push origin --delete %s`", strings.Join(left, " ")), failed)
	}
	return len(refs), err
}
