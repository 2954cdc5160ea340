package simulation_test

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/looptick/looptick/internal/core/loop"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 2000, "how many seeds to play")
)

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
	t.Fatalf("%s\nseed %d (go test ./internal/testing/simulation -seed %[2]d -seeds 1), shrunk to %d moves; App %t, workflow %t\n%s\n%s",
		w.violation, h.seed, len(h.moves), h.app, h.workflow, h.file(), strings.Join(w.story, "\n"))
	return w
}

func TestSeeds(t *testing.T) {
	shards := uint64(runtime.GOMAXPROCS(0))
	for shard := range shards {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			for n := shard; n < *seeds; n += shards {
				// A history of keeping takes twenty times as long to play.
				if check(t, historyOf(*firstSeed+n)); (*firstSeed+n)%29 == 0 {
					check(t, keepingHistoryOf(*firstSeed+n))
				}
			}
		})
	}
}

// In each setting, a loop is started and a person answers it. Each write of that
// in turn is the one at which a process crashes, or loses the reply.
func TestEveryWrite(t *testing.T) {
	answers := []move{{kind: settles}, {kind: commands, b: 1}, {kind: commands, b: 3}, {kind: settles}}
	for n, definition := range definitions {
		h := history{seed: uint64(n), setting: setting{app: n%2 == 1, workflow: n != 3, definition: definition}, moves: answers}
		h.reviewer, h.doubts = n == 1 || n == 4, n == 0 || n == 4
		for write := range check(t, h).writes {
			for _, fate := range []mishap{crashBefore, crashAfter, replyLost} {
				h.doomed = doom{write + 1, fate}
				check(t, h)
			}
		}
	}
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
}

func TestASeedGivesOneHistory(t *testing.T) {
	for seed := range uint64(20) {
		a, b := play(t, historyOf(seed), true), play(t, historyOf(seed), true)
		if strings.Join(a.story, "\n") != strings.Join(b.story, "\n") || len(a.story) == 0 {
			t.Fatalf("seed %d gives two histories", seed)
		}
	}
}
