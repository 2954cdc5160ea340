package loop

import (
	"maps"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/spec"
)

// A Ledger is what a repository's loops have in common. It is stored by the same
// write as the events that change it, and each of its lists is bounded.
type Ledger struct {
	V int `json:"v"`
	// Writes counts them all, so that it shows when the branch has lost some.
	Writes int    `json:"writes,omitempty"`
	App    App    `json:"app,omitzero"`
	Daily  Daily  `json:"daily,omitzero"`
	Inbox  Inbox  `json:"comments,omitzero"`
	Loops  []Memo `json:"loops,omitempty"` // the most recently changed is last
	Board  []Line `json:"board,omitempty"`
	// Bookings are the latest comments for which a model was asked for advice.
	Bookings []Booking `json:"bookings,omitempty"`
}

// The bounds of a ledger's lists.
const (
	maxMemos   = 500
	maxFired   = 100
	maxThreads = 10
	maxHeard   = 500
	// EndedShown is how many ended loops a list of loops has.
	EndedShown = 20
)

func latest[T any](list []T, most int) []T { return list[max(0, len(list)-most):] }

// Record takes in a write to a run, whose files are in dir.
func (l *Ledger) Record(before, after State, dir string, now time.Time) {
	l.Daily.record(before, after, now)
	if l.Inbox.Since.IsZero() {
		l.Inbox.open(after.Origin.Comment, now)
	}
	l.Inbox.hear(after.Origin.Comment)
	for _, comment := range after.commands[min(len(before.commands), len(after.commands)):] {
		l.Inbox.hear(comment)
	}
	l.remember(before, after)
	l.post(after.Line(dir, now))
}

// Daily is the day's spend, in UTC, against the repository's cap.
type Daily struct {
	Day   string   `json:"day,omitempty"`
	Spent spec.USD `json:"spent_usd,omitempty"`
	// Held is what attempts that are under way may still spend, by run.
	Held map[string]Hold `json:"held,omitempty"`
	Cap  Cap             `json:"cap,omitzero"`
}

// A Hold is money that is set aside for as long as a lease lasts.
type Hold struct {
	Amount spec.USD  `json:"usd"`
	Until  time.Time `json:"until"`
}

// A Cap is a step's daily-cost, which is 0 if it has none.
type Cap struct {
	Amount   spec.USD `json:"usd"`
	Workflow string   `json:"workflow"`
}

