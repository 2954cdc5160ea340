package loop

import (
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
)

// shortWait is the longest wait for which a tick keeps its runner.
const shortWait = 2 * time.Minute

// MaxMoves is how often work is rebased onto a new head before a person is asked.
const MaxMoves = 5

// Next decides what the run does next.
func (s State) Next(now time.Time) Step {
	switch step := s.next().(type) {
	case Do:
		if now.Before(s.RetryAt) {
			return Wait{For: ForBackOff, Until: s.RetryAt}
		}
		if s.Task != nil && now.Before(s.Task.After) {
			return Wait{For: ForQuiet, Until: s.Task.After}
		}
		if d := s.Deferred; d != nil && s.WaitsForMoney(step.Work) && now.Before(d.Until) {
			return Wait{For: ForMoney, Until: d.Until}
		}
		return step
	case Wait:
		if !step.Until.IsZero() && !now.Before(step.Until) {
			// A review or a CI run that never answers must not count as a pass.
			return End{s.adaptEnding(Ended{Phase: Escalated, Reason: ReasonUnanswered})}
		}
		return step
	case End:
		if s.Task != nil && step.Ended.Phase != Escalated {
			return EndTask(step)
		}
		return End{s.adaptEnding(step.Ended)}
	default:
		return step
	}
}

// Waiting returns what the run waits for, if anything.
func (s State) Waiting(now time.Time) Wait {
	wait, _ := s.Next(now).(Wait)
	return wait
}

func (s State) next() Step {
	if s.IsItem() {
		return s.adaptItem(s.decide())
	}
	return s.decide()
}

func (s State) decide() Step {
	fault := s.Signals.Fault
	_, waitsForCI := s.Pending()
	switch {
	case s.Seq == 0, s.Ending != nil && s.Lease != nil && s.LeaseObsolete():
		return Rest{}
	case s.Lease != nil:
		return Busy{}
	case s.Ending != nil:
		return s.afterEnding()
	case s.Forced != nil && s.Undelivered():
		return Deliver{}
	case s.Forced != nil:
		return End{Ended{Phase: Done, Reason: ReasonForced, Detail: s.Forced.Reason, By: s.Forced.By}}
	case s.PausedBy != "":
		return Wait{For: ForResume}
	case s.Request != nil:
		return Wait{For: ForRunner}
	case s.BetweenTasks():
		return Wait{For: ForEvent}
	case len(s.Tasks)-s.tasksFrom >= MaxTasks:
		return end(Escalated, ReasonTasks, "")
	case s.Observes():
		return s.observe()
	case fault != nil && fault.Permanent && fault.Executor:
		return s.nextAgent(ReasonFault, end(Escalated, ReasonFault, fault.Message))
	case fault != nil && fault.Permanent:
		return end(Escalated, ReasonFault, fault.Message)
	case fault != nil && s.Signals.InARow >= s.Def.Limits.Errors:
		return end(Escalated, ReasonErrors, fault.Message)
	case s.IsCampaign():
		return s.campaignStep()
	case waitsForCI:
		return Wait{For: ForCI, Until: s.Partial.Deadline}
	case s.Baseline == nil:
		return Do{Verify}
	case s.Baseline.Setup != nil && len(s.Conflicts) == 0:
		return end(Escalated, ReasonSetup, "")
	case s.mergesCleanly() && s.Delivery == nil:
		return Deliver{}
	case s.mergesCleanly():
		return end(Done, ReasonVerified, "")
	case s.watching() && s.passesButBlocked():
		return s.finish()
	case s.watching() && s.Left().Time == 0:
		return s.atLimit(ReasonTime)
	case s.watching():
		return Wait{For: ForTrigger}
	case s.Baseline.Green() && !s.Def.OpenEnded() && (s.Def.WhenGreen == spec.GreenDone || s.fixAlreadyPushed()):
		return end(Done, ReasonAlreadyGreen, "")
	case s.Open() != nil:
		return s.verifyOpen()
	case s.Best() == nil && s.ProblemDeclined():
		return end(Stopped, ReasonDeclined, "")
	default:
		return s.afterVerdict()
	}
}

