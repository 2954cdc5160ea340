package realcommits_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/testing/program"
)

// The outcomes of a checked commit, beside its grades.
const (
	checkFails = "check-fails"
	checkError = "error"
)

// TestHistory measures how `looptick check` grades commits that nobody chose. Only an error fails it,
// since a person must read a commit to know whether a doubt is fair.
func TestHistory(t *testing.T) {
	if *projects == "" {
		t.Skip("-projects names no manifest")
	}
	list, err := readManifest(*projects)
	must(t, err)
	looptick, err := filepath.Abs(cmp.Or(*binary, program.Path()))
	must(t, err)

	var rows []*row
	t.Cleanup(func() { report(t, rows) })
	for _, p := range list {
		for _, commit := range newScratch(t, nil).lastCommits(p) {
			r := &row{Project: p.Name, Commit: commit}
			rows = append(rows, r)
			t.Run(fmt.Sprintf("%s/%.10s", p.Name, commit), func(t *testing.T) {
				t.Parallel()
				if r.check(t, p, looptick); r.Outcome == checkError {
					t.Error(r.Detail)
				}
			})
		}
	}
}

// lastCommits lists a project's newest commits that have exactly one parent.
func (s scratch) lastCommits(p project) []string {
	return strings.Fields(s.git(p.Clone, "rev-list", "--min-parents=1", "--max-parents=1", fmt.Sprint("--max-count=", p.Last), "HEAD"))
}

// check fills in the row of a commit that is checked against its parent.
func (r *row) check(t *testing.T, p project, looptick string) {
	s := r.begin(t, p)
	work := s.clone("work", p.Clone, r.Commit)
	args := []string{"check", r.Commit, "--base", s.git(work, "rev-parse", "HEAD^"), "--json", "--verify", p.Test}
	if len(p.Setup) > 0 {
		args = append(args, "--setup", strings.Join(p.Setup, " && "))
	}
	if names := p.envNames(); len(names) > 0 {
		args = append(args, "--env", strings.Join(names, ","))
	}
	began := time.Now()
	stdout, stderr, err := s.run(work, "", looptick, args...)
	r.Seconds = time.Since(began).Round(10 * time.Millisecond).Seconds()
	var answer struct {
		Message  string
		Checks   []json.RawMessage
		Evidence *evidence
	}
	if json.Unmarshal([]byte(stdout), &answer) != nil || len(answer.Checks) == 0 {
		r.Outcome, r.Detail = checkError, fmt.Sprintf("no answer (%v)\n%s", err, ending(stdout+stderr))
		return
	}
	r.Run, r.Evidence = json.RawMessage(stdout), answer.Evidence
	if r.Evidence == nil {
		r.Outcome, r.Detail = checkFails, answer.Message
		return
	}
	r.Outcome = r.Evidence.Grade
}
