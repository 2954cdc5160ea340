//go:build full

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/testing/forge"
)

// tryOnForge dispatches the real workflow in a repository that has a loop's state, and runs the program as its step.
func tryOnForge(t *testing.T, program string, prepare func(*forge.Repo)) forge.Result {
	t.Parallel()
	workflow, err := os.ReadFile("../../../.github/workflows/trial.yml")
	if err != nil {
		t.Fatal(err)
	}
	repo := forge.New(t).CreateRepo("acme/looptick", forge.Files{".github/workflows/trial.yml": string(workflow)})
	repo.Commit("acme", "looptick-state", forge.Files{"ledger.json": "The trial would fail if it read this."})
	repo.Git("update-ref", "refs/looptick/_state", "looptick-state")
	repo.ServeCache(true)
	prepare(repo)
	before := repo.Git("for-each-ref")

	run := repo.Dispatch("acme", "trial.yml", "main", nil)
	step := run.Start(forge.Runner{Action: "action.yml"})
	cmd := exec.CommandContext(t.Context(), program)
	cmd.Dir, cmd.Env = step.Workspace, slices.Concat(step.Env, []string{"PATH=" + os.Getenv("PATH")})
	log, _ := cmd.CombinedOutput()
	result := run.Finish(cmd.ProcessState.ExitCode(), string(log))
	t.Logf("%s", log)
	if after := repo.Git("for-each-ref"); after != before || len(repo.Caches())+len(repo.Queued()) > 0 {
		t.Errorf("it left %d cache entries, %d runs, and these refs:\n%s", len(repo.Caches()), len(repo.Queued()), after)
	}
	if strings.Contains(string(log)+result.Summary, step.Token) {
		t.Error("it printed the token")
	}
	return result
}

func TestTrial(t *testing.T) {
	// Not under TMPDIR, which the sandbox's users may be unable to enter.
	dir, err := os.MkdirTemp("/tmp", "looptick-trial-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	program := filepath.Join(dir, "trial")
	if out, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput(); err != nil || os.Chmod(dir, 0o755) != nil {
		t.Fatalf("%s%v", out, err)
	}
	t.Run("holds", func(t *testing.T) {
		result := tryOnForge(t, program, func(*forge.Repo) {})
		if result.Conclusion != "success" || strings.Count(result.Summary, "| holds |") != len(claims)+1 {
			t.Errorf("got %s:\n%s", result.Conclusion, result.Summary)
		}
	})
	t.Run("fails", func(t *testing.T) {
		result := tryOnForge(t, program, func(repo *forge.Repo) {
			repo.SpoilCache("full")
			repo.FailCommitRefs(1)
		})
		if result.Conclusion != "failure" || strings.Count(result.Summary, "FAILS") != 2 || !strings.Contains(result.Summary, "storage limit") {
			t.Errorf("got %s:\n%s", result.Conclusion, result.Summary)
		}
	})
}
