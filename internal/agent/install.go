package agent

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

const installTimeout = 10 * time.Minute

// OnPath reports whether a named agent is already installed.
func OnPath(a spec.Agent) bool {
	_, err := exec.LookPath(a.Use)
	return err == nil
}

// Install puts the job's named agent, at its pinned version, into dir, and
// returns the folder to add to PATH. npm gets none of the job's variables.
func Install(ctx context.Context, box Runner, job Job, dir string) (string, *verdict.Fault, error) {
	bin := filepath.Join(dir, "bin")
	if _, err := os.Stat(filepath.Join(bin, job.Agent.Use)); err == nil {
		return bin, nil, nil
	}
	npm := programs[job.Agent.Use].npm
	out := output.New(job.Secrets.Redact)
	exit, err := box.Run(ctx, sandbox.Command{
		Args: []string{"npm", "install", "--global", "--prefix", dir, "--no-audit", "--no-fund", "--no-update-notifier", npm},
		// npm 12 otherwise skips the script that puts the program in place, and still succeeds.
		Env:    []string{"npm_config_allow_scripts=" + npm[:strings.LastIndex(npm, "@")]},
		Stdout: out, Stderr: out, Timeout: installTimeout,
	})
	if err != nil || exit.Code == 0 {
		return bin, nil, err
	}
	return bin, &verdict.Fault{
		Permanent: exit.Code == exitNotFound,
		Message:   fmt.Sprintf("npm could not install %s (exit %d).\n%s", npm, exit.Code, out.Excerpt(MaxText)),
	}, nil
}
