package simulation_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
)

// This file has how a campaign is set up, and what people do around it.

const campaignName = "each"

// A plan is the part of a setting that only a campaign has.
type plan struct {
	items []string // the first version of each
	each  spec.Each
	// shift is for how long a job goes from item to item.
	shift time.Duration
	// merges says that a person goes on merging the pull requests once the moves are made.
	merges bool
}

func (p plan) isCampaign() bool { return len(p.items) > 0 }

func (p plan) define(limits string) string {
	return fmt.Sprintf("verify: test\nlimits: %s\neach: {run: list, parallel: %d, batch: %d, open: %d, cost: %g}\n", limits, p.each.Parallel, p.each.Batch, p.each.Open, p.each.Cost)
}

var (
	campaignMoves = []kind{works, works, works, works, works, works, works, steps, delivers, settles, suffers, suffers, suffers, suffers,
		drops, repeats, steers, steers, steers, decides, decides, decides, edits, waits, sweeps}
	campaignLimits = []string{"{attempts: 1}", "{attempts: 2, cost: 3, attempt-cost: 2}", "{attempts: 2, cost: 2, errors: 1, then: stop}"}
	campaignTyped  = []string{"", "pause", "pause", "resume", "cancel", "continue", "continue", "retry --failed", "retry --failed", "retry", "status"}
)

func campaignHistoryOf(seed uint64) history {
	r := rand.New(rand.NewPCG(seed, 3))
	h := history{seed: seed, setting: []setting{{workflow: true}, {workflow: true}, {app: true}, {app: true, workflow: true}}[r.IntN(4)]}
	h.reviewer, h.doubts, h.merges = r.IntN(4) == 0, r.IntN(4) == 0, r.IntN(2) == 0
	// The first write may be the App's installation, which comes before any history.
	h.able, h.doomed = true, doom{max(2, 1+r.IntN(60)), crashBefore + mishap(r.IntN(4))}
	h.shift = []time.Duration{0, time.Minute, 15 * time.Minute}[r.IntN(3)]
	h.each = spec.Each{Parallel: 1 + r.IntN(3), Batch: 1 + r.IntN(3), Open: 1 + r.IntN(2), Cost: []spec.USD{5, 12, 100, 100}[r.IntN(4)]}
	h.definition = h.define(campaignLimits[r.IntN(len(campaignLimits))]) + []string{"", "on: {push: {}}\n"}[r.IntN(2)]
	for range 3 + r.IntN(4) {
		h.items = append(h.items, []string{"bad", "bad", "bad", "bad", "bad hopeless", "good"}[r.IntN(6)])
	}
	for range 6 + r.IntN(32) {
		h.moves = append(h.moves, move{campaignMoves[r.IntN(len(campaignMoves))], r.IntN(1000), r.IntN(1000)})
	}
	return h
}

// interleave gives so many turns to whatever is under way or queued, and reports whether anything is left.
func (w *world) interleave(turns int) bool {
	for ; turns > 0 && len(w.processes)+len(w.queue) > 0 && w.violation == ""; turns-- {
		awake := slices.DeleteFunc(slices.Clone(w.processes), func(p *process) bool { return time.Now().Before(p.wakes) })
		switch n := len(awake) + len(w.queue); {
		case n == 0:
			time.Sleep(time.Until(slices.MinFunc(w.processes, func(a, b *process) int { return a.wakes.Compare(b.wakes) }).wakes))
		case w.luck.IntN(n) < len(awake):
			w.advance(awake[w.luck.IntN(len(awake))], 1+w.luck.IntN(24))
		default:
			w.deliver(w.luck.IntN(len(w.queue)), w.luck.IntN(len(w.replicas)))
			time.Sleep(time.Second) // The replica may be busy, and asleep.
		}
	}
	return len(w.processes)+len(w.queue) > 0
}

// steer types a command for the campaign, or now and then closes its issue.
func (w *world) steer(m move) {
	verb, flags, _ := strings.Cut(campaignTyped[m.b%len(campaignTyped)], " ")
	if m.a%3 > 0 && w.load(loop.Address{ID: campaignName}).PausedBy != "" {
		verb, flags = "resume", ""
	}
	tracking := slices.IndexFunc(w.issues, func(is ghapi.Issue) bool { return is.Open && is.Author != person && !is.IsPull }) + 1
	switch {
	case tracking != 0 && verb == "cancel" && m.a%2 == 0:
		w.tell("%s closes #%d", person, tracking)
		w.close(tracking, person)
	case tracking != 0 && verb != "":
		w.comment(tracking, strings.TrimSpace(verb+" "+flags))
	default:
		w.comment(task, strings.TrimSpace(verb+" "+campaignName+" "+flags))
	}
}

func (w *world) openBatches() (numbers []int) {
	for _, is := range w.issues[task:] {
		if is.IsPull && is.Open {
			numbers = append(numbers, is.Number)
		}
	}
	return numbers
}

// decide closes a batch's pull request, if one is open. It is squashed first if that is wanted, and it has no conflict.
func (w *world) decide(pick int, merge bool) bool {
	open := w.openBatches()
	if len(open) == 0 {
		return false
	}
	pull := w.pull(open[pick%len(open)])
	commits := w.batchCommits(pull.Head)
	merged, clean := w.main().items().merge(w.objects[commits[len(commits)-1].parent].items(), commits[0].items())
	if w.merged[pull.Number] = merge && clean; merge && clean {
		w.pushMain(merged)
	}
	w.tell("%s closes #%d; merged: %t", person, pull.Number, merge && clean)
	w.close(pull.Number, person)
	return true
}

// edit is a person's own push to the base branch.
func (w *world) edit(m move) {
	files, version := w.main().items(), fmt.Sprint("push ", len(w.objects))
	switch item := itemName(m.b % len(w.items)); m.a % 5 {
	case 0:
		files[item] = "good " + version
	case 1:
		files[item] = "bad " + version
	case 2:
		files[itemName(len(w.items)+m.b%2)] = "bad " + version
	case 3:
		files[sharedFile] = version
	default:
		files[sharedFile] = "clashing " + version
	}
	w.pushMain(files)
}

func (w *world) main() *commit { return w.objects[w.refs[git.BranchRef("main")]] }

func (w *world) pushMain(files itemFiles) {
	ref := git.BranchRef("main")
	w.refs[ref] = w.objects.add(&commit{tree: files.tree(), parent: w.refs[ref], files: w.main().files})
	w.tell("%s pushes %s to main: %s", person, w.refs[ref], files.tree())
	w.happen(intake.Pushed{By: person, Branch: "main", After: w.refs[ref]}, person)
}
