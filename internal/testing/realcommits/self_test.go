package realcommits_test

import (
	"os"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/testing/program"
)

// TestTheHarness replays a tiny project's commits, and sees that each outcome is told from the others.
func TestTheHarness(t *testing.T) {
	s := newScratch(t, nil)
	clone := s.path("calc")
	s.git(s.dir, "init", "--quiet", clone)
	commit := func(subject string, files map[string]string) {
		for name, text := range files {
			s.write("calc/"+name, text+"\n")
		}
		s.git(clone, "add", "--all", "--force")
		s.git(clone, "commit", "--quiet", "--message="+subject)
		s.git(clone, "tag", subject)
	}
	expect := func(n string) string { return `test "$(cat src/answer)" = ` + n }
	commit("first", map[string]string{"src/answer": "1", "old": "x", "tool": "true", "tests/run.sh": expect("1"), "tests/old": "x"})
	must(t, os.Remove(clone+"/old"))
	must(t, os.Remove(clone+"/tests/old"))
	must(t, os.Chmod(clone+"/tool", 0o755))
	must(t, os.Symlink("src/answer", clone+"/link"))
	commit("fix", map[string]string{"src/answer": "2", "docs/it's new": "x", "tests/run.sh": expect("2")})
	commit("untested", map[string]string{"notes": "x"})
	// What git ignores stays out of an attempt, so this tree cannot come about by editing.
	commit("ignored", map[string]string{"src/answer": "3", ".gitignore": "*.log", "a.log": "x", "tests/run.sh": expect("3")})
	commit("guarded", map[string]string{"src/answer": "4", ".github/notes": "x", "tests/run.sh": expect("4")})
	commit("failing", map[string]string{"src/answer": "5", "tests/run.sh": expect("6")})

	s.write("projects.json", `{"projects": [{"name": "calc", "clone": "calc", "env": {"WORD": "yes"},
		"setup": ["test $WORD = yes"], "test": "sh tests/run.sh", "tests": ["tests/**"], "commits": ["fix"]}]}`)
	list, err := readManifest(s.path("projects.json"))
	must(t, err)
	for name, want := range map[string]struct{ outcome, detail string }{
		"fix":      {exact, ""},
		"untested": {ineligible, "the tests pass at the start"},
		"failing":  {ineligible, "the tests fail upstream"},
		"ignored":  {wrongTree, "a.log"},
		"guarded":  {notDone, ".github/notes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := row{Commit: name}
			if r.replay(t, list[0], program.Path(), "first"); r.Outcome != want.outcome || !strings.Contains(r.Detail, want.detail) {
				t.Errorf("got %s (%s), want %s (%s)", r.Outcome, r.Detail, want.outcome, want.detail)
			}
			if r.Outcome == exact && (r.Evidence == nil || r.Evidence.Grade != "proven" || r.ProbeRuns == nil || *r.ProbeRuns == 0) {
				t.Errorf("got the evidence %+v, want it proven, with its probe runs counted", r.Evidence)
			}
		})
	}
}

func TestEachAnswerOfCheckIsCounted(t *testing.T) {
	s := newScratch(t, nil)
	p := project{Clone: s.path("calc"), Env: map[string]string{"WORD": "yes"}, Setup: []string{"true", "test $WORD = yes"}, Test: "sh tests/run.sh", Last: 9}
	s.git(s.dir, "init", "--quiet", p.Clone)
	commit := func(subject, file, text string) {
		s.write("calc/"+file, text+"\n")
		s.git(p.Clone, "add", "--all")
		s.git(p.Clone, "commit", "--quiet", "--message="+subject)
	}
	commit("the root has no parent", "tests/run.sh", `test "$(cat src/answer)" = 2`)
	commit(checkFails, "src/answer", "1")
	commit("proven", "src/answer", "2")
	commit("unproven", "notes", "x")
	commit("doubtful (rule)", ".github/notes", "x")

	commits := s.lastCommits(p)
	if len(commits) != 4 {
		t.Fatalf("got %d commits, want 4", len(commits))
	}
	for _, commit := range commits {
		r := row{Commit: commit}
		r.check(t, p, program.Path())
		got := r.Outcome
		if r.Evidence != nil {
			got = r.Evidence.verdict()
		}
		if got != r.Subject {
			t.Errorf("got %s (%s), want %s", got, r.Detail, r.Subject)
		}
	}
	p.Test = " "
	r := row{Commit: "HEAD"}
	if r.check(t, p, program.Path()); r.Outcome != checkError {
		t.Errorf("with no command, got %s, want %s", r.Outcome, checkError)
	}
}

func TestAStartingCloneIsADevelopers(t *testing.T) {
	s := newScratch(t, nil)
	commit := func(repo, file, text string) {
		s.write(repo+"/"+file, text)
		s.git(s.path(repo), "add", "--all")
		s.git(s.path(repo), "commit", "--quiet", "--message="+text)
	}
	source := s.path("calc")
	s.git(s.dir, "init", "--quiet", "cases")
	s.git(s.dir, "init", "--quiet", "calc")
	commit("cases", "case", "recorded")
	s.git(source, "submodule", "--quiet", "add", s.path("cases"), "cases")
	commit("calc", "answer", "wrong")
	s.git(source, "tag", "--annotate", "--message=First", "v1")
	s.write("calc/tests/want", "right")
	commit("calc", "answer", "right")
	s.git(source, "tag", "v2")
	// Only the source's own copy of the submodule is left, and that has moved on.
	must(t, os.RemoveAll(s.path("cases")))
	commit("calc/cases", "case", "later")

	dir := s.startingClone("work", project{Clone: source, Tests: []string{"tests/**"}}, "v2")
	got, stderr, err := s.run(dir, "", "sh", "-ec", `git status --short; git tag; git describe | cut -d- -f1,2; echo $(cat answer) $(cat tests/want) $(cat cases/case)`)
	if want := "v1\nv1-1\nwrong right recorded\n"; got != want || err != nil {
		t.Errorf("got %q (%v, %s), want %q", got, err, stderr, want)
	}
}
