package server

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/looptick/looptick/internal/github/app"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// A crew does a queue's jobs. One named "slow" takes a minute, and any other a second.
type crew struct {
	mu   sync.Mutex
	done []string
}

func (c *crew) work(ctx context.Context, _ *repo, j job) bool {
	took := time.Second
	if j.cause == "slow" {
		took = time.Minute
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(took):
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.done = append(c.done, string(j.cause))
	return true
}

func newRepo() *repo { return &repo{installation: &ghapi.Installation{}} }

func named(name cause) job { return job{cause: name, request: app.SyncRequest{Sweep: true}} }

func TestASlowRepositoryHoldsUpOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c crew
		q, slow, other := newQueue(c.work), newRepo(), newRepo()
		q.add(slow, named("slow"))
		q.add(slow, named("after slow"))
		q.add(other, named("first"))
		q.add(other, named("second"))
		left := q.drain(t.Context())
		if want := []string{"first", "second", "slow", "after slow"}; left != 0 || !slices.Equal(c.done, want) {
			t.Errorf("done %q, with %d left; want %q", c.done, left, want)
		}
		if q.add(other, named("late")) {
			t.Error("a drained queue took a job")
		}
	})
}

func TestQueueIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c crew
		q := newQueue(c.work)
		for lanes := 0; lanes < maxQueued/maxLane; lanes++ {
			r, taken := newRepo(), 0
			for q.add(r, named("slow")) {
				taken++
			}
			if taken != maxLane {
				t.Fatalf("a repository had %d jobs taken", taken)
			}
			if !q.add(r, job{}) {
				t.Fatal("a look, which the waiting jobs cover, was refused")
			}
		}
		if q.add(newRepo(), named("one more")) {
			t.Error("a full queue took a job")
		}
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		if left := q.drain(ctx); len(c.done) != workers || left != maxQueued-workers {
			t.Errorf("%d were done and %d left when the time was up", len(c.done), left)
		}
	})
}
