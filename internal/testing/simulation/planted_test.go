package simulation_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var plant = flag.Bool("plant", false, "have TestPlantedBugs compile and run its faulty copies")

// The simulation can fail: each of these bugs breaks the promise that it names.
func TestPlantedBugs(t *testing.T) {
	for _, bug := range []struct{ promise, name, file, sound, faulty string }{
		{"false done", "work that was moved is not verified again", "core/loop/progress.go", "moved.Commit, moved.Changes = p.Commit, p.Changes", "moved.Commit, moved.Changes, moved.Verdict, moved.Outcome, s.best = p.Commit, p.Changes, best.Verdict, best.Outcome, len(s.Trials)+1"},
		{"false done", "a doubt needs no person", "core/loop/review.go", "|| best.Verdict.Grade() == verdict.Doubtful", "|| false && best.Verdict.Grade() == verdict.Doubtful"},
		{"false done", "an objection needs no person", "core/loop/review.go", " || best.Objected() || ", " || "},
		{"false done", "the reviewer clears a doubt", "core/loop/review.go", "|| best.Verdict.Grade() == verdict.Doubtful", "|| best.Verdict.Grade() == verdict.Doubtful && best.Opinion() == nil"},
		{"false done", "a batch that is put together anew is not verified", "core/loop/batch.go", "Verified: len(p.Entries) == 0}", "Verified: len(p.Entries) == 0 || c.Batch != nil}"},
		{"came back", "a later run forgets the items of the one before", "core/loop/listing.go", "seen = earlier.settledItems()", "_ = earlier.settledItems()"},
		{"too many", "one more item starts", "core/loop/campaign_next.go", "busy < s.Def.Each.Parallel", "busy <= s.Def.Each.Parallel"},
		{"spent limit", "a review is paid when nothing is left", "core/loop/reviewer.go", "return min(s.Unspent(), s.readerShare())", "return s.readerShare()"},
		{"spent limit", "a lost tick is free", "core/loop/lease.go", "Lost{Spend: s.lostSpend(), ", "Lost{"},
		{"applied twice", "a comment is not remembered", "core/ledger/ledger.go", "l.Inbox.markApplied(comment)", "_ = comment"},
		{"doubled", "a dead claim is taken over without a look", "github/mirror/claim.go", "mayExist = earlier != nil", "mayExist = false"},
		{"no end", "a lost runner is never revived", "github/mirror/dispatch.go", "return m.Abandoned(ctx, s.Lease.Holder, s.Lease.Deadline)", "return false"},
	} {
		t.Run(bug.name, func(t *testing.T) {
			original, _ := filepath.Abs(filepath.Join("../..", bug.file))
			source, err := os.ReadFile(original)
			if err != nil || !strings.Contains(string(source), bug.sound) {
				t.Fatalf("%s no longer has %q (%v)", bug.file, bug.sound, err)
			}
			if !*plant {
				t.Skip("the bug can still be planted; catching it takes a minute, so pass -plant")
			}
			faulty, overlay := filepath.Join(t.TempDir(), "faulty.go"), filepath.Join(t.TempDir(), "overlay.json")
			plan, _ := json.Marshal(struct{ Replace map[string]string }{map[string]string{original: faulty}})
			for path, data := range map[string][]byte{faulty: []byte(strings.Replace(string(source), bug.sound, bug.faulty, 1)), overlay: plan} {
				if err := os.WriteFile(path, data, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			out, _ := exec.Command("go", "test", "-vet=off", "-overlay", overlay, "-run", "TestSeeds", ".").CombinedOutput()
			_, found, caught := strings.Cut(string(out), ": "+bug.promise+":")
			if !caught {
				t.Fatalf("it was not caught as %q:\n%.3000s", bug.promise, out)
			}
			t.Log(strings.Join(strings.SplitN(found, "\n", 3)[:2], "\n"))
		})
	}
}
