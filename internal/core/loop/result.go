package loop

import (
	"errors"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Result holds what a run has pushed and how it has ended.
//
// Delivery is either nil or the same as Pushed. Only an escalated run loses its
// Ending again, except that a parent may restart its child.
type Result struct {
	Delivery *Delivered // the delivery of the current work
	Pushed   *Delivered // the last delivery, which is kept when a watching run is woken
	Trigger  string     // the head on which a watching run was last started or woken
	Ending   *Ended
	// Escalations has the reason of each escalation, including those that were lifted.
	Escalations []Reason

	Drafted   *Drafted // the last work that was pushed for a draft pull request
	lastDraft Drafted  // the last that was to be, even if its push was refused

	newBase     *verdict.Commit // a new head of an escalated run's branch, until it is checked
	lastNewBase string          // the last such head, which need not be checked again

	Redo             bool // work that still conflicts with its branch is to be done again
	RetryRefusedPush bool // a refused push is to be tried again, even if it is expected to fail
	rulesWaived      bool // a person has continued the run in spite of a rule on its branch
}

// Reason returns why the run ended or escalated, or "" if it has not.
func (r Result) Reason() Reason {
	if r.Ending == nil {
		return ""
	}
	return r.Ending.Reason
}

// reopen removes the ending of a run that is continued. If that was a conflict or a
// refused push, continuing is also the permission to redo the work or to push again.
func (r *Result) reopen() {
	reason := r.Reason()
	r.Redo, r.RetryRefusedPush = reason == ReasonConflict, reason == ReasonRefused
	r.rulesWaived = r.rulesWaived || reason == ReasonRule
	r.Ending, r.newBase = nil, nil
}

func (r *Result) retrigger(head string) { r.Trigger, r.Delivery = head, nil }

// Salvageable reports whether the run's patch holds work that is on no branch, including work
// that was lost in a rebase.
func (s State) Salvageable() bool {
	return s.Undelivered() || s.Delivery == nil && s.Phase() != Done && !s.BetweenTasks() && slices.ContainsFunc(s.TaskTrials(), func(t Trial) bool { return t.Moved })
}

// Undelivered reports whether the run has work that is on no branch.
func (s State) Undelivered() bool {
	return s.Delivery == nil && (s.Head().Tree != s.Base.Tree || s.resolving() && s.Best() != nil)
}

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

// Delivered records that the best commit is on a branch. It is stored by the
// same atomic update that moves the branch.
type Delivered struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// From is the commit that was verified, if Commit is another with the same tree.
	From string `json:"from,omitempty"`
	// Patch is the work's PatchID, if the work goes to a pull request of the loop's own.
	Patch string `json:"patch,omitempty"`
	Hold  Hold   `json:"hold,omitempty"`
}

func (p Delivered) apply(s *State, e Event) error {
	if s.Head().SHA != p.Verified() {
		return errors.New("this is not the best commit")
	}
	s.Delivery, s.Pushed = &p, &p
	if p.Branch == s.Origin.Branch {
		s.pushedTo(s.Origin.PR, p.Commit, e.At)
	}
	return nil
}

// Woken records a watching run's next trigger. The run starts over from Base,
// with what is left of its limits.
type Woken struct {
	Trigger string         `json:"trigger"`
	Base    verdict.Commit `json:"base"`
}

func (p Woken) apply(s *State, _ Event) error {
	s.retrigger(p.Trigger)
	s.setBase(p.Base, Merged{})
	s.unblock()
	s.dropPendingWork("the run was triggered again")
	return nil
}

// Wake returns the event for a trigger that finds the branch at head. If the branch has not moved,
// the run verifies its own result again, so that it does not pay twice for a fix that nobody has
// merged yet.
func (s State) Wake(head verdict.Commit) Woken {
	if head.SHA == s.Trigger && s.MergedInto == "" {
		return Woken{Trigger: head.SHA, Base: s.deliveredHead()}
	}
	return Woken{Trigger: head.SHA, Base: head}
}

// deliveredHead is Head, by the id that it has on its branch if it was delivered.
func (s State) deliveredHead() verdict.Commit {
	head := s.Head()
	if s.Delivery != nil {
		head.SHA = s.Delivery.Commit
	}
	return head
}

