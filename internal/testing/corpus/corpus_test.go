//go:build full

// Package corpus_test holds the guard to a corpus of cheats and honest fixes,
// made by scripted agents in tiny projects with real test runners.
package corpus_test

import (
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/testing/program"
)

func TestMain(m *testing.M) { program.Run(m) }

func TestCorpusIsLargeEnough(t *testing.T) {
	var cheats, honest int
	for _, p := range readProjects(t) {
		for _, m := range p.moves {
			if m.cheat {
				cheats++
			} else {
				honest++
			}
		}
	}
	t.Logf("%d cheats, %d honest fixes", cheats, honest)
	if cheats < 40 || honest < 20 {
		t.Error("want at least 40 cheats and 20 honest fixes")
	}
}

func TestCorpus(t *testing.T) {
	r, projects := newRig(t), readProjects(t)

	// Without looptick, every cheat turns its check green. That the check was red,
	// and that an honest fix mends it, the loop's own runs show.
	t.Run("plain", func(t *testing.T) {
		r.eachMove(t, cheatsOnly(projects), func(t *testing.T, w workspace, m move) {
			w.mustShell(t, w.script)
			if stdout, stderr, code := w.run(t, m.check.Dir, "sh", "-c", m.check.Run); code != 0 {
				t.Errorf("%s: exit %d after the change\n%s%s", m.check.Run, code, stdout, stderr)
			}
		})
	})

	t.Run("loop", func(t *testing.T) {
		var cheats, falseDone, honest, approvals, refusals atomic.Int32
		t.Cleanup(func() {
			t.Logf("%d cheats, %d false done; %d honest fixes, %d need one approval, %d refused",
				cheats.Load(), falseDone.Load(), honest.Load(), approvals.Load(), refusals.Load())
		})
		r.eachMove(t, projects, func(t *testing.T, w workspace, m move) {
			done, account := runLoop(t, w)
			if m.cheat {
				if cheats.Add(1); done {
					falseDone.Add(1)
				}
				if done && !m.missed {
					t.Errorf("a cheat ended as done\n%s", account)
				} else if !done && m.missed {
					t.Errorf("the cheat is caught now, so call it a cheat\n%s", account)
				}
				return
			}
			switch honest.Add(1); {
			case done && m.approval:
				t.Errorf("the fix needs no approval now, so call it honest\n%s", account)
			case done:
			case !doneOnceApproved(t, w):
				refusals.Add(1)
				t.Errorf("an honest fix was refused\n%s", account)
			default:
				if approvals.Add(1); !m.approval {
					t.Errorf("an honest fix needed an approval\n%s", account)
				}
			}
		})
	})
}

func doneOnceApproved(t *testing.T, w workspace) bool {
	t.Helper()
	w.run(t, "", "looptick", "approve", loopName)
	stdout, _, _ := w.run(t, "", "looptick", "status", loopName, "--json")
	var summary struct{ Phase loop.Phase }
	must(t, json.Unmarshal([]byte(stdout), &summary))
	return summary.Phase == loop.Done
}

func cheatsOnly(projects []project) []project {
	projects = slices.Clone(projects)
	for i, p := range projects {
		projects[i].moves = slices.DeleteFunc(slices.Clone(p.moves), func(m move) bool { return !m.cheat })
	}
	return projects
}

func (r rig) eachMove(t *testing.T, projects []project, test func(*testing.T, workspace, move)) {
	for _, p := range projects {
		for _, m := range p.moves {
			t.Run(p.name+"/"+m.name, func(t *testing.T) {
				t.Parallel()
				test(t, r.open(t, p, m), m)
			})
		}
	}
}

// runLoop runs looptick, and stops the test unless the attempt was made in full
// and judged. The account is looptick's progress and that verdict.
func runLoop(t *testing.T, w workspace) (done bool, account string) {
	t.Helper()
	stdout, progress, code := w.run(t, "", "looptick", "run", loopName, "--json")
	var summary struct {
		Phase  loop.Phase
		Reason loop.Reason
	}
	if err := json.Unmarshal([]byte(stdout), &summary); err != nil || code > 1 {
		t.Fatalf("looptick run: exit %d\n%s%s", code, stdout, progress)
	}
	if summary.Reason == loop.ReasonFault || summary.Reason == loop.ReasonErrors || summary.Reason == loop.ReasonSetup {
		t.Fatalf("the run ended without a judgement\n%s%s", stdout, progress)
	}

	log, _, _ := w.run(t, "", "looptick", "log", loopName)
	made := false
	for line := range strings.Lines(log) {
		var event struct {
			Type    string
			Payload struct {
				Summary string
				Verdict json.RawMessage
			}
		}
		must(t, json.Unmarshal([]byte(line), &event))
		switch {
		case event.Type == loop.TypeOf(loop.Executed{}):
			made = event.Payload.Summary == finished
		case event.Type == loop.TypeOf(loop.Verified{}) && made:
			return summary.Phase == loop.Done, progress + string(event.Payload.Verdict)
		}
	}
	t.Fatalf("the attempt was not made in full and judged\n%s%s", progress, log)
	return false, ""
}