// afterVerdict decides what follows a verdict.
func (s State) afterVerdict() Step {
	if step, due := s.reflect(); due {
		return step
	}
	if s.passing() && !s.improving() {
		return s.finish()
	}
	if s.testsNeedPerson() {
		if s.reviewDue() {
			return Do{Review}
		}
		return Wait{For: ForReview}
	}
	step := s.nextAttempt()
	if step == (Do{Attempt}) {
		return s.prepare()
	}
	return step
}

// afterEnding decides for a run that has ended or escalated.
func (s State) afterEnding() Step {
	if work, due := s.workAfterEnding(); due {
		return Do{work}
	}
	if s.lessonsDue() {
		return ProposeLessons{}
	}
	return Rest{}
}

// fixAlreadyPushed reports whether rebasing left the work empty, because someone has pushed the
// same change.
func (s State) fixAlreadyPushed() bool {
	open := s.Open()
	return open != nil && open.Moved && open.Commit.Tree == s.Base.Tree
}

// passing reports whether the best commit passed its checks and nobody has sent it back.
func (s State) passing() bool {
	best := s.Best()
	if best != nil && s.Supervised() {
		return s.satisfies(best)
	}
	return best != nil && best.Verdict.PassedExceptManual() && !best.Rejected() && !s.SentBackByReviewer() && !s.answerUnread
}

// improving reports whether the run goes on although its checks pass.
func (s State) improving() bool {
	if s.Def.Supervises() {
		_, over := s.supervise().(End)
		return !over && !s.hasResult()
	}
	if !s.Def.OpenEnded() || s.HasPart() {
		return false
	}
	_, hands := s.nextAttempt().(Hand)
	return hands || s.nextAttempt() == Do{Attempt}
}

// watching reports whether the run is green, and stays live for its next trigger.
func (s State) watching() bool {
	if s.Def.WhenGreen != spec.GreenWatch || s.Origin.Keep || s.Ending != nil || s.Baseline == nil || s.Observes() {
		return false
	}
	return s.Baseline.Green() && s.Open() == nil || s.passing() && !s.midRound() && !s.needsReview() && !s.Undelivered()
}

// GreenBeforeWork reports whether the checks passed before any work, and so prove
// nothing about the goal. A metric that got better is proof of its own.
func (s State) GreenBeforeWork() bool {
	return s.Baseline != nil && s.Baseline.NoFailures() && s.Def.WhenGreen == spec.GreenWork && !s.Def.OpenEnded()
}

// finish decides what a passing commit still needs: a review, a push, or only the ending.
func (s State) finish() Step {
	switch {
	case s.Supervised() && s.Def.OpenEnded() && !s.HasPart():
		return s.nextAttempt()
	case s.Supervised():
		return end(Done, ReasonVerified, "")
	case s.passesButBlocked():
		return end(Escalated, ReasonBlocked, s.blocked)
	case s.reviewDue():
		return Do{Review}
	case s.needsReview():
		wait := Wait{For: ForReview}
		for _, c := range s.Def.Checks(spec.KindManual) {
			if c.Timeout > 0 {
				wait.Until = slices.MaxFunc([]time.Time{s.Best().Judged, s.continuedAt}, time.Time.Compare).Add(c.Timeout.Std())
			}
		}
		return wait
	case s.Undelivered():
		return Deliver{}
	case s.Def.OpenEnded():
		return s.nextAttempt()
	default:
		return end(Done, ReasonVerified, "")
	}
}

