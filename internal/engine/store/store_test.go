package store

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/view"
)

// A rig is one repository, and the way that stores reach it.
type rig struct {
	*testing.T
	dir    string
	remote bool
}

// contract runs a test on a person's clone, and on a remote.
func contract(t *testing.T, test func(rig)) {
	t.Parallel()
	for name, remote := range map[string]bool{"clone": false, "remote": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig{t, t.TempDir(), remote}
			r.must(git.Create(t.Context(), r.dir, fstest.MapFS{"file": {Data: []byte("one\n")}}, "Start"))
			test(r)
		})
	}
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// open returns a store as a new process would have it.
func (r rig) open() *Store {
	var clone *git.Clone
	var err error
	if !r.remote {
		clone, err = git.FindClone(r.Context(), r.dir)
		r.must(err)
	}
	repo, err := git.NewRepo(r.Context(), filepath.Join(r.TempDir(), "git"), clone)
	r.must(err)
	r.Cleanup(func() { r.must(repo.Close()) })
	st := &Store{Repo: repo, Refs: clone, Remote: r.remote, Views: []view.File{{Name: "history.md", Render: loop.State.Name}}}
	if r.remote {
		st.Refs = repo.Remote("file://"+r.dir, "made-up")
	}
	return st
}

func (r rig) start(st *Store, id string) loop.State {
	r.Helper()
	sha, err := st.Resolve(r.Context(), "main")
	r.must(err)
	base, err := st.Commit(r.Context(), sha)
	r.must(err)
	def := spec.Blank()
	def.Goal, def.Agent.Run, def.Verify = "Fix it.", "true", []spec.Check{{Run: "true"}}
	s, err := st.Update(r.Context(), loop.Address{ID: id}, func(c *Change) error {
		c.Start(loop.Started{Definition: def.Resolved(), Base: base})
		return nil
	})
	r.must(err)
	return s
}

func (r rig) add(st *Store, id string, events ...loop.Payload) error {
	_, err := st.Update(r.Context(), loop.Address{ID: id}, func(c *Change) error {
		c.Add(events...)
		return nil
	})
	return err
}

func (r rig) load(id string) Run {
	r.Helper()
	run, err := r.open().Load(r.Context(), loop.Address{ID: id})
	r.must(err)
	return run
}

// edit changes the state branch as a person might.
func (r rig) edit(st *Store, files ...git.File) {
	r.Helper()
	tip, err := st.Resolve(r.Context(), Branch)
	r.must(err)
	commit, err := st.Repo.Write(r.Context(), tip, "Edit", files)
	r.must(err)
	r.must(st.Refs.Update(r.Context(), []git.RefUpdate{{Ref: stateRef, Old: tip, New: commit}}))
}

var (
	oneToken  = loop.Interrupted{Spend: verdict.Spend{Tokens: 1}}
	cancelled = loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonCancelled}
)

func TestRacingWritersAllLand(t *testing.T) {
	contract(t, func(r rig) {
		const writers, writes = 3, 2
		r.start(r.open(), "a")
		var wg sync.WaitGroup
		for range writers {
			st := r.open()
			wg.Go(func() {
				for range writes {
					if err := r.add(st, "a", oneToken); err != nil {
						r.Error(err)
					}
				}
			})
		}
		wg.Wait()
		if got := r.load("a").Spend.Tokens; got != writers*writes {
			r.Errorf("%d writes landed, want %d", got, writers*writes)
		}
	})
}

// lossy loses the replies to updates. It refuses the first few before they arrive.
type lossy struct {
	Refs
	refuse int
}

func (l *lossy) Update(ctx context.Context, updates []git.RefUpdate) error {
	if l.refuse--; l.refuse >= 0 {
		return errors.New("connection refused")
	}
	return errors.Join(l.Refs.Update(ctx, updates), errors.New("connection reset"))
}

func TestLostReplyWritesOnce(t *testing.T) {
	contract(t, func(r rig) {
		st := r.open()
		r.start(st, "a")
		for i, refuse := range []int{0, maxFailures - 1} {
			flaky := Store{Repo: st.Repo, Remote: st.Remote}
			flaky.Refs = &lossy{st.Refs, refuse}
			r.must(r.add(&flaky, "a", oneToken))
			if got := r.load("a").Spend.Tokens; got != i+1 {
				r.Errorf("%d writes landed, want %d", got, i+1)
			}
		}
	})
}

