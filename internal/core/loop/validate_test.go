package loop_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/view"
)

// An event that today's rules forbid may be in a log that another version wrote.
func TestFoldAcceptsWhatAddRefuses(t *testing.T) {
	claimed := loop.Claimed{Holder: holder, Work: loop.Verify}
	cancelled := loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonCancelled}
	for _, c := range []struct {
		before  []loop.Payload
		event   loop.Payload
		refusal string
	}{
		{nil, loop.Woken{}, "not watching"},
		{nil, loop.Continued{}, "not escalated"},
		{nil, loop.Convened{}, "not escalated"},
		{nil, loop.BaseMoved{}, "not escalated"},
		{nil, loop.Evaluated{}, "no evaluation was due"},
		{[]loop.Payload{claimed}, loop.Changed{}, "old definition"},
		{[]loop.Payload{cancelled}, claimed, "has ended"},
		{[]loop.Payload{cancelled}, cancelled, "has ended"},
		{[]loop.Payload{cancelled}, loop.Paused{By: "writer"}, "has ended"},
		{[]loop.Payload{cancelled}, loop.Forced{By: "writer"}, "has ended"},
		{[]loop.Payload{claimed, cancelled}, loop.Verified{Commit: "c1"}, "has ended"},
		{[]loop.Payload{claimed, cancelled}, loop.Faulted{}, "has ended"},
	} {
		t.Run(loop.TypeOf(c.event), func(t *testing.T) {
			d := newDriver(definition(t, ""))
			if d.Add(c.before...); d.Err() != nil {
				t.Fatal(d.Err())
			}
			before := d.State
			if d.Add(c.event); d.Err() == nil || !strings.Contains(d.Err().Error(), c.refusal) {
				t.Fatalf("Add gave %v, want an error with %q", d.Err(), c.refusal)
			}
			if !reflect.DeepEqual(d.State, before) {
				t.Error("the refused event changed the draft")
			}
			s, err := loop.Fold(append(d.New, loop.Event{Loop: d.ID, Seq: d.Seq + 1, At: d.Now, Payload: c.event}))
			if err != nil {
				t.Fatalf("the log does not open: %v", err)
			}
			if (view.Reader{}).Report(s, "", d.Now) == "" {
				t.Error("the run has no report")
			}
		})
	}
}
