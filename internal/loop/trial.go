package loop

import "slices"

// A Trial is a commit that was put to the checks: an attempt, or an attempt's
// work moved onto a new head.
type Trial struct {
	Executed
	Moved   bool
	Verdict *Verdict // nil while the trial is open
	Outcome Outcome
	Review  *Reviewed
}

// Rejected reports whether a person turned the trial down.
func (t Trial) Rejected() bool { return t.Review != nil && !t.Review.Approved }

// Changes is a bounded account of a diff.
type Changes struct {
	Files   int      `json:"files"`
	Added   int      `json:"added"`
	Removed int      `json:"removed"`
	Paths   []string `json:"paths,omitempty"` // the first few
}

// An Outcome is what a verdict means for the run.
type Outcome struct {
	Kept     bool  `json:"kept"` // it became the best
	Progress bool  `json:"progress,omitempty"`
	Stall    Stall `json:"stall,omitempty"`
	// Worse names the checks that passed on the best commit and fail here.
	Worse []string `json:"worse,omitempty"`
}

// A Stall is a way of getting nowhere.
type Stall string

// The kinds of stall.
const (
	NoChange    Stall = "no-change"
	SameTree    Stall = "same-tree"
	SameFailure Stall = "same-failure"
	Discarded   Stall = "discarded"
)

// Unchanged reports whether the open trial has the best commit's tree, so that
// there is nothing to verify.
func (s State) Unchanged() bool {
	open := s.Open()
	return s.Baseline != nil && open != nil && open.Commit.Tree == s.Head().Tree
}

// Assess returns the event that records v as the verdict on the starting
// commit or, once that has one, on the open trial.
func (s State) Assess(v Verdict) Verified {
	if s.Baseline == nil {
		return Verified{Commit: s.Base.SHA, Verdict: v}
	}
	open := s.Open()
	outcome := s.outcome(open.Commit.Tree, v)
	if open.Moved {
		// The agent did not get nowhere: the branch moved under it.
		outcome.Stall = ""
	}
	return Verified{Commit: open.Commit.SHA, Verdict: v, Outcome: outcome}
}

func (s State) outcome(tree string, v Verdict) Outcome {
	if s.Unchanged() {
		return Outcome{Stall: NoChange}
	}
	best := s.Standing()
	if worse := v.worseThan(best); len(worse) > 0 || !v.Sound() {
		return Outcome{Stall: Discarded, Worse: worse}
	}
	if tree == s.Base.Tree && v.Green() {
		// The starting tree cannot be the answer, whatever a flaky check says of it now.
		return Outcome{Stall: SameTree}
	}
	o := Outcome{Kept: true, Progress: v.Passed() > best.Passed()}
	switch {
	case o.Progress:
	case s.tried(tree):
		o.Stall = SameTree
	case s.seen(v.failure()):
		o.Stall = SameFailure
	}
	return o
}

func (s State) tried(tree string) bool {
	return tree == s.Base.Tree || slices.ContainsFunc(s.Trials, func(t Trial) bool {
		return t.Verdict != nil && t.Commit.Tree == tree
	})
}

func (s State) seen(failure string) bool {
	if failure == "" {
		return false
	}
	return s.Baseline.failure() == failure || slices.ContainsFunc(s.Trials, func(t Trial) bool {
		return t.Verdict != nil && t.Verdict.failure() == failure
	})
}
