package loop_test

import (
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

func TestTheAppOwesOnlySlotsThatItWatched(t *testing.T) {
	at := func(hour, minute int) time.Time { return time.Date(2026, 3, 1, hour, minute, 0, 0, time.UTC) }
	hourly := spec.Triggers{Schedule: []spec.Schedule{{Cron: "0 * * * *"}}}
	halves := spec.Triggers{Schedule: []spec.Schedule{{Cron: "30 * * * *"}}}
	var l loop.Ledger
	expect := func(why string, on spec.Triggers, now, want time.Time) {
		t.Helper()
		if slot, owed := l.DueSlot("deps", on, now); owed == want.IsZero() || owed && !slot.Equal(want) {
			t.Errorf("%s: got %v, %v", why, slot, owed)
		}
	}
	l.RecordApp(loop.App{Bot: "a[bot]", Installation: 2, Since: at(1, 10)})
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
	l.RecordApp(loop.App{Bot: "older[bot]", Installation: 1, Since: at(6, 35)})
	expect("another App's visit", halves, at(6, 40), at(6, 30))
	l.RecordApp(loop.App{Bot: "a[bot]", Installation: 3, Since: at(6, 45)})
	expect("installed anew", halves, at(6, 50), time.Time{})
}

func TestARequestIsStartedOnce(t *testing.T) {
	d := loop.NewDraft(loop.Empty("deps"), time.Now(), "n")
	def := spec.Blank().WithGoal("Tidy up.")
	def.Agent.Use = spec.Claude
	d.Add(loop.Requested{Run: 1}, loop.CommentPosted{ID: 7})
	if !d.Due(d.Now) || d.Resting() || d.Waiting(d.Now).For != loop.ForRunner {
		t.Errorf("a request's next step is %#v", d.Next(d.Now))
	}
	if d.Add(loop.Started{Run: 1, Definition: def}); d.Err() != nil || d.Sticky.ID != 7 || d.Next(d.Now) != (loop.Do{Work: loop.Verify}) {
		t.Errorf("once started it has the comment %d, and goes on to %#v: %v", d.Sticky.ID, d.Next(d.Now), d.Err())
	}
	if d.Add(loop.Started{Run: 1, Definition: def}); d.Err() == nil {
		t.Error("a run was started twice")
	}
}
