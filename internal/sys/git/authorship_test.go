package git

import (
	"slices"
	"strings"
	"testing"
)

func TestAnAgentsCommitIsKnownWhoeverItsAuthorIs(t *testing.T) {
	r := newRig(t)
	commit := func(message string) string {
		return strings.TrimSpace(r.sh(r.origin, "git checkout -qB work; git commit -q --allow-empty --author 'Ann <ann@example.com>' -m '"+message+"'; git rev-parse HEAD"))
	}
	people, agents := commit("fix: by hand"), commit("fix: by a loop\n\n"+Trailer+"fix")
	for sha, byPeople := range map[string]bool{people: true, agents: false} {
		if l, err := r.LineageOf(t.Context(), sha, "main"); l.ByPeople != byPeople || l.Trusted != r.base || err != nil {
			t.Errorf("got %+v and %v, want ByPeople %t", l, err, byPeople)
		}
	}
	// Only people's commits show the repository's convention.
	if got, err := r.Subjects(t.Context(), agents, 10); !slices.Equal(got, []string{"fix: by hand", "Start"}) || err != nil {
		t.Errorf("the subjects are %q (%v)", got, err)
	}
}
