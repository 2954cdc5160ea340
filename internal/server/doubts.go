package server

import (
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/looptick/looptick/internal/intake"
)

const (
	maxDoubts = 1000 // of one repository
	// doubtsPerVisit lets commands in between, since a doubt may cost a call.
	doubtsPerVisit = 30
)

// doubts are the webhooks that a visit has yet to make sure of, by repository.
type doubts struct {
	mu sync.Mutex
	by map[int64][]intake.Doubt
}

func (d *doubts) add(repository int64, more ...intake.Doubt) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if all := slices.Concat(d.by[repository], more); len(all) > 0 {
		d.by[repository] = all[max(0, len(all)-maxDoubts):]
	}
}

func (d *doubts) any(repository int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.by[repository]) > 0
}

// take removes as many as one visit is to have.
func (d *doubts) take(repository int64) []intake.Doubt {
	d.mu.Lock()
	defer d.mu.Unlock()
	all := d.by[repository]
	n := min(len(all), doubtsPerVisit)
	if d.by[repository] = all[n:]; n == len(all) {
		delete(d.by, repository)
	}
	return slices.Clone(all[:n])
}

// expire drops those from before a time.
func (d *doubts) expire(before time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for repository, all := range d.by {
		all = slices.DeleteFunc(all, func(doubt intake.Doubt) bool { return doubt.At.Before(before) })
		if d.by[repository] = all; len(all) == 0 {
			delete(d.by, repository)
		}
	}
}

// generation is how many GUIDs are sure to be remembered.
const generation = 100_000

// recent is a bounded set of GUIDs. One that it forgets is only looked into again.
type recent struct {
	seed maphash.Seed

	mu         sync.Mutex
	young, old map[uint64]struct{}
}

func newRecent() *recent { return &recent{seed: maphash.MakeSeed(), young: map[uint64]struct{}{}} }

func (r *recent) add(guids ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, guid := range guids {
		if len(r.young) >= generation {
			r.young, r.old = map[uint64]struct{}{}, r.young
		}
		r.young[maphash.String(r.seed, guid)] = struct{}{}
	}
}

func (r *recent) has(guid string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := maphash.String(r.seed, guid)
	_, young := r.young[key]
	_, old := r.old[key]
	return young || old
}
