package ledger

import (
	"maps"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

// Daily tracks one UTC day's spend against the repository's cap.
type Daily struct {
	Day   string   `json:"day,omitempty"`
	Spent spec.USD `json:"spent_usd,omitempty"`
	// Held maps each run that is at work to what its attempt may still spend.
	Held map[string]Hold `json:"held,omitempty"`
	Cap  loop.Cap        `json:"cap,omitzero"`
}

// A Hold is money that is set aside for as long as a lease lasts.
type Hold struct {
	Amount spec.USD  `json:"usd"`
	Until  time.Time `json:"until"`
}

// Adopt records a workflow step's cap. The cap also binds steps that set none, until the workflow that
// set it removes it.
func (d *Daily) Adopt(c loop.Cap) {
	if c.Amount > 0 {
		d.Cap = c
	} else if c.Workflow == d.Cap.Workflow {
		d.Cap = loop.Cap{}
	}
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// SpentOn returns the spend on the day of t.
func (d Daily) SpentOn(t time.Time) spec.USD {
	if d.Day != day(t) {
		return 0
	}
	return d.Spent
}

func (d *Daily) record(before, after loop.State, now time.Time) {
	if more := after.OwnSpend().Charged().Plus(-before.OwnSpend().Charged()); more > 0 {
		d.spend(more, now)
	}
	maps.DeleteFunc(d.Held, func(run string, h Hold) bool { return run == after.Name() || now.After(h.Until) })
	if after.AtStake() > 0 {
		if d.Held == nil {
			d.Held = map[string]Hold{}
		}
		d.Held[after.Name()] = Hold{after.MostSpend(), after.Lease.Deadline}
	}
}

// Room returns what a run's next attempt may spend, and whether there is a cap
// at all. unrecorded is what the run has spent since the ledger was written.
func (d Daily) Room(s loop.State, unrecorded spec.USD, now time.Time) (room spec.USD, capped bool) {
	room = max(d.free(s.Name(), now).Plus(-unrecorded), 0)
	if wanted, _ := s.Caps(); d.tooLittle(room, wanted) {
		room = 0
	}
	return room, d.Cap.Amount > 0
}

// free returns the part of the cap that is neither spent nor held by a run other than asker.
func (d Daily) free(asker string, now time.Time) spec.USD {
	free := d.Cap.Amount.Plus(-d.SpentOn(now))
	for run, h := range d.Held {
		if run != asker && !now.After(h.Until) {
			free = free.Plus(-h.Amount)
		}
	}
	return max(free, 0)
}

// tooLittle reports whether room is so small that a call would be cut off before it did any good.
func (d Daily) tooLittle(room, wanted spec.USD) bool { return room < min(wanted, d.Cap.Amount)/10 }

func (d *Daily) spend(amount spec.USD, now time.Time) {
	d.Day, d.Spent = day(now), d.SpentOn(now).Plus(amount)
}

// Defer returns the event that makes a run wait for the next day's budget.
func (d Daily) Defer(now time.Time) loop.Deferred {
	return loop.Deferred{Cap: d.Cap, Until: now.UTC().Truncate(24 * time.Hour).Add(24 * time.Hour)}
}
