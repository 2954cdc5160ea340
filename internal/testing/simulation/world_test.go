package simulation_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/github/app"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/workflow"
)

const (
	person      = "ann"
	stranger    = "sam" // who may not write
	pullRequest = 1
	task        = 2 // an issue
)

// A world is one repository, with all that acts on it.
type world struct {
	setting
	keeping
	campaignRecord
	luck *rand.Rand // the agent's and the reviewer's

	objects     objects
	refs        map[string]string
	comments    []ghapi.Comment
	lastComment int64
	lastReview  int64
	issues      []ghapi.Issue
	pulls       map[int]string // their branches
	drafts      map[int]bool
	closedAt    map[string]int           // the pull requests that were closed, by their last commits
	approvals   map[int][]ghapi.Approval // by pull request
	statuses    map[string]string        // by commit
	runs        []workflowRun
	replicas    [2]replica

	queue     []delivery
	processes []*process
	writes    int
	doomed    doom

	paid      map[string]spec.USD  // by run, a parent's with its children's
	passed    map[string]bool      // the changes that the reviewer has let through
	checked   map[string]time.Time // when the checks first saw each tree
	reached   map[string]bool      // the cases that this history has had
	story     []string             // nil unless it is to be told
	violation string
	// outdated says that a process died after it had overwritten a view with an older one. GitHub
	// has no conditional write, so that view stays until the run moves or a person asks for its status.
	outdated bool
}

// A setting is how the repository is set up.
type setting struct {
	app, workflow bool // who hears comments
	definition    string
	// reviewer says that one reads each result, and doubts that some work passes for a doubtful reason.
	reviewer, doubts bool
	// keeps says that the first comment is `/loop keep`.
	keeps bool
	rival rival
	// flawless says that the agent and the reviewer never fail.
	flawless bool
	// able says that most of the agent's work passes the checks.
	able bool
	plan
}

// file returns the loop's whole definition.
func (s setting) file() string {
	text := "goal: Fix it.\nagent: {run: agent}\n" + s.definition
	if s.reviewer {
		text += "reviewer: {run: reviewer}\n"
	}
	return text
}

type workflowRun struct {
	ghapi.Run
	made       time.Time
	dispatched bool
}

// A delivery is an event on its way to a runner, or else to the App.
type delivery struct {
	event intake.Event
	run   int64
}

// A doom is what befalls one write, counted over all processes.
type doom struct {
	write int
	fate  mishap
}

func newWorld(h history) *world {
	w := &world{
		setting: h.setting, doomed: h.doomed, luck: rand.New(rand.NewPCG(h.seed, 1)),
		objects: objects{}, statuses: map[string]string{}, refs: map[string]string{}, pulls: map[int]string{pullRequest: "fix"}, paid: map[string]spec.USD{},
		drafts: map[int]bool{}, approvals: map[int][]ghapi.Approval{}, passed: map[string]bool{},
		closedAt: map[string]int{}, checked: map[string]time.Time{}, reached: map[string]bool{},
		campaignRecord: campaignRecord{map[string]bool{}, map[string]shipment{}, map[int]bool{}},
		replicas:       [2]replica{{birth: 1}, {birth: 2}},
	}
	tree, name := "bad main", "default"
	if h.isCampaign() {
		tree, name = h.firstTree(), campaignName
	}
	main := w.objects.add(&commit{tree: tree, files: map[string][]byte{
		spec.Dir + "/" + name + ".yml":    []byte(h.file()),
		workflow.Dir + "/" + workflowFile: []byte("on: {workflow_dispatch: {inputs: {loop: {type: string}}}}"),
	}})
	w.refs[git.BranchRef("main")], w.refs[git.BranchRef("fix")] = main, w.objects.add(&commit{tree: "bad fix", parent: main})
	w.open(ghapi.Issue{Author: person, IsPull: true})
	w.open(ghapi.Issue{Author: person, Title: "It is wrong"})
	return w
}

func (w *world) tell(format string, args ...any) {
	if w.story != nil {
		w.story = append(w.story, time.Now().Format("Jan 2 15:04:05  ")+fmt.Sprintf(format, args...))
	}
}

func (w *world) violate(format string, args ...any) {
	if w.violation == "" {
		w.violation = fmt.Sprintf(format, args...)
		w.tell("VIOLATION: %s", w.violation)
	}
}

// happen sends an event to whoever listens. What a workflow's own token does starts no workflow.
func (w *world) happen(event intake.Event, by string) {
	if w.workflow && by != ghapi.WorkflowBot {
		w.queueRun(event)
	}
	if w.app {
		w.queue = append(w.queue, delivery{event: event})
	}
}

