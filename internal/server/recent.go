package server

import (
	"hash/maphash"
	"sync"
)

// generation is how many GUIDs are sure to be remembered.
const generation = 100_000

// recent is a bounded set of delivery GUIDs. Forgetting one is harmless, because the audit only checks
// it again.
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
