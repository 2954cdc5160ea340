package ghapi_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/testing/forge"
)

func TestANewTokenIsTriedAgain(t *testing.T) {
	k := newKept(t)
	k.app.LagTokens(3)
	k.equal(must(k.Pull(t.Context(), k.number)).Branch, "fix")
	k.equal(len(k.app.Minted()), 2) // The other one listed the repositories.
}

func TestGitTriesANewTokenAgain(t *testing.T) {
	t.Parallel()
	f := forge.New(t)
	origin, app := f.CreateRepo("acme/app", forge.Files{"a": "a"}), f.CreateApp("looptick")
	in := must(ghapi.NewApp(f.APIURL, app.ID, must(jwt.ParseRSAPrivateKeyFromPEM(app.PEM)), http.DefaultTransport)).Installation(app.Install("acme", origin).ID)
	access := in.Access(must(in.Repositories(t.Context()))[0].ID)
	app.LagTokens(3)
	repo := must(git.NewRepo(t.Context(), filepath.Join(t.TempDir(), "git"), nil))
	tip, err := repo.RemoteWith(origin.URL, access.Fetch, access.Push).Tip(t.Context(), "refs/heads/main")
	if tip != origin.Tip("main") || len(app.Minted()) != 2 {
		t.Errorf("got %q, %v, with %d tokens", tip, err, len(app.Minted()))
	}
}

func TestRunsAreFoundWhileTheIndexLags(t *testing.T) {
	t.Parallel()
	f := forge.New(t)
	repo := f.CreateRepo("acme/app", forge.Files{".github/workflows/ci.yml": "on: workflow_dispatch\njobs: {a: {}}"})
	client, ctx := must(ghapi.New(f.APIURL, f.PersonalToken("acme"), "acme/app")), t.Context()
	repo.SetBranch("old", "main")
	old := repo.Dispatch("acme", "ci.yml", "old", nil)
	for range 100 {
		old.Repeat().Conclude("success")
	}
	repo.StallIndex()
	run := repo.Dispatch("acme", "ci.yml", "main", nil)
	if got := must(client.LatestRun(ctx, "ci.yml", "main", run.SHA)); got.ID != run.ID {
		t.Errorf("the latest run is %+v", got)
	}
	if got := must(client.Dispatched(ctx, "ci.yml", time.Now().Add(-time.Hour), time.Now())); len(got) != 101 || got[0].ID != run.ID {
		t.Errorf("%d runs were dispatched, the last as %+v", len(got), got[0])
	}
}

func TestARefusedPullRequestKeepsGitHubsReason(t *testing.T) {
	k := newKept(t)
	k.repo.SetBranch("same", "main")
	k.repo.SetBranch("orphan", strings.TrimSpace(k.repo.Git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit-tree", "-m", "Alone", "main^{tree}")))
	for branch, want := range map[string]string{"same": "nothing to merge", "gone": "nothing to merge", "orphan": "no history in common"} {
		_, err := k.Propose(t.Context(), ghapi.Proposal{Branch: branch, Base: "main"}, func(ghapi.Text) ghapi.Text { return ghapi.Text{Title: "Fix"} })
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", branch, err)
		}
	}
}
