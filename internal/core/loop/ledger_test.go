package loop_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// A repository is a ledger, with runs that write to it as the store does.
type repository struct{ loop.Ledger }

func (r *repository) start(t *testing.T, id string, run int, origin loop.Origin, now time.Time) *driver {
	d := &driver{Draft: loop.NewDraft(loop.Empty(id), now, "test")}
	r.write(t, d, func() {
		d.Add(loop.Started{Run: run, Definition: definition(t, `on: {schedule: "0 3 * * *"}`).Resolved(), Base: d.commit("start"), Origin: origin})
	})
	return d
}

func (r *repository) write(t *testing.T, d *driver, change func()) {
	before := d.State
	if change(); d.Err() != nil {
		t.Fatal(d.Err())
	}
	r.Record(before, d.State, "loops/"+d.ID, d.Now)
}

func (r *repository) play(t *testing.T, d *driver, w ...string) {
	r.write(t, d, func() { play(t, d, w) })
}

func TestDailyCap(t *testing.T) {
	var r repository
	a, b := r.start(t, "a", 1, loop.Origin{}, noon), r.start(t, "b", 1, loop.Origin{}, noon)
	expect := func(when string, d *driver, now time.Time, want spec.USD) {
		t.Helper()
		if room, capped := r.Daily.Room(d.State, 0, now); room != want || !capped {
			t.Errorf("%s, %s has %s (capped: %v), want %s", when, d.ID, room, capped, want)
		}
	}
	r.Daily.Adopt(loop.Cap{Amount: 5, Workflow: "loop.yml"})
	r.play(t, a, "verify", "unit=A")
	r.play(t, b, "verify", "unit=A")
	expect("at first", b, noon, 5)

	r.play(t, a, "claim")
	expect("while a works", b, noon, 1)
	expect("under its own hold", a, noon, 5)
	expect("once a's lease is over", b, a.Lease.Deadline.Add(time.Second), 5)

	r.write(t, b, func() {
		claim := b.Claim(loop.Attempt, holder, noon)
		claim.Room = 1
		b.Add(claim)
	})
	if cost, _ := b.Caps(); cost != 1 {
		t.Errorf("b may spend %s of the $1 that is left", cost)
	}
	r.write(t, a, func() { work(a, words{"attempt", "one", "unit=B", "cost=1.5"}) })
	expect("after a spent less than was held", a, noon, 2.5)
	if room, _ := r.Daily.Room(a.State, 2, noon); room != 0.5 {
		t.Errorf("with $2 not yet recorded, a has %s", room)
	}

	r.write(t, b, func() { work(b, words{"lost"}) })
	expect("after b's tick was lost", a, noon, 0)
	midnight := r.Daily.Defer(noon.In(time.FixedZone("east", 13*3600))).Until
	expect("just before midnight", a, midnight.Add(-time.Second), 0)
	expect("at midnight", a, midnight, 5)

	a.Now = midnight
	r.play(t, a, "attempt", "two", "unit=C", "cost=0.25")
	expect("on the next day", b, midnight, 4.75)
}

func TestCapStaysUntilItsWorkflowDropsIt(t *testing.T) {
	var d loop.Daily
	for _, tt := range []struct {
		step loop.Cap
		want spec.USD
	}{
		{loop.Cap{Amount: 5, Workflow: "a.yml"}, 5},
		{loop.Cap{Workflow: "b.yml"}, 5},
		{loop.Cap{Amount: 7, Workflow: "a.yml"}, 7},
		{loop.Cap{Workflow: "a.yml"}, 0},
	} {
		d.Adopt(tt.step)
		if room, capped := d.Room(loop.State{}, 0, noon); room != tt.want || capped != (tt.want > 0) {
			t.Errorf("after %+v there is %s (capped: %v), want %s", tt.step, room, capped, tt.want)
		}
	}
}

func TestATriggerFiresOnce(t *testing.T) {
	var l loop.Ledger
	for i, tt := range []struct {
		id      string
		trigger loop.Trigger
		fresh   bool
	}{
		{"a", loop.Trigger{Slot: noon}, true},
		{"a", loop.Trigger{Slot: noon}, false},
		{"a", loop.Trigger{Slot: noon.Add(-time.Hour)}, false},
		{"b", loop.Trigger{Slot: noon}, true},
		{"a", loop.Trigger{Event: "push 1"}, true},
		{"a", loop.Trigger{Event: "push 2"}, true},
		{"a", loop.Trigger{Slot: noon.Add(time.Hour)}, true},
		{"a", loop.Trigger{Event: "push 1"}, false},
		{"a", loop.Trigger{}, true},
		{"a", loop.Trigger{}, true},
	} {
		if had, fired := l.Loop(tt.id).Had(tt.trigger), l.Fire(tt.id, tt.trigger); had == tt.fresh || fired != tt.fresh {
			t.Errorf("%d: %s, %+v: had %v, fired %v", i, tt.id, tt.trigger, had, fired)
		}
	}
}

