package loop_test

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// A family is a parent and its children, related after each step as the store does.
type family struct {
	*driver
	children []*driver
	// overshoot is what calls spent beyond the cap that they were given, and what judges spent.
	overshoot spec.USD
}

func (f *family) relate(t rapid.TB) {
	for n := len(f.children); n < len(f.Children.List); n++ {
		f.children = append(f.children, &driver{loop.NewDraft(loop.Empty(f.AddressOf(n+1).ID), f.Now, "test"), 1000 * (n + 1)})
	}
	for _, child := range f.children {
		if loop.SyncChild(f.Draft, child.Draft); child.Err() != nil || f.Err() != nil {
			t.Fatal(child.Err(), f.Err())
		}
	}
}

// Whatever a supervisor decides, and whatever children and people do, spend
// stays within the parent's limits, and only its own checks make it done.
func TestAnySupervision(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		def := anyDefinition(t)
		def.Stages, def.Escalate.Council, def.Limits.Attempts = nil, nil, 2*def.Limits.Attempts
		def.Supervise = spec.Supervise{
			Mode:  rapid.SampledFrom([]spec.Mode{spec.Race, spec.Evolve, spec.Bilevel}).Draw(t, "mode"),
			Width: rapid.IntRange(1, 3).Draw(t, "width"), Rounds: rapid.IntRange(1, 4).Draw(t, "rounds"),
		}
		def.Supervise.Gate = def.Supervise.Mode == spec.Evolve && rapid.Bool().Draw(t, "gate")
		f := &family{driver: newDriver(def)}
		commands := rapid.IntRange(0, 3).Draw(t, "commands")
		for steps := 0; f.Ending == nil || !f.Resting() || f.Live() && commands > 0; steps++ {
			if steps > 1000 {
				t.Fatal("the run does not end")
			}
			before, working := f.State, slices.DeleteFunc(slices.Clone(f.children), func(c *driver) bool { return c.Resting() })
			waits := f.Waiting(f.Now).For == loop.ForChildren
			switch {
			case commands > 0 && f.Live() && (f.Ending != nil && f.Resting() || rapid.IntRange(0, 19).Draw(t, "interfere") == 19):
				commands--
				anyCommand(t, f.driver)
				before.Def = f.Def
			case waits && len(working) == 0:
				t.Fatalf("the parent waits for nobody: %+v", f.Children)
			case waits, len(working) > 0 && rapid.Bool().Draw(t, "child first"):
				f.stepChild(t, rapid.SampledFrom(working).Draw(t, "child"))
			default:
				f.stepParent(t)
			}
			f.relate(t)
			if !reflect.DeepEqual(f.Def, before.Def) {
				t.Fatal("the parent's rules changed without a person")
			}
			f.checkBudget(t, before)
		}
		checkEnding(t, f.State)
		for _, d := range append(f.children, f.driver) {
			if checkStored(t, d); d.IsChild() && (d.Live() || d.Delivery != nil) {
				t.Fatalf("a child outlives its parent, or has delivered: %+v", d.State)
			}
		}
	})
}

func (f *family) checkBudget(t *rapid.T, before loop.State) {
	var sum verdict.Spend
	attempts := 0
	for _, c := range f.children {
		sum, attempts = sum.Plus(c.Spent()), attempts+c.Attempts
	}
	if sum != f.Children.Spend || attempts != f.Attempts || len(f.Working()) > f.Def.Supervise.Width {
		t.Fatalf("the parent's account is wrong: %+v, and its children's is %+v", f.Children, sum)
	}
	committed := func(s loop.State) loop.Budget {
		held := s.Reserved()
		return loop.Budget{Attempts: s.Attempts + held.Attempts, Cost: s.Spend.Charged().Plus(held.Cost).Plus(-f.overshoot)}
	}
	// A person may have lowered a limit below what was spent already.
	l, is, was := f.Def.Limits, committed(f.State), committed(before)
	if is.Attempts > max(l.Attempts, before.Attempts) || is.Cost > max(l.Cost, was.Cost.Plus(f.overshoot)) {
		t.Fatalf("%+v is spent or set aside, beyond the limits %+v", is, l)
	}
}

// paid plays a step of d's, and notes what it spent beyond its cap.
func (f *family) paid(t *rapid.T, d *driver) {
	most, before := spec.USD(0), d.OwnSpend().Charged()
	if do, ok := d.Next(d.Now).(loop.Do); ok && do.Work != loop.Verify {
		most, _ = d.Caps()
	}
	step(t, d)
	f.overshoot += max(d.OwnSpend().Charged()-before-most, 0)
}

func (f *family) stepChild(t *rapid.T, child *driver) {
	if _, ends := child.Next(child.Now).(loop.End); ends {
		child.conclude()
	} else {
		f.paid(t, child)
	}
}

func (f *family) stepParent(t *rapid.T) {
	switch next := f.Next(f.Now).(type) {
	case loop.End:
		f.conclude()
	case loop.Record:
		f.Add(next.Events...)
	case loop.Adopt:
		if child := f.children[next.Child-1]; child.HasPart() && rapid.IntRange(0, 3).Draw(t, "conflict") == 3 {
			f.Add(f.Conflicted(next.Child, "both changed it"))
		} else {
			f.Add(loop.Adopted{Child: next.Child, Commit: f.commit(child.Head().Tree)})
		}
	case loop.Do:
		switch next.Work {
		case loop.Attempt:
			t.Fatal("a parent makes an attempt")
		case loop.RoundPlan, loop.Oversee:
			f.decide(t, next.Work)
		default:
			f.paid(t, f.driver)
		}
	default:
		f.paid(t, f.driver)
	}
}

// decide draws any answer of a supervisor's.
func (f *family) decide(t *rapid.T, work loop.Work) {
	f.claim()
	d := loop.Decision{
		Action: rapid.SampledFrom([]loop.Action{loop.Update, loop.Spawn, loop.Resume, loop.Kill, loop.Finish, "win"}).Draw(t, "action"),
		Child:  rapid.IntRange(1, len(f.children)+1).Draw(t, "child"), Guidance: "Otherwise.",
		Agent: rapid.SampledFrom([]string{"", "", "", spec.Claude}).Draw(t, "agent"),
		Share: rapid.SampledFrom([]float64{0, 1, 0.5, 0.001, 7, -1}).Draw(t, "share"),
	}
	for range rapid.SampledFrom([]int{f.Def.Supervise.Width, 1, 0, 9}).Draw(t, "parts") {
		d.Parts = append(d.Parts, loop.Part{Goal: "A part.", Checks: rapid.SampledFrom([][]string{nil, {"unit"}}).Draw(t, "checks")})
	}
	most, _ := f.Caps()
	if most <= 0 {
		t.Fatal("a supervisor is asked with no money")
	}
	note := loop.Noted{Work: work, Decision: &d, Spend: verdict.Spend{Reported: min(most, 0.1)}}
	if err := f.Vet(d); err != nil {
		note.Decision, note.Failed = nil, err.Error()
	}
	f.Add(note, loop.Settled{})
}
