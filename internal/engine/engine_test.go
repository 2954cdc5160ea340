package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
)

// A rig is an engine on a real clone, with a run whose agent and check are the test's own.
type rig struct {
	*testing.T
	*Engine
	// execute and verify, if set, are called during that work, and their error is the work's.
	execute, verify func() error
}

var at = loop.Address{ID: "fix"}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r, ctx, dir := &rig{T: t}, t.Context(), t.TempDir()
	r.must(git.Create(ctx, dir, fstest.MapFS{"answer": {}}, "Start"))
	clone, err := git.FindClone(ctx, dir)
	r.must(err)
	repo, err := git.NewRepo(ctx, filepath.Join(t.TempDir(), "git"), clone)
	r.must(err)
	t.Cleanup(func() { r.must(repo.Close()) })
	r.Engine = New(Config{Repo: repo, Refs: clone, Observer: silent{}, Holder: ThisProcess(), Poll: time.Hour})
	r.Worker = scripted{r}
	def, err := spec.Parse("fix.yml", []byte("goal: Fix it.\nagent: {run: fix}\nverify: check\nlimits: {attempt-cost: 4}\n"))
	r.must(err)
	head, err := clone.Head(ctx)
	r.must(err)
	base, err := r.Store.Commit(ctx, head)
	r.must(err)
	r.change(func(c *store.Change) { c.Start(loop.Started{Definition: def.Resolved(), Base: base}) })
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) change(add func(*store.Change)) {
	_, err := r.Store.Update(r.Context(), at, func(c *store.Change) error {
		add(c)
		return nil
	})
	r.must(err)
}

// expect compares the run's spend, and the types of its events after the baseline.
func (r *rig) expect(want string) {
	r.Helper()
	run, err := r.Store.Load(r.Context(), at)
	r.must(err)
	got := []string{run.Spend.Charged().String()}
	for _, e := range run.Events[4:] {
		got = append(got, strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", e.Payload), "loop.")))
	}
	if strings.Join(got, " ") != want {
		r.Errorf("got %q, want %q", strings.Join(got, " "), want)
	}
}

type silent struct{}

func (silent) Stage(loop.State, string)       {}
func (silent) Event(loop.State, loop.Payload) {}
func (silent) Note(string)                    {}

// scripted is a Worker whose first attempt costs a dollar, and passes.
type scripted struct{ r *rig }

func (scripted) Consult(context.Context, loop.State) (Answer, error) {
	return Answer{}, errors.ErrUnsupported
}

func (w scripted) Execute(ctx context.Context, s loop.State) (done loop.Executed, err error) {
	done = s.Attempting()
	done.Spend.Reported = 1
	done.Commit.SHA, err = w.r.Repo.Write(ctx, s.Base.SHA, "Fix", []git.File{{Path: "answer", Data: []byte("42")}})
	w.r.must(err)
	if done.Commit.Tree, err = w.r.Repo.TreeOf(done.Commit.SHA); w.r.execute != nil {
		err = w.r.execute()
	}
	return done, err
}

func (w scripted) Verify(_ context.Context, s loop.State) (v verdict.Verdict, err error) {
	result := verdict.Result{Name: "check", Status: verdict.Passed}
	if s.Baseline == nil {
		result.Status = verdict.Failed
	} else if w.r.verify != nil {
		err = w.r.verify()
	}
	return verdict.AllSkipped(s.Def).With(result), err
}

func TestAnAttemptIsStoredBeforeItsChecksAndDeliveredAfter(t *testing.T) {
	r := newRig(t)
	r.verify = func() error {
		r.expect("$1.00 claimed executed")
		return nil
	}
	s, err := r.Tick(t.Context(), at)
	r.must(err)
	r.expect("$1.00 claimed executed verified settled delivered ended")
	if tip, _ := r.Refs.Tip(t.Context(), "refs/heads/looptick/fix"); tip != s.Delivery.Commit || s.Delivery.Verified() != s.Head().SHA {
		t.Errorf("the branch is at %q, and %+v was delivered for %s", tip, s.Delivery, s.Head().SHA)
	}
}

func TestARefusedAttemptIsNeitherCheckedNorKept(t *testing.T) {
	r := newRig(t)
	r.execute = func() error { return refusedError{{Path: "answer", Rule: "holds a secret"}} }
	r.verify = func() error { return errors.New("it was checked") }
	s, err := r.Tick(t.Context(), at)
	r.must(err)
	r.expect("$1.00 claimed executed verified settled")
	if tip, _ := r.Refs.Tip(t.Context(), store.BestRef(s)+".open"); tip != "" || s.Best() != nil {
		t.Error("the attempt is kept")
	}
}

func TestFailuresAreChargedOnce(t *testing.T) {
	fault := func(*rig) error { return verdict.Fault{Message: "overloaded"} }
	lost := func(r *rig) error { return r.lost("some", errors.New("it failed")) }
	cancel := func(r *rig) error {
		r.change(func(c *store.Change) { c.Add(loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonCancelled}) })
		return nil
	}
	for name, test := range map[string]struct {
		execute, verify func(*rig) error
		want            string
	}{
		"the agent's fault":           {fault, nil, "$1.00 claimed faulted settled"},
		"the checks' fault":           {nil, fault, "$1.00 claimed executed faulted settled"},
		"a lost execute job":          {lost, nil, "$4.00 claimed faulted settled"},
		"a lost verify job":           {nil, lost, "$1.00 claimed executed faulted settled claimed"},
		"cancelled during the agent":  {cancel, nil, "$1.00 claimed ended interrupted settled"},
		"cancelled during the checks": {nil, cancel, "$1.00 claimed executed ended interrupted settled"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if test.execute != nil {
				r.execute = func() error { return test.execute(r) }
			} else {
				r.verify = func() error { return test.verify(r) }
			}
			s, lease, err := r.claim(t.Context(), at, claimable{verify: true})
			for range 2 {
				r.must(err)
				if lease != "" {
					s, lease, err = r.settle(t.Context(), s, r.workHere(t.Context(), s), claimable{verify: true, attempt: s.Baseline == nil})
				}
			}
			r.must(err)
			r.expect(test.want)
		})
	}
}
