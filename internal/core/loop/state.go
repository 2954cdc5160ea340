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

// State is what a run's events fold into. It is never stored. A copy is safe to
// keep, because events replace slices and pointers and never write through them.
//
// Each part has a file that holds its invariants, its events and its mutators.
type State struct {
	Header
	Progress
	Usage
	Execution
	Result
	Steering
	Consultation
	AsChild
	GitHub
	// Children is not embedded, because its Spend would collide with the run's.
	Children Children
}

// Empty returns the state of a loop before the first event of a run.
func Empty(id string) State { return State{Header: Header{ID: id}} }

// Header identifies a run and says how far its log goes.
//
// Seq counts the events with no gaps, and Position is never above it.
type Header struct {
	ID     string
	Run    int // counts from 1, and is 0 if the loop has never had a run
	Def    spec.Definition
	Origin Origin
	// Request is set until the run's first tick has replaced the placeholder in Def.
	Request *Requested

	Seq      int // the number of the last event
	Position int // the number of the last event that was not bookkeeping
	Began    time.Time
	Updated  time.Time // when Position last changed
}

// Progress holds the commits that a run has tried, and their verdicts.
//
// Only the last trial can lack a verdict, and the best trial always has one.
// A change of base or of checks resets Baseline and best, but keeps Trials as history.
type Progress struct {
	Base verdict.Commit
	// If Base is looptick's merge of the base branch into the run's branch,
	// MergedFrom and MergedInto are the heads of those two branches.
	MergedFrom string
	MergedInto string
	Baseline   *verdict.Verdict // the verdict on Base, or nil until Base is verified
	Partial    *Suspended       // a verdict that waits for CI, or that CI has just answered
	Trials     []Trial
	best       int // counts from 1 in Trials, and is 0 while Base is the best commit

	Attempts int
	// Unfinished holds the edits of an interrupted agent until its attempt is recorded.
	Unfinished verdict.Commit
	Stalls     int    // consecutive attempts that made no progress
	blocked    string // what the agent says blocks it, until a person answers
	// answerUnread is true from a `continue` on work that passes until an attempt
	// has taken the answer into account. The work does not count as passing meanwhile.
	answerUnread bool
	answered     int // the number of trials when the run was last continued
}

// Usage holds what a run has spent. The limits that it is held to are in Def.
//
// Spend and Worked include the children's, and are never reset: `continue` raises the limits.
type Usage struct {
	Spend    verdict.Spend
	Worked   spec.Duration
	Deferred *Deferred   // set while the run waits for the daily budget
	granted  spec.Limits // the amounts that `continue` grants again
}

// Execution says which tick and which agent work on a run, and how they have failed.
//
// At most one tick holds the lease, and agentReplaced is true only while one does.
type Execution struct {
	Lease   *Lease
	Signals Signals
	RetryAt time.Time // when the back-off after a fault ends
	Handed  *Handed   // the latest change of agent
	// agentReplaced is true if the run was handed to another agent during the
	// lease. The old agent's stalls and faults then do not count against the new one.
	agentReplaced bool
}

// Result holds what a run has pushed and how it has ended.
//
// Delivery is either nil or the same as Pushed. Only an escalated run loses its
// Ending again, except that a parent may restart its child.
type Result struct {
	Delivery *Delivered // the delivery of the current work
	Pushed   *Delivered // the last delivery, which is kept when a watching run is woken
	Trigger  string     // the head on which a watching run was last started or woken
	Ending   *Ended

	newBase     *verdict.Commit // a new head of an escalated run's branch, until it is checked
	lastNewBase string          // the last such head, which need not be checked again

	Redo             bool // work that still conflicts with its branch is to be done again
	RetryRefusedPush bool // a refused push is to be tried again, even if it is expected to fail
}

// Steering holds what people have told a run.
//
// Guidance and Answers only grow. Forced is cleared by any ending but Done.
type Steering struct {
	Guidance    []string
	Answers     []Answer
	PausedBy    string
	Forced      *Forced
	Changed     *Changed   // the latest change of the definition
	Continued   *Continued // the latest `continue`
	continuedAt time.Time
}

