package verify

import (
	"context"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// localWithHosts makes the local checks. If one fails while a host is kept from it, the checks are made on the trusted
// commit too, and then again if they reach that host there.
func (v *verification) localWithHosts(ctx context.Context) (judged verdict.Verdict, err error) {
	defer func() {
		if judged.Reached = v.Workspace.Learned(); v.Baseline != nil {
			judged.Reached = judged.Reached.Without(v.Hosts)
		}
	}()
	if err := v.warm(ctx); err != nil {
		return judged, err
	}
	judged, err = v.local(ctx)
	blocked := judged.BlockedInFailures()
	if err != nil || len(blocked) == 0 {
		return judged, err
	}
	lineage, err := v.Workspace.Lineage(ctx, v.Project)
	if err != nil || lineage.Trusted == "" || lineage.Trusted == v.Base {
		return judged, err
	}
	if err := v.passOnTrusted(ctx, lineage.Trusted); err != nil {
		return judged, err
	}
	if slices.Equal(blocked.Without(v.Workspace.Learned()), blocked) {
		return judged, nil
	}
	return v.local(ctx)
}

// warm fills the cache for later ticks, unless this verification is about to.
func (v *verification) warm(ctx context.Context) error {
	if !slices.ContainsFunc(v.Def.Verify, spec.Check.Local) {
		return nil
	}
	trusted, err := v.Workspace.ToWarm(ctx, v.Project, v.Commit)
	if trusted == "" || err != nil {
		return err
	}
	v.Stage("filling the cache, on the commit that the work branched from")
	if err := v.passOnTrusted(ctx, trusted); err != nil && ctx.Err() == nil {
		v.Workspace.Note("note: the cache was not filled: " + v.Workspace.Clean(err.Error()))
	}
	return ctx.Err()
}

// passOnTrusted makes the local checks on a trusted commit, only for the hosts that they reach and the caches that they fill.
func (v *verification) passOnTrusted(ctx context.Context, commit string) error {
	trusted := verification{Verifier: v.Verifier, Request: v.Request}
	trusted.Baseline, trusted.Base, trusted.Commit, trusted.Trusted = nil, commit, commit, commit
	_, err := trusted.pass(ctx, commit, false)
	return err
}
