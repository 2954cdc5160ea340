package loop

import (
	"errors"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Keeping holds a run's tasks. A run that keeps a pull request takes one after another until that closes, all within
// its one set of limits. Any other run has at most the task that it started with.
//
// Tasks and Excuses only grow.
type Keeping struct {
	Task    *Task // the task under way
	Tasks   []PastTask
	Excuses []Excused
	// StandingGoal is the goal of a definition that was written for keeping, which holds for every task.
	StandingGoal string
	TaskHead     string // the head of the branch when the latest task began

	taskTrials int // the number of trials when Task began
	tasksFrom  int // the number of past tasks when a person last continued the run
}

// A PastTask is a task that has ended.
type PastTask struct {
	Task
	TaskEnded
	Head   string // the commit that it began on
	Commit string // the commit that it delivered, if any
	Grade  verdict.Grade
	// Passed says that the checks pass on Commit or, if there is none, on Head.
	Passed bool
	// Unconfirmed says that the checks did not reproduce CI's failure, so that only CI can confirm the fix.
	Unconfirmed bool
}

// These bound a run's tasks between a person's answers, so that it cannot go on for ever with another bot.
const (
	MaxTasks       = 30
	MaxUnconfirmed = 2
)

// Idle reports whether the run keeps a pull request, and is ready for its next task.
func (s State) Idle() bool { return s.next() == Wait{For: ForEvent} }

// BetweenTasks reports whether the run keeps a pull request, or has, and has no task.
func (s State) BetweenTasks() bool { return s.Origin.Keep && s.Task == nil }

// HasTask reports whether the task under way is of a kind.
func (s State) HasTask(kind TaskKind) bool { return s.Task != nil && s.Task.Kind == kind }

// WantsKeeping reports whether the run has opened a pull request that its definition wants kept.
func (s State) WantsKeeping() bool {
	return s.Def.Keep && s.Pull.Number != 0 && !s.Pull.Draft && s.ID != ForPR(s.Pull.Number) && s.Resting()
}

// LastTask returns the task that ended last, or nil.
func (s State) LastTask() *PastTask {
	if len(s.Tasks) == 0 {
		return nil
	}
	return &s.Tasks[len(s.Tasks)-1]
}

// TaskTrials returns the trials of the latest task.
func (s State) TaskTrials() []Trial { return s.Trials[s.taskTrials:] }

// MayWiden reports whether the task may still take in more of the same, because no agent has been told of it.
func (s State) MayWiden(kind TaskKind) bool {
	return s.HasTask(kind) && s.Ending == nil && len(s.TaskTrials()) == 0 && (s.Lease == nil || s.Lease.Work == Verify)
}

// Settled returns the past tasks that need not be done again, which are those that no push overtook.
func (s State) Settled() (tasks Tasks) {
	for _, t := range s.Tasks {
		if t.Reason != ReasonOvertaken {
			tasks = append(tasks, t.Task)
		}
	}
	return tasks
}

// Handled reports whether a key has had its task or its excuse.
func (s State) Handled(key string) bool {
	return s.Settled().Has(key) || slices.ContainsFunc(s.Excuses, func(e Excused) bool { return e.Key == key })
}

// BlamesBase reports whether a failure of CI on a commit was left alone because the base branch had it too.
func (s State) BlamesBase(commit string) bool {
	return slices.ContainsFunc(s.Excuses, func(e Excused) bool { return e.Why == BaseFails && e.Commit == commit })
}

// Kept makes a live run on a pull request keep it. The work under way becomes its first task.
type Kept struct {
	By string `json:"by"`
}

func (p Kept) apply(s *State, _ Event) error {
	if s.Origin.Keep = true; s.Task == nil {
		s.Task = &Task{Kind: TypedTask, By: s.Origin.By, Goal: s.Def.Goal}
	}
	if s.Def.WhenGreen == spec.GreenWatch {
		s.Def.WhenGreen = spec.GreenDone // Keeping takes the place of watching.
	}
	return nil
}

// Tasked gives an idle run its next task, on the pull request's head. For a run that has a task, it widens that.
type Tasked struct {
	Task Task           `json:"task"`
	Head verdict.Commit `json:"head"`
	// Target is the branch that the pull request is now to be merged into.
	Target string `json:"target"`
	// Upstream is as in Origin.
	Upstream string `json:"upstream,omitempty"`
}

func (p Tasked) apply(s *State, _ Event) error {
	if s.Task == nil {
		s.Origin.Target, s.Origin.Upstream = p.Target, p.Upstream
		s.retrigger(p.Head.SHA)
		s.setBase(p.Head, Merged{})
		s.resetStreaks()
		s.Signals.reset()
		s.TaskHead, s.taskTrials, s.planFrom, s.answerUnread = p.Head.SHA, len(s.Trials), len(s.Notes), false
	}
	s.Task = &p.Task
	s.Def = s.ForTask(s.Def)
	return nil
}

// TaskEnded ends the task, and with it any escalation over it.
type TaskEnded struct {
	Reason   Reason  `json:"reason"`
	Detail   string  `json:"detail,omitempty"`
	ForcedBy string  `json:"forced_by,omitempty"`
	Replies  []Reply `json:"replies,omitempty"`
}

func (p TaskEnded) apply(s *State, _ Event) error {
	if s.Task == nil {
		return errors.New("no task is under way")
	}
	past := PastTask{Task: *s.Task, TaskEnded: p, Head: s.TaskHead}
	if s.Delivery != nil {
		past.Commit, past.Grade, past.Unconfirmed = s.Delivery.Commit, s.BestVerdict().Grade(), s.Unreproduced()
		past.Passed = s.Forced == nil
	} else {
		past.Passed = s.Baseline != nil && s.Baseline.Green() && s.MergedInto == "" && p.Reason != ReasonOvertaken
	}
	s.Tasks, s.Task = append(slices.Clip(s.Tasks), past), nil
	if !s.Origin.Keep {
		return nil
	}
	if s.Open() != nil {
		s.editTrial(len(s.Trials)).Verdict = new(verdict.AllSkipped(s.Def))
	}
	if s.Delivery == nil {
		s.best = 0
	}
	s.Ending, s.Forced, s.Deferred, s.Unfinished, s.Def = nil, nil, nil, verdict.Commit{}, s.ForTask(s.Def)
	s.cancelBackOff()
	s.dropPartial()
	s.unblock()
	return nil
}

// EndTask returns the events for an ending that the run's task has reached. A run that keeps a pull request
// outlives it, unless a limit is spent.
func (s State) EndTask(e Ended, replies []Reply) []Payload {
	events := []Payload{TaskEnded{Reason: e.Reason, Detail: e.Detail, ForcedBy: e.By, Replies: replies}}
	if s.Origin.Keep && (e.Phase == Done || e.Reason == ReasonNoChange) {
		return events
	}
	return append(events, e)
}

// Yield returns the event that drops the task because the branch has moved, and whether it applies. CI and a merge
// concern only the old head. Work on a review or a goal is moved to the new one, while it is going well.
func (s State) Yield() (TaskEnded, bool) {
	event := TaskEnded{Reason: ReasonOvertaken}
	switch {
	case !s.Origin.Keep || s.Task == nil || !s.Live() || s.Delivery != nil || s.Reason() == ReasonTasks:
		return event, false
	case s.HasTask(AnswerReview):
		return event, s.Ending != nil || s.MayWiden(AnswerReview)
	default:
		return event, !s.HasTask(TypedTask)
	}
}

// An Excuse says why a failed workflow run got no task.
type Excuse string

// The excuses.
const (
	Rerunning   Excuse = "re-run"
	PassedAgain Excuse = "passed-again"
	BaseFails   Excuse = "base-fails"
)

// Excused records that a failed workflow run got no task, so that the comment can say why.
type Excused struct {
	Key      string `json:"key"`
	Why      Excuse `json:"why"`
	Workflow string `json:"workflow"`
	URL      string `json:"url"`
	Commit   string `json:"commit"`
}

func (p Excused) apply(s *State, _ Event) error {
	s.Excuses = append(slices.Clip(s.Excuses), p)
	return nil
}