// Consultation holds the notes of agents that may only read: plans, reflections,
// councils and lessons.
//
// Notes only grows, so an index into it stays valid. No note changes a verdict.
type Consultation struct {
	Notes    []Note
	Feedback string  // what a person said when asking for a new plan
	Taught   *Taught // set once the run's lessons have been proposed

	revising      bool     // true from a request for a new plan until the agent returns one
	addedCriteria []string // the criteria that revised plans have added
	planFrom      int      // notes before this index belong to an earlier plan
	council       councilSession
	councilSpend  verdict.Spend // what councils have spent since the run was last continued
}

// AsChild holds what a child run has received from its parent.
//
// Only SyncChild writes the events that seed a child and give it orders.
type AsChild struct {
	Seed      verdict.Commit // the commit that the child started from
	Direction string
	Conflict  string // why the child's last work did not merge
	orders    int    // how many orders the child has had, counting the one that started it
	sentBack  int    // the trial that the parent sent back for more work
	ticked    bool   // a tick has claimed the run since it was last set to work
}

// GitHub holds what the log knows of a run's comment, issue, pull requests and
// workflow dispatches.
//
// Its events are all bookkeeping, and Next never reads it.
type GitHub struct {
	Sticky      Sticky
	Issue       Issue
	Pull        Proposed
	LessonsPull Proposed
	commands    []int64 // the comments whose commands were applied
	mirrored    int     // the last position that GitHub is known to show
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
func (r Result) Reason() Reason {
	if r.Ending == nil {
		return ""
	}
	return r.Ending.Reason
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
func (p *Progress) edit(n int) *Trial {
	p.Trials = slices.Clone(p.Trials)
	return &p.Trials[n-1]
}

func (p *Progress) addTrial(t Trial) { p.Trials = append(slices.Clip(p.Trials), t) }

// setBase puts the run on a new base, on which nothing is verified yet.
func (p *Progress) setBase(base verdict.Commit, mergedFrom, mergedInto string) {
	p.Base, p.MergedFrom, p.MergedInto = base, mergedFrom, mergedInto
	p.dropVerdicts()
}

func (p *Progress) dropVerdicts() { p.Baseline, p.best = nil, 0 }

func (p *Progress) dropPartial() { p.Partial = nil }

func (p *Progress) unblock() { p.blocked = "" }

// resetStreaks stops the trials so far from counting toward an escalation.
func (p *Progress) resetStreaks() {
	p.Stalls, p.answered = 0, len(p.Trials)
	p.unblock()
}

func (p *Progress) countStall(stalled bool) {
	if stalled {
		p.Stalls++
	} else {
		p.Stalls = 0
	}
}

func (u *Usage) charge(spend verdict.Spend) { u.Spend = u.Spend.Plus(spend) }

// followLimits makes later grants match the limits that a person has changed.
func (u *Usage) followLimits(before, after spec.Limits) {
	u.granted = u.granted.Following(before, after)
}

func (x *Execution) cancelBackOff() { x.RetryAt = time.Time{} }

func (x *Execution) handOver(h Handed) { x.Handed, x.agentReplaced = &h, x.Lease != nil }

// reopen removes the ending of a run that is continued. If that was a conflict or a
// refused push, continuing is also the permission to redo the work or to push again.
func (r *Result) reopen() {
	reason := r.Reason()
	r.Redo, r.RetryRefusedPush = reason == ReasonConflict, reason == ReasonRefused
	r.Ending, r.newBase = nil, nil
}

func (r *Result) retrigger(head string) { r.Trigger, r.Delivery = head, nil }

// recordContinue keeps what a person said with `continue`, which also ends a pause.
func (t *Steering) recordContinue(c Continued, at time.Time) {
	if c.Guidance != "" {
		t.Guidance = append(slices.Clip(t.Guidance), c.Guidance)
	}
	t.Continued, t.continuedAt, t.PausedBy = &c, at, ""
}

// callCouncil replaces the council. With no members, none meets.
func (c *Consultation) callCouncil(members []spec.Agent) {
	c.council = councilSession{members, len(c.Notes)}
}

func (c *Consultation) resetCouncilSpend() { c.councilSpend = verdict.Spend{} }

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
