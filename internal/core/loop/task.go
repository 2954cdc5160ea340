package loop

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
)

// A TaskKind says what stands in the way of a pull request.
type TaskKind string

// The kinds of task.
const (
	FixCI        TaskKind = "ci"
	AnswerReview TaskKind = "review"
	MergeBase    TaskKind = "merge"
	TypedTask    TaskKind = "goal" // a goal that a person typed
)

// A Task is one piece of work that GitHub gives a run. Its texts are redacted and bounded, and are untrusted.
type Task struct {
	Kind TaskKind `json:"kind"`
	// Keys identify the workflow runs, comments or commits that gave rise to the task, so that none does twice.
	Keys []string `json:"keys,omitempty"`
	By   string   `json:"by,omitempty"`
	// After is when a burst of events is taken to be over.
	After time.Time `json:"after,omitzero"`
	// Read is when the latest comment that the task has taken in was written.
	Read time.Time `json:"read,omitzero"`

	// FailedOn is the commit on which CI failed, in a task for a branch.
	FailedOn string `json:"failed_on,omitempty"`

	Goal    string      `json:"goal,omitempty"`
	Jobs    []FailedJob `json:"jobs,omitempty"`
	Threads []Thread    `json:"threads,omitempty"`
	Remarks []Remark    `json:"remarks,omitempty"` // the reviews' own texts
}

// MaxFailedJobs is how many jobs a task holds.
const MaxFailedJobs = 8

// With returns the task with the failures of another workflow on the same commit.
func (t Task) With(other Task) Task {
	if !(Tasks{t}).Has(other.Keys[0]) {
		t.Keys, t.Jobs = slices.Concat(t.Keys, other.Keys), slices.Concat(t.Jobs, other.Jobs)
	}
	t.Jobs = t.Jobs[:min(len(t.Jobs), MaxFailedJobs)]
	return t
}

// Tasks are some tasks of a pull request.
type Tasks []Task

// Has reports whether a key gave rise to any of the tasks.
func (all Tasks) Has(key string) bool {
	return slices.ContainsFunc(all, func(t Task) bool { return slices.Contains(t.Keys, key) })
}

// ReadOf returns how far the tasks have read a review thread, or the zero time if none had it.
func (all Tasks) ReadOf(thread string) (read time.Time) {
	for _, t := range all {
		if t.Read.After(read) && slices.ContainsFunc(t.Threads, func(had Thread) bool { return had.ID == thread }) {
			read = t.Read
		}
	}
	return read
}

// A FailedJob is a job of a failed workflow run.
type FailedJob struct {
	Workflow    string   `json:"workflow"`
	Name        string   `json:"name,omitempty"`
	Step        string   `json:"step,omitempty"`
	URL         string   `json:"url"`
	Log         string   `json:"log,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

// A Remark is what somebody wrote in a review.
type Remark struct {
	By     string `json:"by"`
	Writer bool   `json:"writer,omitempty"`
	Text   string `json:"text"`
}

// Workflows returns the names of the workflows that failed.
func (t Task) Workflows() (names []string) {
	for _, job := range t.Jobs {
		names = append(names, job.Workflow)
	}
	return slices.Compact(names)
}

// KeepGoal stands in for the goal of a definition that has none, where each task brings its own.
const KeepGoal = "Keep the pull request mergeable."

func (s State) taskGoal() string {
	switch t := s.Task; {
	case t == nil:
		return KeepGoal
	case t.Kind == FixCI:
		return "Fix the failure in " + strings.Join(t.Workflows(), " and ")
	case t.Kind == AnswerReview:
		return "Address the review by " + t.By
	case t.Kind == MergeBase:
		return "Merge " + s.Origin.Target + " into " + s.Origin.Branch
	default:
		return t.Goal
	}
}

// ForTask returns a definition as it applies to the run's task. On a pull request the task's goal replaces the
// definition's, and passing checks do not end it, since they were not written for it.
func (s State) ForTask(def spec.Definition) spec.Definition {
	if s.Origin.Keep || s.Task != nil && s.ID == ForPR(s.Origin.PR) {
		def.Goal, def.WhenGreen, def.Supervise = s.taskGoal(), spec.GreenWork, spec.Supervise{}
	} else if s.Origin.Fixes.Open {
		def.WhenGreen = spec.GreenDone // The fix only waits to be merged.
	}
	return def
}

// takeFirstTask gives a run that has just started the task that its origin names.
func (s *State) takeFirstTask() {
	switch o := s.Origin; {
	case o.Typed && o.Keep:
		s.Task = &Task{Kind: TypedTask, By: o.By, Goal: s.Def.Goal}
	case !o.Typed:
		s.Task = cmp.Or(s.Task, o.Task)
	}
	if s.Def.On.PullRequests != nil && !s.Origin.Typed && s.Def.Goal != KeepGoal {
		s.StandingGoal = s.Def.Goal
	}
	s.Def, s.TaskHead = s.ForTask(s.Def), s.Base.SHA
}
