package realcommits_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/testing/program"
)

var (
	projects = flag.String("projects", "", "the manifest `file` of the clones and commits to replay")
	binary   = flag.String("looptick", "", "the `program` to replay them with, in place of this tree's")
	results  = flag.String("results", "", "a `file` for the rows and totals, as JSON")
	byHand   = flag.String("by-hand", "first", "when to try each commit without looptick: first, only (to choose commits) or never (once they are chosen)")
	keep     = flag.Bool("keep", false, "keep the clones of a commit that fails")
)

func TestMain(m *testing.M) { program.Run(m) }

// The outcomes of a commit.
const (
	exact      = "exact"      // done and verified, with the upstream tree
	wrongTree  = "wrong-tree" // done, with another tree
	notDone    = "not-done"
	eligible   = "eligible" // and only tried by hand
	ineligible = "ineligible"
	broken     = "broken" // the harness could not prepare it
)

// A row is what came of one commit.
type row struct {
	Project string  `json:"project"`
	Commit  string  `json:"commit"`
	Subject string  `json:"subject"`
	Outcome string  `json:"outcome"`
	Detail  string  `json:"detail,omitempty"`
	Seconds float64 `json:"seconds"` // that looptick took
	// Run is all the JSON that looptick printed, and Evidence a part of that.
	Run      json.RawMessage `json:"run,omitempty"`
	Evidence *evidence       `json:"-"`
	// ProbeRuns is known only for a run, since `check` keeps no log.
	ProbeRuns *int `json:"probe_runs,omitempty"`
}

// begin names the row's commit in full, and leaves the row broken until it has another outcome.
func (r *row) begin(t *testing.T, p project) scratch {
	r.Outcome = broken
	s := newScratch(t, p.Env)
	r.Commit = s.git(p.Clone, "rev-parse", "--verify", r.Commit+"^{commit}")
	r.Subject = s.git(p.Clone, "log", "-1", "--format=%s", r.Commit)
	return s
}

func TestRealCommits(t *testing.T) {
	if *projects == "" {
		t.Skip("-projects names no manifest")
	}
	if !slices.Contains([]string{"first", "only", "never"}, *byHand) {
		t.Fatalf("-by-hand is %q, but must be first, only or never", *byHand)
	}
	list, err := readManifest(*projects)
	must(t, err)
	looptick, err := filepath.Abs(cmp.Or(*binary, program.Path()))
	must(t, err)

	var rows []*row
	// A clean-up runs once the parallel subtests have ended.
	t.Cleanup(func() { report(t, rows) })
	for _, p := range list {
		for _, commit := range p.Commits {
			r := &row{Project: p.Name, Commit: commit}
			rows = append(rows, r)
			t.Run(fmt.Sprintf("%s/%.10s", p.Name, commit), func(t *testing.T) {
				t.Parallel()
				r.replay(t, p, looptick, *byHand)
				switch r.Outcome {
				case exact, eligible:
				case ineligible:
					t.Skip(r.Detail)
				default:
					t.Errorf("%s: %s", r.Outcome, r.Detail)
				}
			})
		}
	}
}

// replay fills in the row of one commit.
func (r *row) replay(t *testing.T, p project, looptick, byHand string) {
	s := r.begin(t, p)
	upstream := s.clone("upstream", p.Clone, r.Commit)
	// The fix is copied before any command can rewrite a file.
	agent := s.agent(p, r.Commit, upstream)
	if byHand != "never" {
		if r.Detail = s.objection(p, s.startingClone("by-hand", p, r.Commit), upstream); r.Detail != "" {
			r.Outcome = ineligible
			return
		}
	}
	if byHand == "only" {
		r.Outcome = eligible
		return
	}

	work := s.startingClone("work", p, r.Commit)
	p.Readable = append(slices.Clip(p.Readable), s.path("fix"))
	s.write("work/.github/loops/replay.yml", definition(t, p, r.Subject, agent))
	began := time.Now()
	stdout, stderr, err := s.run(work, "", looptick, "run", "replay", "--json")
	r.Seconds = time.Since(began).Round(10 * time.Millisecond).Seconds()
	var run struct {
		Phase, Reason, Message, Branch string
		Evidence                       *evidence
	}
	if json.Unmarshal([]byte(stdout), &run) != nil {
		r.Outcome, r.Detail = notDone, fmt.Sprintf("no JSON (%v)\n%s", err, ending(stderr))
		return
	}
	r.Run, r.Evidence = json.RawMessage(stdout), run.Evidence
	if r.Evidence != nil {
		r.ProbeRuns = s.probeRuns(work, looptick)
	}
	if err != nil || run.Phase != "done" || run.Reason != "verified" {
		r.Outcome, r.Detail = notDone, fmt.Sprintf("%s, %s\n%s\n%s", run.Phase, run.Reason, run.Message, ending(stderr))
		return
	}
	delivered := "refs/heads/" + run.Branch
	if s.git(work, "rev-parse", delivered+"^{tree}") == s.git(upstream, "rev-parse", "HEAD^{tree}") {
		r.Outcome = exact
		return
	}
	s.git(upstream, "fetch", "--quiet", "--no-tags", work, delivered)
	r.Outcome, r.Detail = wrongTree, s.git(upstream, "diff-tree", "-r", "--name-status", "HEAD", "FETCH_HEAD")
}

// probeRuns reads from the run's log how often the probes of its result ran the checks.
func (s scratch) probeRuns(work, looptick string) (runs *int) {
	log, stderr, err := s.run(work, "", looptick, "log", "replay")
	if err != nil {
		s.t.Fatalf("looptick log: %v\n%s", err, stderr)
	}
	for line := range strings.Lines(log) {
		var event struct {
			Payload struct {
				Verdict struct{ Evidence *struct{ Runs int } }
			}
		}
		must(s.t, json.Unmarshal([]byte(line), &event))
		if e := event.Payload.Verdict.Evidence; e != nil {
			runs = &e.Runs
		}
	}
	return runs
}

// objection says why a commit is not eligible: without looptick, its tests must
// fail on the starting commit and pass upstream.
func (s scratch) objection(p project, start, upstream string) string {
	for _, dir := range []string{upstream, start} {
		place := map[string]string{upstream: "upstream", start: "at the start"}[dir]
		for _, command := range p.Setup {
			if stdout, stderr, err := s.run(dir, "", "sh", "-ec", command); err != nil {
				return "setup fails " + place + "\n" + ending(stdout+stderr)
			}
		}
		switch stdout, stderr, err := s.run(dir, "", "sh", "-ec", p.Test); {
		case dir == upstream && err != nil:
			return "the tests fail " + place + "\n" + ending(stdout+stderr)
		case dir == start && err == nil:
			return "the tests pass " + place
		}
	}
	return ""
}

// definition returns a loop's file. It grants one attempt, so that a second cannot hide what went wrong in the first.
func definition(t *testing.T, p project, goal, agent string) string {
	keys := map[string]any{"goal": goal, "agent": map[string]string{"run": agent}, "verify": p.Test, "limits": map[string]int{"attempts": 1}}
	keys["readable"] = p.Readable
	if len(p.Setup) > 0 {
		keys["setup"] = p.Setup
	}
	if names := p.envNames(); len(names) > 0 {
		keys["env"] = names
	}
	text, err := json.Marshal(keys)
	must(t, err)
	return string(text)
}

func ending(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(0, len(lines)-40):], "\n")
}