func TestLongLogRollsOver(t *testing.T) {
	contract(t, func(r rig) {
		st := r.open()
		r.start(st, "a")
		const many = 1500
		r.must(r.add(st, "a", slices.Repeat([]loop.Payload{oneToken}, many)...))
		r.must(r.add(st, "a", oneToken))
		r.must(r.add(st, "a", oneToken))
		run := r.load("a")
		second, err := run.File("events/0002.jsonl")
		r.must(err)
		if lines := strings.Count(string(second), "\n"); lines != 2 || run.Spend.Tokens != many+2 {
			r.Errorf("the second file has %d events, and the run %d", lines, run.Spend.Tokens)
		}
	})
}

func TestCrowdedFoldersAreSharded(t *testing.T) {
	contract(t, func(r rig) {
		st := r.open()
		r.start(st, "early")
		var fill, empty []git.File
		for i := range crowded {
			for _, path := range []string{fmt.Sprintf("loops/old%d/note", i), fmt.Sprintf("live/old%d", i)} {
				fill, empty = append(fill, git.File{Path: path, Data: []byte("1\n")}), append(empty, git.File{Path: path})
			}
		}
		r.edit(st, fill...)
		r.start(st, "late")
		if early, late := r.load("early").Dir, r.load("late").Dir; early != "loops/early/1" || !strings.HasPrefix(late, "loops/"+shardMark) {
			r.Errorf("the runs are at %s and %s", early, late)
		}

		// A sharded loop is still found once the crowd has gone.
		r.edit(st, empty...)
		r.must(r.add(st, "late", cancelled))
		if run := r.start(st, "late").Run; run != 2 {
			r.Errorf("the next run is number %d", run)
		}
		snap, err := st.Read(r.Context())
		r.must(err)
		for _, list := range []func() ([]string, error){snap.Loops, snap.Live} {
			ids, err := list()
			if slices.Sort(ids); err != nil || !slices.Equal(ids, []string{"early", "late"}) {
				r.Errorf("listed %v, %v", ids, err)
			}
		}
	})
}

func TestUnreadableLogIsExplained(t *testing.T) {
	contract(t, func(r rig) {
		st := r.open()
		r.start(st, "a")
		data, err := r.load("a").File("events/0001.jsonl")
		r.must(err)
		log := string(data)
		for _, test := range []struct{ log, want string }{
			{log + "<<<<<<< HEAD\n", "0001.jsonl:2"},
			{log + log, "revert"},
			{strings.ReplaceAll(log, `"loop_id":"a"`, `"loop_id":"b"`), "holds the log of b#1"},
			{strings.Replace(log, `"v":1`, `"v":99`, 1), "newer"},
		} {
			r.edit(st, git.File{Path: "loops/a/1/events/0001.jsonl", Data: []byte(test.log)})
			err := r.add(st, "a", oneToken)
			if err == nil || !strings.Contains(err.Error(), test.want) {
				r.Errorf("got %v, want %q", err, test.want)
			}
		}
	})
}

func TestBranchAndLogMoveTogether(t *testing.T) {
	contract(t, func(r rig) {
		st := r.open()
		base := r.start(st, "a").Base.SHA
		// A branch named "taken" leaves no room for "taken/a".
		r.must(exec.Command("git", "-C", r.dir, "branch", "taken").Run())
		_, err := st.Update(r.Context(), loop.Address{ID: "a"}, func(c *Change) error {
			c.Add(oneToken)
			c.MoveBranch("taken/a", "", base)
			return nil
		})
		if _, refused := errors.AsType[*git.RefusedError](err); !refused || r.load("a").Seq != 1 {
			r.Errorf("got %v, and %d events", err, r.load("a").Seq)
		}
	})
}

func TestWorkThatALaterWriteHasDroppedIsARace(t *testing.T) {
	contract(t, func(r rig) {
		st := r.open()
		r.start(st, "a")
		tries := 0
		_, err := st.Update(t.Context(), loop.Address{ID: "a"}, func(*Change) error {
			if tries++; tries == 1 {
				r.must(r.add(r.open(), "a", oneToken))
			}
			return errNotKept
		})
		if !errors.Is(err, errNotKept) || tries != 2 {
			r.Errorf("%d tries gave %v", tries, err)
		}
	})
}
