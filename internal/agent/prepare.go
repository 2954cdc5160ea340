package agent

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/workspace"
)

// NewJob prepares a call of an agent in the checkout, except for its prompt and bounds. fill, if set, first puts files
// in its outbox.
func NewJob(ctx context.Context, w *workspace.Workspace, p workspace.Project, a spec.Agent, box *sandbox.Box, attempt int, fill func(workspace.Outbox) error) (Job, error) {
	out, err := workspace.NewOutbox(box)
	if err == nil && fill != nil {
		err = errors.Join(fill(out), box.Own(out.Artifacts))
	}
	job := Job{
		Agent: a, Top: w.Site.Work(), Dir: w.Site.Work(), Result: out.Result, Artifacts: out.Artifacts,
		Secrets: w.SecretsOf(p.Def), Getenv: os.Getenv, disposable: true,
		Env: append(w.Variables(slices.Concat(p.Def.Env, a.Env)),
			"LOOPTICK_ATTEMPT="+strconv.Itoa(attempt), "LOOPTICK_ARTIFACTS="+out.Artifacts, "LOOPTICK_RESULT="+out.Result),
	}
	job.Env = slices.Concat(job.Env, p.AgentEnv, p.ItemEnv())
	job.OpenNetwork, job.fence = p.Def.Network.Open() || !w.Site.Fenced(), w.Fence(p, box, directHosts(job)...)
	if err == nil {
		job.Instructions, err = readInstructions(ctx, w.Repo, p)
	}
	if err == nil && w.Install && a.Named() {
		err = installIfMissing(ctx, w, p, &job)
	}
	return job, err
}
