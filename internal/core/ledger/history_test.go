package ledger_test

import (
	"reflect"
	"testing"

	"github.com/looptick/looptick/internal/core/ledger"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/stats"
)

func TestHistoryAgreesWithACountAfresh(t *testing.T) {
	var r repository
	r.History.Counted = true
	work := func(id string, run, day, pull int) *loop.Draft {
		d := r.start(t, id, run, loop.Origin{}, noon.AddDate(0, 0, day))
		r.add(t, d, d.Claim(loop.Verify, holder, d.Now))
		r.fail(t, d)
		r.add(t, d, d.Claim(loop.Attempt, holder, d.Now))
		r.attempt(t, d, 1.5)
		r.add(t, d, loop.Proposed{Commit: d.Name(), Number: pull})
		return d
	}
	old, resumed := work("old", 1, 0, 1), work("resumed", 1, 1, 2)
	first, second := work("twice", 1, 20, 3), work("twice", 2, 21, 3)
	old.Now, resumed.Now = noon.AddDate(0, 0, 40), noon.AddDate(0, 0, 40)
	r.add(t, old, loop.PullEnded{Number: 1, Fate: loop.PullMerged})
	r.add(t, resumed, cancelled, loop.PullEnded{Number: 2, Fate: loop.PullClosed})

	if got := r.History.Totals(); got.Runs != 3 || got.Spend.Charged() != 4.5 || got.Merged != 0 || got.Closed != 1 {
		t.Errorf("the last 30 days have %+v", got)
	}
	if want := []ledger.OpenPull{{Number: 3, ID: "twice", Run: 2}}; !reflect.DeepEqual(r.History.Open, want) {
		t.Errorf("awaits %+v, want %+v", r.History.Open, want)
	}
	afresh := ledger.HistoryOf([]stats.Run{stats.Of(second.State), stats.Of(first.State), stats.Of(old.State), stats.Of(resumed.State)}, old.Now)
	if !reflect.DeepEqual(r.History, afresh) {
		t.Errorf("kept %+v, but counted %+v", r.History, afresh)
	}
}
