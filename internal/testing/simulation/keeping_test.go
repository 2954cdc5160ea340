package simulation_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/github/mirror"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
)

// This file has what happens around a pull request that is kept: CI, reviews, a moving base and another bot.

// A rival is a bot that reacts to each of our pushes.
type rival int

const (
	noRival   rival = iota
	breaker         // pushes a commit that fails
	undoer          // force-pushes the branch back
	nitpicker       // reviews the commit
	rivals
)

const rivalBot = "rival[bot]"

type keeping struct {
	ci      []ghapi.CIRun
	threads []ghapi.Thread
	asked   int // how often GitHub was asked whether the pull request conflicts
	calls   int // of the API
}

var (
	keepingMoves = []kind{steps, steps, steps, steps, steps, delivers, delivers, delivers, delivers, settles, suffers, suffers, drops, repeats, repeats,
		commands, pushes, waits, sweeps, endsCI, endsCI, endsCI, reviews, reviews, movesBase}
	keepingDefinitions = []string{
		"verify: test\nlimits: {attempts: 6, stall: 3}\n",
		"verify: test\nlimits: {attempts: 2}\n",
		"verify: test\nlimits: {attempts: 500, stall: 9, cost: 2000, attempt-cost: 2}\n",
		"verify: test\nlimits: {attempts: 4, then: stop}\n",
	}
)

func keepingHistoryOf(seed uint64) history {
	r := rand.New(rand.NewPCG(seed, 2))
	h := history{seed: seed, setting: []setting{{workflow: true}, {app: true}, {app: true, workflow: true}}[r.IntN(3)]}
	h.keeps, h.reviewer, h.doubts = true, r.IntN(4) > 0, r.IntN(4) == 0
	h.definition, h.rival = keepingDefinitions[r.IntN(len(keepingDefinitions))], rival(r.IntN(2)*r.IntN(int(rivals)))
	for range 6 + r.IntN(32) {
		h.moves = append(h.moves, move{keepingMoves[r.IntN(len(keepingMoves))], r.IntN(1000), r.IntN(1000)})
	}
	return h
}

func (w *world) head() string { return w.refs[git.BranchRef("fix")] }

// headMoved starts CI on the pull request's new head, and tells whoever listens.
func (w *world) headMoved(by string) {
	if !w.keeps {
		return
	}
	w.ci = append(w.ci, ghapi.CIRun{ID: int64(len(w.ci) + 1), Attempt: 1, Name: "CI", File: "ci.yml", Event: "pull_request", Branch: "fix", Commit: w.head()})
	w.happen(intake.PullChanged{Number: pullRequest, Matters: true}, by)
}

// provoke has the rival answer a push of ours.
func (w *world) provoke(before string) {
	switch ref := git.BranchRef("fix"); w.rival {
	case breaker:
		w.refs[ref] = w.objects.add(&commit{tree: "bad push on " + w.head(), parent: w.head()})
		w.headMoved(rivalBot)
	case undoer:
		w.refs[ref] = w.objects.add(&commit{tree: w.objects[before].tree + " push again", parent: w.objects[before].parent})
		w.headMoved(rivalBot)
	case nitpicker:
		w.review(ghapi.Review{Author: rivalBot, Bot: true, Writer: true, Body: "/loop rename it"}, 1)
	}
}

// endCI ends a workflow run that is under way. It may fail by chance, or for a cause that the checks do not show.
func (w *world) endCI(pick, luck int) bool {
	for n := range w.ci {
		if run := &w.ci[(n+pick)%len(w.ci)]; run.Conclusion == "" {
			run.Conclusion, run.Updated = "failure", time.Now()
			if w.objects[run.Commit].good() && luck%4 > 0 {
				run.Conclusion = "success"
			}
			w.tell("CI on %s ends in %s, at attempt %d", run.Commit, run.Conclusion, run.Attempt)
			w.happen(intake.WorkflowEnded{Run: *run}, person)
			return true
		}
	}
	return false
}

func (w *world) review(c ghapi.Review, threads int) {
	w.tell("%s opens %d threads", c.Author, threads)
	for range threads {
		w.lastReview++
		c.ID, c.State, c.Written = w.lastReview, "COMMENTED", time.Now()
		w.threads = append(w.threads, ghapi.Thread{ID: fmt.Sprint("T", c.ID), Path: "answer", StartLine: 1, Line: 1, Comments: []ghapi.Review{c}})
	}
	// Even a bot's events are passed on here, so that only the look stands between two bots.
	for range threads + 1 {
		w.happen(intake.PullChanged{Number: pullRequest, Review: true, Matters: true}, c.Author)
	}
}

func (w *world) moveBase(how int) {
	ref := git.BranchRef("main")
	w.refs[ref] = w.objects.add(&commit{tree: "bad main " + []string{"plain", "treacherous", "conflicting"}[how%3], parent: w.refs[ref], files: w.main().files})
	w.tell("%s pushes %s to main: %s", person, w.refs[ref], w.objects[w.refs[ref]].tree)
	w.happen(intake.Pushed{By: person, Branch: "main", After: w.refs[ref]}, person)
}

func (o objects) has(sha, ancestor string) bool {
	return sha != "" && (sha == ancestor || o.has(o[sha].parent, ancestor) || o.has(o[sha].merged, ancestor))
}

// A historian is a remote that can find where two commits meet.
type historian struct{ remote }

