package engine

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/agent/prompt"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/treecopy"
	"github.com/looptick/looptick/internal/view"
)

// stageVariable tells an agent that is a command what it is called for.
const stageVariable = "LOOPTICK_STAGE="

// briefedJob prepares a call of an agent that is told of the run, except for its prompt.
func (e *Engine) briefedJob(ctx context.Context, s loop.State, a spec.Agent, commit string, box *sandbox.Box) (agent.Job, prompt.Brief, error) {
	brief := prompt.Brief{State: s.ForAgent(), Context: e.context(s, commit), History: filepath.Join(box.Dir(), "history.md")}
	job, err := agent.NewJob(ctx, e.Workspace, e.project(s), a, box, s.Current(), nil)
	if err == nil {
		err = errors.Join(treecopy.Remove(brief.History), os.WriteFile(brief.History, []byte(view.History(brief.State)), 0o444), box.Own(brief.History))
	}
	files := filepath.Join(box.Dir(), "files")
	if err == nil {
		var written bool
		if written, err = e.writeAgentFiles(brief.State, files); written {
			brief.Files = files
		}
		err = errors.Join(err, box.Own(files))
	}
	// The job that read the sections may not have had the secrets that this one has.
	brief.Sections = slices.Clone(brief.Sections)
	for i, section := range brief.Sections {
		brief.Sections[i].Text = job.Secrets.Redact(section.Text)
	}
	cost, limit := s.Caps()
	job.Cost, job.Timeout, job.Env = cost, limit.Std(), append(job.Env, "LOOPTICK_HISTORY="+brief.History, "LOOPTICK_FILES="+files)
	return job, brief, err
}

// maxContext is how much of the context files' text a prompt holds. The agent is
// told to read the rest.
const maxContext = 64 << 10

func (e *Engine) context(s loop.State, commit string) []agent.Document {
	var documents []agent.Document
	room := maxContext
	for _, path := range s.Def.Context {
		d := agent.Document{Path: path}
		data, err := e.Repo.ReadFile(commit, path, int64(room)+1)
		if err == nil && len(data) <= room && bytes.IndexByte(data, 0) < 0 {
			d.Text, room = string(data), room-len(data)
		}
		if err == nil || errors.Is(err, git.ErrNotFile) {
			documents = append(documents, d)
		}
	}
	return documents
}
