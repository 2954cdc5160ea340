package loop

import (
	"slices"
	"time"

	"github.com/looptick/looptick/internal/spec"
)

// This file has what changes when the GitHub App serves a repository.

// An App is the GitHub App that serves a repository.
type App struct {
	Bot          string `json:"bot"`
	Installation int64  `json:"installation"`
	// Since is when it first saw the repository. It acts on nothing older.
	Since time.Time `json:"since"`
}

// Meet records an App's first sight of the repository. Installations are numbered
// in order, so of two Apps the later one stays.
func (l *Ledger) Meet(app App) {
	if app.Installation > l.App.Installation {
		l.App = app
	}
	if l.Inbox.Since.IsZero() {
		l.Inbox.Since = app.Since
	}
}

// A Sighting is a loop's triggers, and when the App first saw them so.
type Sighting struct {
	On    spec.Triggers `json:"on"`
	Since time.Time     `json:"since"`
}

// Sighted reports whether the App has seen a loop with those triggers.
func (l Ledger) Sighted(id string, on spec.Triggers) bool { return l.Memo(id).Sighting.On.Equal(on) }

// Sight records triggers that are new or have changed.
func (l *Ledger) Sight(id string, on spec.Triggers, now time.Time) {
	if m := l.Memo(id); !l.Sighted(id, on) {
		m.Sighting = Sighting{on, now}
		l.keep(m)
	}
}

// Watched returns since when the App has known a loop's triggers. Nothing older starts the loop.
func (l Ledger) Watched(id string) time.Time {
	return slices.MaxFunc([]time.Time{l.Memo(id).Sighting.Since, l.App.Since}, time.Time.Compare)
}

// Owed returns the slot for which the App is to start a loop, if there is one.
func (l Ledger) Owed(id string, on spec.Triggers, now time.Time) (time.Time, bool) {
	slot := on.LastSlot(now)
	return slot, l.Sighted(id, on) && slot.After(l.Memo(id).Slot) && slot.After(l.Watched(id))
}

// Requested begins a run whose definition is not known yet, because a step's
// inputs are part of it and the App cannot see them. The first tick adds Started.
type Requested struct {
	Run    int    `json:"run"`
	Goal   string `json:"goal,omitempty"` // as a person typed it
	Base   Commit `json:"base"`
	Origin Origin `json:"origin"`
}

// Type implements Payload.
func (Requested) Type() string { return "requested" }

func (p Requested) apply(s *State, e Event) error {
	def := spec.Blank()
	def.Goal = p.Goal
	err := Started{Run: p.Run, Definition: def, Base: p.Base, Origin: p.Origin}.apply(s, e)
	s.Request = &p
	return err
}

// Armed reserves the dispatch of the tick for a position, so that of the App's
// replicas and the workflow only one sends it.
type Armed struct {
	bookkeeping
	Position int       `json:"position"`
	Holder   Holder    `json:"holder"`
	Deadline time.Time `json:"deadline"`
	// After is the latest workflow run that is known not to be this tick.
	After int64 `json:"after,omitempty"`
}

// Type implements Payload.
func (Armed) Type() string { return "armed" }

func (p Armed) apply(s *State, e Event) error {
	s.arming = Arming{Armed: p, At: e.At, Tries: s.Arming().Tries + 1}
	return nil
}

// Arming is what the log knows of the dispatches for one position.
type Arming struct {
	Armed // the latest
	At    time.Time
	Tries int
}

// Arming returns the dispatches for where the run stands. Its Tries is 0 if there were none.
func (s State) Arming() Arming {
	if s.arming.Position != s.Position {
		return Arming{}
	}
	return s.arming
}

// armTimes are how long each dispatch has to show up as a workflow run. They
// grow, to outlast an outage, and they end, so that a broken workflow does not
// start runners for ever.
var armTimes = []time.Duration{time.Minute, 8 * time.Minute, time.Hour}

// Arm returns the event that reserves a dispatch, unless too many have come to
// nothing. died is the latest workflow run that is known to have.
func (s State) Arm(holder Holder, died int64, now time.Time) (Armed, bool) {
	last := s.Arming()
	if last.Tries >= len(armTimes) {
		return Armed{}, false
	}
	if s.Lease != nil {
		died = max(died, s.Lease.Holder.WorkflowRun)
	}
	return Armed{Position: s.Position, Holder: holder, Deadline: now.Add(armTimes[last.Tries]), After: max(died, last.After)}, true
}

// Disarm returns the events for a run whose tick never comes.
func (s State) Disarm(detail string, now time.Time) (events []Payload) {
	if head, moved := s.NewBase(); moved {
		return []Payload{BaseChecked{head.SHA}} // a person has been asked already
	}
	if s.Lease != nil {
		events = append(events, s.Lose(now))
	}
	if s.Ending == nil {
		return append(events, s.fit(Ended{Phase: Escalated, Reason: ReasonNoTick, Detail: detail}))
	}
	const why = "No tick came of the workflow's dispatches."
	switch work, due := s.afterwards(); {
	case !due:
		return append(events, Taught{Refused: why})
	case work.council():
		return append(events, Noted{Work: Synthesize, Failed: why})
	default:
		return append(events, Noted{Work: work, Failed: why})
	}
}

// LeftToApp reports whether the App opens the run's issue and pull request and
// dispatches its ticks. Once a sweep has had to, the workflow carries on.
func (s State) LeftToApp() bool { return s.Origin.App && s.arming.Holder.WorkflowRun == 0 }

// Alarm returns when a wait, a lease or a claim of the run's next runs out, or the zero time.
func (s State) Alarm(now time.Time) (alarm time.Time) {
	times := []time.Time{s.Waiting(now).Until, s.Arming().Deadline}
	if s.Lease != nil {
		times = append(times, s.Lease.Deadline)
	}
	if claim := s.Sticky.Claim; claim != nil {
		times = append(times, claim.Deadline)
	}
	if claim := s.Issue.Claim; claim != nil {
		times = append(times, claim.Deadline)
	}
	return Soonest(now, times...)
}

// Soonest returns the first of the times that are after now, or the zero time.
func Soonest(now time.Time, times ...time.Time) (first time.Time) {
	for _, t := range times {
		if t.After(now) && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
