package loop_test

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"pgregory.net/rapid"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

func TestMain(m *testing.M) {
	// Defaults, which -rapid.seed and -rapid.checks override.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "1500")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func anyDefinition(t *rapid.T) spec.Definition {
	small := func(name string) int { return rapid.IntRange(1, 5).Draw(t, name) }
	agents := func(name string) []spec.Agent {
		return rapid.SampledFrom([][]spec.Agent{nil, nil, {{Use: spec.Claude}}, {{Run: "other"}, {Use: spec.Claude}}}).Draw(t, name)
	}
	gate := rapid.Bool().Draw(t, "gate")
	return spec.Definition{
		Next: agents("next"), Escalate: spec.Escalate{Council: agents("council")},
		Learn: rapid.Bool().Draw(t, "learn"), Condense: spec.Condense{Every: rapid.IntRange(0, 3).Draw(t, "condense")},
		Stages: rapid.SampledFrom([][]spec.Stage{
			nil, nil, {{Name: spec.Assess, Gate: gate}, {Name: spec.Plan}, {Name: spec.Execute}},
			{{Name: spec.Plan, Gate: gate}, {Name: spec.Execute}, {Name: spec.Reflect, Gate: gate}},
		}).Draw(t, "stages"),
		Goal:  "Fix it",
		Agent: rapid.SampledFrom([]spec.Agent{{Use: spec.Claude}, {Run: "agent"}}).Draw(t, "agent"),
		Verify: append([]spec.Check{{Run: "unit"}, {Run: "lint"}}, rapid.SampledFrom([][]spec.Check{
			nil, {{Name: "person", Manual: "?"}}, {{Name: "judge", Judge: "?"}}, {{Name: "ci", CI: "ci.yml"}},
			{{Run: "bench", Metric: &spec.Metric{Goal: spec.Min}}}, {{Run: "bench", Metric: &spec.Metric{Goal: spec.Min, Target: new(5.0)}}},
		}).Draw(t, "more")...),
		WhenGreen: rapid.SampledFrom([]spec.WhenGreen{spec.GreenDone, spec.GreenWork}).Draw(t, "when-green"),
		Limits: spec.Limits{
			Attempts: 2 * small("attempts"), Stall: small("stall"), Errors: small("errors"),
			Cost: spec.USD(4 * small("cost")), AttemptCost: spec.USD(small("attempt-cost")), Tokens: 1000 * (small("tokens") - 1),
			Time: spec.Duration(time.Duration(small("time")) * time.Hour), AttemptTime: spec.Duration(30 * time.Minute),
			Then: rapid.SampledFrom([]spec.Then{spec.ThenEscalate, spec.ThenStop}).Draw(t, "then"),
		},
	}
}

// anyWork draws what happens under a lease, in the transcripts' words.
func anyWork(t *rapid.T, d *driver) words {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "word") }
	w := words{"verify"}
	if d.Next(d.Now) == (loop.Do{Work: loop.Attempt}) {
		w = words{"attempt", pick("one", "two", "three", "four", "start", d.Head().Tree)}
	}
	if mishap := pick("", "", "", "", "", "fault", "lost"); mishap != "" {
		w = words{mishap}
	}
	w = append(w, pick("unit=A", "unit=B", "unit=", ""), pick("", "", "lint=L"), pick("cost=0", "cost=0.3", "cost=2", ""), pick("tokens=400", ""), pick("took=1m", "took=25m"),
		pick("bench=9,10", "bench=7,7", "bench=4,5", "bench=broken"), pick("", "", "judge=no"), pick("", "", "", "doubt"))
	if rapid.IntRange(0, 5).Draw(t, "rare") == 5 {
		w = append(w, pick("breach", "setup", "timeout", "blocked", "permanent", "original"))
	}
	return w
}

