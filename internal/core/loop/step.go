package loop

import "time"

// A Step is the decision on what a run does next. It is one of the types below.
type Step interface{ isStep() }

type (
	// Rest means that the run has ended, or is escalated.
	Rest struct{}
	// Busy means that a tick holds the lease.
	Busy struct{}
	// Wait means that nothing can be done yet. Until is when a back-off is over,
	// or when an answer is overdue; it is zero when no clock ends the wait.
	Wait struct {
		For   Waiting
		Until time.Time
	}
	// Do means that work is to be claimed.
	Do struct{ Work Work }
	// Deliver means that the best commit is to be pushed to its branch.
	Deliver struct{}
	// Hand means that the next agent is to take over.
	Hand struct{ Handed Handed }
	// Record means that a parent's events are to be recorded, which takes no work.
	Record struct{ Events []Payload }
	// Adopt means that the parent is to verify a child's work.
	Adopt struct{ Child int }
	// List means that a campaign's items are to be listed.
	List struct{}
	// Gather means that a campaign's finished items are to be put into its batch.
	Gather struct{}
	// DeliverBatch means that the batch is to be pushed to a new branch.
	DeliverBatch struct{}
	// ProposeLessons means that the run's lessons are to be pushed to a branch.
	ProposeLessons struct{}
	// EndTask means that the run's task has reached an ending.
	EndTask struct{ Ended Ended }
	// End means that an ending is to be recorded.
	End struct{ Ended Ended }
)

func (Rest) isStep()           {}
func (Busy) isStep()           {}
func (Wait) isStep()           {}
func (Do) isStep()             {}
func (Deliver) isStep()        {}
func (Hand) isStep()           {}
func (Record) isStep()         {}
func (Adopt) isStep()          {}
func (ProposeLessons) isStep() {}
func (EndTask) isStep()        {}
func (List) isStep()           {}
func (Gather) isStep()         {}
func (DeliverBatch) isStep()   {}
func (End) isStep()            {}

// Waiting says what a run waits for.
type Waiting string

// The things that a run can wait for.
const (
	ForBackOff  Waiting = "back-off"
	ForReview   Waiting = "review"
	ForResume   Waiting = "paused"
	ForCI       Waiting = "ci"
	ForTrigger  Waiting = "trigger"
	ForMoney    Waiting = "daily-cost"
	ForGate     Waiting = "gate"
	ForRunner   Waiting = "runner"
	ForChildren Waiting = "children"
	ForTick     Waiting = "tick"
	ForEvent    Waiting = "event" // on a pull request that the run keeps
	ForMerge    Waiting = "merge" // of one of a campaign's pull requests
	ForQuiet    Waiting = "quiet" // the end of a burst of events
)

// OnClock reports whether the wait ends by itself at Until, so that a tick may sit it out.
func (w Wait) OnClock() bool { return w.For == ForBackOff || w.For == ForQuiet }
