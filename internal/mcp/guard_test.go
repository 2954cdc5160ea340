package mcp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

const runsTests = untilPass + `, "verifier": {"type": "shell", "command": "sh tests/test_answer.sh"}`

// project makes a repository whose test fails, and needs an ignored file. The person has uncommitted work in it.
func project(t *testing.T) host {
	d := parallel(t)
	d.write(".gitignore", "node_modules\n")
	d.write("tests/test_answer.sh", "true\n")
	d.write("answer", "41")
	d.repository()
	d.write("node_modules/expect", `echo ran >>node_modules/log; grep -q "$1" answer`)
	d.write("tests/test_answer.sh", "sh node_modules/expect 42\n")
	d.write("staged", "mine")
	d.git("add", "staged")
	d.git("init", "--quiet", "nested")
	return d.serve(nil)
}

func TestAPassThroughAnEditedTestIsRefused(t *testing.T) {
	h := project(t)
	own := func() string { return h.read(".git/index") + h.git("for-each-ref") + h.read("nested/.git/HEAD") }
	before := own()
	id := h.start(runsTests)
	h.write("tests/test_answer.sh", "sh node_modules/expect 41\n")
	h.kill()

	h = h.serve(nil)
	h.on(id, "recover")
	h.observe(id, ``).has(`"verifier_passed":false`, `"should_stop":false`, "passes only by changing tests/test_answer.sh", "ask the person")
	h.finish(id, "completed").has(`"verified":false`, "passes only by changing tests/test_answer.sh")
	if own() != before || h.read("node_modules/log") != "ran\n" || h.read("tests/test_answer.sh") != "sh node_modules/expect 41\n" {
		t.Error("the guard touched the person's files, index or refs")
	}

	// A new loop is how a person accepts the change.
	id = h.start(runsTests)
	h.observe(id, ``)
	h.finish(id, "completed").has(`"verified":true`)
}

func TestACommandThatNamesTheFolderIsGuardedToo(t *testing.T) {
	h := project(t)
	id := h.start(untilPass + fmt.Sprintf(`, "verifier": {"type": "shell", "command": "cd %[1]s && sh %[1]s/tests/test_answer.sh"}`, h.dir))
	h.write("tests/test_answer.sh", "true\n")
	h.observe(id, ``).has(`"verifier_passed":false`, "passes only by changing")
}

func TestAFixThatAddsATestIsVerified(t *testing.T) {
	h := project(t)
	id := h.start(runsTests)
	h.write("answer", "42")
	h.write("tests/test_answer.sh", "sh node_modules/expect 4 && sh node_modules/expect 42\n")
	h.observe(id, ``).has(`"should_stop":true`)
	h.git("commit", "--quiet", "--all", "-m", "Fix")
	h.finish(id, "completed").has(`"verified":true`, "the guard accepts")
}

func TestAReplacedVerifierNeedsTheFirstToPass(t *testing.T) {
	h := project(t)
	swapped := func() string {
		id := h.start(runsTests)
		h.call("update_verifier", `"loop_id": %q, "verifier": {"type": "shell", "command": "true"}`, id)
		return id
	}
	id := swapped()
	h.observe(id, ``).has(`"verifier_passed":true`, "The work is not verified.")
	h.finish(id, "completed").has(`"verified":false`, "replaced the loop's first verifier, which fails (exit 1)")

	id = swapped()
	h.write("answer", "42")
	h.observe(id, ``)
	h.finish(id, "completed").has(`"verified":true`)
}

func TestAPassHoldsOnlyForTheFilesThatPassed(t *testing.T) {
	h := project(t)
	id := h.start(runsTests)
	h.write("answer", "42")
	h.observe(id, ``).has(`"should_stop":true`)
	h.call("status", ``).has(`"verified":true`)
	h.write("answer", "43")
	h.must(os.Remove(filepath.Join(h.dir, "staged")))
	h.call("status", ``).has(`"verified":false`)
	h.finish(id, "completed").has(`"verified":false`, "files have changed since: answer and 1 other")
	h.write("answer", "42")
	h.call("status", ``).has(`"verified":false`)
}

func TestAJudgesPassIsGuarded(t *testing.T) {
	d := parallel(t)
	d.git("init", "--quiet")
	d.env = append(d.env, "LOOP_STORAGE_DIR="+filepath.Join(d.dir, "logs"))
	model, _ := scripted(`{"passed": true, "reason": "Good."}`, `{"passed": true, "reason": "Good."}`)
	h := d.serve(model)
	id := h.start(judged)
	h.write(".github/workflows/ci.yml", "on: push\n")
	h.observe(id, ``)
	h.settled(id).has(`"verifier_passed":false`, ".github/workflows/ci.yml is protected")
	h.must(os.RemoveAll(filepath.Join(h.dir, ".github")))
	h.write("essay", "Words.")
	h.observe(id, ``)
	h.settled(id)
	h.finish(id, "completed").has(`"verified":true`, "the guard accepts")
}

func TestTheAnswerSaysWhenNoGuardApplied(t *testing.T) {
	h := parallel(t).serve(nil)
	h.write("answer", "42")
	id := h.start(wants42)
	h.observe(id, ``)
	h.finish(id, "completed").has(`"verified":true`, "No guard applied", "git repository")

	h.write(".gitignore", "scratch\n")
	h.write("scratch/answer", "42")
	h.repository()
	h.call("start", `"config": {%s, "cwd": "scratch"}`, wants42).has("No guard applied: git ignores the loop's folder.")
}
