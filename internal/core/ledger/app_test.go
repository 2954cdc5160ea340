package ledger_test

import (
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

func TestOnlySlotsThatTheAppWatchedAreDue(t *testing.T) {
	at := func(hour, minute int) time.Time { return time.Date(2026, 3, 1, hour, minute, 0, 0, time.UTC) }
	hourly := spec.Triggers{Schedule: []spec.Schedule{{Cron: "0 * * * *"}}}
	halves := spec.Triggers{Schedule: []spec.Schedule{{Cron: "30 * * * *"}}}
	var l ledger.Ledger
	expect := func(why string, on spec.Triggers, now, want time.Time) {
		t.Helper()
		if slot, owed := l.DueSlot("deps", on, now); owed == want.IsZero() || owed && !slot.Equal(want) {
			t.Errorf("%s: got %v, %v", why, slot, owed)
		}
	}
	l.RecordApp(ledger.App{Bot: "a[bot]", Installation: 2, Since: at(1, 10)})
	expect("never seen", hourly, at(2, 5), time.Time{})
	l.RecordTriggers("deps", hourly, at(2, 5))
	expect("at first sight", hourly, at(2, 5), time.Time{})
	l.RecordTriggers("deps", hourly, at(5, 20))
	expect("after three missed slots", hourly, at(5, 20), at(5, 0))
	l.Fire("deps", loop.Trigger{Slot: at(5, 0)})
	expect("once fired", hourly, at(5, 40), time.Time{})
	l.RecordTriggers("deps", halves, at(5, 40))
	expect("a changed schedule", halves, at(5, 40), time.Time{})
	expect("its next slot", halves, at(6, 30), at(6, 30))
	l.RecordApp(ledger.App{Bot: "older[bot]", Installation: 1, Since: at(6, 35)})
	expect("another App's visit", halves, at(6, 40), at(6, 30))
	l.RecordApp(ledger.App{Bot: "a[bot]", Installation: 3, Since: at(6, 45)})
	expect("installed anew", halves, at(6, 50), time.Time{})
}
