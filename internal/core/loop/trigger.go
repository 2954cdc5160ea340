package loop

import "time"

// A Trigger is a slot of a schedule, or another event by a name that is the same
// each time that it is delivered. The zero Trigger is always new.
type Trigger struct {
	Slot  time.Time `json:"slot,omitzero"`
	Event string    `json:"event,omitempty"`
}

// Equal reports whether two triggers are the same event or slot.
func (t Trigger) Equal(other Trigger) bool { return t.Event == other.Event && t.Slot.Equal(other.Slot) }

// SameTarget reports whether a trigger with this origin is about the work of a run with the other.
func (o Origin) SameTarget(run Origin) bool {
	// A trigger on a pull request names no branch, and its loop has only that pull request.
	return o.PR != 0 || o.Target == run.Target
}
