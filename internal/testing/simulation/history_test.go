package simulation_test

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/github/app"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
)

// A history is all that is left to chance. Any part of its moves is one too, so it can be shrunk.
type history struct {
	seed uint64
	setting
	moves  []move
	doomed doom
}

// A move picks among whatever there is when it is made, by its two numbers.
type move struct {
	kind kind
	a, b int
}

type kind int

const (
	steps kind = iota
	delivers
	settles
	suffers
	drops
	repeats
	commands
	pushes
	answers // closes an escalation issue, or closes or approves a draft
	waits
	sweeps
	endsCI
	reviews
	movesBase
	judges // says yes or no to work that may wait for that
	works  // gives some turns to all of a campaign's jobs
	steers
	decides // merges or closes a batch
	edits
)

var (
	// The more often a kind is here, the likelier it is.
	likely = []kind{steps, steps, steps, steps, steps, steps, delivers, delivers, delivers, delivers, delivers, settles,
		suffers, suffers, suffers, drops, repeats, commands, commands, commands, pushes, answers, waits, sweeps}
	definitions = []string{
		"verify: test\nlimits: {attempts: 2}\n",
		"verify: test\nlimits: {attempts: 9, stall: 9, cost: 3, attempt-cost: 2}\n",
		"verify: [test, {manual: Is it right}]\nlimits: {attempts: 2}\n",
		"verify: test\nlimits: {attempts: 1, errors: 1, then: stop}\n",
		"verify: test\nlimits: {attempts: 2, cost: 4, attempt-cost: 2}\nsupervise: {mode: race}\n",
	}
	typed = []string{"", "continue 1", "continue 1", "approve", "reject no", "cancel", "pause", "resume", "retry", "force-pass why", "set stall 3", "status"}
)

func historyOf(seed uint64) history {
	r := rand.New(rand.NewPCG(seed, 0))
	hearers := []setting{{workflow: true}, {workflow: true}, {app: true}, {app: true, workflow: true}}
	h := history{seed: seed, setting: hearers[r.IntN(len(hearers))]}
	h.definition = definitions[r.IntN(len(definitions))]
	// These two draw no number, so that the seeds that once found bugs keep their histories.
	h.reviewer, h.doubts = seed%5 <= 1, seed%5 == 1 || seed%5 == 2
	for range 6 + r.IntN(32) {
		h.moves = append(h.moves, move{likely[r.IntN(len(likely))], r.IntN(1000), r.IntN(1000)})
	}
	return h
}

// play makes a history's moves, lets things settle with no more faults, and checks the promises.
func (h history) play(told bool) *world {
	w := newWorld(h)
	if told {
		w.story = []string{}
	}
	if w.app {
		w.sendApp(0, app.SyncRequest{}) // it is installed
		w.drain()
	}
	switch {
	case h.keeps:
		w.headMoved(person)
		w.comment(pullRequest, "keep")
	case h.isCampaign():
		w.comment(task, campaignName)
	default:
		w.comment([]int{pullRequest, pullRequest, task}[h.seed%3], "")
	}
	for _, m := range h.moves {
		if w.violation == "" {
			w.make(m)
		}
	}
	for _, p := range w.processes {
		p.next = none
	}
	w.drain()
	// Each sweep may have to wait out a back-off, a lease or a claim.
	for round, before := 0, -1; w.writes != before && w.violation == ""; round++ {
		if before = w.writes; round == 12 && !w.keeps || round == 4*loop.MaxTasks {
			w.violate("no end: each sweep finds something to write")
		}
		for w.keeps && w.endCI(0, w.luck.IntN(8)) && w.violation == "" {
			w.drain()
		}
		for w.merges && w.violation == "" && w.decide(0, true) {
			w.drain()
		}
		time.Sleep(6 * time.Hour)
		w.sweep(0)
		w.drain()
	}
	for _, p := range w.processes {
		p.kill()
	}
	w.checkEnd()
	return w
}

func (w *world) make(m move) {
	switch processes, queued := len(w.processes), len(w.queue); {
	case m.kind == steps && processes > 0:
		w.advance(w.processes[m.a%processes], 1+m.b%16)
	case m.kind == suffers && processes > 0:
		p := w.processes[m.a%processes]
		p.next = crashBefore + mishap(m.b%4)
		w.advance(p, m.b/4%8)
	case m.kind == settles:
		w.drain()
	case (m.kind == delivers || m.kind == steps) && queued > 0:
		w.deliver(m.a%queued, m.b%len(w.replicas))
	case m.kind == drops && queued > 0:
		w.drop(m.a % queued)
	case m.kind == repeats && queued > 0:
		if d := w.queue[m.a%queued]; d.run != 0 {
			w.queueRun(d.event)
		} else {
			w.queue = append(w.queue, d)
		}
	case m.kind == commands:
		// Mostly where the loop was started, or on the newest issue.
		places := []int{w.comments[0].Issue, w.comments[0].Issue, w.comments[0].Issue, len(w.issues), len(w.issues), pullRequest}
		words := typed
		if w.keeps {
			words = append([]string{"keep", "also tidy up", "continue 1", "approve"}, typed...)
		}
		w.comment(places[m.a%len(places)], words[m.b%len(words)])
	case m.kind == pushes:
		ref, tree := git.BranchRef("fix"), []string{"bad", "bad treacherous", "bad conflicting", "good"}[m.a%4]
		w.refs[ref] = w.objects.add(&commit{tree: tree + " push on " + w.refs[ref], parent: w.refs[ref]})
		w.tell("%s pushes %s, which is %s", person, w.refs[ref], tree)
		w.headMoved(person)
	case m.kind == endsCI:
		w.endCI(m.a, m.b)
	case m.kind == reviews:
		w.review([]ghapi.Review{{Author: person, Writer: true}, {Author: person, Writer: true}, {Author: stranger, Body: "/loop do it"}}[m.a%3], 1+m.b%3)
	case m.kind == movesBase:
		w.moveBase(m.a)
	case m.kind == answers:
		switch is := w.issues[len(w.issues)-1]; {
		case is.Open && w.drafts[is.Number] && m.a%3 > 0:
			w.approve(is.Number, person)
		case is.Open && (w.drafts[is.Number] || !is.IsPull && is.Number != task):
			w.tell("%s closes #%d", person, is.Number)
			w.close(is.Number, person)
		}
	case m.kind == judges:
		w.judge(m)
	case m.kind == works:
		w.interleave(1 + m.a%16)
	case m.kind == steers:
		w.steer(m)
	case m.kind == decides:
		w.decide(m.a, m.b%3 > 0)
	case m.kind == edits:
		w.edit(m)
	case m.kind == waits:
		time.Sleep([]time.Duration{20 * time.Second, 90 * time.Second, 10 * time.Minute, 3 * time.Hour}[m.a%4])
	case m.kind == sweeps:
		w.sweep(m.a % len(w.replicas))
	}
}

func (w *world) drop(i int) {
	d := w.queue[i]
	w.tell("an event is lost%s", w.describe(d.event))
	if w.queue = slices.Delete(w.queue, i, i+1); d.run != 0 {
		w.runs[d.run-1].Conclusion = "cancelled"
	}
}

// shrunk returns as few of a history's moves as still fail.
func (h history) shrunk(fails func(history) bool) history {
	for size := len(h.moves); size > 0; size /= 2 {
		for i := 0; i+size <= len(h.moves); {
			less := h
			if less.moves = slices.Delete(slices.Clone(h.moves), i, i+size); fails(less) {
				h = less
			} else {
				i += size
			}
		}
	}
	return h
}