func (r historian) MergeBase(_ context.Context, a, b string) (string, error) {
	for b != "" && !r.objects.has(a, b) {
		b = r.objects[b].parent
	}
	return b, nil
}

func (w *world) mergeable() ghapi.Mergeable {
	switch main := w.refs[git.BranchRef("main")]; {
	case w.objects.has(w.head(), main):
		return ghapi.MergeClean
	case strings.Contains(w.objects[main].tree, "conflicting"):
		return ghapi.MergeConflict
	default:
		return ghapi.MergeBehind
	}
}

func (f forge) call() {
	f.calls++
	f.process.call()
}

func (f forge) PullState(_ context.Context, number int) (ghapi.PullState, error) {
	f.call()
	state := ghapi.PullState{Pull: f.pull(number), Mergeable: f.mergeable(), Threads: slices.Clone(f.threads)}
	if f.asked++; f.asked%3 == 0 {
		state.Mergeable = ghapi.MergeUnknown
	}
	return state, nil
}

func (w *world) thread(id string) *ghapi.Thread {
	return &w.threads[slices.IndexFunc(w.threads, func(t ghapi.Thread) bool { return t.ID == id })]
}

func (f forge) ReplyInThread(ctx context.Context, id, body string) error {
	return f.write(words("replies in "+id), func() error {
		if t := f.thread(id); ctx.Err() == nil {
			t.Comments = append(slices.Clip(t.Comments), ghapi.Review{Author: f.login, Bot: true, Body: body, Written: time.Now()})
			f.happen(intake.PullChanged{Number: pullRequest, Review: true, Matters: true}, f.login)
		}
		return ctx.Err()
	})
}

func (f forge) ResolveThread(_ context.Context, id string) error {
	return f.write(words("resolves "+id), func() error {
		f.thread(id).Resolved = true
		return nil
	})
}

func (f forge) RunsAt(_ context.Context, commit string) ([]ghapi.CIRun, error) {
	f.call()
	return slices.DeleteFunc(slices.Clone(f.ci), func(r ghapi.CIRun) bool { return r.Commit != commit }), nil
}

func (f forge) CIRun(_ context.Context, id int64) (ghapi.CIRun, error) {
	f.call()
	return f.ci[id-1], nil
}

func (f forge) RerunFailed(_ context.Context, id int64) error {
	return f.write(words(fmt.Sprint("re-runs ", id)), func() error {
		run := &f.ci[id-1]
		if run.Conclusion != "failure" {
			return errors.New("this workflow is already running")
		}
		run.Attempt, run.Conclusion = run.Attempt+1, ""
		return nil
	})
}

func (f forge) Failures(context.Context, int64) ([]ghapi.FailedJob, error) {
	f.call()
	return []ghapi.FailedJob{{Name: "test", Log: "FAIL"}}, nil
}

func (forge) LastRunOn(context.Context, int64, string) (ghapi.CIRun, error) {
	return ghapi.CIRun{}, nil
}
func (forge) OpenPulls(context.Context) ([]ghapi.Pull, error)      { return nil, nil }
func (forge) Labeler(context.Context, int, string) (string, error) { return "", nil }

// checkKept holds a run that has come to rest to the promises of keeping.
func (w *world) checkKept(run loop.State) {
	for _, t := range w.threads {
		replies := slices.DeleteFunc(slices.Clone(t.Comments), func(c ghapi.Review) bool { return !mirror.OurReply(c) })
		asked := t.Comments[0].Author == person
		switch {
		case len(replies) > 1:
			w.violate("doubled: %s has %d replies", t.ID, len(replies))
		case !asked && len(replies) > 0:
			w.violate("unasked: %s of %s was worked on", t.ID, t.Comments[0].Author)
		case asked && len(replies) == 0 && run.Idle():
			w.violate("lost review: %s has no reply", t.ID)
		case t.Resolved && !strings.Contains(replies[0].Body, "Changed in"):
			w.violate("false done: %s is resolved, and was not changed", t.ID)
		}
	}
	if !run.Idle() {
		return
	}
	gaveUp := slices.ContainsFunc(run.Tasks, func(t loop.PastTask) bool { return t.Head == w.head() && t.Reason == loop.ReasonNoChange })
	if red := w.ci[len(w.ci)-1].Conclusion == "failure"; !gaveUp && (red || w.mergeable() != ghapi.MergeClean) {
		w.violate("not kept: CI is red (%t) or the pull request is %s, and %s is idle", red, w.mergeable(), run.Name())
	}
	// Each kind of event now needs no work.
	for _, event := range []intake.Event{
		intake.WorkflowEnded{Run: w.ci[0]}, intake.PullChanged{Number: pullRequest, Review: true, Matters: true}, intake.Pushed{Branch: "main"},
	} {
		calls, writes := w.calls, w.writes
		if w.queueRun(event); w.violation == "" {
			w.drain()
		}
		// A push also makes an escalated run on that branch look whether its two issues are still open.
		allowed := 3
		if _, pushed := event.(intake.Pushed); pushed && w.load(loop.Address{ID: loop.ForIssue(task)}).EndsOnGreen() {
			allowed += 2
		}
		if w.calls-calls > allowed || w.writes != writes {
			w.violate("costly: %T needs no work, and takes %d calls and %d writes", event, w.calls-calls, w.writes-writes)
		}
	}
}
