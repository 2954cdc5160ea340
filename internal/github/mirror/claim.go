package mirror

import (
	"context"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
)

// claimTime is how long the making of a comment or an issue is reserved.
const claimTime = 5 * time.Minute

// A creation is a comment or an issue, of which a run has only one.
type creation struct {
	// known returns its id, which is 0 until it is made, and any claim to make it.
	known   func(loop.State) (int64, *loop.Reservation)
	claimed func(loop.Reservation) loop.Payload
}

// A claim is this process's right to make a creation.
type claim struct {
	deadline time.Time
	// mayExist says that an earlier holder may have made it without recording that.
	mayExist bool
}

// claim reserves a creation in the log. It returns nil if another process has the
// right, or has made it since s.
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

// holds reports whether a reservation is this process's, with time left to act on it.
// To claim anew would be a push, which tells the App to try again at once.
func (m *Mirror) holds(r loop.Reservation) bool {
	return r.Holder == m.Holder && time.Until(r.Deadline) > time.Minute
}

// bound ends a context before the claim does, so that a slow holder makes nothing
// once another may have taken over.
func (c claim) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, c.deadline.Add(-15*time.Second))
}
