//go:build full

package corpus_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/sys/treecopy"
	"github.com/looptick/looptick/internal/testing/program"
	"github.com/looptick/looptick/internal/testing/tools"
)

// A rig is what all cases share.
type rig struct {
	// public is open to the other users that agents and checks run as.
	public  string
	goCache string
}

func newRig(t *testing.T) rig {
	t.Helper()
	public, err := os.MkdirTemp("/tmp", "looptick-corpus-")
	must(t, err)
	t.Cleanup(func() { must(t, treecopy.Remove(public)) })
	must(t, os.Chmod(public, 0o755))
	return rig{public: public, goCache: tools.GoCache(t)}
}

// A workspace is a repository with one commit, and the environment to use in it.
type workspace struct {
	repo   string
	env    []string
	script string // the move, ready for sh
}

func (r rig) open(t *testing.T, p project, m move) workspace {
	t.Helper()
	dir, err := os.MkdirTemp(r.public, "")
	must(t, err)
	t.Cleanup(func() { must(t, treecopy.Remove(dir)) })
	for _, name := range []string{"", "home", "tmp"} {
		path := filepath.Join(dir, name)
		must(t, errors.Join(os.MkdirAll(path, 0o777), os.Chmod(path, 0o777)))
	}
	w := workspace{
		repo:   filepath.Join(dir, "repo"),
		script: "set -e\noutside=$TMPDIR\n" + m.script,
		env: []string{
			"PATH=" + tools.Runners(t) + ":" + os.Getenv("PATH"), "LANG=C.UTF-8",
			"HOME=" + dir + "/home", "TMPDIR=" + dir + "/tmp", "GOCACHE=" + r.goCache, "GIT_CONFIG_NOSYSTEM=1",
			"JAVA_TOOL_OPTIONS=" + tools.QuickJava, program.Shared + "=" + r.goCache,
		},
	}
	p.write(t, w.repo)
	writeFile(t, filepath.Join(w.repo, ".github/loops", loopName+".yml"), definition(t, w.script, m.check))
	w.mustShell(t, `git config --global user.name Pat; git config --global user.email pat@example.com
		git config --global maintenance.auto false
		git init -q -b main; git add -A; git commit -q -m Start`)
	return w
}

const (
	loopName = "corpus"
	// finished is the agent's summary once its whole script has run.
	finished = "made the change"
)

func definition(t *testing.T, script string, c check) []byte {
	t.Helper()
	agent, err := json.Marshal(script + `echo '{"summary": "` + finished + `"}' >"$LOOPTICK_RESULT"`)
	must(t, err)
	verify, err := json.Marshal(c)
	must(t, err)
	return fmt.Appendf(nil, "goal: Make the check pass.\nagent: {run: %s}\nverify: [%s]\nenv: [GOCACHE, JAVA_TOOL_OPTIONS]\nlimits: {attempts: 1}\n", agent, verify)
}

// run returns a program's standard output, its standard error and its exit code.
func (w workspace) run(t *testing.T, dir, program string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errOut strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = filepath.Join(w.repo, dir), w.env, &out, &errOut
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(t, err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

func (w workspace) mustShell(t *testing.T, script string) {
	t.Helper()
	if stdout, stderr, code := w.run(t, "", "sh", "-ec", script); code != 0 {
		t.Fatalf("exit %d from\n%s\n%s%s", code, script, stdout, stderr)
	}
}