// Whatever agents, checks, faults and people do, a run keeps its promises.
func TestAnyHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := newDriver(anyDefinition(t))
		commands := rapid.IntRange(0, 6).Draw(t, "commands")
		for steps := 0; d.Ending == nil || !d.Resting() || d.Live() && commands > 0; steps++ {
			if steps > 500 {
				t.Fatal("the run does not end")
			}
			before, seen := d.State, len(d.New)
			if commands > 0 && d.Live() && (d.Ending != nil && d.Resting() || rapid.IntRange(0, 4).Draw(t, "interfere") == 4) {
				commands--
				anyCommand(t, d)
			} else {
				step(t, d)
			}
			if d.Err() != nil {
				t.Fatal(d.Err())
			}
			if d.Spend.Charged() < before.Spend.Charged() || d.Attempts < before.Attempts || d.Worked < before.Worked {
				t.Fatal("the budget was refilled")
			}
			if refolded, err := loop.Fold(d.New[:seen]); err != nil || !reflect.DeepEqual(refolded, before) {
				t.Fatalf("a later event changed an earlier copy of the state (%v)", err)
			}
		}
		checkEnding(t, d.State)
		checkStored(t, d)
	})
}

// anyCommand draws what a person, or the rest of the repository, does to a live run.
func anyCommand(t *rapid.T, d *driver) {
	choices := []string{"pause", "pause", "defer", "set", "set", "redefine", "force-pass", "hand", "replan"}
	if d.Ending != nil {
		choices = []string{"continue", "continue", "continue", "set", "redefine", "base", "force-pass", "council", "hand", "replan"}
	}
	n := rapid.IntRange(0, 3).Draw(t, "n")
	switch rapid.SampledFrom(choices).Draw(t, "command") {
	case "continue":
		d.Add(d.Continue("writer", n, "try again"))
		if end, ends := d.Next(d.Now).(loop.End); ends && end.Ended.Phase != loop.Done {
			t.Fatalf("a run that was continued ends at once: %+v", end)
		}
		d.conclude()
	case "council":
		d.Add(d.Convene("writer"))
	case "replan":
		if !d.Def.Supervises() {
			d.command(loop.Replanned{By: "writer"})
		}
	case "hand":
		event, _ := d.HandTo("writer", spec.Claude)
		d.command(event)
	case "pause":
		d.command(loop.Paused{By: "writer"})
	case "defer":
		d.Add(ledger.Daily{}.Defer(d.Now))
	case "force-pass":
		d.command(loop.Forced{By: "writer", Reason: "flaky"})
	case "set":
		key := rapid.SampledFrom([]string{"attempts", "stall", "errors", "cost", "tokens"}).Draw(t, "key")
		if err := d.set(key, strconv.Itoa(1+3*n)); err != nil {
			t.Fatal(err)
		}
	case "redefine":
		d.redefine("added" + strconv.Itoa(d.Seq))
	case "base":
		if event, applies := d.Nudge(d.commit("base"), d.Now); applies {
			d.Add(event)
			head, _ := d.NewBase()
			d.Add(d.Looked(head, words{"unit=A", "bench=4,4"}[n%2:].verdict(loop.State{Header: loop.Header{Def: d.Def}})))
		}
	}
}

