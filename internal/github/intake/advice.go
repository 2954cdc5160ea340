package intake

import (
	"context"
	"fmt"
	"io/fs"
	"time"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/view"
)

// onTask answers diagnose and suggest.
func (h *Handler) onTask(ctx context.Context, c Comment, cmd Command, catalog spec.Catalog) (string, error) {
	if cmd.Text == "" {
		return "", command.Refusal(fmt.Sprintf("write the task after the command, as in `/loop %s make the tests pass`", cmd.Verb))
	}
	repo, _, err := h.repository(ctx, catalog)
	if err != nil {
		return "", err
	}
	about := loop.State{Header: loop.Header{ID: string(cmd.Verb), Def: repo.Setting()}}
	if h.Engine != nil {
		if about.Base, err = h.Store.Commit(ctx, h.tip); err != nil {
			return "", err
		}
	}
	return h.consult(ctx, c, cmd.Verb, about, func(a advise.Adviser) (*view.Sheet, error) {
		if cmd.Verb == command.Diagnose {
			d, err := a.Diagnose(ctx, cmd.Text)
			return d.Sheet(), err
		}
		task, pins := readPins(cmd.Text)
		s, err := a.Suggest(ctx, task, repo, pins)
		return s.Sheet(), err
	})
}

func (h *Handler) evaluate(ctx context.Context, c Comment, s loop.State) (string, error) {
	return h.consult(ctx, c, command.Evaluate, s, func(a advise.Adviser) (*view.Sheet, error) {
		return a.Evaluate(ctx, advise.RecordOf(s)).Sheet("/loop"), nil
	})
}

func (h *Handler) prospect(ctx context.Context, catalog spec.Catalog) (string, error) {
	repo, files, err := h.repository(ctx, catalog)
	if err != nil {
		return "", err
	}
	snap, err := h.Store.Read(ctx)
	if err != nil {
		return "", err
	}
	history := advise.History{Now: time.Now(), Files: files}
	if history.Runs, err = snap.Recent(advise.MostRuns); err != nil {
		return "", err
	}
	history.Failures, history.Unread = h.Forge.FailedRuns(ctx)
	return advise.Adviser{Secrets: h.Commands.Secrets}.Prospect(history, repo).Sheet().Markdown(), nil
}

// repository surveys the default branch. As for a start, the step's inputs make
// the usual loop where no file does, and change the one that the step names.
func (h *Handler) repository(ctx context.Context, catalog spec.Catalog) (repo advise.Repository, files fs.FS, err error) {
	if files, err = h.files(ctx); err != nil {
		return repo, nil, err
	}
	repo = advise.Survey(files, ".", catalog)
	if own, defined := repo.Loops[h.Step.Loop]; defined {
		repo.Usual = own
	}
	if h.Step.Loop != "" || !catalog.Has(spec.DefaultName) {
		repo.Usual, err = h.Step.Inline.Over(repo.Usual)
	}
	return repo, files, err
}
