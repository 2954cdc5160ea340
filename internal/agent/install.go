package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/gateway"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/workspace"
)

const installTimeout = 10 * time.Minute

// OnPath reports whether a named agent is already installed.
func OnPath(a spec.Agent) bool {
	_, err := exec.LookPath(a.Use)
	return err == nil
}

// install puts the job's named agent, at its pinned version, into dir. npm gets none of the job's variables.
func install(ctx context.Context, box Runner, job Job, dir string) error {
	npm := programs[job.Agent.Use].npm
	out := output.New(job.Secrets.Redact)
	exit, err := box.Run(ctx, sandbox.Command{
		Args: []string{"npm", "install", "--global", "--prefix", dir, "--no-audit", "--no-fund", "--no-update-notifier", npm},
		// npm 12 otherwise skips the script that puts the program in place, and still succeeds.
		Env:    []string{"npm_config_allow_scripts=" + npm[:strings.LastIndex(npm, "@")]},
		Stdout: out, Stderr: out, Timeout: installTimeout,
	})
	if err != nil || exit.Code == 0 {
		return err
	}
	return verdict.Fault{
		Permanent: exit.Code == exitNotFound,
		Message:   fmt.Sprintf("npm could not install %s (exit %d).\n%s", npm, exit.Code, out.Excerpt(MaxText)),
	}
}

// installIfMissing puts a named agent on the job's PATH, if it is not there already.
func installIfMissing(ctx context.Context, w *workspace.Workspace, p workspace.Project, job *Job) error {
	if OnPath(job.Agent) {
		return nil
	}
	dir := filepath.Join(w.Site.Tools(), job.Agent.Use)
	job.Env = append(job.Env, "PATH="+filepath.Join(dir, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	if _, err := os.Stat(filepath.Join(dir, "bin", job.Agent.Use)); err == nil {
		return nil
	}
	return w.Installed(ctx, p, programs[job.Agent.Use].npm, dir, func() error {
		p.Stage("installing " + job.Agent.Use)
		box, err := w.Site.Box(workspace.InstallBox)
		if err != nil {
			return err
		}
		if err := errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o755), box.Own(dir)); err != nil {
			return err
		}
		// No code of the repository runs here, and the package's scripts may download from elsewhere.
		box.Allow(sandbox.Policy{Network: gateway.Policy{Learn: true}})
		return install(ctx, box, *job, dir)
	})
}
