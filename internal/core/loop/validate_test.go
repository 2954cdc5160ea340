package loop_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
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

// Fold checks few rules, so neither it nor Next may panic on an order of events that no tick would write.
func TestFoldSurvivesAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		def := anyDefinition(t)
		def.Supervise = spec.Supervise{Mode: rapid.SampledFrom([]spec.Mode{"", "", spec.Race, spec.Evolve, spec.Bilevel}).Draw(t, "mode"), Width: 2, Rounds: 2}
		d := newDriver(def)
		log, s := d.New, d.State
		for range 40 {
			work := rapid.SampledFrom([]loop.Work{loop.Verify, loop.Attempt, loop.Plan, loop.Revise, loop.Deliberate, loop.Learn}).Draw(t, "work")
			p := rapid.SampledFrom([]loop.Payload{
				loop.Claimed{Work: work}, loop.Settled{}, loop.Lost{}, loop.Faulted{}, loop.Noted{Work: work}, loop.Gated{Stage: work},
				loop.Executed{Attempt: s.Attempts + 1, Commit: d.commit("work")}, loop.Verified{Commit: s.Subject(), Outcome: loop.Outcome{Kept: true}},
				loop.Suspended{Commit: s.Subject()}, loop.Evaluated{}, loop.Moved{Base: d.commit("base")}, loop.Woken{Base: d.commit("base")},
				loop.Reviewed{Commit: s.Head().SHA}, loop.Accepted{Commit: s.Head().SHA}, loop.Delivered{Commit: s.Head().SHA},
				loop.Ended{Phase: loop.Escalated, Reason: loop.ReasonBlocked}, loop.Ended{Phase: loop.Done, Reason: loop.ReasonVerified},
				loop.Continued{Limits: s.Def.Limits}, loop.Paused{By: "writer"}, loop.Resumed{}, loop.Forced{}, loop.Deferred{}, loop.BaseMoved{},
				loop.Changed{After: spec.Definition{Agent: def.Agent, Limits: def.Limits}}, loop.Handed{}, loop.Replanned{}, loop.Convened{Members: def.Next},
				loop.RoundBegan{}, loop.RoundEnded{}, loop.Spawned{}, loop.Returned{Child: 1}, loop.Adopted{Child: 1, Commit: d.commit("child")},
			}).Draw(t, "event")
			longer := slices.Concat(log, []loop.Event{{Loop: s.ID, Seq: s.Seq + 1, At: d.Now, Payload: p}})
			if after, err := loop.Fold(longer); err == nil {
				log, s = longer, after
				s.Next(d.Now)
			}
		}
	})
}

func TestPreviewBuildsOnObsoleteWork(t *testing.T) {
	d := newDriver(definition(t, ""))
	d.claim()
	d.Add(loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonCancelled})
	preview := loop.NewPreview(d.State, d.Now)
	if preview.Add(loop.Verified{Commit: d.Base.SHA}); preview.Err() != nil || preview.Baseline == nil {
		t.Errorf("the preview lacks the verdict (%v)", preview.Err())
	}
}
