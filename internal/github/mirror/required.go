package mirror

import (
	"context"

	"github.com/looptick/looptick/internal/sys/ghapi"
)

// This file gives looptick's status to commits that no run is about, so that a branch can require it.

// PassQueue lets a merge queue's commit through. Each pull request in it had to have the status to get there.
func (m *Mirror) PassQueue(ctx context.Context, commit string) error {
	return m.pass(ctx, commit, "Not checked here: each pull request's own status decides")
}

// PassUntouched lets a pull request's head through if its base requires the status, and no run has set one.
func (m *Mirror) PassUntouched(ctx context.Context, commit, base string) error {
	if required, err := m.Forge.RequiresStatus(ctx, base, statusContext); !required {
		return err
	}
	if has, err := m.Forge.HasStatus(ctx, commit, statusContext); has || err != nil {
		return err
	}
	return m.pass(ctx, commit, "Not checked: no loop has worked on this commit")
}

func (m *Mirror) pass(ctx context.Context, commit, why string) error {
	return m.Forge.SetStatus(ctx, ghapi.Status{Commit: commit, Context: statusContext, State: "success", Description: why, URL: m.Repository})
}
