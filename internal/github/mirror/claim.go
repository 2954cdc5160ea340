package mirror

import (
	"context"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
)

// claimTime is how long a process has to create a comment or an issue that it has reserved.
const claimTime = 5 * time.Minute

// A creation describes a comment or an issue that must be created only once for a run.
type creation struct {
	// known returns the id, or 0 if none is recorded, and the current reservation.
	known   func(loop.State) (int64, *loop.Reservation)
	claimed func(loop.Reservation) loop.Payload
}

// A claim is this process's reservation of a creation.
type claim struct {
	deadline time.Time
	// mayExist says that an earlier holder may have created it and crashed before recording that.
	mayExist bool
}

// claim reserves a creation in the log. It returns nil if another process holds the reservation, or
// has created it since s was read.
func (m *Mirror) claim(ctx context.Context, s loop.State, of creation) (won *claim, err error) {
	seen, _ := of.known(s)
	_, err = m.Store.Update(ctx, s.Address(), func(c *store.Change) error {
		won = nil
		id, earlier := of.known(c.State)
		if id != seen || earlier != nil && !m.mayTake(ctx, *earlier) {
			return nil
		}
		if earlier != nil && m.holds(*earlier) {
			won = &claim{deadline: earlier.Deadline}
		} else {
			won = &claim{deadline: c.Now.Add(claimTime)}
			c.Add(of.claimed(loop.Reservation{Holder: m.Holder, Deadline: won.deadline}))
		}
		won.mayExist = earlier != nil
		return nil
	})
	return won, err
}

// mayTake reports whether this process may take over a reservation.
func (m *Mirror) mayTake(ctx context.Context, r loop.Reservation) bool {
	return r.Holder == m.Holder || m.Abandoned(ctx, r.Holder, r.Deadline)
}

// holds reports whether this process has the reservation, with time left to use it. Renewing it would
// be a push, whose webhook would make the App retry at once.
func (m *Mirror) holds(r loop.Reservation) bool {
	return r.Holder == m.Holder && time.Until(r.Deadline) > time.Minute
}

// bound returns a context that ends before the reservation does, so that a slow holder creates nothing
// after another process may have taken over.
func (c claim) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, c.deadline.Add(-15*time.Second))
}
