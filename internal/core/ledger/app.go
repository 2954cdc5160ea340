package ledger

import (
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
)

// This file has what changes when the GitHub App serves a repository.

// An App is the GitHub App that serves a repository.
type App struct {
	Bot          string `json:"bot"`
	Installation int64  `json:"installation"`
	// Since is when it first saw the repository. It acts on nothing older.
	Since time.Time `json:"since"`
}

// RecordApp records an App's first sight of the repository. Installations are numbered
// in order, so of two Apps the later one stays.
func (l *Ledger) RecordApp(app App) {
	if app.Installation > l.App.Installation {
		l.App = app
	}
	if l.Inbox.Since.IsZero() {
		l.Inbox.Since = app.Since
	}
}

// A TriggersSeen is a loop's triggers, and when the App first saw them so.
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

// WatchedSince returns since when the App has known a loop's triggers. Nothing older starts the loop.
func (l Ledger) WatchedSince(id string) time.Time {
	return slices.MaxFunc([]time.Time{l.Loop(id).TriggersSeen.Since, l.App.Since}, time.Time.Compare)
}

// DueSlot returns the slot for which the App is to start a loop, if there is one.
func (l Ledger) DueSlot(id string, on spec.Triggers, now time.Time) (time.Time, bool) {
	slot := on.LastSlot(now)
	return slot, l.HasSeenTriggers(id, on) && slot.After(l.Loop(id).Slot) && slot.After(l.WatchedSince(id))
}
