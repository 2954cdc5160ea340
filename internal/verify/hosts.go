package verify

import (
	"context"
	"slices"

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
	judged, err = v.local(ctx)
	blocked := judged.BlockedInFailures()
	if err != nil || len(blocked) == 0 {
		return judged, err
	}
	lineage, err := v.Workspace.Lineage(ctx, v.Project)
	if err != nil || lineage.Trusted == "" || lineage.Trusted == v.Base {
		return judged, err
	}
	trusted := verification{Verifier: v.Verifier, Request: v.Request}
	trusted.Baseline, trusted.Commit, trusted.Trusted = nil, lineage.Trusted, lineage.Trusted
	if _, err := trusted.pass(ctx, lineage.Trusted, false); err != nil {
		return judged, err
	}
	if slices.Equal(blocked.Without(v.Workspace.Learned()), blocked) {
		return judged, nil
	}
	return v.local(ctx)
}
