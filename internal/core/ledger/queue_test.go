package ledger_test

import (
	"testing"

	"github.com/looptick/looptick/internal/core/ledger"
	"github.com/looptick/looptick/internal/core/loop"
)

func TestOnlyAPersonsCancellationDropsTheQueue(t *testing.T) {
	for reason, want := range map[loop.Reason]int{loop.ReasonCancelled: 0, loop.ReasonDismissed: 0, loop.ReasonClosed: 1, loop.ReasonBaseGreen: 1} {
		var r repository
		d := r.start(t, "fix", 1, loop.Origin{}, noon)
		r.Enqueue(d.ID, ledger.QueuedRun{})
		r.add(t, d, loop.Ended{Phase: loop.Cancelled, Reason: reason})
		if got := len(r.Loop(d.ID).Queue); got != want {
			t.Errorf("after %s, %d triggers wait, want %d", reason, got, want)
		}
	}
}
