package server

import (
	"context"
	"sync"
	"time"

	"github.com/looptick/looptick/internal/github/app"
)

const (
	maxQueued = 4096
	// maxLane keeps one repository from filling the queue.
	maxLane = 128
	// workers is how many repositories are visited at once.
	workers = 32
)

// A cause is what asked for a visit, as the log and the metrics name it.
type cause string

const (
	byWebhook cause = "webhook"
	byClock   cause = "clock"
	byRound   cause = "reconcile"
)

// A job is one visit to a repository.
type job struct {
	cause   cause
	request app.SyncRequest
	// deliveries are the GUIDs of the webhooks that asked for it.
	deliveries []string
	done       func() // It may be nil.
}

// mergeable reports whether the job asks only for what every visit does, so that a queued job can
// stand in for it.
func (j job) mergeable() bool {
	return j.request.Event == nil && !j.request.Sweep && j.done == nil
}

// A queue runs each repository's jobs in order, and repositories side by side.
type queue struct {
	// work returns false if the job must run again once the rate limit allows.
	work  func(context.Context, *repo, job) bool
	slots chan struct{}

	ctx     context.Context // ctx ends when the time for draining is up.
	abort   context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	lanes  map[*repo][]job // The first job of each lane is under way.
	size   int
	closed bool
}

func newQueue(work func(context.Context, *repo, job) bool) *queue {
	q := &queue{work: work, slots: make(chan struct{}, workers), lanes: map[*repo][]job{}}
	q.ctx, q.abort = context.WithCancel(context.Background())
	return q
}

func (q *queue) length() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.size
}

// holds reports whether a repository has a job waiting or under way.
func (q *queue) holds(r *repo) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.lanes[r]) > 0
}

// add reports whether there was room for the job.
func (q *queue) add(r *repo, j job) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	lane := q.lanes[r]
	switch last := len(lane) - 1; {
	case q.closed:
		return false
	case j.mergeable() && last > 0:
		if len(lane[last].deliveries) < maxLane {
			lane[last].deliveries = append(lane[last].deliveries, j.deliveries...)
		}
		return true
	case q.size >= maxQueued || len(lane) >= maxLane:
		return false
	case len(lane) == 0:
		q.running.Go(func() { q.serve(r, j) })
	}
	q.lanes[r] = append(lane, j)
	q.size++
	return true
}

func (q *queue) serve(r *repo, j job) {
	for more := true; more && q.enter(r); {
		over := q.work(q.ctx, r, j)
		if <-q.slots; over {
			j, more = q.advance(r)
		}
	}
}

// enter acquires a worker slot. It waits out a rate limit first, so that a limited installation does
// not block the others.
func (q *queue) enter(r *repo) bool {
	select {
	case <-time.After(time.Until(r.limitedUntil())):
	case <-q.ctx.Done():
	}
	select {
	case q.slots <- struct{}{}:
		return q.ctx.Err() == nil
	case <-q.ctx.Done():
		return false
	}
}

// advance drops a repository's first job, and returns its next.
func (q *queue) advance(r *repo) (next job, more bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	lane := q.lanes[r]
	if lane[0].done != nil {
		lane[0].done()
	}
	if q.size--; len(lane) == 1 {
		delete(q.lanes, r)
		return job{}, false
	}
	q.lanes[r] = lane[1:]
	return lane[1], true
}

// drain refuses new jobs, and returns how many were not done when ctx ended.
func (q *queue) drain(ctx context.Context) int {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	defer context.AfterFunc(ctx, q.abort)()
	q.running.Wait()
	return q.length()
}
