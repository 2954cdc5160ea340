package ledger_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// A repository is a ledger, with runs that write to it as the store does.
type repository struct{ ledger.Ledger }

var holder = loop.Holder{Host: "laptop", PID: 7}

func (r *repository) start(t *testing.T, id string, run int, origin loop.Origin, now time.Time) *loop.Draft {
	t.Helper()
	def, err := spec.Parse("test", []byte(`{goal: Fix it, agent: {run: agent}, verify: [{run: unit}], on: {schedule: "0 3 * * *"}}`))
	if err != nil {
		t.Fatal(err)
	}
	d := loop.NewDraft(loop.Empty(id), now, "test")
	r.add(t, d, loop.Started{Run: run, Definition: def.Resolved(), Base: verdict.Commit{SHA: "base", Tree: "base"}, Origin: origin})
	return d
}

// add appends events to a run, and records them in the ledger as one write.
func (r *repository) add(t *testing.T, d *loop.Draft, events ...loop.Payload) {
	t.Helper()
	before := d.State
	if d.Add(events...); d.Err() != nil {
		t.Fatal(d.Err())
	}
	r.Record(before, d.State, "loops/"+d.ID, d.Now)
}

// fail ends the work under the lease with a failing verdict.
func (r *repository) fail(t *testing.T, d *loop.Draft) {
	t.Helper()
	failed := verdict.Result{Name: d.Def.Verify[0].Name, Status: verdict.Failed, Fingerprint: fmt.Sprint(d.Seq)}
	r.add(t, d, d.Assess(verdict.Verdict{Results: []verdict.Result{failed}}, d.Now), loop.Settled{})
}

// attempt ends the attempt under the lease, at that cost.
func (r *repository) attempt(t *testing.T, d *loop.Draft, cost spec.USD) {
	t.Helper()
	id := fmt.Sprint("commit", d.Seq)
	r.add(t, d, loop.Executed{Attempt: d.Attempts + 1, Commit: verdict.Commit{SHA: id, Tree: id}, Spend: verdict.Spend{Reported: cost}})
	r.fail(t, d)
}

var cancelled = loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonCancelled}

func TestJudgesStayInsideTheDailyCap(t *testing.T) {
	var r repository
	r.Daily.Adopt(loop.Cap{Amount: 6, Workflow: "loop.yml"})
	d, other := r.start(t, "a", 1, loop.Origin{}, noon), r.start(t, "b", 1, loop.Origin{}, noon)
	judged := d.Def
	judged.Verify = append(judged.Verify[:1:1], spec.Check{Name: "judge", Judge: "Good?"})
	r.add(t, d, loop.Changed{Key: "definition", Before: d.Def, After: judged.Resolved()}, d.Claim(loop.Verify, holder, noon))
	r.fail(t, d)

	claim := d.Claim(loop.Attempt, holder, noon)
	claim.Room = 6
	r.add(t, d, claim)
	if room, _ := r.Daily.Room(other.State, 0, noon); room != 0 {
		t.Errorf("another loop has %s that the judge may spend", room)
	}
	r.add(t, d, loop.Executed{Attempt: 1, Commit: verdict.Commit{SHA: "one", Tree: "one"}, Spend: verdict.Spend{Reported: 3.5}})
	if got := d.JudgeCap(); got != 2.5 {
		t.Errorf("the judge may spend %s of the $2.50 that is left", got)
	}
}

func TestDailyCap(t *testing.T) {
	var r repository
	a, b := r.start(t, "a", 1, loop.Origin{}, noon), r.start(t, "b", 1, loop.Origin{}, noon)
	expect := func(when string, d *loop.Draft, now time.Time, want spec.USD) {
		t.Helper()
		if room, capped := r.Daily.Room(d.State, 0, now); room != want || !capped {
			t.Errorf("%s, %s has %s (capped: %v), want %s", when, d.ID, room, capped, want)
		}
	}
	r.Daily.Adopt(loop.Cap{Amount: 5, Workflow: "loop.yml"})
	for _, d := range []*loop.Draft{a, b} {
		r.add(t, d, d.Claim(loop.Verify, holder, noon))
		r.fail(t, d)
	}
	expect("at first", b, noon, 5)

	r.add(t, a, a.Claim(loop.Attempt, holder, noon))
	expect("while a works", b, noon, 1)
	expect("under its own hold", a, noon, 5)
	expect("once a's lease is over", b, a.Lease.Deadline.Add(time.Second), 5)

	claim := b.Claim(loop.Attempt, holder, noon)
	claim.Room = 1
	r.add(t, b, claim)
	if cost, _ := b.Caps(); cost != 1 {
		t.Errorf("b may spend %s of the $1 that is left", cost)
	}
	r.attempt(t, a, 1.5)
	expect("after a spent less than was held", a, noon, 2.5)
	if room, _ := r.Daily.Room(a.State, 2, noon); room != 0.5 {
		t.Errorf("with $2 not yet recorded, a has %s", room)
	}

	r.add(t, b, b.Lose(b.Now))
	expect("after b's tick was lost", a, noon, 0)
	midnight := r.Daily.Defer(noon.In(time.FixedZone("east", 13*3600))).Until
	expect("just before midnight", a, midnight.Add(-time.Second), 0)
	expect("at midnight", a, midnight, 5)

	a.Now = midnight
	r.add(t, a, a.Claim(loop.Attempt, holder, midnight))
	r.attempt(t, a, 0.25)
	expect("on the next day", b, midnight, 4.75)
}

