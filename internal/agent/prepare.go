package agent

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/gateway"
	"github.com/looptick/looptick/internal/sys/git"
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
		_, fault, err := Install(ctx, box, *job, dir)
		if fault != nil {
			return *fault
		}
		return err
	})
}

// These bound the text and the number of instruction files in a prompt.
const (
	maxInstructions     = 32 << 10
	maxInstructionFiles = 40
)

// readInstructions returns the repository's instruction files at the run's starting
// commit, outermost first, so that no attempt can instruct a later call.
func readInstructions(ctx context.Context, repo *git.Repo, project workspace.Project) ([]Document, error) {
	files, err := repo.List(ctx, project.Base)
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(p string) bool { return !IsInstructions(p) || project.Def.Hide.Match(p) })
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	var documents []Document
	given := map[[2]string]bool{} // folder and blob: CLAUDE.md is often a link to AGENTS.md, or a copy
	room := maxInstructions
	for _, p := range paths[:min(len(paths), maxInstructionFiles)] {
		entry := files[p]
		if entry.Mode == git.ModeLink {
			link, err := repo.ReadBlob(entry.SHA, 4096)
			if err != nil {
				return nil, err
			}
			if target := path.Join(path.Dir(p), string(link)); !project.Def.Hide.Match(target) {
				entry = files[target]
			}
		}
		key := [2]string{path.Dir(p), entry.SHA}
		if !entry.IsBlob() || entry.Mode == git.ModeLink || given[key] {
			continue
		}
		given[key] = true
		text, err := repo.ReadBlob(entry.SHA, int64(room)+1)
		switch {
		case err != nil:
			return nil, err
		case len(text) > room:
			documents = append(documents, Document{Path: p})
		case len(text) > 0:
			documents, room = append(documents, Document{Path: p, Text: string(text)}), room-len(text)
		}
	}
	return documents, nil
}
