package mirror

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/testing/forge"
)

const tickWorkflow = `on: {workflow_dispatch: {inputs: {loop: {type: string}}}}
jobs: {tick: {runs-on: ubuntu-latest, steps: [{uses: acme/looptick@v1}]}}
`

// A rig is a repository on the test forge, with a new run on a pull request.
type rig struct {
	*testing.T
	forge *forge.Forge
	repo  *forge.Repo
	store *store.Store
	pull  int
	at    loop.Address
}

func newRig(t *testing.T) rig {
	t.Parallel()
	r := rig{T: t, forge: forge.New(t)}
	r.repo = r.forge.CreateRepo("acme/app", forge.Files{".github/workflows/loop.yml": tickWorkflow})
	head := r.repo.Commit("acme", "fix", forge.Files{"file": "one\n"})
	r.pull = r.repo.OpenPull(forge.Pull{Author: "acme", Head: "fix"})
	r.at = loop.Address{ID: loop.ForPR(r.pull)}
	repo, err := git.NewRepo(t.Context(), filepath.Join(t.TempDir(), "git"), nil)
	r.must(err)
	t.Cleanup(func() { r.must(repo.Close()) })
	r.store = &store.Store{Repo: repo, Refs: repo.Remote(r.repo.URL, r.forge.PersonalToken("acme")), Remote: true}
	base, err := r.store.Commit(t.Context(), head)
	r.must(err)
	def := spec.Blank()
	def.Goal, def.Agent.Run, def.Verify = "Fix it.", "true", []spec.Check{{Run: "true"}}
	_, err = r.store.Update(t.Context(), r.at, func(c *store.Change) error {
		c.Start(loop.Started{Definition: def.Resolved(), Base: base, Origin: loop.Origin{By: "acme", PR: r.pull, Branch: "fix", Target: "main", Workflow: "loop.yml"}})
		return nil
	})
	r.must(err)
	return r
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// mirror returns a Mirror as a new process would have it.
func (r rig) mirror() *Mirror {
	api, err := ghapi.New(r.forge.APIURL, r.forge.PersonalToken("acme"), r.repo.FullName)
	r.must(err)
	return &Mirror{
		Forge: api, Store: r.store, DefaultBranch: "main", Self: "acme", Holder: loop.Holder{Host: "test", PID: 1},
		Abandoned: func(context.Context, loop.Holder, time.Time) bool { return false },
	}
}

// show shows the run, and checks that the pull request then has just the comment that the log names.
func (r rig) show() forge.Comment {
	r.Helper()
	run, err := r.mirror().Show(r.Context(), r.at)
	r.must(err)
	comments := r.repo.Comments(r.pull)
	if len(comments) != 1 || comments[0].ID != run.Sticky.ID {
		r.Fatalf("the log names comment %d, and the pull request has %+v", run.Sticky.ID, comments)
	}
	return comments[0]
}

func (r rig) add(event loop.Payload) {
	r.Helper()
	run, err := r.store.Load(r.Context(), r.at)
	r.must(err)
	r.must(r.mirror().record(r.Context(), run.State, event))
}

func TestTheCommentIsEditedOrPostedAgain(t *testing.T) {
	r := newRig(t)
	first := r.show()
	r.add(loop.Paused{By: "ann"})
	if second := r.show(); second.ID != first.ID || second.Body == first.Body {
		t.Errorf("comment %d was not edited: %+v", first.ID, second)
	}
	r.repo.DeleteComment(first.ID)
	r.show()
}

func TestALostResponseLeavesOneComment(t *testing.T) {
	r := newRig(t)
	r.forge.Fail("POST /repos/*/*/issues/*/comments", forge.Fault{Status: 502, Applied: true})
	r.show()
}

func TestAnotherProcessHoldsTheComment(t *testing.T) {
	r := newRig(t)
	r.add(loop.CommentClaimed{Reservation: loop.Reservation{Holder: loop.Holder{Host: "other", PID: 2}, Deadline: time.Now().Add(time.Hour)}})
	m := r.mirror()
	for want, abandoned := range []bool{false, true} {
		m.Abandoned = func(context.Context, loop.Holder, time.Time) bool { return abandoned }
		_, err := m.Show(t.Context(), r.at)
		if got := len(r.repo.Comments(r.pull)); got != want || err != nil {
			t.Errorf("with abandoned %t there are %d comments, and the error is %v", abandoned, got, err)
		}
	}
}

func TestFinishDispatchesOnlyALiveRun(t *testing.T) {
	r := newRig(t)
	finish := func(status string) {
		t.Helper()
		run, err := r.mirror().Finish(t.Context(), r.at)
		r.must(err)
		if runs := r.repo.Runs(); len(runs) != 1 || !strings.HasPrefix(runs[0].Inputs["loop"], run.Name()) {
			t.Fatalf("the workflow runs are %+v, want one for %s", runs, run.Name())
		}
		for _, s := range r.repo.Statuses(run.Base.SHA) {
			if s.State == status {
				return
			}
		}
		t.Fatalf("the commit has no %s status", status)
	}
	finish("pending")
	r.add(loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonCancelled})
	finish("error")
	if run, err := r.store.Load(t.Context(), r.at); err != nil || !run.Shown() {
		t.Errorf("the ending is not recorded as shown: %v", err)
	}
}

func TestACommentIsAnsweredOnceDespiteAForgedMarker(t *testing.T) {
	r := newRig(t)
	r.repo.SetRole("eve", forge.Read)
	to := ReplyTo{Issue: r.pull, Comment: r.repo.Comment(r.pull, "acme", "/loop status")}
	r.repo.Comment(r.pull, "eve", fmt.Sprintf(answerMarker, to.Comment))
	for range 2 {
		r.must(r.mirror().Answer(t.Context(), to, "It is running."))
	}
	if all := r.repo.Comments(r.pull); len(all) != 3 || !strings.HasSuffix(all[2].Body, "It is running.") {
		t.Errorf("the comments are %+v", all)
	}
}
