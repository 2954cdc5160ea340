package forge_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/testing/forge"
)

func TestFetchAndPush(t *testing.T) {
	w := newWorld(t)
	first := w.repo.Tip("main")
	w.repo.Commit("ann", "main", forge.Files{"run me.sh": "#!/bin/sh\n", "é/empty": ""})
	w.repo.Remove("ann", "main", "a.txt")
	w.equal(w.repo.Files("main"), forge.Files{loopPath: loopWorkflow, "run me.sh": "#!/bin/sh\n", "é/empty": ""})
	run, step := w.start()
	c := w.clone(step.Token, "--depth=1", "--filter=blob:none")
	w.equal(c.git("rev-list", "--count", "HEAD"), "1")
	w.contains(c.git("ls-files", "--stage", "run me.sh"), "100755")
	c.git("fetch", "--depth=1", "origin", first)
	w.equal(c.git("show", first+":a.txt"), "a")

	// Over a megabyte, git sends a probe and then a chunked body.
	noise := make([]byte, 2<<20)
	rand.Read(noise)
	sha := c.commit("big", string(noise))
	c.git("push", "--atomic", "origin", "HEAD:main", "HEAD:refs/looptick/x/1")
	w.equal([]string{w.repo.Tip("main"), w.repo.Tip("refs/looptick/x/1"), w.repo.Tip("absent")}, []string{sha, sha, ""})
	w.equal([]int{run.Pushes(), w.repo.Pushes()}, []int{1, 1})
	c.git("push", "origin", ":refs/looptick/x/1")
	c.fails("hidden ref", "push", "origin", "HEAD:refs/pull/1/head")

	run.Finish(0, "")
	c.fails("Authentication failed", "fetch")
}

func TestGitAccess(t *testing.T) {
	w := newWorld(t)
	w.repo.Commit("ann", "main", forge.Files{loopPath: strings.Replace(loopWorkflow, "contents: write", "contents: read", 1)})
	_, step := w.start()
	c := w.clone(step.Token)
	c.fails("403", "push", "origin", "HEAD:refs/heads/new")
	c.fails("could not read Username", "ls-remote", w.repo.URL)
	c.fails("not found", "ls-remote", w.repo.RemoteURL("stranger"))

	empty := w.forge.CreateRepo("acme/empty", nil)
	url := strings.TrimSuffix(empty.RemoteURL("acme"), ".git")
	w.equal(c.git("ls-remote", url), "")
	c.git("push", url, "main")
	w.equal(empty.Tip("main"), w.repo.Tip("main"))
}

func TestRefusedPushes(t *testing.T) {
	const refusal = "(refusing to allow a GitHub App to create or update workflow `" + loopPath + "` without `workflows` permission)"
	w := newWorld(t)
	_, step := w.start()
	c := w.clone(step.Token)
	c.commit("b.txt", "b")

	w.repo.Protect("main")
	c.fails("GH006: Protected branch update failed for refs/heads/main.", "push")
	c.fails("(protected branch hook declined)", "push", "--atomic", "origin", "HEAD:refs/heads/side", "main")
	w.equal(w.repo.Tip("side"), "")

	// The push changes no workflow, but its base has one that no branch has any more.
	old := w.repo.Tip("main")
	w.repo.Commit("ann", "main", forge.Files{loopPath: loopWorkflow + "# changed\n"})
	c.fails(refusal, "push", "--porcelain", "origin", "HEAD:refs/looptick/x/1")
	w.repo.SetBranch("old", old)
	w.repo.TimeOutWorkflowCheck(1)
	c.fails("due to timeout; `workflows` scope may be required", "push", "origin", "HEAD:refs/looptick/x/1")
	c.git("push", "origin", "HEAD:refs/looptick/x/1")

	c.commit(loopPath, "on: push\n")
	c.fails(refusal, "push", "origin", "HEAD:old")
	c.git("push", w.repo.RemoteURL("ann"), "HEAD:old")
}

func TestPushFaults(t *testing.T) {
	w := newWorld(t)
	run, step := w.start()
	c := w.clone(step.Token)
	before, sha := w.repo.Tip("main"), c.commit("b.txt", "b")
	w.repo.FailPush(forge.Fault{Status: 502})
	w.repo.FailPush(forge.Fault{Status: 500, Applied: true})
	c.fails("502", "push")
	w.equal(w.repo.Tip("main"), before)
	c.fails("500", "push")
	w.equal(w.repo.Tip("main"), sha)

	c.commit("c.txt", "c")
	w.repo.BeforePush(func() { w.repo.Commit("ann", "main", forge.Files{"raced": "yes"}) })
	c.fails("but expected "+sha, "push", "--atomic", "--force-with-lease=main:"+sha, "origin", "main", "HEAD:refs/heads/side")
	w.equal(w.repo.Files("main", "raced", "c.txt"), forge.Files{"raced": "yes"})
	w.equal(w.repo.Tip("side"), "")
	w.equal(run.Pushes(), 3)
}
