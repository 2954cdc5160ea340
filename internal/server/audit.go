package server

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/looptick/looptick/internal/github"
	"github.com/looptick/looptick/internal/intake"
)

const (
	// kept is how long GitHub can send a delivery again.
	kept = 3 * 24 * time.Hour
	// inFlight is how long a delivery may have waited in the queue of a server that died.
	inFlight = 30 * time.Minute
	// These bound the calls of one round.
	maxAudited      = 20_000
	maxRedeliveries = 500
)

// An audit goes through GitHub's list of the App's deliveries.
type audit struct {
	started time.Time
	// rounds are when the last two that succeeded began. Each delivery is seen in
	// two, so that a visit that fails is made once more.
	rounds [2]time.Time
}

// audit asks again for the deliveries that failed. It returns, by repository,
// a job for those that were accepted and that this replica has not settled:
// whoever accepted them may have died, and doing their work twice is harmless.
func (s *Server) audit(ctx context.Context, a *audit) (doubts map[int64]job, err error) {
	began, first := time.Now(), a.rounds[1].IsZero()
	from := began.Add(-kept)
	if !first {
		from = cmp.Or(a.rounds[0], a.rounds[1]).Add(-requestTime)
	}
	var listed []github.Delivery
	var lastBefore time.Time // the last that was accepted before we started
	seen, accepted := 0, map[string]bool{}
	err = s.app.Deliveries(ctx, func(d github.Delivery) bool {
		if seen++; d.At.Before(from) || seen > maxAudited {
			return false
		}
		if d.Accepted && lastBefore.IsZero() && d.At.Before(a.started) {
			lastBefore = d.At
		}
		if intake.RemedyFor(d.Event, d.Action) == intake.NoRemedy {
			return true
		}
		if _, again := accepted[d.GUID]; !again {
			listed = append(listed, d)
		}
		accepted[d.GUID] = accepted[d.GUID] || d.Accepted
		return true
	})
	doubts, asked := map[int64]job{}, 0
	for _, d := range slices.Backward(listed) {
		switch {
		case s.settled.has(d.GUID):
		case !accepted[d.GUID] && asked < maxRedeliveries:
			asked++
			s.metrics.redeliveries.Inc()
			s.log.Info("asking for a delivery again", "delivery", d.GUID, "event", d.Event)
			if err := s.app.Redeliver(ctx, d.ID); err != nil {
				s.log.Warn("a delivery cannot be had again", "delivery", d.GUID, "error", err)
			}
		case !accepted[d.GUID] || !first || d.At.After(lastBefore.Add(-inFlight)):
			doubts[d.Repository] = s.doubt(doubts[d.Repository], d)
		}
	}
	if err == nil {
		a.rounds = [2]time.Time{a.rounds[1], began}
	}
	return doubts, errors.Join(err, ctx.Err())
}

func (s *Server) doubt(j job, d github.Delivery) job {
	j.deliveries = append(j.deliveries, d.GUID)
	j.errand.Doubts = append(j.errand.Doubts, intake.Doubt{
		Remedy: intake.RemedyFor(d.Event, d.Action), At: d.At,
		Read: func(ctx context.Context) (intake.Delivery, error) {
			data, err := s.app.Payload(ctx, d.ID)
			if err != nil {
				return intake.Delivery{}, err
			}
			return intake.ReadDelivery(d.Event, data)
		},
	})
	return j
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