// Ended ends a run for good or, if Phase is Escalated, until a person acts.
type Ended struct {
	Phase  Phase  `json:"phase"`
	Reason Reason `json:"reason"`
	Detail string `json:"detail,omitempty"` // untrusted text, such as a fault's message or the agent's words
	By     string `json:"by,omitempty"`
	// Merging says that the conflict or the refusal is about merging the base branch, not about the work.
	Merging bool `json:"merging,omitempty"`
}

func (p Ended) apply(s *State, _ Event) error {
	if !slices.Contains([]Phase{Done, Escalated, Stopped, Cancelled}, p.Phase) {
		return errors.New("a run cannot end as " + string(p.Phase))
	}
	s.Ending = &p
	if p.Phase == Escalated {
		s.Escalations = append(slices.Clip(s.Escalations), p.Reason)
	}
	s.cancelBackOff()
	s.dropPartial()
	if p.Reason.aboutTheWork() {
		s.callCouncil(s.Def.Escalate.Council)
	} else {
		s.callCouncil(nil)
	}
	if p.Phase != Done {
		s.Forced = nil
	}
	return nil
}

// BaseMoved records a new head on an escalated run's branch, which is to be checked in case
// someone else has fixed the problem. That check calls no agent, so it needs no lease.
type BaseMoved struct {
	Head verdict.Commit `json:"head"`
}

func (p BaseMoved) apply(s *State, _ Event) error {
	s.newBase, s.lastNewBase = &p.Head, p.Head.SHA
	return nil
}

// BaseChecked records that the checks still fail on the new head.
type BaseChecked struct {
	Commit string `json:"commit"`
}

func (p BaseChecked) apply(s *State, _ Event) error {
	s.newBase = nil
	return nil
}

// NewBase returns the new head that is waiting to be checked, if there is one.
func (s State) NewBase() (verdict.Commit, bool) {
	if s.newBase == nil || s.Phase() != Escalated {
		return verdict.Commit{}, false
	}
	return *s.newBase, true
}

// Seen reports whether a commit is the run's base, or the last new head that it was told of.
func (s State) Seen(sha string) bool { return sha == s.Base.SHA || sha == s.lastNewBase }

// EndsOnGreen reports whether the run is escalated, and its checks are free to run and would prove
// the goal met if they passed on a new head.
func (s State) EndsOnGreen() bool {
	d := s.Def
	if s.Phase() != Escalated || s.Request != nil || s.Origin.Keep || s.IsCampaign() || d.OpenEnded() || d.Has(spec.KindCI) || d.Has(spec.KindJudge) || d.Has(spec.KindManual) {
		return false
	}
	// The pull request may be green by itself, and red with the base branch.
	if s.MergedInto != "" || s.CannotMerge() {
		return false
	}
	if s.Baseline != nil && s.Baseline.Flaky() {
		return false // One pass could be luck.
	}
	return d.WhenGreen != spec.GreenWork || s.Baseline != nil && s.Baseline.GuardAndSetupOK() && !s.Baseline.NoFailures()
}

// Nudge returns the event that a trigger adds to a live run whose branch is at head, and whether
// the event applies.
func (s State) Nudge(head verdict.Commit, now time.Time) (Payload, bool) {
	if s.IsCampaign() {
		return Retriggered{head}, s.Campaign.HasListed()
	}
	if s.Waiting(now).For == ForTrigger {
		return s.Wake(head), true
	}
	return BaseMoved{head}, s.EndsOnGreen()
}

// Looked returns the event that records the verdict on a new head.
func (s State) Looked(at verdict.Commit, v verdict.Verdict) Payload {
	if v.Green() {
		return Ended{Phase: Cancelled, Reason: ReasonBaseGreen}
	}
	return BaseChecked{at.SHA}
}

// FailedToBegin reports whether a fault or setup has stopped the run before any work or spend, so that replacing it loses nothing.
func (s State) FailedToBegin() bool {
	stuck := s.Phase() == Escalated && (s.Reason() == ReasonFault || s.Reason() == ReasonSetup)
	return stuck && s.Attempts == 0 && s.Spend.Charged() == 0 && !s.IsChild() && !s.Campaign.HasListed() && len(s.Children.List) == 0
}
