package loop

import (
	"time"

	"github.com/looptick/looptick/internal/core/verdict"
)

// Signals are the signs that the machinery is failing.
type Signals struct {
	Errors      int // faults, lost ticks and time-outs, over the whole run
	InARow      int // faults and lost ticks since the last verdict
	Timeouts    int // attempts in a row that ran out of time
	LastErrorAt time.Time
	Fault       *verdict.Fault // the latest, until a verdict shows that it has passed
}

func (g *Signals) record(f verdict.Fault, at time.Time) {
	g.Errors++
	g.InARow++
	g.LastErrorAt, g.Fault = at, &f
}

// clear ends a row of faults.
func (g *Signals) clear() { g.InARow, g.Fault = 0, nil }

// forgive ends a row of time-outs too, for a run that gets a fresh start.
func (g *Signals) forgive() {
	g.clear()
	g.Timeouts = 0
}

// The back-off goes 15s, 1m, 4m, 16m, 1h: the first steps ride out a hiccup, and
// the later ones a usage limit.
const (
	firstBackOff = 15 * time.Second
	maxBackOff   = time.Hour
)

// FaultEvent returns the event that records a fault, with its back-off.
func (s State) FaultEvent(f verdict.Fault, spend verdict.Spend, now time.Time) Faulted {
	event := Faulted{Fault: f, Spend: spend}
	if !f.Permanent {
		event.RetryAt = now.Add(min(firstBackOff<<(2*min(s.Signals.InARow, 4)), maxBackOff))
	}
	return event
}