func TestMemosAreBounded(t *testing.T) {
	var l loop.Ledger
	for i := range 600 {
		l.Fire(loop.ForIssue(i), loop.Trigger{Event: "label"})
		l.Fire("busy", loop.Trigger{Event: fmt.Sprint(i)})
	}
	if busy := l.Loop("busy"); len(l.Loops) != 500 || len(busy.Fired) != 100 || !busy.Had(loop.Trigger{Event: "599"}) {
		t.Errorf("%d memos, and the busy loop's is %+v", len(l.Loops), busy)
	}
}

func TestInbox(t *testing.T) {
	var r repository
	expect := func(want ...int64) {
		t.Helper()
		got := slices.DeleteFunc([]int64{0, 9, 10, 11, 12, 13}, func(id int64) bool { return !r.Inbox.Has(id) })
		if !slices.Equal(got, want) {
			t.Errorf("dealt with: %v, want %v", got, want)
		}
	}
	expect()
	d := r.start(t, "pr-1", 1, loop.Origin{Comment: 10}, noon)
	expect(10)
	if r.Inbox.Covers(9, noon) || !r.Inbox.Covers(11, noon.Add(-time.Hour)) {
		t.Errorf("a sweep must begin at the first command: %+v", r.Inbox)
	}
	r.write(t, d, func() { d.Add(loop.Commanded{Comment: 12}) })
	expect(10, 12)
	r.Inbox.Advance(11, noon)
	r.Inbox.Advance(9, noon.Add(-time.Hour))
	expect(9, 10, 11, 12)
	if !r.Inbox.Since.Equal(noon) || !slices.Equal(r.Inbox.Applied, []int64{12}) {
		t.Errorf("the cursor went back, or kept what it has passed: %+v", r.Inbox)
	}

	r.write(t, d, func() {
		for id := range int64(600) {
			d.Add(loop.Commanded{Comment: 100 + id})
		}
	})
	if in := r.Inbox; len(in.Applied) != 500 || !in.Has(100) || !in.Has(699) || in.Has(700) {
		t.Errorf("a full inbox lists %d comments after %d", len(in.Applied), in.After)
	}
}

func TestAThreadLeadsToItsLoops(t *testing.T) {
	var r repository
	d := r.start(t, "deps", 1, loop.Origin{Workflow: "loop.yml"}, noon)
	r.write(t, d, func() { d.Add(loop.IssueOpened{Number: 7}, loop.Proposed{Number: 8}) })
	r.start(t, "deps", 2, loop.Origin{Workflow: "loop.yml"}, noon)
	for number, want := range map[int]string{7: "[pr-7 issue-7 deps]", 8: "[pr-8 issue-8 deps]", 9: "[pr-9 issue-9]"} {
		if got := fmt.Sprint(r.At(number)); got != want {
			t.Errorf("At(%d) = %s, want %s", number, got, want)
		}
	}
}

func TestBoard(t *testing.T) {
	var r repository
	standing := loop.Origin{Workflow: "loop.yml"}
	old := r.start(t, "z", 1, standing, noon)
	r.play(t, old, "cancel")
	r.start(t, "z", 2, standing, noon)
	r.start(t, "y", 1, standing, noon)
	r.write(t, old, func() { old.Add(loop.Mirrored{}) })
	want := []string{"y#1", "z#2"}
	for i := range 25 {
		r.play(t, r.start(t, fmt.Sprint("e", i), 1, standing, noon.Add(time.Duration(i)*time.Minute)), "cancel")
		want = slices.Insert(want, 2, fmt.Sprintf("e%d#1", i))
	}
	var got []string
	for _, line := range r.Dashboard {
		got = append(got, fmt.Sprintf("%s#%d", line.ID, line.Run))
	}
	if want = want[:2+20]; !slices.Equal(got, want) {
		t.Fatalf("the board has %v, want %v", got, want)
	}
	if live, ended := r.Dashboard[0].Wake, r.Dashboard[2].Wake; !live.IsZero() || !ended.Equal(noon.Add(15*time.Hour)) {
		t.Errorf("a live loop wakes at %v, and an ended one at %v", live, ended)
	}
}
