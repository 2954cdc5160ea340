package loop

import (
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Usage holds what a run has spent. The limits that it is held to are in Def.
//
// Spend and Worked include the children's, and are never reset: `continue` raises the limits.
type Usage struct {
	Spend    verdict.Spend
	Worked   spec.Duration
	Deferred *Deferred   // set while the run waits for the daily budget
	granted  spec.Limits // the amounts that `continue` grants again
}

func (u *Usage) charge(spend verdict.Spend) { u.Spend = u.Spend.Plus(spend) }

// followLimits makes later grants match the limits that a person has changed.
func (u *Usage) followLimits(before, after spec.Limits) {
	u.granted = u.granted.Following(before, after)
}

// Granted returns the limits as they were before any `continue`.
func (s State) Granted() spec.Limits { return s.granted }

// Deferred delays a run's next attempt, because the daily budget is spent or reserved for other
// loops. Resumed ends the wait early.
type Deferred struct {
	Cap   Cap       `json:"cap"`
	Until time.Time `json:"until"`
}

func (p Deferred) apply(s *State, _ Event) error {
	s.Deferred = &p
	return nil
}

// A Cap is a step's daily-cost, which is 0 if it has none.
type Cap struct {
	Amount   spec.USD `json:"usd"`
	Workflow string   `json:"workflow"`
}