func TestCapStaysUntilItsWorkflowDropsIt(t *testing.T) {
	var d ledger.Daily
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
	var l ledger.Ledger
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

func TestLoopRecordsAreBounded(t *testing.T) {
	var l ledger.Ledger
	for i := range 600 {
		l.Fire(loop.ForIssue(i), loop.Trigger{Event: "label"})
		l.Fire("busy", loop.Trigger{Event: fmt.Sprint(i)})
	}
	if busy := l.Loop("busy"); len(l.Loops) != 500 || len(busy.Fired) != 100 || !busy.Had(loop.Trigger{Event: "599"}) {
		t.Errorf("%d records, and the busy loop's is %+v", len(l.Loops), busy)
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
	r.add(t, d, loop.Commanded{Comment: 12})
	expect(10, 12)
	r.Inbox.Advance(11, noon)
	r.Inbox.Advance(9, noon.Add(-time.Hour))
	expect(9, 10, 11, 12)
	if !r.Inbox.Since.Equal(noon) || !slices.Equal(r.Inbox.Applied, []int64{12}) {
		t.Errorf("the cursor went back, or kept what it has passed: %+v", r.Inbox)
	}

	for id := range int64(600) {
		r.add(t, d, loop.Commanded{Comment: 100 + id})
	}
	if in := r.Inbox; len(in.Applied) != 500 || !in.Has(100) || !in.Has(699) || in.Has(700) {
		t.Errorf("a full inbox lists %d comments after %d", len(in.Applied), in.After)
	}
}

func TestAThreadLeadsToItsLoops(t *testing.T) {
	var r repository
	d := r.start(t, "deps", 1, loop.Origin{Workflow: "loop.yml"}, noon)
	r.add(t, d, loop.IssueOpened{Number: 7}, loop.Proposed{Number: 8})
	r.start(t, "deps", 2, loop.Origin{Workflow: "loop.yml"}, noon)
	for number, want := range map[int]string{7: "[pr-7 issue-7 deps]", 8: "[pr-8 issue-8 deps]", 9: "[pr-9 issue-9]"} {
		if got := fmt.Sprint(r.At(number)); got != want {
			t.Errorf("At(%d) = %s, want %s", number, got, want)
		}
	}
}

func TestDashboard(t *testing.T) {
	var r repository
	origin := loop.Origin{Workflow: "loop.yml"}
	old := r.start(t, "z", 1, origin, noon)
	r.add(t, old, cancelled)
	r.start(t, "z", 2, origin, noon)
	r.start(t, "y", 1, origin, noon)
	r.add(t, old, loop.Mirrored{})
	want := []string{"y#1", "z#2"}
	for i := range 25 {
		r.add(t, r.start(t, fmt.Sprint("e", i), 1, origin, noon.Add(time.Duration(i)*time.Minute)), cancelled)
		want = slices.Insert(want, 2, fmt.Sprintf("e%d#1", i))
	}
	var got []string
	for _, line := range r.Dashboard {
		got = append(got, fmt.Sprintf("%s#%d", line.ID, line.Run))
	}
	if want = want[:2+20]; !slices.Equal(got, want) {
		t.Fatalf("the dashboard has %v, want %v", got, want)
	}
	if live, ended := r.Dashboard[0].Wake, r.Dashboard[2].Wake; !live.IsZero() || !ended.Equal(noon.Add(15*time.Hour)) {
		t.Errorf("a live loop wakes at %v, and an ended one at %v", live, ended)
	}
}
