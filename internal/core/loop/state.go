package loop

import (
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// A Phase is where a run stands.
type Phase string

// The phases. A run is live in the first three.
const (
	Executing Phase = "executing"
	Verifying Phase = "verifying"
	Escalated Phase = "escalated"
	Done      Phase = "done"
	Stopped   Phase = "stopped"
	Cancelled Phase = "cancelled"
)

// A Reason says why a run came to rest.
type Reason string

// The reasons. They appear in JSON and in the action's outputs.
const (
	ReasonVerified     Reason = "verified"
	ReasonAlreadyGreen Reason = "already-green"
	ReasonForced       Reason = "forced"
	ReasonRegression   Reason = "regression"
	ReasonFailures     Reason = "failures"
	ReasonNoChange     Reason = "no-change"
	ReasonDeclined     Reason = "declined"
	ReasonAttempts     Reason = "attempts"
	ReasonCost         Reason = "cost"
	ReasonTokens       Reason = "tokens"
	ReasonTime         Reason = "time"
	ReasonStall        Reason = "stall"
	ReasonErrors       Reason = "errors"
	ReasonTimeouts     Reason = "timeouts"
	ReasonFault        Reason = "fault"
	ReasonSetup        Reason = "setup"
	ReasonBlocked      Reason = "blocked"
	ReasonUnanswered   Reason = "unanswered"
	ReasonConflict     Reason = "conflict"
	ReasonRefused      Reason = "refused"
	ReasonPermission   Reason = "permission"
	ReasonDefinition   Reason = "definition"
	ReasonNoTick       Reason = "no-tick"
	ReasonRounds       Reason = "rounds"
	ReasonSupervisor   Reason = "supervisor"
	ReasonFinished     Reason = "finished"
	ReasonCancelled    Reason = "cancelled"
	ReasonClosed       Reason = "closed"
	ReasonBaseGreen    Reason = "base-green"
	ReasonDismissed    Reason = "dismissed"
)

// State is the fold of a run's events. Copies share nothing that is changed in place.
type State struct {
	ID     string
	Run    int // from 1; 0 when the loop never had a run
	Def    spec.Definition
	Origin Origin
	// Request is set while Def is only a stand-in, until the run's first tick.
	Request *Requested

	Seq      int // of the last event
	Position int // of the last event that was more than book-keeping
	Began    time.Time
	Updated  time.Time

	Base verdict.Commit
	// If Base is our merge, MergedFrom is the head of the base branch that it merged, and
	// MergedInto that of the run's branch.
	MergedFrom string
	MergedInto string
	Baseline   *verdict.Verdict // on Base; nil until it is verified
	Partial    *Suspended       // a verdict that waits for CI, or has just had its answer
	Trials     []Trial
	best       int // counts from 1 in Trials; 0 while Base is the best

	Attempts int
	// Unfinished holds the edits of an agent that was interrupted, until the attempt is made.
	Unfinished verdict.Commit
	Stalls     int    // in a row
	blocked    string // what the agent says stands in its way, until a person answers
	// answerUnread is true from a `continue` on work that passes until an attempt
	// has taken the answer into account. The work does not count as passing meanwhile.
	answerUnread bool
	Spend        verdict.Spend
	Worked       spec.Duration
	Signals      Signals

	Lease    *Lease
	RetryAt  time.Time
	Deferred *Deferred
	Delivery *Delivered
	// Trigger is the head on which a watching run was last started or woken, and
	// Pushed its last delivery, which outlasts a waking.
	Trigger string
	Pushed  *Delivered
	Ending  *Ended
	newBase *verdict.Commit // of an escalated run, until it has been looked at
	looked  string          // the last new base, which needs no second look

	// What people have said.
	Guidance         []string
	Answers          []Answer
	PausedBy         string
	Forced           *Forced
	Changed          *Changed // the latest
	Continued        *Continued
	Redo             bool        // if the work still conflicts with its branch, it is to be done again
	RetryRefusedPush bool        // a delivery that was refused is to be tried, whatever we expect of it
	granted          spec.Limits // what `continue` grants again
	answered         int         // the number of trials when the run was last continued
	continued        time.Time

	// What agents that only read have said, and whose turn it is.
	Notes         []Note
	Feedback      string   // with which a person asked for a new plan
	revising      bool     // that has had no answer yet
	added         []string // criteria, by revisions
	planned       int      // notes before this one are of an earlier plan
	council       councilSession
	councilSpend  verdict.Spend // by councils since the run was last continued
	Handed        *Handed       // the latest
	agentReplaced bool          // the agent under the lease no longer has the run
	Taught        *Taught

	Children Children
	// What a child has had from its parent.
	Seed      verdict.Commit // the work that it began from
	Direction string
	Conflict  string
	orders    int  // how many, the one at its birth included
	sentBack  int  // the trial that it was sent back to work on
	ticked    bool // a tick has claimed it since it was last set to work

	// What is known of GitHub.
	LessonsPull Proposed
	Sticky      Sticky
	Issue       Issue
	Pull        Proposed
	commands    []int64 // the comments that were applied
	mirrored    int     // the last position that it is known to show
	arming      Arming
}

// Name returns the run's name, such as "deps#3".
func (s State) Name() string { return fmt.Sprintf("%s#%d", s.ID, s.Run) }

// Phase returns where the run stands.
func (s State) Phase() Phase {
	switch {
	case s.Ending != nil:
		return s.Ending.Phase
	case s.Baseline == nil, s.Open() != nil, s.watching(), s.passing() && !s.improving():
		return Verifying
	default:
		return Executing
	}
}

// Reason returns why the run came to rest, or "" while it has not.
func (s State) Reason() Reason {
	if s.Ending == nil {
		return ""
	}
	return s.Ending.Reason
}

// Live reports whether the run exists and is not done, stopped or cancelled.
func (s State) Live() bool { return s.Seq > 0 && (s.Ending == nil || s.Ending.Phase == Escalated) }

// Indexed reports whether the run belongs in the index of live runs: it leaves
// only once its ending is shown.
func (s State) Indexed() bool { return s.Live() || !s.Shown() }

// Best returns the trial that attempts build on, or nil while that is Base.
func (s State) Best() *Trial {
	if s.best == 0 {
		return nil
	}
	return &s.Trials[s.best-1]
}

// Last returns the latest trial, or nil.
func (s State) Last() *Trial {
	if len(s.Trials) == 0 {
		return nil
	}
	return &s.Trials[len(s.Trials)-1]
}

// Open returns the trial that awaits its verdict, or nil.
func (s State) Open() *Trial {
	if last := s.Last(); last != nil && last.Verdict == nil {
		return last
	}
	return nil
}

// Head returns the commit that the next attempt builds on.
func (s State) Head() verdict.Commit {
	if best := s.Best(); best != nil {
		return best.Commit
	}
	return s.Base
}

// BestVerdict returns the verdict on Head, which is empty before the baseline.
func (s State) BestVerdict() verdict.Verdict {
	if best := s.Best(); best != nil {
		return *best.Verdict
	}
	if s.Baseline != nil {
		return *s.Baseline
	}
	return verdict.Verdict{}
}

// edit returns trial n, counted from 1, in a slice that no copy of s shares.
func (s *State) edit(n int) *Trial {
	s.Trials = slices.Clone(s.Trials)
	return &s.Trials[n-1]
}

// Salvageable reports whether the run's patch holds work that is on no branch,
// which it does even when the work was lost to a new head.
func (s State) Salvageable() bool {
	return s.Undelivered() || s.Delivery == nil && s.Phase() != Done && slices.ContainsFunc(s.Trials, func(t Trial) bool { return t.Moved })
}

// Undelivered reports whether the run has work that is on no branch.
func (s State) Undelivered() bool { return s.Delivery == nil && s.Head().Tree != s.Base.Tree }

// Succeeded returns the commit that the run leaves with a success status, or "".
func (s State) Succeeded() string {
	switch {
	case s.Delivery != nil:
		return s.Delivery.Commit
	case s.Phase() == Done, s.next() == Wait{For: ForTrigger}, s.Reason() == ReasonNoChange && s.Baseline.Green():
		return s.BranchHead()
	default:
		return s.Origin.Verified
	}
}
