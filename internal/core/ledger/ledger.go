// Package ledger holds what a repository's loops share: the day's spend, the comments
// that were applied, each loop's triggers and proposals, and the dashboard. Like the
// loop package, it does no I/O and reads no clock.
package ledger

import (
	"time"

	"github.com/looptick/looptick/internal/core/loop"
)

// A Ledger holds what a repository's loops share. It is stored in the same commit as the events that
// change it, and each of its lists is bounded.
type Ledger struct {
	V int `json:"v"`
	// Writes counts the writes to the state branch, so that a reader can tell when some were lost.
	Writes    int          `json:"writes,omitempty"`
	App       App          `json:"app,omitzero"`
	Daily     Daily        `json:"daily,omitzero"`
	Inbox     Inbox        `json:"comments,omitzero"`
	Loops     []LoopRecord `json:"loops,omitempty"` // ordered by last change, oldest first
	Dashboard []Row        `json:"board,omitempty"`
	History   History      `json:"history,omitzero"`
	// Bookings lists the latest comments that asked a model for advice.
	Bookings []Booking `json:"bookings,omitempty"`
}

// These limits keep the ledger's file small.
const (
	maxLoops     = 500
	maxFired     = 100
	maxThreads   = 10
	maxProposals = 20
	maxQueued    = 10
	maxApplied   = 500
	// EndedShown is how many ended loops the dashboard lists.
	EndedShown = 20
)

// Record updates the ledger for one write to a run, whose files are in dir.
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
	l.History.record(before, after, now)
	l.putRow(RowOf(after, dir, now))
}

func latest[T any](list []T, most int) []T { return list[max(0, len(list)-most):] }
