package journal

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

// defaultSteps bounds a driven loop that has neither max_iter nor max_steps.
const defaultSteps = 20

// defaultInnerSteps bounds an inner loop's steps between two decisions, if the outer judge gives no
// share.
const defaultInnerSteps = 3

// StepsLeft returns how many more times looptick may call the agent. most is max_steps, or 0 if that
// is not set.
func (s *State) StepsLeft(most int) int {
	left, bounded := s.IterationsLeft()
	if bounded && most == 0 {
		return left
	}
	steps := max(cmp.Or(most, defaultSteps)-s.Iterations, 0)
	if bounded {
		return min(steps, left)
	}
	return steps
}

// Caps returns the most that the next step may cost, and how long it may take.
func (s *State) Caps(now time.Time) (spec.USD, time.Duration) {
	usual, b := spec.DefaultLimits(), s.Bounds()
	cost, took := usual.AttemptCost, usual.AttemptTime.Std()
	if b.Cost > 0 {
		cost = min(cost, b.Cost.Plus(-s.Spend.Charged()))
	}
	if b.Time > 0 {
		took = min(took, max(b.Time-s.Elapsed(now), time.Millisecond))
	}
	return cost, took
}

// An Outer is a bilevel loop. Its own log has every step of its inner loops, so its limits bind their sum.
type Outer struct {
	*State
	Inner     []*State
	Guidance  []string // for each of Inner
	Remaining int      // the steps left for all inner loops together
}

// Validate says why a decision cannot be carried out. The error is shown to the outer judge.
func (o Outer) Validate(d loop.Decision) error {
	if err := d.CheckForm(); err != nil {
		return err
	}
	switch {
	case d.Agent != "" && d.Agent != o.Driver:
		return errors.New(`leave "agent" out: every inner loop has the same`)
	case d.Action == loop.Finish, d.Action == loop.Spawn:
		return nil
	case d.Child < 1 || d.Child > len(o.Inner):
		return fmt.Errorf(`%s needs "child", a number from 1 to %d`, d.Action, len(o.Inner))
	case o.Inner[d.Child-1].Status != Running:
		return fmt.Errorf("inner loop %d has ended", d.Child)
	case d.Action == loop.Update && d.Guidance == "" && d.Share == 0:
		return errors.New(`update needs "guidance" or "share"`)
	default:
		return nil
	}
}

// InnerSteps returns how many steps an inner loop takes before the outer judge is asked again. Without
// a share it leaves some steps over, so that another approach can be tried.
func (o Outer) InnerSteps(d loop.Decision) int {
	if d.Share > 0 {
		return int(math.Ceil(d.Share * float64(o.Remaining)))
	}
	return min((o.Remaining+1)/2, defaultInnerSteps)
}

// FinalStatus returns the loop's status after the outer judge says finish. The judge cannot overrule
// the verifier, so unverified work ends as Stopped.
func (o Outer) FinalStatus() Status {
	if verified, _ := o.Verified(); verified || o.Config.Verifier == nil {
		return Finished
	}
	return Stopped
}