// pushed tells the App of a write to the state branch. Its queue holds one such errand for a repository.
func (w *world) pushed() {
	if w.app && !slices.ContainsFunc(w.queue, func(d delivery) bool { return d.event == nil }) {
		w.queue = append(w.queue, delivery{})
	}
}

func (w *world) queueRun(event intake.Event) {
	_, dispatched := event.(intake.Dispatched)
	w.runs = append(w.runs, workflowRun{ghapi.Run{ID: int64(len(w.runs) + 1)}, time.Now(), dispatched})
	w.queue = append(w.queue, delivery{event, int64(len(w.runs))})
}

// deliver starts what a queued event is for, unless the replica is busy.
func (w *world) deliver(i, replica int) {
	d := w.queue[i]
	if d.run == 0 && w.replicas[replica].busy {
		return
	}
	w.queue = slices.Delete(w.queue, i, i+1)
	if d.run == 0 {
		w.sendApp(replica, app.SyncRequest{Event: d.event})
		return
	}
	w.spawn(fmt.Sprint("run ", d.run, w.describe(d.event)), func(p *process) error { return p.step(context.Background(), d.run, d.event) }, func(failed bool) {
		w.runs[d.run-1].Conclusion = map[bool]string{true: "failure", false: "success"}[failed]
	})
}

func (w *world) sendApp(n int, errand app.SyncRequest) {
	r := &w.replicas[n]
	r.busy, errand.Sweep = true, errand.Sweep || r.failed
	var self *process
	w.spawn(fmt.Sprint("server ", r.birth, w.describe(errand.Event)), func(p *process) error {
		self = p
		return p.visit(context.Background(), r, errand)
	}, func(failed bool) {
		if r.busy, r.failed = false, failed; self != nil && self.crashed {
			r.birth, r.memory = r.birth+len(w.replicas), app.Cache{}
		}
	})
}

func (w *world) describe(event intake.Event) string {
	switch e := event.(type) {
	case nil:
		return ""
	case intake.Comment:
		return fmt.Sprintf(" (comment %d)", e.ID)
	case intake.Dispatched:
		return " (" + e.Address + ")"
	default:
		return fmt.Sprintf(" (%T)", e)
	}
}

// sweep is cron, or else the App's round.
func (w *world) sweep(replica int) {
	if w.workflow {
		w.queueRun(intake.Scheduled{})
	} else if !w.replicas[replica].busy {
		w.sendApp(replica, app.SyncRequest{Sweep: true})
	}
}

// advance steps a process through some calls. Each takes a second, which also
// hides the random pause of a write that lost a race.
func (w *world) advance(p *process, calls int) {
	for range calls {
		_, alive := p.resume()
		time.Sleep(time.Until(time.Now().Add(time.Second).Truncate(time.Second)))
		if !alive {
			w.processes = slices.DeleteFunc(w.processes, func(q *process) bool { return q == p })
			return
		}
	}
}

// finish runs a process to its end, and reports whether it has one.
func (w *world) finish(p *process) bool {
	for range 2000 {
		time.Sleep(time.Until(p.wakes))
		if w.advance(p, 1); !slices.Contains(w.processes, p) {
			return true
		}
	}
	w.violate("no end: %s spins", p.name)
	return false
}

// drain runs all that is under way or queued, one after another. A campaign's jobs run at once.
func (w *world) drain() {
	if w.isCampaign() && w.interleave(5000) {
		w.violate("no end: the campaign's jobs go on and on")
	}
	most := 300
	if w.keeps {
		most *= 10 // Each of a pull request's tasks takes dozens of events.
	}
	for n := 0; len(w.processes)+len(w.queue) > 0 && w.violation == ""; n++ {
		switch {
		case n > most:
			w.violate("no end: events keep causing events")
		case len(w.processes) > 0:
			w.finish(w.processes[0])
		default:
			w.deliver(0, n%len(w.replicas))
		}
	}
}

func (w *world) close(number int, by string) {
	w.issues[number-1].Open, w.issues[number-1].ClosedBy = false, by
	if w.pulls[number] != "" {
		w.closedAt[w.pull(number).Head] = number
	}
	w.happen(intake.Closed{Number: number}, by)
}

func (w *world) approve(number int, by string) {
	head := w.pull(number).Head
	w.tell("%s approves %s on #%d", by, head, number)
	w.approvals[number] = append(w.approvals[number], ghapi.Approval{By: by, Commit: head, At: time.Now()})
	w.happen(intake.Approved{Number: number}, by)
}

func (w *world) comment(on int, text string) { w.commentAs(person, on, text) }

func (w *world) commentAs(by string, on int, text string) {
	c, is := w.post(on, by, "/loop "+text), w.issues[on-1]
	w.tell("%s writes comment %d on #%d: %s", by, c.ID, on, c.Body)
	w.happen(intake.Comment{Comment: c, Text: text, On: &is}, by)
}
