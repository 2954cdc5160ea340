package loop

import (
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// A Trial is a commit that the checks ran on, or are about to. It is an attempt, or an attempt's
// work verified again after a rebase, after a person accepted its tests, or after a change of the
// definition.
type Trial struct {
	Executed
	Moved      bool
	AcceptedBy string
	Redefined  bool
	Child      int  // in a parent, the child whose work this is
	Seed       bool // in a child, this is the parent's work
	// Holder made the attempt, and so has its transcript. It is zero in any other trial.
	Holder Holder

	Verdict *verdict.Verdict // nil while the trial is open
	Judged  time.Time
	Outcome Outcome
	Review  *Reviewed // a person's
	Reviews []Noted   // the calls of the reviewer
}

// Repeat reports whether the trial is not an attempt of its own.
func (t Trial) Repeat() bool { return t.Moved || t.Redefined || t.Seed || t.AcceptedBy != "" }

// workOnly returns the trial's work without its spend and its agent's summary, for a trial that
// repeats it.
func (t Trial) workOnly() Executed {
	return Executed{Attempt: t.Attempt, Commit: t.Commit, Changes: t.Changes, Pictures: t.Pictures, Description: t.Description}
}

// Shown returns the pictures that the trial's judges were to see.
func (t Trial) Shown() (pictures []verdict.Picture) {
	if t.Verdict == nil {
		return nil
	}
	for _, r := range t.Verdict.Results {
		for _, p := range r.Pictures {
			if !slices.Contains(pictures, p) {
				pictures = append(pictures, p)
			}
		}
	}
	return pictures
}

// Cost returns the trial's spend, its judges and its reviewer included.
func (t Trial) Cost() verdict.Spend {
	if t.Verdict == nil {
		return t.Spend
	}
	cost := t.Spend.Plus(t.Verdict.Spend)
	for _, review := range t.Reviews {
		cost = cost.Plus(review.Spend)
	}
	return cost
}

// Rejected reports whether a person rejected the trial.
func (t Trial) Rejected() bool { return t.Review != nil && !t.Review.Approved }

// An Outcome is what a verdict means for the run.
type Outcome struct {
	Kept     bool  `json:"kept"` // the commit became the best
	Progress bool  `json:"progress,omitempty"`
	Stall    Stall `json:"stall,omitempty"`
	// Worse names the checks that did better on the best commit.
	Worse []string `json:"worse,omitempty"`
}

// A Stall says in what way an attempt made no progress.
type Stall string

// The kinds of stall.
const (
	NoChange    Stall = "no-change"
	SameTree    Stall = "same-tree"
	SameFailure Stall = "same-failure"
	NoGain      Stall = "no-gain"
	Discarded   Stall = "discarded"
	NoProgress  Stall = "no-progress" // in a run with no agent
)

// Unchanged reports whether the open trial has the best commit's tree, so that a check can differ
// only through something outside the commit.
func (s State) Unchanged() bool {
	open := s.Open()
	if s.Baseline == nil || open == nil || open.AcceptedBy != "" || open.Commit.Tree != s.Head().Tree || s.resolving() && !s.triedInTask(open.Commit.Tree) {
		return false
	}
	best := s.Best()
	return len(open.Pictures) == 0 || best != nil && slices.Equal(open.Pictures, best.Pictures)
}

// Assess returns the event that records v as the verdict on the starting commit
// or, once that has one, on the open trial.
func (s State) Assess(v verdict.Verdict, now time.Time) Payload {
	if s.Campaign.Batch != nil {
		return s.assessBatch(v)
	}
	if pending, waits := v.Pending(); waits {
		i := slices.IndexFunc(s.Def.Verify, func(c spec.Check) bool { return c.Name == pending.Name })
		return Suspended{Commit: s.Subject(), Verdict: v, Deadline: now.UTC().Add(s.Def.Verify[i].Timeout.Std())}
	}
	if v.Unjudged {
		return Suspended{Commit: s.Subject(), Verdict: v}
	}
	verified := Verified{Commit: s.Subject(), Verdict: v}
	if open := s.Open(); s.Baseline != nil {
		verified.Outcome = s.outcome(open.Commit.Tree, v)
		if open.Repeat() {
			// A repeated trial is not an attempt, so it cannot be the agent's stall.
			verified.Outcome.Stall = ""
		}
	}
	return verified
}

// A comparison says how a verdict differs from the best commit's, check by check.
type comparison struct {
	worse        []string
	ahead        bool
	ownAhead     bool // a command improved, whose result should depend on the tree alone
	outsideAhead bool // a check of something outside the commit improved
	seeking      bool // a metric has yet to reach its target, or has none
}

func (s State) compare(v verdict.Verdict) (c comparison) {
	for _, check := range s.Def.Verify {
		now, before := v.Result(check.Name), s.BestVerdict().Result(check.Name)
		if now.Behind(check, before) {
			c.worse = append(c.worse, check.Name)
		}
		ahead := now.Ahead(check, before)
		c.ahead = c.ahead || ahead
		c.ownAhead = c.ownAhead || ahead && check.Local() && !check.External()
		c.outsideAhead = c.outsideAhead || ahead && check.External()
		c.seeking = c.seeking || len(before.Samples) > 0 && (before.Status != verdict.Passed || check.OpenEnded())
	}
	return c
}

func (s State) outcome(tree string, v verdict.Verdict) Outcome {
	c := s.compare(v)
	// An attempt that gets nowhere does not replace work that is one approval away.
	best := s.Best()
	replaces := best == nil || best.Rejected() || !best.Verdict.FailsOnlyOriginalTests() || v.NoFailures() || v.FailsOnlyOriginalTests()
	switch {
	case s.Unchanged() && (!c.ahead || c.ownAhead):
		return Outcome{Stall: NoChange}
	case len(c.worse) > 0 || !v.GuardAndSetupOK():
		return Outcome{Stall: Discarded, Worse: c.worse}
	case tree == s.Base.Tree && !s.resolving() && v.PassedExceptManual() && (c.ownAhead || !c.outsideAhead && len(s.Open().Pictures) == 0):
		// The starting tree cannot be the answer, whatever a flaky check or a judge
		// says of it now, unless the work was never meant to be in the files.
		return Outcome{Stall: SameTree}
	case c.ahead:
		return Outcome{Kept: true, Progress: true}
	case c.seeking && s.BestVerdict().OnlyMetricsFail():
		return Outcome{Stall: NoGain}
	case s.tried(tree) && len(s.Open().Pictures) == 0:
		return Outcome{Kept: replaces, Stall: SameTree}
	case s.seenFailure(v.Fingerprint()):
		return Outcome{Kept: replaces, Stall: SameFailure}
	default:
		return Outcome{Kept: true}
	}
}

func (s State) tried(tree string) bool {
	return tree == s.Base.Tree || slices.ContainsFunc(s.Trials, func(t Trial) bool {
		return t.Verdict != nil && t.Commit.Tree == tree
	})
}

func (s State) triedInTask(tree string) bool {
	return slices.ContainsFunc(s.TaskTrials(), func(t Trial) bool { return t.Verdict != nil && t.Commit.Tree == tree })
}

func (s State) seenFailure(failure string) bool {
	if failure == "" {
		return false
	}
	return s.Baseline.Fingerprint() == failure || slices.ContainsFunc(s.TaskTrials(), func(t Trial) bool {
		return t.Verdict != nil && t.Verdict.Fingerprint() == failure
	})
}
