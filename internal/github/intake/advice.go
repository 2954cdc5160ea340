package intake

import (
	"context"
	"fmt"
	"io/fs"
	"time"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/view"
)

// An advisor answers the commands that change no run: diagnose, suggest, evaluate and prospect.
type advisor struct {
	defs    definitions
	store   *store.Store
	forge   Forge
	secrets secret.Set
	log     Log
	engine  *engine.Engine // It is nil in the App, which has no model key.
}

func (h *Handler) advisor() advisor {
	return advisor{defs: h.definitions(), store: h.Store, forge: h.Forge, secrets: h.Commands.Secrets, log: h.Log, engine: h.Engine}
}

// onTask answers diagnose and suggest, which are about a task rather than a run.
func (v advisor) onTask(ctx context.Context, c Comment, cmd Command, catalog spec.Catalog) (string, error) {
	if cmd.Text == "" {
		return "", command.Refusal(fmt.Sprintf("write the task after the command, as in `/loop %s make the tests pass`", cmd.Verb))
	}
	repo, _, err := v.repository(ctx, catalog)
	if err != nil {
		return "", err
	}
	about := loop.State{Header: loop.Header{ID: string(cmd.Verb), Def: repo.Setting()}}
	if v.engine != nil {
		if about.Base, err = v.store.Commit(ctx, v.defs.tip); err != nil {
			return "", err
		}
	}
	return v.consult(ctx, c, cmd.Verb, about, func(a advise.Adviser) (*view.Sheet, error) {
		if cmd.Verb == command.Diagnose {
			d, err := a.Diagnose(ctx, cmd.Text)
			return d.Sheet(), err
		}
		task, pins := readPins(cmd.Text)
		s, err := a.Suggest(ctx, task, repo, pins)
		return s.Sheet(), err
	})
}

func (v advisor) evaluate(ctx context.Context, c Comment, s loop.State) (string, error) {
	return v.consult(ctx, c, command.Evaluate, s, func(a advise.Adviser) (*view.Sheet, error) {
		return a.Evaluate(ctx, advise.RecordOf(s)).Sheet("/loop"), nil
	})
}

func (v advisor) prospect(ctx context.Context, catalog spec.Catalog) (string, error) {
	repo, files, err := v.repository(ctx, catalog)
	if err != nil {
		return "", err
	}
	snap, err := v.store.Read(ctx)
	if err != nil {
		return "", err
	}
	history := advise.History{Now: time.Now(), Files: files}
	if history.Runs, err = snap.Recent(advise.MostRuns); err != nil {
		return "", err
	}
	history.Failures, history.Unread = v.forge.FailedRuns(ctx)
	return advise.Adviser{Secrets: v.secrets}.Prospect(history, repo).Sheet().Markdown(), nil
}

// repository surveys the default branch. As for a start, the step's inputs make
// the usual loop where no file does, and change the one that the step names.
func (v advisor) repository(ctx context.Context, catalog spec.Catalog) (repo advise.Repository, files fs.FS, err error) {
	if files, err = v.defs.files(ctx); err != nil {
		return repo, nil, err
	}
	repo = advise.Survey(files, ".", catalog)
	if own, defined := repo.Loops[v.defs.step.Loop]; defined {
		repo.Usual = own
	}
	if v.defs.step.Loop != "" || !catalog.Has(spec.DefaultName) {
		repo.Usual, err = v.defs.step.Inline.Over(repo.Usual)
	}
	return repo, files, err
}
