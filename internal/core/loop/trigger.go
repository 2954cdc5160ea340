package loop

import "time"

// A Trigger identifies what started a run: a slot of a schedule, or an event by a name that stays
// the same if GitHub delivers it again. The zero Trigger is never a duplicate.
type Trigger struct {
	Slot  time.Time `json:"slot,omitzero"`
	Event string    `json:"event,omitempty"`
}

// Equal reports whether two triggers are the same event or slot.
func (t Trigger) Equal(other Trigger) bool { return t.Event == other.Event && t.Slot.Equal(other.Slot) }

// SameTarget reports whether a trigger with origin o concerns the same work as a run with origin
// run.
func (o Origin) SameTarget(run Origin) bool {
	// A trigger on a pull request names no branch, and its loop has only that pull request.
	return o.PR != 0 || o.Target == run.Target
}