// Adopt takes in a step's cap. It binds the steps that name none, until the
// workflow that set it no longer does.
func (d *Daily) Adopt(c Cap) {
	if c.Amount > 0 {
		d.Cap = c
	} else if c.Workflow == d.Cap.Workflow {
		d.Cap = Cap{}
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

func (d *Daily) record(before, after State, now time.Time) {
	if more := after.OwnSpend().Charged().Plus(-before.OwnSpend().Charged()); more > 0 {
		d.Day, d.Spent = day(now), d.SpentOn(now).Plus(more)
	}
	maps.DeleteFunc(d.Held, func(run string, h Hold) bool { return run == after.Name() || now.After(h.Until) })
	if lease := after.Lease; lease != nil && lease.Charge > 0 {
		if d.Held == nil {
			d.Held = map[string]Hold{}
		}
		amount, _ := after.Caps()
		d.Held[after.Name()] = Hold{amount, lease.Deadline}
	}
}

// Room returns what a run's next attempt may spend, and whether there is a cap
// at all. unrecorded is what the run has spent since the ledger was written.
func (d Daily) Room(s State, unrecorded spec.USD, now time.Time) (room spec.USD, capped bool) {
	room = d.Cap.Amount.Plus(-d.SpentOn(now)).Plus(-unrecorded)
	for run, h := range d.Held {
		if run != s.Name() && !now.After(h.Until) {
			room = room.Plus(-h.Amount)
		}
	}
	// An attempt that is cut off at once would only waste one of the run's few.
	if wanted, _ := s.Caps(); room < min(wanted, d.Cap.Amount)/10 {
		room = 0
	}
	return max(room, 0), d.Cap.Amount > 0
}

// Defer returns the event that keeps a run waiting for the next day's money.
func (d Daily) Defer(now time.Time) Deferred {
	return Deferred{Cap: d.Cap, Until: now.UTC().Truncate(24 * time.Hour).Add(24 * time.Hour)}
}

// Inbox says which comments have been dealt with, so that a sweep can apply
// those that were missed, and no others.
type Inbox struct {
	// Since and After are the time and the id up to which nothing is left to do.
	Since time.Time `json:"since,omitzero"`
	After int64     `json:"after,omitempty"`
	Heard []int64   `json:"heard,omitempty"` // later commands that were applied
}

func (in *Inbox) open(first int64, now time.Time) {
	in.Since = now
	if first != 0 {
		// More may have been written while the first waited for a runner, which GitHub allows for a day.
		in.Since, in.After = now.Add(-24*time.Hour), first-1
	}
}

func (in *Inbox) hear(comment int64) {
	if comment == 0 || in.Has(comment) {
		return
	}
	in.Heard = append(in.Heard, comment)
	slices.Sort(in.Heard)
	if len(in.Heard) > maxHeard {
		in.Advance(in.Heard[0], in.Since)
	}
}

// Has reports whether a comment has been applied, or is from before the cursor.
func (in Inbox) Has(comment int64) bool {
	return comment != 0 && (comment <= in.After || slices.Contains(in.Heard, comment))
}

// Advance moves the cursor to a comment, all before which are dealt with.
func (in *Inbox) Advance(comment int64, written time.Time) {
	in.After = max(in.After, comment)
	in.Heard = slices.DeleteFunc(in.Heard, func(id int64) bool { return id <= in.After })
	if written.After(in.Since) {
		in.Since = written
	}
}

// A Memo is what outlasts a loop's runs.
type Memo struct {
	ID    string    `json:"id"`
	Slot  time.Time `json:"slot,omitzero"`   // the last of its schedule that was dealt with
	Fired []string  `json:"fired,omitempty"` // its latest other triggers
	// Branch is the branch of its own that it last delivered to.
	Branch string `json:"branch,omitempty"`
	// Threads are its pull requests and escalation issues.
	Threads []int `json:"threads,omitempty"`
	// Lessons are those that have been proposed for it.
	Lessons  []string `json:"lessons,omitempty"`
	Sighting Sighting `json:"sighting,omitzero"`
}

// Memo returns what is known of a loop.
func (l Ledger) Memo(id string) Memo {
	if i := slices.IndexFunc(l.Loops, func(m Memo) bool { return m.ID == id }); i >= 0 {
		return l.Loops[i]
	}
	return Memo{ID: id}
}

func (l *Ledger) keep(m Memo) {
	l.Loops = latest(append(slices.DeleteFunc(l.Loops, func(old Memo) bool { return old.ID == m.ID }), m), maxMemos)
}

func (l *Ledger) remember(before, after State) {
	m, changed := l.Memo(after.ID), false
	if d := after.Delivery; d != nil && before.Delivery == nil && after.Origin.Branch == "" && after.Origin.Workflow != "" {
		m.Branch, changed = d.Branch, true
	}
	for _, number := range []int{after.Origin.PR, after.Pull.Number, after.Issue.Number} {
		if number != 0 && after.ID != ForPR(number) && !slices.Contains(m.Threads, number) {
			m.Threads, changed = latest(append(m.Threads, number), maxThreads), true
		}
	}
	if changed {
		l.keep(m)
	}
}

// At returns the loops that a comment on an issue or pull request may be meant for.
func (l Ledger) At(number int) []string {
	ids := []string{ForPR(number), ForIssue(number)}
	for _, m := range l.Loops {
		if slices.Contains(m.Threads, number) {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// A Trigger is a slot of a schedule, or another event by a name that is the same
// each time that it is delivered. The zero Trigger is always new.
type Trigger struct {
	Slot  time.Time `json:"slot,omitzero"`
	Event string    `json:"event,omitempty"`
}

// Had reports whether the loop has had the trigger before.
func (m Memo) Had(t Trigger) bool {
	return !t.Slot.IsZero() && !t.Slot.After(m.Slot) || slices.Contains(m.Fired, t.Event)
}

// Fire records a loop's trigger, and reports whether it is new.
func (l *Ledger) Fire(id string, t Trigger) bool {
	m := l.Memo(id)
	switch {
	case m.Had(t):
		return false
	case !t.Slot.IsZero():
		m.Slot = t.Slot
	case t.Event != "":
		m.Fired = latest(append(m.Fired, t.Event), maxFired)
	default:
		return true
	}
	l.keep(m)
	return true
}
