package loop_test

import (
	"testing"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

func TestOnlyAPersonsCancellationDropsTheQueue(t *testing.T) {
	for reason, want := range map[loop.Reason]int{loop.ReasonCancelled: 0, loop.ReasonDismissed: 0, loop.ReasonClosed: 1, loop.ReasonBaseGreen: 1} {
		var ledger loop.Ledger
		d := newDriver(spec.Blank())
		ledger.Enqueue(d.ID, loop.QueuedRun{})
		before := d.State
		d.Add(loop.Ended{Phase: loop.Cancelled, Reason: reason})
		ledger.Record(before, d.State, "", d.Now)
		if got := len(ledger.Loop(d.ID).Queue); got != want {
			t.Errorf("after %s, %d triggers wait, want %d", reason, got, want)
		}
	}
}
