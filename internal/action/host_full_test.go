//go:build full

package action_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/tools"
)

// useAct has the real act run each workflow, on this machine. The steps' PATH
// has no Go, which is in $GO_BIN.
func useAct(w *world, c call) {
	c.Check(w.provide("bash", "dirname", "mktemp", "sed", "sort", "tail"))
	c.Check(os.Symlink(filepath.Join(tools.Dir(w.t), "runners/bin/node"), filepath.Join(w.dir, "bin/node")))
	goProgram, err := exec.LookPath("go")
	c.Check(err)
	c.Setenv("GO_BIN", filepath.Dir(goProgram))
	w.env = append(w.env, "GOPROXY=off", "GOCACHE="+os.Getenv("GOCACHE"), "GOMODCACHE="+os.Getenv("GOMODCACHE"))
	w.launch = underAct
}

func underAct(w *world, c call, j *job, root string) {
	j.prepare(c, forge.Runner{Action: actionFile, Root: root})
	source, err := filepath.Abs(filepath.Dir(actionFile))
	c.Check(err)
	workflow := filepath.Join(root, "workflow", filepath.Base(j.run.Workflow))
	c.Check(os.WriteFile(workflow, []byte(w.repo.Git("show", j.run.SHA+":"+j.run.Workflow)), 0o644))
	// Outside a repository, act fills the log with complaints.
	c.Check(c.Exec("git", "init", "--quiet", j.step.Workspace))
	c.Check(c.Exec("git", "-C", j.step.Workspace, "-c", "user.name=ann", "-c", "user.email=ann@example.invalid", "commit", "--quiet", "--allow-empty", "-m", "Start"))
	args := []string{
		j.run.Event, "--directory", j.step.Workspace, "--workflows", workflow, "--eventpath", j.step.Getenv("GITHUB_EVENT_PATH"),
		"--actor", j.run.Actor, "--secret", "GITHUB_TOKEN=" + j.step.Token, "--local-repository", "OWNER/looptick@v1=" + source,
		"--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--pull=false", "--action-offline-mode",
		"--no-cache-server", "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1",
	}
	for _, name := range strings.Fields("API_URL SERVER_URL REPOSITORY RUN_ID RUN_ATTEMPT WORKFLOW_REF SHA REF") {
		args = append(args, "--env", "GITHUB_"+name+"="+j.step.Getenv("GITHUB_"+name))
	}
	cmd := exec.CommandContext(w.t.Context(), tools.Act(w.t), args...)
	cmd.Env = slices.Concat(w.env, []string{"HOME=" + filepath.Join(w.dir, "runner"), "ACT_DISABLE_VERSION_CHECK=1"})
	if j.step.Getenv("ACTIONS_RESULTS_URL") != "" {
		cmd.Args = append(cmd.Args, "--env", "SHA_REF="+j.run.SHA) // act takes GITHUB_SHA from this
		// act has no service of this version. Unlike a runner, it gives these to every step.
		for _, name := range strings.Fields("RESULTS_URL RUNTIME_TOKEN CACHE_MODE") {
			cmd.Args = append(cmd.Args, "--env", "ACTIONS_"+name+"="+j.step.Getenv("ACTIONS_"+name))
		}
	}
	log, _ := cmd.CombinedOutput() // the exit code tells
	j.code, j.log = cmd.ProcessState.ExitCode(), string(log)
	close(j.ended)
}
