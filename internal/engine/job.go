package engine

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/view"
)

// An outbox is where a box's commands leave things for the runtime. The folders
// themselves are in one that only the runtime can write, so they are never links.
type outbox struct{ artifacts, result string }

func newOutbox(box *sandbox.Box) (outbox, error) {
	out := outbox{filepath.Join(box.Dir(), "artifacts"), filepath.Join(box.Dir(), "out", "result.json")}
	for _, dir := range []string{out.artifacts, filepath.Dir(out.result)} {
		if err := errors.Join(sandbox.Remove(dir), os.Mkdir(dir, 0o755), box.Own(dir)); err != nil {
			return out, err
		}
	}
	return out, nil
}

// job prepares a call of an agent in the checkout, but for its prompt and bounds.
// fill, if set, puts things in its outbox first.
func (b *Bench) job(ctx context.Context, s loop.State, a spec.Agent, box *sandbox.Box, attempt int, fill func(outbox) error) (agent.Job, error) {
	out, err := newOutbox(box)
	if err == nil && fill != nil {
		err = errors.Join(fill(out), box.Own(out.artifacts))
	}
	job := agent.Job{
		Agent: a, Top: b.Site.Work(), Dir: b.Site.Work(), Result: out.result, Artifacts: out.artifacts,
		Secrets: b.secretsOf(s.Def), Getenv: os.Getenv,
		Env: append(b.variables(slices.Concat(s.Def.Env, a.Env)),
			"LOOPTICK_ATTEMPT="+strconv.Itoa(attempt), "LOOPTICK_ARTIFACTS="+out.artifacts, "LOOPTICK_RESULT="+out.result),
	}
	if s.IsChild() {
		job.Env = append(job.Env, "LOOPTICK_CHILD="+strconv.Itoa(s.Address().Child()))
	}
	if err == nil && a.Named() {
		job.Instructions, err = b.instructions(ctx, s)
	}
	if err == nil && b.Install && a.Named() {
		err = b.install(ctx, s, &job)
	}
	return job, err
}

// install puts a named agent on the job's PATH, if it is not there already.
func (b *Bench) install(ctx context.Context, s loop.State, job *agent.Job) error {
	if agent.OnPath(job.Agent) {
		return nil
	}
	b.Observer.Stage(s, "installing "+job.Agent.Use)
	box, err := b.Site.Box(installBox)
	if err != nil {
		return err
	}
	dir := filepath.Join(b.Site.Tools(), job.Agent.Use)
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o755), box.Own(dir)); err != nil {
		return err
	}
	bin, fault, err := agent.Install(ctx, box, *job, dir)
	if fault != nil {
		return faultError{*fault}
	}
	job.Env = append(job.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return err
}

// stageVariable tells an agent that is a command what it is called for.
const stageVariable = "LOOPTICK_STAGE="

// briefedJob prepares a call that is told of the run, but for its prompt.
func (b *Bench) briefedJob(ctx context.Context, s loop.State, a spec.Agent, commit string, box *sandbox.Box) (agent.Job, agent.Brief, error) {
	brief := agent.Brief{State: s.ForAgent(), Context: b.context(s, commit), History: filepath.Join(box.Dir(), "history.md")}
	job, err := b.job(ctx, s, a, box, s.Current(), nil)
	if err == nil {
		err = errors.Join(sandbox.Remove(brief.History), os.WriteFile(brief.History, []byte(view.History(brief.State)), 0o444), box.Own(brief.History))
	}
	cost, limit := s.Caps()
	job.Cost, job.Timeout, job.Env = cost, limit.Std(), append(job.Env, "LOOPTICK_HISTORY="+brief.History)
	return job, brief, err
}

// maxContext is how much of the context files' text a prompt holds. The agent is
// told to read the rest.
const maxContext = 64 << 10

func (b *Bench) context(s loop.State, commit string) []agent.Document {
	var documents []agent.Document
	room := maxContext
	for _, path := range s.Def.Context {
		d := agent.Document{Path: path}
		data, err := b.Repo.ReadFile(commit, path, int64(room)+1)
		if err == nil && len(data) <= room && bytes.IndexByte(data, 0) < 0 {
			d.Text, room = string(data), room-len(data)
		}
		if err == nil || errors.Is(err, git.ErrNotFile) {
			documents = append(documents, d)
		}
	}
	return documents
}