func step(t *rapid.T, d *driver) {
	switch next := d.Next(d.Now).(type) {
	case loop.Wait:
		switch {
		case next.For == loop.ForResume:
			d.command(loop.Resumed{By: "writer"})
		case next.For == loop.ForReview, next.For == loop.ForGate:
			d.review(rapid.Bool().Draw(t, "approve"))
		case next.For == loop.ForCI && rapid.IntRange(0, 5).Draw(t, "silent") < 5:
			d.Add(loop.Reported{Result: verdict.Result{Name: "ci", Status: rapid.SampledFrom([]verdict.Status{verdict.Passed, verdict.Failed}).Draw(t, "ci")}})
		default:
			d.Now = next.Until
			d.conclude()
		}
	case loop.Deliver:
		if !d.RebaseLimitReached() && rapid.IntRange(0, 3).Draw(t, "moved") == 3 {
			d.move(d.Head().Tree + "-moved")
		} else {
			d.deliver()
		}
	case loop.ProposeLessons:
		d.Add(loop.Taught{})
	case loop.Hand:
		d.conclude()
	case loop.Do:
		if next.Work.Consults() {
			consult(t, d, next.Work)
			return
		}
		if gate, _ := d.Def.Stage(spec.Plan); next.Work == loop.Attempt && gate.Gate && (d.Latest(loop.Plan).Gate == nil || d.Latest(loop.Plan).Rejected()) {
			t.Fatal("an attempt is due on a plan that nobody approved")
		}
		l := d.Def.Limits
		cost, limit := d.Caps()
		spent := d.Attempts >= l.Attempts || d.Spend.Charged() >= l.Cost || d.Worked >= l.Time || l.Tokens > 0 && d.Spend.Tokens >= l.Tokens
		if next.Work == loop.Attempt && (spent || cost <= 0 || cost > l.AttemptCost || d.Spend.Charged().Plus(cost) > l.Cost || limit <= 0) {
			t.Fatalf("an attempt is due beyond the limits: %+v", d.State)
		}
		if d.JudgeCap() > 0 && d.Spend.Charged().Plus(d.JudgeCap()) > l.Cost {
			t.Fatalf("a judge may spend beyond the limit: %+v", d.State)
		}
		if d.PausedBy != "" || d.Forced != nil || next.Work == loop.Attempt && d.Deferred != nil && d.Now.Before(d.Deferred.Until) {
			t.Fatalf("work is due in a run that is paused, forced or deferred: %+v", d.State)
		}
		w := anyWork(t, d)
		d.claim()
		if d.Next(d.Now) != (loop.Busy{}) {
			t.Fatal("a second tick could start under a lease")
		}
		work(d, w)
	default:
		t.Fatalf("unexpected step %#v", next)
	}
}

// consult draws what comes of asking an agent that may only read. It is never a verdict or a rule.
func consult(t *rapid.T, d *driver, work loop.Work) {
	before := d.State
	d.claim()
	cost, limit := d.Caps()
	council := work == loop.Deliberate || work == loop.Synthesize
	var sitting verdict.Spend
	for _, note := range d.Council() {
		sitting = sitting.Plus(note.Spend)
	}
	switch l := d.Def.Limits; {
	case cost <= 0, limit <= 0, d.LeaseObsolete(), d.Next(d.Now) != loop.Busy{}, work != loop.Revise && council != (d.Phase() == loop.Escalated):
		t.Fatalf("%s is claimed in vain, or out of place: %+v", work, d.State)
	case council && sitting.Charged().Plus(cost) > l.AttemptCost, d.Spend.Charged().Plus(cost) > l.Cost:
		t.Fatalf("%s may spend %s, which is beyond its limit: %+v", work, cost, d.State)
	}
	spend := verdict.SpendOf(d.Consultant(work), rapid.SampledFrom([]*spec.USD{nil, new(spec.USD(0.1)), &cost}).Draw(t, "cost"), 0, d.UnknownCost())
	switch rapid.IntRange(0, 7).Draw(t, "mishap") {
	case 6:
		d.Add(d.Lose(d.Now))
	case 7:
		d.Add(d.FaultEvent(verdict.Fault{Permanent: rapid.Bool().Draw(t, "permanent"), Executor: true, Message: "no"}, spend, d.Now), loop.Settled{})
	default:
		replan := work == loop.Reflect && rapid.Bool().Draw(t, "replan")
		note := loop.Noted{Work: work, Text: "done", Spend: spend, Replan: replan, Lessons: []loop.Lesson{{Text: "learnt"}}}
		if work == loop.Review {
			reason := rapid.SampledFrom([]string{"", "", "unmet", "unrelated"}).Draw(t, "objection")
			note.Opinion = d.Opine(reason == "", reason, false)
		}
		d.Add(note, loop.Settled{})
	}
	if work == loop.Review {
		if !reflect.DeepEqual(d.BestVerdict(), before.BestVerdict()) {
			t.Fatal("the reviewer changed a verdict")
		}
	} else if !reflect.DeepEqual([]any{d.Def, d.Trials, d.Ending, d.Stalls}, []any{before.Def, before.Trials, before.Ending, before.Stalls}) {
		t.Fatalf("%s changed more than the notes", work)
	}
	if work.Optional() && d.Signals != before.Signals {
		t.Fatalf("the failure of %s counts against the run", work)
	}
	d.conclude()
}

