package ledger

import (
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
)

// A LoopRecord holds what must be remembered from one run of a loop to the next.
type LoopRecord struct {
	ID string `json:"id"`
	// Slot is the latest scheduled time that was handled.
	Slot time.Time `json:"slot,omitzero"`
	// Fired names the latest triggers other than the schedule.
	Fired []string `json:"fired,omitempty"`
	// Queue holds the triggers that arrived during a live run.
	Queue []QueuedRun `json:"queue,omitempty"`
	// Branch is the branch that the loop created for its latest delivery.
	Branch string `json:"branch,omitempty"`
	// Drafts holds the branches on which the loop's last push is work that nobody has approved.
	Drafts []string `json:"drafts,omitempty"`
	// Threads holds the numbers of the loop's pull requests and escalation issues.
	Threads []int `json:"threads,omitempty"`
	// Proposals lists the latest deliveries to pull requests that are open or were declined.
	Proposals []loop.Proposal `json:"proposals,omitempty"`
	// Lessons holds the text of each lesson that was proposed, so that none is proposed twice.
	Lessons      []string     `json:"lessons,omitempty"`
	TriggersSeen TriggersSeen `json:"sighting,omitzero"`
}

// Loop returns a loop's record, which is empty if the ledger has none.
func (l Ledger) Loop(id string) LoopRecord {
	if i := slices.IndexFunc(l.Loops, func(r LoopRecord) bool { return r.ID == id }); i >= 0 {
		return l.Loops[i]
	}
	return LoopRecord{ID: id}
}

func (l *Ledger) put(r LoopRecord) {
	l.Loops = latest(append(slices.DeleteFunc(l.Loops, func(old LoopRecord) bool { return old.ID == r.ID }), r), maxLoops)
}

func (l *Ledger) recordLoop(before, after loop.State) {
	r, changed := l.Loop(after.ID), false
	if d := after.Delivery; d != nil && before.Delivery == nil && after.Origin.Branch == "" && after.Origin.Workflow != "" {
		r.Branch, changed = d.Branch, true
	}
	if drafts := r.recordDrafts(before, after); !slices.Equal(drafts, r.Drafts) {
		r.Drafts, changed = drafts, true
	}
	numbers := []int{after.Origin.PR, after.Pull.Number, after.Issue.Number}
	for _, batch := range after.OpenBatches() {
		numbers = append(numbers, batch.Number)
	}
	for _, number := range numbers {
		if number != 0 && after.ID != loop.ForPR(number) && !slices.Contains(r.Threads, number) {
			r.Threads, changed = append(r.Threads, number), true
		}
	}
	// The oldest go first, but none that the run still has.
	for len(r.Threads) > max(maxThreads, len(numbers)) {
		i := slices.IndexFunc(r.Threads, func(number int) bool { return !slices.Contains(numbers, number) })
		r.Threads = slices.Delete(slices.Clone(r.Threads), i, i+1)
	}
	if proposals := r.recordProposals(before, after); !slices.Equal(proposals, r.Proposals) {
		r.Proposals, changed = proposals, true
	}
	if queue := r.recordQueue(before, after); len(queue) != len(r.Queue) {
		r.Queue, changed = queue, true
	}
	if changed {
		l.put(r)
	}
}

// recordDrafts returns the branches of the loop's drafts after a write to one of its runs.
func (r LoopRecord) recordDrafts(before, after loop.State) []string {
	pushed := after.LastPush()
	if pushed == nil || after.Pushed == before.Pushed && after.Drafted == before.Drafted {
		return r.Drafts
	}
	others := slices.DeleteFunc(slices.Clone(r.Drafts), func(branch string) bool { return branch == pushed.Branch })
	if after.HasDraft() {
		return latest(append(others, pushed.Branch), maxThreads)
	}
	return others
}

// At returns the loops that a comment on an issue or pull request may be meant for.
func (l Ledger) At(number int) []string {
	ids := []string{loop.ForPR(number), loop.ForIssue(number)}
	for _, r := range l.Loops {
		if slices.Contains(r.Threads, number) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// Had reports whether the loop has had the trigger before.
func (r LoopRecord) Had(t loop.Trigger) bool {
	return !t.Slot.IsZero() && !t.Slot.After(r.Slot) || slices.Contains(r.Fired, t.Event)
}

// Fire records a loop's trigger, and reports whether it is new.
func (l *Ledger) Fire(id string, t loop.Trigger) bool {
	r := l.Loop(id)
	switch {
	case r.Had(t):
		return false
	case !t.Slot.IsZero():
		r.Slot = t.Slot
	case t.Event != "":
		r.Fired = latest(append(r.Fired, t.Event), maxFired)
	default:
		return true
	}
	l.put(r)
	return true
}
