// Package ledger holds what a repository's loops share: the day's spend, the comments
// that were applied, each loop's triggers and proposals, and the dashboard. Like the
// loop package, it does no I/O and reads no clock.
package ledger

import (
	"time"

	"github.com/looptick/looptick/internal/core/loop"
)

// A Ledger is what a repository's loops have in common. It is stored by the same
// write as the events that change it, and each of its lists is bounded.
type Ledger struct {
	V int `json:"v"`
	// Writes counts them all, so that it shows when the branch has lost some.
	Writes    int          `json:"writes,omitempty"`
	App       App          `json:"app,omitzero"`
	Daily     Daily        `json:"daily,omitzero"`
	Inbox     Inbox        `json:"comments,omitzero"`
	Loops     []LoopRecord `json:"loops,omitempty"` // the most recently changed is last
	Dashboard []Row        `json:"board,omitempty"`
	// Bookings are the latest comments for which a model was asked for advice.
	Bookings []Booking `json:"bookings,omitempty"`
}

// The bounds of a ledger's lists.
const (
	maxLoops     = 500
	maxFired     = 100
	maxThreads   = 10
	maxProposals = 20
	maxQueued    = 10
	maxApplied   = 500
	// EndedShown is how many ended loops a list of loops has.
	EndedShown = 20
)

// Record takes in a write to a run, whose files are in dir.
func (l *Ledger) Record(before, after loop.State, dir string, now time.Time) {
	l.Daily.record(before, after, now)
	if l.Inbox.Since.IsZero() {
		l.Inbox.open(after.Origin.Comment, now)
	}
	l.Inbox.markApplied(after.Origin.Comment)
	for _, comment := range after.CommandsSince(before) {
		l.Inbox.markApplied(comment)
	}
	l.recordLoop(before, after)
	l.putRow(RowOf(after, dir, now))
}

func latest[T any](list []T, most int) []T { return list[max(0, len(list)-most):] }
