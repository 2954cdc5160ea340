package ghapi_test

import (
	"testing"

	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/testing/forge"
)

func TestAClosedCommitIsNotProposedAgain(t *testing.T) {
	k := newKept(t)
	propose := func(commit string) int {
		to := ghapi.Proposal{Branch: "fix", Base: "main", Commit: commit}
		return must(k.Propose(t.Context(), to, func(ghapi.Text) ghapi.Text { return ghapi.Text{Title: "Fix"} }))
	}
	k.repo.Close(k.number)
	closed := must(k.Pull(t.Context(), k.number)).Head
	k.equal(propose(closed), k.number)

	newer := k.repo.Commit("ann", "fix", forge.Files{"a.txt": "another try\n"})
	k.equal(propose(newer), k.number+1)
	k.equal(propose(closed), k.number+1)
}