// nextAttempt returns Do{Attempt} if another attempt may start, or else the step to take instead.
func (s State) nextAttempt() Step {
	last, limits := s.Last(), s.Def.Limits
	switch spent := s.spentLimit(); {
	case s.Def.Supervises():
		return s.supervise()
	case s.blocked != "":
		return s.giveUp(ReasonBlocked, s.blocked)
	case len(s.Trials) > s.answered && !last.CutShort() && last.Commit.Tree == s.Base.Tree && len(last.Pictures) == 0 && s.GreenBeforeWork() && !s.resolving():
		return end(Stopped, ReasonNoChange, last.Summary)
	case s.Unreproduced() && s.unconfirmedFixes() >= MaxUnconfirmed:
		return end(Escalated, ReasonUnconfirmed, "")
	case s.Def.Escalate.OnRegression && len(s.Trials) > s.answered && last.Outcome.Stall == Discarded:
		return end(Escalated, ReasonRegression, "")
	case s.Def.Escalate.After > 0 && s.Failures() >= s.Def.Escalate.After:
		return end(Escalated, ReasonFailures, "")
	case s.Signals.Timeouts >= limits.Errors:
		return s.giveUp(ReasonTimeouts, "")
	case s.Stalls >= limits.Stall:
		return s.nextAgent(ReasonStall, s.giveUp(ReasonStall, ""))
	case spent != "":
		return s.atLimit(spent)
	default:
		return Do{Attempt}
	}
}

// Failures counts the attempts in a row that have failed since a person last
// continued the run.
func (s State) Failures() (n int) {
	for _, t := range slices.Backward(s.Trials[s.answered:]) {
		if t.Verdict == nil || t.Outcome.Kept && t.Verdict.PassedExceptManual() && !t.Rejected() && !t.Objected() {
			break
		}
		if !t.Repeat() {
			n++
		}
	}
	return n
}

// giveUp escalates. A run that only improves a metric with no target stops instead, because that
// is how it is meant to end.
func (s State) giveUp(reason Reason, detail string) Step {
	if s.Def.OpenEnded() && s.BestVerdict().NoFailures() && !s.answerUnread {
		return end(Stopped, reason, detail)
	}
	return end(Escalated, reason, detail)
}

func (s State) atLimit(reason Reason) Step {
	if s.Def.Limits.Then == spec.ThenStop {
		return end(Stopped, reason, "")
	}
	return s.giveUp(reason, "")
}

func end(phase Phase, reason Reason, detail string) Step {
	return End{Ended{Phase: phase, Reason: reason, Detail: detail}}
}

// RebaseLimitReached reports whether the branch has moved so often that another rebase is not
// worth trying.
func (s State) RebaseLimitReached() bool {
	moves := 0
	for _, t := range s.Trials[s.answered:] {
		if t.Moved {
			moves++
		}
	}
	return moves >= MaxMoves
}

// Resting reports whether nothing will happen to the run until a person or a trigger acts.
func (s State) Resting() bool {
	switch step := s.next().(type) {
	case Rest:
		return true
	case Wait:
		return step.For != ForCI && step.For != ForRunner && step.For != ForChildren
	default:
		return false
	}
}

// Due reports whether a tick has something to do now, or soon enough to wait for it.
func (s State) Due(now time.Time) bool {
	if _, moved := s.NewBase(); moved {
		return true
	}
	switch step := s.Next(now).(type) {
	case Do, Deliver, Hand, Record, Adopt, List, Gather, DeliverBatch, ProposeLessons, EndTask, End:
		return true
	case Wait:
		return step.For == ForRunner || step.OnClock() && step.Until.Sub(now) <= shortWait
	default:
		return false
	}
}

// MayConclude reports whether the run may be able to advance without a lease, because CI has
// answered, the daily budget allows work again, or a wait has expired.
func (s State) MayConclude(now time.Time) bool {
	if _, pending := s.Pending(); pending {
		return true
	}
	if s.Resting() {
		return s.Ending == nil && s.Due(now)
	}
	return s.Lease == nil && s.Deferred != nil
}

// Alarm returns when the run's next wait, lease or reservation expires, or the zero time.
func (s State) Alarm(now time.Time) (alarm time.Time) {
	times := []time.Time{s.Waiting(now).Until, s.Arming().Deadline}
	if s.Lease != nil {
		times = append(times, s.Lease.Deadline)
	}
	for _, claim := range []*Reservation{s.Sticky.Claim, s.Issue.Claim, s.Replies.Claim} {
		if claim != nil {
			times = append(times, claim.Deadline)
		}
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
