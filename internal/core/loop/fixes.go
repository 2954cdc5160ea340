package loop

import "slices"

// Fixes sums up a loop's earlier fixes for a failure of CI on a branch.
type Fixes struct {
	// Open says that one of them is in the open pull request that the run builds on.
	Open bool `json:"open,omitempty"`
	// Unconfirmed counts the latest of them, which only CI could confirm.
	Unconfirmed int `json:"unconfirmed,omitempty"`
}

// RecallFixes fills in Fixes from the loop's earlier runs, the latest first.
func (o *Origin) RecallFixes(earlier []State) {
	o.Fixes = Fixes{}
	inARow := true
	for _, s := range earlier {
		fix := s.LastTask()
		if o.Task == nil || fix == nil || fix.Commit == "" || s.Origin.Target != o.Target || !fix.hasJobsOf(*o.Task) {
			continue
		}
		o.Fixes.Open = o.Fixes.Open || o.PR != 0 && (s.Pull.Number == o.PR || s.Origin.PR == o.PR)
		if inARow = inARow && fix.Unconfirmed; inARow {
			o.Fixes.Unconfirmed++
		}
	}
}

// hasJobsOf reports whether each job of another task has failed in this one too, and in the same step.
func (t Task) hasJobsOf(other Task) bool {
	return t.Kind == FixCI && !slices.ContainsFunc(other.Jobs, func(job FailedJob) bool {
		return !slices.ContainsFunc(t.Jobs, func(had FailedJob) bool {
			return had.Workflow == job.Workflow && had.Name == job.Name && had.Step == job.Step
		})
	})
}

// Unreproduced reports whether the task is a failure of CI that the loop's checks do not show.
func (s State) Unreproduced() bool { return s.HasTask(FixCI) && s.GreenBeforeWork() }

// unconfirmedFixes counts the fixes that only CI could confirm, among our own commits that lead up to the task's.
func (s State) unconfirmedFixes() (n int) {
	if s.Continued == nil {
		n = s.Origin.Fixes.Unconfirmed
	}
	head := s.TaskHead
	for _, t := range slices.Backward(s.Tasks[s.tasksFrom:]) {
		switch {
		case t.Commit != head:
			continue
		case t.Unconfirmed:
			n++
		case t.Kind == FixCI:
			return n
		}
		head = t.Head
	}
	return n
}
