package ledger

import (
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
)

// An App is the GitHub App that serves a repository.
type App struct {
	Bot          string `json:"bot"`
	Installation int64  `json:"installation"`
	// Since is when the App first saw the repository. The App ignores anything older.
	Since time.Time `json:"since"`
}

// RecordApp records that an App serves the repository. GitHub numbers installations in order, so the
// later of two Apps wins.
func (l *Ledger) RecordApp(app App) {
	if app.Installation > l.App.Installation {
		l.App = app
	}
	if l.Inbox.Since.IsZero() {
		l.Inbox.Since = app.Since
	}
}

// TriggersSeen holds a loop's triggers, and when the App first saw them in that form.
type TriggersSeen struct {
	On    spec.Triggers `json:"on"`
	Since time.Time     `json:"since"`
}

// HasSeenTriggers reports whether the App has seen a loop with those triggers.
func (l Ledger) HasSeenTriggers(id string, on spec.Triggers) bool {
	return l.Loop(id).TriggersSeen.On.Equal(on)
}

// RecordTriggers records triggers that are new or have changed.
func (l *Ledger) RecordTriggers(id string, on spec.Triggers, now time.Time) {
	if r := l.Loop(id); !l.HasSeenTriggers(id, on) {
		r.TriggersSeen = TriggersSeen{on, now}
		l.put(r)
	}
}

// WatchedSince returns when the App first saw a loop's present triggers. No older event starts the
// loop.
func (l Ledger) WatchedSince(id string) time.Time {
	return slices.MaxFunc([]time.Time{l.Loop(id).TriggersSeen.Since, l.App.Since}, time.Time.Compare)
}

// DueSlot returns the schedule's latest slot, and whether the App must start the loop for it.
func (l Ledger) DueSlot(id string, on spec.Triggers, now time.Time) (time.Time, bool) {
	slot := on.LastSlot(now)
	return slot, l.HasSeenTriggers(id, on) && slot.After(l.Loop(id).Slot) && slot.After(l.WatchedSince(id))
}
