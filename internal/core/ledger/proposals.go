package ledger

import (
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
)

// LastProposal returns the loop's latest proposal for a branch, or the zero Proposal.
func (r LoopRecord) LastProposal(target string) loop.Proposal {
	for _, p := range slices.Backward(r.Proposals) {
		if p.Target == target {
			return p
		}
	}
	return loop.Proposal{}
}

// WithLatest adds the pull request of the loop's latest run to a record that has no proposals, because
// older releases stored none.
func (r LoopRecord) WithLatest(s loop.State) LoopRecord {
	if len(r.Proposals) == 0 && s.Pull.Number != 0 && s.Pushed != nil && s.ID != loop.ForPR(s.Pull.Number) {
		r.Proposals = []loop.Proposal{s.Proposal()}
	}
	return r
}

// Declined returns the proposals for a branch that a new run must not repeat. lastClosed says that the
// latest pull request was closed unmerged. Otherwise a person has merged or is reviewing newer work,
// so the earlier patches stay banned but their problems may be tried again.
func (r LoopRecord) Declined(target string, lastClosed bool) (declined []loop.Proposal) {
	last := r.LastProposal(target).Pull
	for _, p := range r.Proposals {
		if p.Pull == last {
			p.Declined = lastClosed
		}
		if !lastClosed {
			p.Problem = ""
		}
		if p.Target == target && p.Declined {
			p.Title = ""
			declined = append(declined, p)
		}
	}
	return declined
}

// recordProposals returns the loop's proposals after a write to one of its runs.
func (r LoopRecord) recordProposals(before, after loop.State) []loop.Proposal {
	all, o := slices.Clone(r.Proposals), after.Origin
	if before.Run != after.Run {
		// The new run's origin lists the declined proposals. All others except the open one were merged or retried.
		open := slices.DeleteFunc(slices.Clone(all), func(p loop.Proposal) bool { return p.Target != o.Target || p.Pull != o.PR })
		all = slices.Concat(slices.DeleteFunc(all, func(p loop.Proposal) bool { return p.Target == o.Target }), o.Declined, open)
	}
	if after.Pull != before.Pull && after.Pull.Number != 0 && after.LastPush() != nil && after.Proposal() != r.LastProposal(o.Target) {
		all = append(all, after.Proposal())
	}
	if after.DraftWithdrawn() {
		all = slices.DeleteFunc(all, func(p loop.Proposal) bool { return p.Pull == after.Pull.Number })
	}
	if after.Reason() == loop.ReasonDeclined && before.Reason() != loop.ReasonDeclined && o.Closing != nil && !after.ProblemDeclined() {
		// This problem also led to a declined patch. Recording it saves the next run from paying to solve it again.
		all = append(all, loop.Proposal{Pull: o.Closing.Pull, Target: o.Target, Problem: after.Problem(), Declined: true})
	}
	return latest(all, maxProposals)
}
