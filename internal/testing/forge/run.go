package forge

import (
	"slices"
	"strings"
	"time"
)

// The statuses of a run.
const (
	queued     = "queued"
	inProgress = "in_progress"
	completed  = "completed"
)

// Run is a workflow run. Its exported fields never change.
type Run struct {
	ID int64
	// Workflow is the path of the workflow file.
	Workflow                  string
	Event, Actor, Branch, SHA string
	// Inputs are those of a dispatch.
	Inputs map[string]string

	repo               *Repo
	workflow           *workflow
	event              event
	number, attempt    int
	jobID              int64
	status, conclusion string
	created, updated   time.Time
	step               *Step    // nil until this attempt starts
	reuse              *reuse   // nil unless it has started, and calls a reusable workflow
	jobs               []*ciJob // nil unless Execute has run them
	calls              []string
	pushes             int
}

func (r *Repo) queue(w *workflow, e event) *Run {
	e.payload.Repository = r.json()
	if e.name != "schedule" {
		e.payload.Sender = r.f.userJSON(e.actor)
	}
	w.state.runs++
	run := &Run{
		ID: r.f.nextID(), Workflow: w.path, Event: e.name, Actor: e.actor, SHA: e.sha, Inputs: e.payload.Inputs,
		Branch: strings.SplitN(e.ref, "/", 3)[2],
		repo:   r, workflow: w, event: e, number: w.state.runs, created: now(),
	}
	run.enqueue()
	r.runs = append(r.runs, run)
	if r.blocks(e.name) {
		run.conclude("failure")
	} else if condition := w.job.If; condition != "" && !truthy(evaluate(r.f.t, condition, run.named)) {
		run.conclude("skipped")
	}
	return run
}

func (run *Run) enqueue() {
	run.attempt++
	run.status, run.conclusion, run.updated = queued, "", now()
	run.jobID, run.step, run.reuse, run.calls, run.pushes = run.repo.f.nextID(), nil, nil, nil, 0
}

// Runs lists every run, skipped ones too, oldest first.
func (r *Repo) Runs() []*Run {
	defer r.f.lock()()
	return slices.Clone(r.runs)
}

// Queued lists the runs that wait to start, or to start their next job, oldest first.
func (r *Repo) Queued() []*Run {
	defer r.f.lock()()
	return slices.DeleteFunc(slices.Clone(r.runs), func(run *Run) bool { return run.status != queued && !run.betweenJobs() })
}

// NextRun is the oldest queued run. It fails the test if there is none.
func (r *Repo) NextRun() *Run {
	r.f.t.Helper()
	runs := r.Queued()
	if len(runs) == 0 {
		r.f.t.Fatalf("forge: %s has no queued run: does a valid workflow on %s have the trigger?", r.FullName, defaultBranch)
	}
	return runs[0]
}

// Conclude ends a queued or started run, without reading what its step left,
// with a conclusion such as "success", "failure", "cancelled" or "timed_out".
func (run *Run) Conclude(conclusion string) {
	run.repo.f.t.Helper()
	defer run.repo.f.lock()()
	run.expect("conclude", queued, inProgress)
	run.conclude(conclusion)
}

func (run *Run) conclude(conclusion string) {
	run.status, run.conclusion, run.updated = completed, conclusion, now()
	if run.step != nil {
		delete(run.repo.f.tokens, run.step.Token)
	}
	run.repo.notify("workflow_run", run.Actor, payload{Action: completed, Run: new(run.json())})
	run.repo.completedEvent(run)
}

// Rerun queues a completed run again, with the same id and event, as its next attempt.
func (run *Run) Rerun() {
	run.repo.f.t.Helper()
	defer run.repo.f.lock()()
	run.expect("re-run", completed)
	run.jobs = nil
	run.enqueue()
}

// held is the conclusion of a run that a workflow's token caused, until a writer approves it.
const held = "action_required"

// ApproveRuns queues each run that waits for a writer's approval, as its next attempt, and counts them.
func (r *Repo) ApproveRuns() (approved int) {
	defer r.f.lock()()
	for _, run := range r.runs {
		if run.conclusion == held {
			run.enqueue()
			approved++
		}
	}
	return approved
}

// UsesLooptick reports whether the run is for Start and Finish. Any other is for Execute or Conclude.
func (run *Run) UsesLooptick() bool { return run.workflow.step != nil || run.workflow.job.Uses != "" }

// Attempt is 1 until the run is run again.
func (run *Run) Attempt() int {
	defer run.repo.f.lock()()
	return run.attempt
}

// Repeat queues a new run for the same event, as if that were delivered twice.
func (run *Run) Repeat() *Run {
	defer run.repo.f.lock()()
	return run.repo.queue(run.workflow, run.event)
}

func (run *Run) expect(verb string, statuses ...string) {
	run.repo.f.t.Helper()
	if !slices.Contains(statuses, run.status) {
		run.repo.f.t.Fatalf("forge: cannot %s run %d: it is %s", verb, run.ID, run.status)
	}
}

// Status is "queued", "in_progress" or "completed".
func (run *Run) Status() string {
	defer run.repo.f.lock()()
	return run.status
}

// Conclusion is "" until the run is completed.
func (run *Run) Conclusion() string {
	defer run.repo.f.lock()()
	return run.conclusion
}

// Calls lists this attempt's REST requests, failed ones too, as "METHOD PATH".
func (run *Run) Calls() []string {
	defer run.repo.f.lock()()
	return slices.Clone(run.calls)
}

// Pushes counts this attempt's pushes, accepted or not.
func (run *Run) Pushes() int {
	defer run.repo.f.lock()()
	return run.pushes
}

// Name is the name of the run's workflow.
func (run *Run) Name() string { return run.workflow.Name }
