package simulation_test

import (
	"flag"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", defaultSeeds, "how many seeds to play")
	only      = flag.String("only", "", "play only this kind of history, for every seed: plain, evidence, keeping or campaign")
)

const defaultSeeds = 1200

// A seed plays the first kind of history whose share it falls in. Keeping takes fifteen times as long as a plain run,
// and a campaign three times.
var kinds = []struct {
	name  string
	every uint64
	of    func(seed uint64) history
}{{"keeping", 41, keepingHistoryOf}, {"campaign", 13, campaignHistoryOf}, {"evidence", 7, evidenceHistoryOf}, {"plain", 1, historyOf}}

func historyFor(seed uint64) history {
	for _, kind := range kinds {
		if *only == kind.name || *only == "" && seed%kind.every == 0 {
			return kind.of(seed)
		}
	}
	panic("no kind of history is named " + *only)
}

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000) // the heap is tiny, and nearly all garbage
	m.Run()
}

func play(t *testing.T, h history, told bool) (w *world) {
	synctest.Test(t, func(*testing.T) { w = h.play(told) })
	return w
}

// check plays a history, and if it breaks a promise, tells the shortest that breaks it too.
func check(t *testing.T, h history) *world {
	w := play(t, h, false)
	if w.violation == "" {
		return w
	}
	promise, _, _ := strings.Cut(w.violation, ":")
	h = h.shrunk(func(less history) bool { return strings.HasPrefix(play(t, less, false).violation, promise) })
	w = play(t, h, true)
	t.Fatalf("%s\nseed %d (go test ./internal/testing/simulation -seed %[2]d -seeds 1 -only=%s), shrunk to %d moves; App %t, workflow %t\n%s\n%s",
		w.violation, h.seed, *only, len(h.moves), h.app, h.workflow, h.file(), strings.Join(w.story, "\n"))
	return w
}

func TestSeeds(t *testing.T) {
	var mu sync.Mutex
	reached := map[string]int{}
	t.Cleanup(func() {
		for _, name := range append(slices.Sorted(maps.Keys(cases)), severalItems, strangerApproves) {
			if t.Logf("%6d histories: %s", reached[name], name); reached[name] == 0 && *seeds >= defaultSeeds && *only == "" && !t.Failed() {
				t.Errorf("in no history is it so that %s", name)
			}
		}
	})
	failed := t.Failed // The first failure stops every shard.
	shards := uint64(runtime.GOMAXPROCS(0))
	for shard := range shards {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			for seed := *firstSeed + shard; seed < *firstSeed+*seeds && !failed(); seed += shards {
				w := check(t, historyFor(seed))
				mu.Lock()
				for name := range w.reached {
					reached[name]++
				}
				mu.Unlock()
			}
		})
	}
}

// checkEveryWrite plays a history with each write in turn as the one at which a process crashes, or loses the reply.
func checkEveryWrite(t *testing.T, h history) {
	for write := range check(t, h).writes {
		for _, fate := range []mishap{crashBefore, crashAfter, replyLost} {
			h.doomed = doom{write + 1, fate}
			check(t, h)
		}
	}
}

// In each setting, a loop is started and a person answers it.
func TestEveryWrite(t *testing.T) {
	answers := []move{{kind: settles}, {kind: commands, b: 1}, {kind: commands, b: 3}, {kind: settles}}
	for n, definition := range definitions {
		h := history{seed: uint64(n), setting: setting{app: n%2 == 1, workflow: n != 3, definition: definition}, moves: answers}
		h.reviewer, h.doubts = n == 1 || n == 4, n == 0 || n == 4
		checkEveryWrite(t, h)
	}
}

// A person closes a campaign's first pull request, and merges the rest.
func TestEveryWriteOfACampaign(t *testing.T) {
	h := history{seed: 1, moves: []move{{kind: settles}, {kind: decides}}}
	h.workflow, h.flawless = true, true
	h.plan = plan{items: []string{"bad", "bad hopeless", "bad", "bad"}, each: spec.Each{Parallel: 2, Batch: 2, Open: 1, Cost: 100}, shift: time.Hour, merges: true}
	h.definition = h.define(campaignLimits[0])
	checkEveryWrite(t, h)
}

// However much money there is, a bot that answers each of our pushes cannot keep a run going.
func TestTwoBots(t *testing.T) {
	for rival, want := range map[rival]loop.Reason{breaker: loop.ReasonTasks, undoer: loop.ReasonTasks, nitpicker: ""} {
		h := history{seed: 3, moves: []move{{kind: settles}, {kind: movesBase}}}
		h.setting = setting{workflow: true, keeps: true, reviewer: true, rival: rival, definition: keepingDefinitions[2]}
		h.flawless = true
		run := check(t, h).load(loop.Address{ID: loop.ForPR(pullRequest)})
		if run.Reason() != want || len(run.Tasks) == 0 || len(run.Tasks) > loop.MaxTasks {
			t.Errorf("against rival %d, the run has had %d tasks, and its reason is %q", rival, len(run.Tasks), run.Reason())
		}
	}
}

// These once failed, and lie beyond the seeds that are always played.
func TestSeedsThatFoundBugs(t *testing.T) {
	for _, seed := range []uint64{8883, 78613, 88608, 90904} {
		check(t, historyOf(seed))
	}
	check(t, keepingHistoryOf(40508))
	check(t, evidenceHistoryOf(54425))
	for _, seed := range []uint64{427, 790} {
		check(t, campaignHistoryOf(seed))
	}
}

func TestASeedGivesOneHistory(t *testing.T) {
	for seed := range uint64(20) {
		of := []func(uint64) history{historyOf, evidenceHistoryOf, campaignHistoryOf}[seed%3]
		a, b := play(t, of(seed), true), play(t, of(seed), true)
		if strings.Join(a.story, "\n") != strings.Join(b.story, "\n") || len(a.story) == 0 {
			t.Fatalf("seed %d gives two histories", seed)
		}
	}
}