func checkEnding(t *rapid.T, s loop.State) {
	best := s.Best()
	approved := best != nil && best.Review != nil && best.Review.Approved
	switch {
	case s.Forced != nil || s.Reason() == loop.ReasonForced:
		if s.Forced == nil || s.Reason() != loop.ReasonForced || s.Ending.By != "writer" || s.Undelivered() {
			t.Fatalf("a forced run must deliver, and end in the person's name: %+v", s.Ending)
		}
	case s.Phase() == loop.Done && s.Def.OpenEnded():
		t.Fatal("a metric with no target is done")
	case s.Delivery == nil:
		if s.Phase() == loop.Done && !s.Baseline.Green() {
			t.Fatal("done with no work, though the baseline was not green")
		}
	case s.Phase() != loop.Done && (s.Phase() != loop.Stopped || !s.Def.OpenEnded()):
		t.Fatalf("a run that is %s delivered", s.Phase())
	case !best.Verdict.PassedExceptManual(), best.Commit.SHA != s.Delivery.Commit, best.Commit.Tree == s.Base.Tree:
		t.Fatal("delivered what was not verified")
	case approved, best.AcceptedBy != "" && !s.Def.Has(spec.KindManual):
	case s.Def.Has(spec.KindManual), best.Verdict.Grade() == verdict.Doubtful, best.Objected():
		t.Fatal("delivered with no approval")
	case best.Opinion() == nil && (s.Reviewer().Given() || s.Baseline.Green() && !s.Def.OpenEnded()):
		t.Fatal("delivered what neither the reviewer nor a person has read")
	}
}

// checkStored shows that the log alone gives the state back.
func checkStored(t *rapid.T, d *driver) {
	data, err := json.Marshal(d.New)
	if err != nil {
		t.Fatal(err)
	}
	var events []loop.Event
	if err := json.Unmarshal(data, &events); err != nil {
		t.Fatal(err)
	}
	if s, err := loop.Fold(events); err != nil || !reflect.DeepEqual(s, d.State) {
		t.Fatalf("the stored log folds differently (%v):\n%+v\n%+v", err, s, d.State)
	}
}

func TestUnreadableLogs(t *testing.T) {
	const started = `{"v":1,"loop_id":"fix","seq":1,"type":"started","payload":{"run":1}}`
	for want, log := range map[string]string{
		"event format 2: written by a newer":    `{"v":2,"type":"started","payload":{}}`,
		`event type "dreamt": written by a new`: `{"v":1,"type":"dreamt","payload":{}}`,
		`unknown field "forbid"`:                `{"v":1,"seq":1,"type":"started","payload":{"definition":{"forbid":["x"]}}}`,
		"event 3 follows event 1":               started + `,{"v":1,"loop_id":"fix","seq":3,"type":"mirrored","payload":{}}`,
		"begins with its only started event":    `{"v":1,"seq":1,"type":"mirrored","payload":{}}`,
		`belongs to the loop "other"`:           started + `,{"v":1,"loop_id":"other","seq":2,"type":"mirrored","payload":{}}`,
		"no tick holds the lease":               started + `,{"v":1,"loop_id":"fix","seq":2,"type":"settled","payload":{}}`,
		"not the best commit":                   started + `,{"v":1,"loop_id":"fix","seq":2,"type":"delivered","payload":{"commit":"other"}}`,
	} {
		var events []loop.Event
		err := json.Unmarshal([]byte("["+log+"]"), &events)
		if err == nil {
			_, err = loop.Fold(events)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestBookkeepingKeepsARearmFresh(t *testing.T) {
	d := newDriver(definition(t, ""))
	rearm, err := loop.ParseAddress(d.Here().String())
	if err != nil {
		t.Fatal(err)
	}
	d.Add(loop.CommentPosted{ID: 1}, loop.Commanded{Comment: 2})
	if d.Stale(rearm) {
		t.Error("a comment made the re-arm stale")
	}
	if d.claim(); !d.Stale(rearm) {
		t.Error("a claim left the re-arm fresh")
	}
}
