package ledger

import (
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
)

// A LoopRecord is what outlasts a loop's runs.
type LoopRecord struct {
	ID    string    `json:"id"`
	Slot  time.Time `json:"slot,omitzero"`   // the last of its schedule that was dealt with
	Fired []string  `json:"fired,omitempty"` // its latest other triggers
	// Queue holds the triggers that came during a live run.
	Queue []QueuedRun `json:"queue,omitempty"`
	// Branch is the branch of its own that it last delivered to.
	Branch string `json:"branch,omitempty"`
	// Threads are its pull requests and escalation issues.
	Threads []int `json:"threads,omitempty"`
	// Proposals are its latest deliveries to pull requests that are open or were declined.
	Proposals []loop.Proposal `json:"proposals,omitempty"`
	// Lessons are those that have been proposed for it.
	Lessons      []string     `json:"lessons,omitempty"`
	TriggersSeen TriggersSeen `json:"sighting,omitzero"`
}

// Loop returns what is known of a loop.
func (l Ledger) Loop(id string) LoopRecord {
	if i := slices.IndexFunc(l.Loops, func(m LoopRecord) bool { return m.ID == id }); i >= 0 {
		return l.Loops[i]
	}
	return LoopRecord{ID: id}
}

func (l *Ledger) keep(m LoopRecord) {
	l.Loops = latest(append(slices.DeleteFunc(l.Loops, func(old LoopRecord) bool { return old.ID == m.ID }), m), maxMemos)
}

func (l *Ledger) remember(before, after loop.State) {
	m, changed := l.Loop(after.ID), false
	if d := after.Delivery; d != nil && before.Delivery == nil && after.Origin.Branch == "" && after.Origin.Workflow != "" {
		m.Branch, changed = d.Branch, true
	}
	for _, number := range []int{after.Origin.PR, after.Pull.Number, after.Issue.Number} {
		if number != 0 && after.ID != loop.ForPR(number) && !slices.Contains(m.Threads, number) {
			m.Threads, changed = latest(append(m.Threads, number), maxThreads), true
		}
	}
	if proposals := m.recordProposals(before, after); !slices.Equal(proposals, m.Proposals) {
		m.Proposals, changed = proposals, true
	}
	if queue := m.recordQueue(before, after); len(queue) != len(m.Queue) {
		m.Queue, changed = queue, true
	}
	if changed {
		l.keep(m)
	}
}

// At returns the loops that a comment on an issue or pull request may be meant for.
func (l Ledger) At(number int) []string {
	ids := []string{loop.ForPR(number), loop.ForIssue(number)}
	for _, m := range l.Loops {
		if slices.Contains(m.Threads, number) {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// Had reports whether the loop has had the trigger before.
func (m LoopRecord) Had(t loop.Trigger) bool {
	return !t.Slot.IsZero() && !t.Slot.After(m.Slot) || slices.Contains(m.Fired, t.Event)
}

// Fire records a loop's trigger, and reports whether it is new.
func (l *Ledger) Fire(id string, t loop.Trigger) bool {
	m := l.Loop(id)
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
